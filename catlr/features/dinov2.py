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

# A large image is reduced so much that a small cat covers two or three patches. If attention rests
# on so small a part, the features are the mean of the whole image's and of a closer view's.
MIN_ZOOM_AREA = 512**2  # of the image, in pixels
MAX_ZOOM_SPREAD = 0.1  # the effective fraction of the patches that have attention
ZOOM_FRACTION = 0.4  # the side of the closer view, relative to the image's shorter side
ZOOM_INPUT_SIDE = 224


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
        return self._compute_features(image, self.run_backbone(image))

    def compute_attribution_map(self, image: Image.Image, w: Vector) -> tuple[Vector, Matrix]:
        """Each patch gets the logit that its token would add, in proportion to its attention.

        The remainder of w · x belongs to no patch, and is spread evenly.
        """
        tokens = self.run_backbone(image)
        x, (query, mean) = self._compute_features(image, tokens), load_pooling()
        patches = (tokens[1:] - np.split(mean, 4)[1]) / FEATURE_SCALE
        class_weights, focus_weights, _, _ = np.split(w, 4, axis=-1)
        shares = (class_weights + focus_weights) @ patches.T * compute_attention(tokens, query)
        shares += (w @ x - shares.sum(axis=-1))[..., None] / len(patches)
        width, height = self.compute_input_size(*image.size)
        return x, shares.reshape(*w.shape[:-1], height // self.stride, width // self.stride)

    def _compute_features(self, image: Image.Image, tokens: Tokens) -> Vector:
        query, mean = load_pooling()
        x, attention = pool_tokens(tokens, query), compute_attention(tokens, query)
        spread = 1 / (attention @ attention) / len(attention)
        if image.width * image.height > MIN_ZOOM_AREA and spread < MAX_ZOOM_SPREAD:
            pixels = np.asarray(self._zoom_to_patch(image, int(attention.argmax())))
            x = (x + pool_tokens(self.backbone.compute_output(pixels), query)) / 2
        return (x - mean) / FEATURE_SCALE

    def _zoom_to_patch(self, image: Image.Image, patch_index: int) -> Image.Image:
        size, side = np.array(image.size), round(ZOOM_FRACTION * min(image.size))
        grid_size = np.array(self.compute_input_size(*image.size)) // self.stride
        center = (np.array(divmod(patch_index, grid_size[0]))[::-1] + 0.5) * size / grid_size
        left, top = np.round(center - side / 2).clip(0, size - side)
        view = image.crop((left, top, left + side, top + side))
        return view.resize((ZOOM_INPUT_SIDE, ZOOM_INPUT_SIDE), Image.Resampling.BICUBIC)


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


EXTRACTOR = Dinov2Extractor()
