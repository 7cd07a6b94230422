"""The cost and the recall of grouping near duplicates: python -m benchmarks.grouping"""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.support.timing import report_result, time_interleaved
from catlr.datasets import grouping
from catlr.datasets.example import Example
from catlr.datasets.loading import load_source
from catlr.parallel import map_parallel
from harness.paths import SHARED_DIRECTORY

IMAGE_COUNT = 30_000


def write_photos(directory):
    """Write the training photos as IMAGE_COUNT files, cropped by one more pixel in each cycle."""
    originals = sorted((SHARED_DIRECTORY / "photos/train").glob("*/*"))

    def write_crops(index):
        image = Image.open(originals[index])
        (class_directory := directory / originals[index].parent.name).mkdir(exist_ok=True)
        for margin, number in enumerate(range(index, IMAGE_COUNT, len(originals))):
            cropped = image.crop((margin, margin, *image.size))
            cropped.save(class_directory / f"{number}.jpg", quality=85)

    list(map_parallel(write_crops, range(len(originals))))


def measure_peak_memory(examples):
    tracemalloc.start()
    grouping.find_groups(examples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure_recall(examples):
    """Return the percentage of all similar pairs that are in one group, by exhaustive search."""
    thumbnails, groups = grouping.compute_thumbnails(examples), grouping.find_groups(examples)
    is_grouped = []
    for start in range(0, len(examples), 1000):
        correlations = thumbnails[start : start + 1000] @ thumbnails[start:].T
        first, second = np.nonzero(np.triu(correlations > grouping.MIN_CORRELATION, 1))
        is_grouped.append(groups[start + first] == groups[start + second])
    return 100 * np.concatenate(is_grouped).mean()


def report_scaling(label, examples):
    tenth = examples[: len(examples) // 10]
    seconds = time_interleaved(
        lambda: grouping.find_groups(tenth), lambda: grouping.find_groups(examples), rounds=3
    )
    megabytes = measure_peak_memory(tenth), measure_peak_memory(examples)
    for unit, (before, after) in {"s": seconds, "MB": megabytes}.items():
        change = f"{label}, 3,000 to 30,000: {before:.2f} to {after:.2f} {unit}"
        report_result(change, after / before, "×", at_most=15)


def main():
    with tempfile.TemporaryDirectory() as directory:
        write_photos(Path(directory))
        start = time.perf_counter()
        collection = load_source(directory)
        reading_seconds = time.perf_counter() - start
    [split_seconds] = time_interleaved(collection.build_dataset, rounds=3)
    report_result("Reading 30,000 photos", reading_seconds, "s")
    share = 100 * split_seconds / reading_seconds
    report_result(f"  grouping and splitting add {split_seconds:.2f} s", share, "%", at_most=15)

    # Each photo has about nine crops. Number order keeps the first 3,000 mostly independent.
    examples = sorted(collection.examples, key=lambda example: int(Path(example.name).stem))
    report_scaling("Grouping photos", examples)
    report_result("  similar pairs that are in one group", measure_recall(examples), "%")
    generator, scene = np.random.default_rng(0), examples[0].pixels // 2
    frames = [
        Example("", 0, scene + generator.integers(8, size=scene.shape, dtype=np.uint8))
        for _ in range(IMAGE_COUNT)
    ]
    report_scaling("Grouping a fixed camera's frames", frames)


if __name__ == "__main__":
    main()
