import io

import numpy as np

from catlr.datasets.example import Example
from catlr.datasets.inference import infer_layout
from catlr.datasets.loading import load_collection
from catlr.datasets.readings import ReadingOptions
from catlr.io.archives import list_zip
from catlr.io.files import wrap_bytes
from tests.helpers import make_two_classes, make_zip

NON_IMAGE_FILES = {
    ".DS_Store": b"x",
    "cats/Thumbs.db": b"x",
    "cats/._0.png": b"x",
    "__MACOSX/cats/._0.png": b"x",
    "README.txt": b"BMW is no bitmap",
    "dogs/notes.txt": b"woof",
    "docs/about.md": b"# About",
}


def load_files(files):
    """Return the Dataset loaded from an in-memory ZIP of `files`."""
    return load_collection(list_zip(io.BytesIO(make_zip(files))), "set").build_dataset()


def infer_assignments(image_names, tables=None, **options):
    """Return the classes and {name: (class name, split)}, inferred without reading any image."""
    images = [wrap_bytes(name, b"") for name in image_names]
    others = [wrap_bytes(name, text.encode()) for name, text in (tables or {}).items()]
    layout = infer_layout(images, others, ReadingOptions(**options))
    return layout.classes, {
        file.name: (layout.classes[label], split)
        for file, (label, split) in layout.assignments.items()
    }


def summarize_splits(dataset):
    """Return the sorted (label, pixel_hash) pairs of the train split and of the test split."""
    return [
        sorted((example.label, example.pixel_hash) for example in split.examples)
        for split in (dataset.train, dataset.test)
    ]


def rename_files(transform_name):
    return {transform_name(name): data for name, data in make_two_classes().items()}


def make_frame(scene, index, noise=10):
    """Return pixels (64, 64, 3): a random scene of 4×4 blocks, with the noise of one frame."""
    blocks = np.random.default_rng(scene).normal(128, 40, (16, 16, 1))
    blocks = blocks + np.random.default_rng([scene, index, 1]).normal(0, noise / 2, blocks.shape)
    return blocks.clip(0, 255).astype(np.uint8).repeat(4, 0).repeat(4, 1).repeat(3, 2)


def make_scenes(frame_counts):
    """Scene i has frame_counts[i] frames, and the label i % 2."""
    return [
        Example(f"{scene}/{index}", scene % 2, make_frame(scene, index))
        for scene, count in enumerate(frame_counts)
        for index in range(count)
    ]
