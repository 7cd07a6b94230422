"""A model's results on labelled examples: the one source of every reported metric."""

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from catlr.datasets.classes import CAT_CLASSES
from catlr.datasets.collection import ImageCollection
from catlr.datasets.dataset import Dataset
from catlr.datasets.example import match_short_hashes
from catlr.datasets.grouping import Indices, find_groups
from catlr.errors import CatlrError
from catlr.linear import metrics
from catlr.linear.logistic import Vector, predict_labels
from catlr.linear.quantized import FeatureMatrix
from catlr.models.model import Model
from catlr.parallel import ProgressCallback, ignore_progress
from catlr.training.class_matching import find_matching_label
from catlr.training.matrices import FeatureMatrices


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Labels (m,) and predicted probabilities (m,), with the metrics at one threshold."""

    labels: Vector = field(repr=False)
    probabilities: Vector = field(repr=False)
    threshold: float
    classes: tuple[str, str] = CAT_CLASSES  # the names of labels 0 and 1
    names: tuple[str, ...] = field(default=(), repr=False)  # of the images, where they are known
    # (m,), with one id for near duplicates. If it is empty, all images count as independent.
    groups: Indices = field(default_factory=lambda: np.empty(0, np.intp), repr=False)
    shared_count: int = 0  # scored images with a near duplicate among the training images
    excluded_count: int = 0  # images that were not scored, because the model was trained on them

    @property
    def predictions(self) -> metrics.Predictions:
        return predict_labels(self.probabilities, self.threshold)

    @property
    def image_count(self) -> int:
        return len(self.labels)

    @property
    def group_count(self) -> int:
        """The number of independent groups: near duplicates count once."""
        return len(np.unique(self.groups)) or self.image_count

    @property
    def accuracy(self) -> float:
        return float(metrics.compute_accuracy(self.predictions, self.labels))

    @property
    def balanced_accuracy(self) -> float:
        return 1 - metrics.compute_balanced_error(self.predictions, self.labels)

    @property
    def roc_auc(self) -> float | None:
        """The area under the ROC curve; None if there is only one class."""
        return metrics.compute_roc_auc(self.probabilities, self.labels)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `accuracy`, in which a group is one observation.

        The sample size is Kish's: `group_count`, or less if the groups differ in size.
        """
        sizes = np.unique_counts(self.groups).counts
        count = round(sizes.sum() ** 2 / (sizes @ sizes)) if len(sizes) else self.image_count
        return metrics.compute_wilson_interval(self.accuracy, count)

    @property
    def notes(self) -> list[str]:
        """The sentences to show beside `accuracy`, if any."""
        notes = []
        if self.excluded_count:
            notes.append(
                f"Left out {self.excluded_count:,} of {self.excluded_count + self.image_count:,} "
                "images, because the model was trained on them."
            )
        if self.group_count < self.image_count:
            notes.append(
                f"Near duplicates reduce the {self.image_count:,} test images to "
                f"{self.group_count:,} independent group{'s' * (self.group_count > 1)}."
            )
        if self.shared_count:
            notes.append(
                f"The training images include near duplicates of {self.shared_count:,} of the "
                f"{self.image_count:,} test images, which can inflate the accuracy."
            )
        return notes

    @property
    def baseline(self) -> metrics.Baseline:
        return metrics.compute_baseline(self.labels)

    @property
    def confusion_matrix(self) -> NDArray[np.int64]:
        """Counts (2, 2), with the label as the row and the prediction as the column."""
        return metrics.compute_confusion_matrix(self.predictions, self.labels)

    @property
    def error_indices(self) -> NDArray[np.intp]:
        """The indices of the misclassified examples, the most confident first."""
        indices = np.flatnonzero(self.predictions != self.labels)
        return indices[np.argsort(-np.abs(self.probabilities - self.labels)[indices])]


def evaluate_features(model: Model, X: FeatureMatrix, y: Vector) -> Evaluation:
    """Evaluate `model`, at its own threshold, on features X (n, m) and labels y (m,)."""
    return Evaluation(y, model.compute_probabilities(X), model.threshold, model.classes)


def evaluate_test_split(model: Model, data: FeatureMatrices) -> Evaluation:
    """Evaluate a `model` that was trained on `data`, taking near duplicates into account."""
    evaluation = evaluate_features(model, data.X_test, data.y_test)
    return replace(evaluation, groups=data.test_groups, shared_count=data.shared_count)


def evaluate(
    model: Model,
    dataset: Dataset | ImageCollection,
    positive: str | None = None,
    *,
    progress: ProgressCallback = ignore_progress,
) -> Evaluation:
    """Score `model` on the dataset's test split if it came with one, and otherwise on every image.

    The images that the model was trained on are left out.

    Args:
        model: Its threshold is used.
        dataset: The result of `load_dataset`.
        positive: The dataset's class that the model looks for. By default it is found by name.
        progress: Called with the number of images scored, and their total.

    Raises:
        CatlrError: No class matches the model's, the model was trained on all the images, or the
            backbone is unavailable.
    """
    positive_label = find_matching_label(dataset.classes, model.classes, positive)
    examples = (
        dataset.train.examples + dataset.test.examples
        if isinstance(dataset, Dataset)
        else dataset.examples
    )
    is_test = np.array([example.split == "test" for example in examples])
    is_candidate = is_test if is_test.any() else ~is_test
    is_trained = match_short_hashes(examples, model.training_hashes)
    is_scored = is_candidate & ~is_trained
    if not is_scored.any():
        raise CatlrError(
            f"The model was trained on every image to score ({is_candidate.sum():,}), so they "
            "cannot measure its accuracy. Give other images."
        )
    groups = find_groups(examples)
    # A model that lists no training images may have been trained on the given training split.
    training_groups = groups[is_trained if len(model.training_hashes) else ~is_candidate]
    examples = tuple(compress(examples, is_scored))
    return Evaluation(
        labels=np.array([example.label == positive_label for example in examples], dtype=float),
        probabilities=model.compute_probabilities(
            model.extractor.extract_matrix(examples, progress)
        ),
        threshold=model.threshold,
        classes=(dataset.classes[1 - positive_label], dataset.classes[positive_label]),
        names=tuple(example.name for example in examples),
        groups=groups[is_scored],
        shared_count=int(np.isin(groups[is_scored], training_groups).sum()),
        excluded_count=int((is_candidate & is_trained).sum()),
    )
