"""Pretrained features: EfficientNet's feature map, pooled to 1,280 numbers."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from catlr.features.backbone import THREAD_COUNT, Backbone
from catlr.features.network import NetworkExtractor
from catlr.linear.logistic import Matrix, Vector
from catlr.parallel import CORE_COUNT


class EfficientNetExtractor(NetworkExtractor):
    name = "pretrained"
    description = "a pretrained network's 1,280 features"
    feature_count = 1280
    backbone = Backbone(
        name="EfficientNet",
        repository="timm/efficientnet_b0.ra_in1k",
        revision="1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
        sha256="d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
        megabytes=21,
        graph_module="catlr.features.efficientnet_graph",
        concurrency=CORE_COUNT // THREAD_COUNT,  # the buffers of one image take 140 MB
    )
    stride = 32
    area_factor = 1.6**2  # it detects small cats better when they are enlarged
    area_bounds = 224**2, 608**2

    def extract_features(self, image: Image.Image) -> Vector:
        return _pool_activations(self._compute_cubed_activations(image))

    def compute_attribution_map(self, image: Image.Image, w: Vector) -> tuple[Vector, Matrix]:
        cubes = self._compute_cubed_activations(image)  # (channels, rows, columns)
        x = _pool_activations(cubes)
        totals = cubes.sum(axis=(1, 2), dtype=float)
        channel_weights = w * np.divide(x, totals, out=np.zeros_like(x), where=totals > 0)
        return x, np.einsum("...c,crk->...rk", channel_weights, cubes)

    def _compute_cubed_activations(self, image: Image.Image) -> NDArray[np.float32]:
        activations = np.maximum(self.run_backbone(image), 0)
        return activations * activations * activations


def _pool_activations(cubes: NDArray[np.float32]) -> Vector:
    """Generalized mean pooling favors strong cells, so that a small cat is not averaged away."""
    x = np.cbrt(cubes.mean(axis=(1, 2)).astype(float))
    return x / np.sqrt(np.mean(x**2))  # independent of how much of the frame is filled


EXTRACTOR = EfficientNetExtractor()
