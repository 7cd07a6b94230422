"""One labelled image, as a dataset stores it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from catlr.errors import CatlrError
from catlr.io.compaction import compact_image
from catlr.io.files import File
from catlr.io.images import Pixels, encode_image, read_image, resize_to_input
from catlr.linear.logistic import Vector

SplitName = Literal["train", "test"]
ShortHashes = NDArray[np.unsignedinteger[Any]]

SPLIT_NAMES: tuple[SplitName, ...] = ("train", "test")
BASE_EXAMPLE_BYTES = 25_000  # an example's pixels, pretrained features and name


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    label: int  # 1 for the positive class
    pixels: Pixels = field(repr=False)  # (64, 64, 3)
    encoded: bytes | None = field(default=None, repr=False)  # from `compact_image`
    split: SplitName | None = None  # None: assigned automatically
    capture_time: float | None = None  # of a webcam frame; only the order matters
    feature_cache: dict[str, Vector] = field(default_factory=dict, repr=False)  # by extractor name
    original_hash: str | None = None  # the `pixel_hash` of the file, if `encoded` is a lossy copy

    def load_image(self) -> Image.Image:
        """Return the image at the highest stored resolution."""
        return read_image(self.encoded) if self.encoded else Image.fromarray(self.pixels)

    def read_stored_file(self) -> bytes:
        """Return a JPEG or PNG file, without metadata, that decodes to `load_image()`."""
        return self.encoded or encode_image(self.load_image(), "PNG")

    @cached_property
    def content_hash(self) -> str:
        """The SHA-256 of the stored image."""
        return hashlib.sha256(self.encoded).hexdigest() if self.encoded else self.pixel_hash

    @cached_property
    def pixel_hash(self) -> str:
        """The SHA-256 of `pixels`: equal for images that the neuron cannot distinguish."""
        return _hash_pixels(self.pixels)

    @property
    def nbytes(self) -> int:
        return BASE_EXAMPLE_BYTES + len(self.encoded or b"")


@dataclass(frozen=True, eq=False)
class FileExample(Example):
    """An example that keeps no copy of its file, and reads the file again when it is needed."""

    file: File = field(kw_only=True, repr=False)

    def load_image(self) -> Image.Image:
        """Raises `CatlrError` if the file has been changed or removed."""
        try:
            image = read_image(self.file.read())
        except CatlrError as error:
            raise CatlrError(f"{self.name}: {error}") from error
        if not np.array_equal(resize_to_input(image), self.pixels):
            raise CatlrError(f"{self.name} has changed since the dataset was loaded.")
        return image


def read_example(
    name: str,
    data: bytes,
    label: int,
    split: SplitName | None = None,
    capture_time: float | None = None,
) -> Example:
    """Decode the image file `data`, and keep a compact copy. Raises `CatlrError` as `read_image`.

    The pixels are those of the copy, so reading `encoded` gives the same example again.
    """
    encoded, image, original = compact_image(data)
    original_hash = None if original is image else _hash_pixels(resize_to_input(original))
    pixels = resize_to_input(image)
    return Example(name, label, pixels, encoded, split, capture_time, original_hash=original_hash)


def compute_short_hashes(examples: Iterable[Example]) -> ShortHashes:
    """Return the first 64 bits of every `pixel_hash` and `original_hash`, sorted and distinct."""
    keys = {key for e in examples for key in (e.pixel_hash, e.original_hash) if key}
    return np.array(sorted(int(key[:16], 16) for key in keys), np.uint64)


def match_short_hashes(examples: Iterable[Example], hashes: ShortHashes) -> NDArray[np.bool_]:
    """Return whether each example is among `hashes`, which may have been cast to fewer bits."""
    known, mask = set(hashes.tolist()), np.iinfo(hashes.dtype).max
    keys = (filter(None, (example.pixel_hash, example.original_hash)) for example in examples)
    return np.array([any(int(key[:16], 16) & mask in known for key in pair) for pair in keys], bool)


def _hash_pixels(pixels: Pixels) -> str:
    return hashlib.sha256(pixels.tobytes()).hexdigest()
