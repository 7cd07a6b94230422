"""What the extractors with a backbone share."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from catlr.datasets.example import Example
from catlr.features.backbone import Backbone
from catlr.features.extractor import FeatureExtractor
from catlr.linear.logistic import Matrix, Vector
from catlr.parallel import ProgressCallback, ignore_progress, map_parallel

MAX_INPUT_SIDE = 2048  # rounding a thin strip up to whole cells would far exceed the input area


class NetworkExtractor(FeatureExtractor):
    """Resizes an image, runs the backbone, and pools its output."""

    backbone: Backbone
    stride: int  # input pixels per cell of the backbone's output, along each axis
    area_factor: float  # the backbone's input area, relative to the image's
    area_bounds: tuple[int, int]  # of that input area, in pixels
    has_pixel_weights = False

    def load(self) -> None:
        self.backbone.load_session()

    def extract_matrix(
        self, examples: Sequence[Example], progress: ProgressCallback = ignore_progress
    ) -> Matrix:
        def get_features(example: Example) -> Vector:
            if self.name not in example.feature_cache:  # so that an interrupted job resumes
                example.feature_cache[self.name] = self.extract_features(example.load_image())
            return example.feature_cache[self.name]

        self.load()
        return np.array(list(map_parallel(get_features, examples, progress))).T

    def compute_input_size(self, width: int, height: int) -> tuple[int, int]:
        """Return the backbone's input (width, height): about the same shape, in whole cells."""
        area = np.clip(self.area_factor * width * height, *self.area_bounds)
        scale = min(math.sqrt(area / (width * height)), MAX_INPUT_SIDE / max(width, height))
        columns, rows = (max(1, round(side * scale / self.stride)) for side in (width, height))
        return columns * self.stride, rows * self.stride

    def run_backbone(self, image: Image.Image) -> NDArray[np.float32]:
        """Return the backbone's output for an RGB image."""
        resized = image.resize(self.compute_input_size(*image.size), Image.Resampling.BICUBIC)
        return self.backbone.compute_output(np.asarray(resized))
