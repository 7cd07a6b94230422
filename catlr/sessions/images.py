"""Examples as records and blobs, and back."""

from collections.abc import Iterable, Mapping

import numpy as np

from catlr.datasets.example import Example
from catlr.features.registry import EXTRACTOR_NAMES, get_extractor
from catlr.io.images import INPUT_SHAPE, INPUT_SIZE, Pixels
from catlr.sessions.project_state import ClassId, ImageRecord
from catlr.sessions.serialization import Blob, create_blob

FLOAT_BYTES = 8


def create_image_record(example: Example, class_id: ClassId = 0) -> ImageRecord:
    """Return the record that stores `example`, without its features."""
    pixels, size = create_blob(example.pixels.tobytes()), len(example.encoded or b"")
    encoded = create_blob(example.encoded) if example.encoded else None
    origin = example.split, example.capture_time, example.original_hash
    return ImageRecord(example.name, pixels, encoded, size, class_id, *origin)


def save_features(features: dict[str, Blob], image_id: str, example: Example) -> None:
    """Add to `features` those of `example` that it lacks."""
    for name, x in list(example.feature_cache.items()):
        if (key := f"{image_id}/{name}") not in features:
            features[key] = create_blob(np.asarray(x, "<f8").tobytes())


def remove_features(features: dict[str, Blob], image_ids: Iterable[str]) -> None:
    """Remove from `features` those of the images with `image_ids`."""
    for image_id in image_ids:
        for name in EXTRACTOR_NAMES:
            features.pop(f"{image_id}/{name}", None)


def decode_pixels(data: bytes) -> Pixels:
    """Return the pixels (64, 64, 3) in `data`; black ones if the blob is damaged."""
    data = data if len(data) == INPUT_SIZE else bytes(INPUT_SIZE)
    return np.frombuffer(data, np.uint8).reshape(INPUT_SHAPE)


def decode_example(
    image_id: str,
    image: ImageRecord,
    label: int,
    features: Mapping[str, Blob],
    contents: Mapping[Blob, bytes],
) -> Example | None:
    """Return the example that `image` stores, or None if its blobs in `contents` are damaged."""
    encoded = contents[image.encoded] if image.encoded else None
    if len(contents[image.pixels]) != INPUT_SIZE or encoded == b"":
        return None
    pixels = decode_pixels(contents[image.pixels])
    example = Example(
        image.name,
        label,
        pixels,
        encoded,
        image.split,
        image.capture_time,
        original_hash=image.original_hash,
    )
    for name in EXTRACTOR_NAMES:
        data = contents[blob] if (blob := features.get(f"{image_id}/{name}")) else b""
        is_complete = data and len(data) == FLOAT_BYTES * get_extractor(name).feature_count
        if is_complete and np.isfinite(x := np.frombuffer(data, "<f8")).all():
            example.feature_cache[name] = x
    return example
