"""Features for images in any of the forms that the Python API accepts."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from PIL import Image

from catlr.errors import CatlrError
from catlr.features.registry import get_extractor
from catlr.io.images import ImageSource, Pixels, read_image
from catlr.linear.logistic import Matrix, Vector
from catlr.parallel import map_parallel

AnyImage = ImageSource | Pixels


def extract_features(images: AnyImage | Iterable[AnyImage], features: str = "pretrained") -> Matrix:
    """Return X (n, m): the inputs that a model with these `features` sees, one image per column.

    Args:
        images: One image or m of them. Each is a path, bytes, an open file, a PIL image or a uint8
            array (height, width, 3); an array (m, height, width, 3) holds m.
        features: "pretrained" (n = 1,280), "dinov2" (n = 1,536) or "pixels" (n = 12,288).

    Raises:
        CatlrError: An image is unreadable, or the backbone is unavailable.
    """
    rows = np.array(list(iterate_features(images, features)))
    return rows.reshape(-1, get_extractor(features).feature_count).T


def iterate_features(images: Any, features: str) -> Iterator[Vector]:
    """Yield the columns of `extract_features` one at a time."""
    extractor = get_extractor(features)
    sources = [images] if is_single_image(images) else images
    return map_parallel(lambda source: extractor.extract_features(_read_source(source)), sources)


def is_single_image(images: object) -> bool:
    """Return whether `images` is one image, as opposed to a collection of them."""
    if isinstance(images, np.ndarray):
        return images.dtype.kind in "biuf" and images.ndim < 4  # not an array of paths
    return isinstance(images, str | os.PathLike | bytes | Image.Image) or hasattr(images, "read")


def _read_source(source: AnyImage) -> Image.Image:
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.ndim < 2 or source.shape[2:] not in ((), (3,), (4,)):
            raise CatlrError(
                "An image array must be uint8 with shape (height, width, 3), "
                f"not {source.dtype} with shape {source.shape}."
            )
        return read_image(Image.fromarray(source))
    try:
        return read_image(source)
    except CatlrError as error:
        if isinstance(source, str | os.PathLike):
            raise type(error)(f"{source}: {error}") from error
        raise
