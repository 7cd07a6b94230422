"""DINOv2's tokens, pooled to 1,536 numbers."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from catlr.features.backbone import Backbone
from catlr.features.network import NetworkExtractor
from catlr.io.paths import DATA_DIRECTORY
from catlr.linear.logistic import Matrix, Vector
from catlr.parallel import CORE_COUNT

Tokens = NDArray[np.float32]  # (1 + patches, 384): the class token, then one for each patch

POOLING_PATH = DATA_DIRECTORY / "dinov2-pooling.npz"  # stored models depend on its values
FEATURE_SCALE = 2.0  # gives the centered features a root mean square of about 1


class Dinov2Extractor(NetworkExtractor):
    name = "dinov2"
    description = "DINOv2's 1,536 features"
    feature_count = 1536
    backbone = Backbone(
        name="DINOv2",
        repository="facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        megabytes=88,
        graph_module="catlr.features.dinov2_graph",
        concurrency=CORE_COUNT,
    )
    stride = 14
    area_factor = 0.5
    area_bounds = 154**2, 350**2

    def extract_features(self, image: Image.Image) -> Vector:
        return _compute_features(self.run_backbone(image))

    def compute_attribution_map(self, image: Image.Image, w: Vector) -> tuple[Vector, Matrix]:
        """Each patch gets the logit that its token would add, in proportion to its attention.

        The remainder of w · x belongs to no patch, and is spread evenly.
        """
        tokens = self.run_backbone(image)
        x, (query, mean) = _compute_features(tokens), load_pooling()
        patches = (tokens[1:] - np.split(mean, 4)[1]) / FEATURE_SCALE
        class_weights, focus_weights, _, _ = np.split(w, 4, axis=-1)
        shares = (class_weights + focus_weights) @ patches.T * compute_attention(tokens, query)
        shares += (w @ x - shares.sum(axis=-1))[..., None] / len(patches)
        width, height = self.compute_input_size(*image.size)
        return x, shares.reshape(*w.shape[:-1], height // self.stride, width // self.stride)


@cache
def load_pooling() -> tuple[Vector, Vector]:
    """Return the query (384,), which is large for a patch of a cat, and the mean of x (1536,)."""
    with np.load(POOLING_PATH) as file:
        return file["query"], file["mean"]


def compute_attention(tokens: Tokens, query: Vector) -> Vector:
    """Return a weight for each patch: the softmax of its product with `query`."""
    scores = tokens[1:] @ query
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def pool_tokens(tokens: Tokens, query: Vector) -> Vector:
    """Return the class token, and the patches' weighted mean, maximum and minimum.

    The weighted mean describes the most cat-like patches, so a small cat is not averaged away.
    """
    patches = tokens[1:]
    focus = compute_attention(tokens, query) @ patches
    return np.concatenate([tokens[0], focus, patches.max(axis=0), patches.min(axis=0)], dtype=float)


def _compute_features(tokens: Tokens) -> Vector:
    query, mean = load_pooling()
    return (pool_tokens(tokens, query) - mean) / FEATURE_SCALE


EXTRACTOR = Dinov2Extractor()
