"""The model's prediction for one view of a frame."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from catlr.io.images import MAX_SIDE
from catlr.models.model import Model
from catlr.models.prediction import Prediction, compute_threshold_logit, predict_image
from catlr.monitoring.boxes import WHOLE_FRAME, Box, find_clusters
from catlr.monitoring.config import CONFIG
from catlr.monitoring.frames import Frame, wrap_image


@dataclass(frozen=True, eq=False)
class Detection:
    frame: Frame
    box: Box  # the object, as the attribution map locates it
    crop_box: Box  # the view: the area that `crop` and the attribution map cover
    crop: Image.Image  # the view, at the size at which the model classifies it
    prediction: Prediction
    score: float  # the logit minus the threshold's logit: positive means the positive class


def select_view(frame: Frame, region: Box) -> Box:
    """Return the square around `region`. It is enlarged at most fourfold."""
    width, height = frame.image.size
    side = CONFIG.crop_padding * max(region.width * width, region.height * height)
    side = max(side, CONFIG.crop_side / 4)
    return region.resize_to(side / width, side / height)


def classify_crop(model: Model, frame: Frame, view: Box, is_preview: bool = False) -> Detection:
    """Apply `model` to `view` at a fixed size. A preview is faster, and less accurate."""
    crop = _cut_crop(frame, view)
    prediction = predict_image(model, crop.reduce(2) if is_preview else crop)
    return _build_detection(model, frame, view, crop, prediction)


def classify_still(model: Model, frame: Frame, view: Box) -> Detection:
    """Apply `model` to `view` as it would be applied to a still image."""
    crop = frame.crop_image(view)
    crop.thumbnail((MAX_SIDE, MAX_SIDE))
    return _build_detection(model, frame, view, crop, predict_image(model, crop))


def detect_in_image(model: Model, image: Image.Image) -> Detection:
    """Apply `model` to an RGB image that is no part of a video."""
    return classify_still(model, wrap_image(image, 0, 0), WHOLE_FRAME)


def crop_object(detection: Detection) -> Image.Image:
    """Return the crop that a camera would take of the object in `detection`."""
    return _cut_crop(detection.frame, select_view(detection.frame, detection.box))


def _cut_crop(frame: Frame, view: Box) -> Image.Image:
    crop = frame.crop_image(view)
    scale = CONFIG.crop_side / math.sqrt(crop.width * crop.height)
    size = max(1, round(scale * crop.width)), max(1, round(scale * crop.height))
    return crop.resize(size, Image.Resampling.BICUBIC, reducing_gap=1)  # a large crop is slow


def _build_detection(
    model: Model, frame: Frame, view: Box, crop: Image.Image, prediction: Prediction
) -> Detection:
    score = (
        -np.inf if prediction.is_underexposed else prediction.logit - compute_threshold_logit(model)
    )
    return Detection(
        frame, view.select_part(_locate_peak(prediction)), view, crop, prediction, score
    )


def _locate_peak(prediction: Prediction) -> Box:
    """Return the cluster of cells that holds the strongest evidence, in fractions of the view."""
    evidence = prediction.attribution_map - np.quantile(prediction.attribution_map, 0.25)
    (rows, columns), peak = evidence.shape, evidence.argmax()
    row, column = divmod(int(peak), columns)
    cell = Box(column / columns, row / rows, (column + 1) / columns, (row + 1) / rows)
    clusters = find_clusters(evidence >= CONFIG.peak_fraction * evidence.max(), max_gap=1)
    return max(clusters, key=cell.compute_coverage)
