"""Whole commands, start-up included: python -m benchmarks.command_line

With TORCH_PYTHON set to a Python that has torch and transformers, `predict` is compared with those.
"""

import csv
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.support.timing import (
    CATLR_COMMAND,
    PHONE_PHOTO,
    measure_command,
    report_result,
    time_call,
    time_interleaved,
)
from catlr.features.dinov2 import EXTRACTOR
from catlr.io.paths import DATA_DIRECTORY
from harness.oversized import OVERSIZED, capture_read_error
from harness.paths import ROOT, SAMPLES_DIRECTORY, SHARED_DIRECTORY


def compare_with_torch(python):
    directory = SHARED_DIRECTORY / "photos/test/cat"
    photos = sorted(directory.iterdir())
    sizes = [EXTRACTOR.compute_input_size(*Image.open(photo).size) for photo in photos]
    jobs = "".join(f"{w} {h} {photo}\n" for photo, (w, h) in zip(photos, sizes, strict=True))
    script, weights = "benchmarks/support/torch_predict.py", EXTRACTOR.backbone.download_weights()
    commands = {
        "catlr": [*CATLR_COMMAND, "predict", directory],
        "torch": [python, script, weights, DATA_DIRECTORY],
    }
    probabilities = {}

    def run_predict(name):
        process = subprocess.run(
            commands[name], input=jobs, cwd=ROOT, capture_output=True, text=True, check=True
        )
        probabilities[name] = [
            float(row["probability"]) for row in csv.DictReader(process.stdout.splitlines())
        ]

    catlr_time, torch_time = time_interleaved(
        *(partial(run_predict, name) for name in commands), rounds=2
    )
    report_result(
        f"predict {len(photos)} photos ({catlr_time:.1f} s), against PyTorch ({torch_time:.1f} s)",
        torch_time / catlr_time,
        "×",
        at_least=2,
    )
    difference = max(abs(a - b) for a, b in zip(*probabilities.values(), strict=True))
    report_result("  largest difference in probability", difference, "")


def measure_rejections():
    for write_input, reader_name, limit in OVERSIZED:
        with tempfile.TemporaryDirectory() as directory:
            write_input(path := Path(directory, "input"))
            elapsed = time_call(partial(capture_read_error, reader_name, path))
        report_result(f"Rejecting input past {limit}, with 1 GB", elapsed, "s", at_most=2)


def main():
    [help_time] = time_interleaved(partial(measure_command, *CATLR_COMMAND, "--help"), rounds=9)
    report_result("catlr --help", help_time, "s", at_most=0.3)
    for label, arguments in {
        "train course": ["train", SHARED_DIRECTORY / "course"],
        "train course --solve": ["train", SHARED_DIRECTORY / "course", "--solve"],
        "train ants-bees --features pretrained --solve": [
            *["train", SHARED_DIRECTORY / "ants-bees", "--features", "pretrained", "--solve"]
        ],
        "predict one small photo": ["predict", SAMPLES_DIRECTORY / "cat.jpg"],
        "predict one 12 MP photo": ["predict", PHONE_PHOTO],
        "predict 181 photos": ["predict", SHARED_DIRECTORY / "ants-bees"],
        "predict 976 photos": ["predict", SHARED_DIRECTORY / "photos/train/cat"],
    }.items():
        elapsed, memory = measure_command(*CATLR_COMMAND, *arguments)
        report_result(f"{label} ({memory:.0f} MB)", elapsed, "s")
    measure_rejections()
    if python := os.environ.get("TORCH_PYTHON"):
        compare_with_torch(python)
    else:
        print("Set TORCH_PYTHON to compare predict with PyTorch.")


if __name__ == "__main__":
    main()
