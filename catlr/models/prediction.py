"""A model's prediction for one image, with its attribution map and its uncertainty."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from catlr.datasets.classes import is_not_cat
from catlr.linear.logistic import Matrix, compute_logits, sigmoid
from catlr.models.model import Model

NOT_SURE, TOO_DARK = "not sure", "too dark"
CONFIDENT_ODDS = 0.7 / 0.3  # at a threshold of 0.5, the uncertainty band is 0.3 to 0.7
MIN_BRIGHTNESS = 24  # of 255: an image is underexposed when 99% of it is below this


@dataclass(frozen=True, eq=False)
class Prediction:
    logit: float
    probability: float
    attribution_map: Matrix  # each region's contribution to z − b
    is_underexposed: bool


def predict_image(model: Model, image: Image.Image) -> Prediction:
    """Apply `model` to an RGB image. Raises `CatlrError` if its backbone is unavailable."""
    x, attribution_map = model.extractor.compute_attribution_map(image, model.w)
    logit = float(compute_logits(model.w, model.b, x))
    return Prediction(logit, float(sigmoid(logit)), attribution_map, is_underexposed(image))


def is_underexposed(image: Image.Image) -> bool:
    """Return whether an RGB image is too dark to classify."""
    sample = np.asarray(image.resize((64, 64), Image.Resampling.NEAREST))
    return bool(np.quantile(sample.max(axis=2), 0.99) < MIN_BRIGHTNESS)


def compute_threshold_logit(model: Model) -> float:
    """Return the logit at which `model` changes its label: infinite at a threshold of 0 or 1."""
    with np.errstate(divide="ignore"):
        return float(np.log(model.threshold) - np.log1p(-model.threshold))


def compute_uncertainty_band(threshold: float) -> tuple[float, float]:
    """Return the range of probabilities whose odds are within CONFIDENT_ODDS of the threshold's."""
    low, high = threshold / CONFIDENT_ODDS, threshold * CONFIDENT_ODDS
    return low / (low + 1 - threshold), high / (high + 1 - threshold)


def classify_probability(probability: float, threshold: float) -> int | None:
    """Return label 1 or 0, or None inside the uncertainty band."""
    low, high = compute_uncertainty_band(threshold)
    if low <= probability <= high:
        return None
    return int(probability > high)


def format_label(label: int | None, classes: tuple[str, str], is_underexposed: bool = False) -> str:
    """Return the text to display for a result of `classify_probability`."""
    if is_underexposed:
        return TOO_DARK
    if label is None:
        return NOT_SURE
    return "no cat" if is_not_cat(classes[label]) else classes[label]
