"""Retraining of the cat checker on its false alarms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from catlr.io.images import ImageSource, read_image
from catlr.linear.logistic import Matrix
from catlr.models.checker import checker
from catlr.models.model import Model
from catlr.monitoring.identification import extract_crop_features, load_unrelated_cats

CORRECTED_LOGIT = -3.0  # far enough below 0 to cover other views of the same object
CHANGE_PENALTY = 30.0  # on ‖change‖², so that nearly identical crops cannot force a large change


def correct_checker(false_alarms: Sequence[ImageSource]) -> Model:
    """Return `fit_correction` for crops. Raises `CatlrError` if the backbone is unavailable."""
    X = extract_crop_features(list(map(read_image, false_alarms)))
    return fit_correction(X, X[:, :0])


def fit_correction(false_alarm_features: Matrix, cat_features: Matrix) -> Model:
    """Return the checker with a small change to w that makes the false alarms negative.

    The change keeps the logits of the owner's cats and of unrelated cats, since otherwise it would
    lower the logit of every image. Both arguments are (n, m), from `extract_crop_features`.
    """
    model = checker()
    if not false_alarm_features.size:
        return model
    X = np.hstack([false_alarm_features, cat_features, load_unrelated_cats()])
    shifts = np.minimum(CORRECTED_LOGIT - (model.w @ false_alarm_features + model.b), 0)
    normal_matrix = X @ X.T + CHANGE_PENALTY * np.eye(
        len(X)
    )  # ridge regression; a cat's shift is 0
    return replace(model, w=model.w + np.linalg.solve(normal_matrix, false_alarm_features @ shifts))
