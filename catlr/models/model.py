"""A trained neuron."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from catlr.datasets.example import ShortHashes
from catlr.errors import CatlrError, describe_error
from catlr.features.extraction import AnyImage, is_single_image, iterate_features
from catlr.features.extractor import FeatureExtractor
from catlr.features.registry import get_extractor
from catlr.io.atomic import write_atomically
from catlr.io.files import wrap_bytes, wrap_path
from catlr.io.images import ImageSource, read_image
from catlr.linear.logistic import Vector, predict_labels, sigmoid
from catlr.linear.quantized import FeatureMatrix
from catlr.models.model_file import read_fields, serialize_fields


@dataclass(frozen=True, eq=False)
class Model:
    """Weights and a bias, with all that is needed to apply them to an image."""

    w: Vector = field(repr=False)  # (n,)
    b: float
    classes: tuple[str, str]  # the names of labels 0 and 1
    features: str = "pixels"  # the name of a feature extractor
    threshold: float = 0.5
    settings: dict[str, Any] = field(default_factory=dict)  # how it was trained
    # Of the training images, which `evaluate` leaves out. Empty if they are unknown.
    training_hashes: ShortHashes = field(default_factory=lambda: np.empty(0, np.uint64), repr=False)

    @property
    def extractor(self) -> FeatureExtractor:
        return get_extractor(self.features)

    def probability(self, pictures: AnyImage | Iterable[AnyImage]) -> Any:
        """Return the probability of the positive class: a number for one image, (m,) for m.

        Args:
            pictures: As the `images` of `extract_features`.

        Raises:
            CatlrError: An image is unreadable, or the backbone is unavailable.
        """
        features = iterate_features(pictures, self.features)
        probabilities = np.fromiter(map(self.compute_probabilities, features), float)
        return probabilities[0] if is_single_image(pictures) else probabilities

    def compute_probability(self, image: ImageSource) -> float:
        """Return the probability of the positive class for one image."""
        return float(self.compute_probabilities(self.extractor.extract_features(read_image(image))))

    def compute_probabilities(self, X: FeatureMatrix) -> Vector:
        """Return the probabilities (m,) for features X (n, m)."""
        return sigmoid(self.w @ X + self.b)

    def label(self, probability: float) -> str:
        """Return the class name for `probability`, at this model's threshold."""
        return self.classes[int(predict_labels(np.asarray(probability), self.threshold))]

    def serialize(self) -> bytes:
        """Return the contents of the model file."""
        return serialize_fields(vars(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file atomically. Raises `CatlrError` if `path` is not writable."""
        try:
            write_atomically(Path(path), self.serialize())
        except OSError as error:
            cause = describe_error(error)
            raise CatlrError(f"The model cannot be saved as {path}: {cause}") from error


def load_model(path: str | os.PathLike[str] | bytes) -> Model:
    """Open a model file, given its path or its contents.

    Raises:
        CatlrError: The file is missing, corrupt, too large or of a newer format.
    """
    file = wrap_bytes("", path) if isinstance(path, bytes) else wrap_path(Path(path), "")
    return Model(**read_fields(file))
