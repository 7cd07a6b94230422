"""Which features suit a few images of two classes: python -m benchmarks.small_datasets

Each figure is the mean accuracy of gradient descent, with its default settings, over 20 draws.
"""

import numpy as np

import catlr
from benchmarks.support.timing import report_result
from catlr.sklearn import LogisticNeuron
from harness.paths import SHARED_DIRECTORY

TASKS = {
    "ants or bees": ("ants-bees/train/ants/*.jpg", "ants-bees/train/bees/*.jpg"),
    "two similar cats": ("camera/individuals/similar/ava/*", "camera/individuals/similar/murphy/*"),
    "two tabby cats": ("camera/individuals/campus/buddy/*", "camera/individuals/campus/pip/*"),
    "cat or dog": ("photos/test/cat/oxford_pet*", "photos/test/not_cat/oxford_pet*"),
}
MAX_CLASS_SIZE, DRAW_COUNT = 30, 20


def measure_accuracy(classes, training_count, rng):
    draws = [rng.permutation(rows) for rows in classes]
    X = np.vstack([rows[:training_count] for rows in draws])
    neuron = LogisticNeuron(l2=0, solver="gradient_descent").fit(
        X, np.repeat([0, 1], training_count)
    )
    return np.mean(
        [np.mean(neuron.predict(rows[training_count:]) == y) for y, rows in enumerate(draws)]
    )


def main():
    for task, patterns in TASKS.items():
        paths = [sorted(SHARED_DIRECTORY.glob(pattern))[:MAX_CLASS_SIZE] for pattern in patterns]
        for features in ("pretrained", "dinov2"):
            classes, rng = (
                [catlr.extract_features(p, features).T for p in paths],
                np.random.default_rng(0),
            )
            for count in (3, 10):
                accuracy = np.mean(
                    [measure_accuracy(classes, count, rng) for _ in range(DRAW_COUNT)]
                )
                report_result(f"{task}, {count} images a class, {features}", 100 * accuracy, "%")


if __name__ == "__main__":
    main()
