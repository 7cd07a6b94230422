"""The course's features: 64×64 RGB pixels, unrolled and divided by 255."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from catlr.datasets.example import Example
from catlr.features.extractor import FeatureExtractor
from catlr.io.images import INPUT_SIZE, resize_to_input, roll, unroll
from catlr.linear.logistic import Matrix, Vector
from catlr.linear.quantized import QuantizedMatrix
from catlr.parallel import ProgressCallback, ignore_progress


class PixelExtractor(FeatureExtractor):
    name = "pixels"
    description = "pixels"
    feature_count = INPUT_SIZE
    backbone = None
    has_pixel_weights = True

    def load(self) -> None:
        """There are no weights to load."""

    def extract_features(self, image: Image.Image) -> Vector:
        return unroll(resize_to_input(image)) / 255

    def extract_matrix(
        self, examples: Sequence[Example], progress: ProgressCallback = ignore_progress
    ) -> QuantizedMatrix:
        return QuantizedMatrix(np.array([unroll(example.pixels) for example in examples]))

    def compute_attribution_map(self, image: Image.Image, w: Vector) -> tuple[Vector, Matrix]:
        x = self.extract_features(image)
        return x, roll((w * x).T).sum(axis=-1)


EXTRACTOR = PixelExtractor()
