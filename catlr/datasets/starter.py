"""The built-in starter set, taken from CIFAR-10."""

import numpy as np
from PIL import Image

from catlr.datasets.classes import CAT_CLASSES
from catlr.datasets.collection import ImageCollection
from catlr.datasets.example import SPLIT_NAMES, Example
from catlr.io.images import resize_to_input
from catlr.io.paths import DATA_DIRECTORY

NOTE = "The images and labels come from CIFAR-10: 32×32, enlarged to 64×64 like any other image."


def load_starter_collection() -> ImageCollection:
    """Return the 300 training images and 200 test images."""
    examples = []
    with np.load(DATA_DIRECTORY / "cifar10-starter.npz") as arrays:
        for split in SPLIT_NAMES:
            labels = arrays[f"{split}_labels"].tolist()
            for index, original in enumerate(arrays[f"{split}_images"]):
                pixels = resize_to_input(Image.fromarray(original))
                examples.append(Example(f"{split} {index}", labels[index], pixels, split=split))
    return ImageCollection("starter", CAT_CLASSES, tuple(examples), notes=(NOTE,))
