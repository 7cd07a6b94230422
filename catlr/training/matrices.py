"""A dataset as feature matrices."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from catlr.datasets.classes import CAT_CLASSES
from catlr.datasets.dataset import Dataset
from catlr.datasets.example import ShortHashes, compute_short_hashes
from catlr.datasets.grouping import Indices
from catlr.features.registry import get_extractor
from catlr.linear.data import TrainingData
from catlr.linear.logistic import Vector
from catlr.linear.quantized import FeatureMatrix, select_columns
from catlr.models.model import Model
from catlr.parallel import ProgressCallback, ignore_progress


@dataclass(frozen=True, eq=False)
class FeatureMatrices(TrainingData):
    """Training data with a test set, and what a `Model` and an `Evaluation` record of them."""

    X_test: FeatureMatrix = field()  # required here
    y_test: Vector = field()
    _: KW_ONLY
    classes: tuple[str, str] = CAT_CLASSES
    features: str = "pixels"
    training_hashes: ShortHashes = field(default_factory=lambda: np.empty(0, np.uint64))
    test_groups: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    shared_count: int = 0  # test images with a near duplicate among the training images

    def build_model(self, w: Vector, b: float, settings: dict[str, Any]) -> Model:
        """Return the model of parameters that were learned from this data with `settings`."""
        hashes = self.training_hashes
        return Model(w, b, self.classes, self.features, settings=settings, training_hashes=hashes)


def get_feature_matrices(
    dataset: Dataset, features: str = "pixels", progress: ProgressCallback = ignore_progress
) -> FeatureMatrices:
    """Return the dataset's matrices for the extractor named `features`, computed once."""

    def build_matrices() -> FeatureMatrices:
        train, test = dataset.train, dataset.test
        X = get_extractor(features).extract_matrix(train.examples + test.examples, progress)
        return FeatureMatrices(
            select_columns(X, slice(len(train))),
            train.labels,
            select_columns(X, slice(len(train), None)),
            test.labels,
            classes=dataset.classes,
            features=features,
            training_hashes=compute_short_hashes(train.examples),
            test_groups=test.groups,
            shared_count=int(np.isin(test.groups, train.groups).sum()),
        )

    return dataset.matrix_cache.get_or_compute(features, build_matrices)
