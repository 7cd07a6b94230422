"""Thousands of images: python -m benchmarks.large"""

import io
import itertools
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

import catlr
from benchmarks.support.client import Client
from benchmarks.support.timing import CATLR_COMMAND, measure_command, report_result, sample_memory
from catlr.io.images import encode_image
from harness.paths import SHARED_DIRECTORY
from harness.server import run_server


def generate_photos(count):
    """Yield `count` distinct (path, JPEG bytes): the training photos, cropped more each cycle."""
    originals = sorted(
        (SHARED_DIRECTORY / "photos/train").glob("*/*"), key=lambda path: path.name[::-1]
    )
    for index, path in zip(range(count), itertools.cycle(originals)):
        image, margin = Image.open(path), index // len(originals)
        cropped = image.crop((margin, margin, *image.size))
        yield f"{path.parent.name}/{index}.jpg", encode_image(cropped, "JPEG", quality=85)


def measure_command_line(directory):
    for name, data in generate_photos(30_000):
        for size in ("large", "small") if int(Path(name).stem) < 3000 else ("large",):
            (path := directory / size / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    model_path = directory / "pixels.npz"
    catlr.train(catlr.load_dataset()).model.save(model_path)
    for label, arguments in {
        "predict, pixel model": ["predict", "--model", model_path],
        "train --steps 100": ["train", "--steps", 100],
        "train": ["train"],
    }.items():
        small, large = (
            measure_command(*CATLR_COMMAND, *arguments, directory / size)
            for size in ("small", "large")
        )
        for unit, before, after in zip(("s", "MB"), small, large, strict=True):
            change = f"{before:,.1f} to {after:,.1f} {unit}"
            report_result(
                f"{label}, 3,000 to 30,000 images: {change}", after / before, "×", at_most=12
            )
    report_result("  peak memory of train, 30,000 images", large[1], "MB", at_most=1000)


def build_archive(photo_count):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for name, data in generate_photos(photo_count):
            files.writestr(name, data)
    return archive.getvalue()


def measure_app():
    archive = build_archive(5000)
    with (
        run_server() as server,
        sample_memory(server.process) as memory,
        Client(server.url) as client,
    ):
        client.open_page("predict")
        # A project starts on pretrained features.
        client.store_client.store.records["projects/first/settings"] = '{"features":"pixels"}'
        client.open_page("explore")
        elapsed = client.send_files("archive", {"photos.zip": archive})
        assert not client.errors, client.errors
        report_result(
            f"A ZIP of 5,000 photos ({len(archive) / 1e6:.0f} MB) in the app", elapsed, "s"
        )
        with ThreadPoolExecutor() as pool, Client(server.url) as other:
            other.open_page("train")
            training, latencies = pool.submit(client.open_page, "train"), []
            while not training.done():
                latencies.append(
                    other.select_option("Learning rate", f"0.00{len(latencies) % 3 + 1}")
                )
                time.sleep(1)
        report_result("  training for 2,000 steps", training.result(), "s")
        report_result(
            "  another visitor's slider meanwhile, at worst", 1000 * np.max(latencies), "ms"
        )
        report_result("  peak memory, with the checker loaded", max(memory), "MB", at_most=2000)
        assert not client.errors, client.errors


def main():
    measure_app()
    with tempfile.TemporaryDirectory() as directory:
        measure_command_line(Path(directory))


if __name__ == "__main__":
    main()
