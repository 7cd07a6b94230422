"""The interface between images and the neuron."""

from collections.abc import Sequence
from typing import Protocol

from PIL import Image

from catlr.datasets.example import Example
from catlr.features.backbone import Backbone
from catlr.linear.logistic import Matrix, Vector
from catlr.linear.quantized import FeatureMatrix
from catlr.parallel import ProgressCallback, ignore_progress


class FeatureExtractor(Protocol):
    """A fixed mapping from an image to n features.

    Saved models refer to it by `name`, so a changed mapping needs a new name.
    """

    name: str
    description: str  # completes "one neuron on …"
    feature_count: int  # n
    has_pixel_weights: bool  # `roll(w)` is a 64×64 image

    @property
    def backbone(self) -> Backbone | None:
        """The pretrained network that it runs, if any."""

    @property
    def requires_backbone(self) -> bool:
        """Whether extraction is slow, and needs a download."""
        return self.backbone is not None

    @property
    def revision(self) -> str:
        """The version of its pretrained weights; empty if it has none."""
        return self.backbone.revision if self.backbone else ""

    def load(self) -> None:
        """Prepare for extraction. Raises `CatlrError` if the weights are unavailable."""

    def extract_features(self, image: Image.Image) -> Vector:
        """Return x (n,) for an RGB image."""

    def extract_matrix(
        self, examples: Sequence[Example], progress: ProgressCallback = ignore_progress
    ) -> FeatureMatrix:
        """Return X (n, m), with one column per example."""

    def compute_attribution_map(self, image: Image.Image, w: Vector) -> tuple[Vector, Matrix]:
        """Return x (n,), and each region's contribution to w · x as (rows, columns).

        For weights (k, n), the map is (k, rows, columns).
        """
