"""DINOv2-small, a vision transformer, built as an ONNX graph with integer weights."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from catlr.features.dinov2 import FEATURE_SCALE, load_pooling
from catlr.features.graph import GraphBuilder

Array = NDArray[np.float32]

LAYER_COUNT, HEAD_COUNT, HEAD_SIZE = 12, 6, 64
TOKEN_SIZE = HEAD_COUNT * HEAD_SIZE
PATCH_SIDE = 14
TRAINED_GRID_SIDE = 37  # patches; the position embeddings are interpolated from this grid
LAYER_NORM_EPSILON = 1e-6
# 7 bits, not 8: processors without VNNI add two uint8 × int8 products in an int16 that saturates.
MAX_INTEGER_WEIGHT = 63


class Dinov2Builder:
    """Adds the network's layers to a graph."""

    def __init__(self, graph: GraphBuilder, weights_path: Path) -> None:
        self.graph, self.add_node, self.add_constant = graph, graph.add_node, graph.add_constant
        self.get_tensor: Callable[[str], Array] = safe_open(weights_path, "numpy").get_tensor

    def add_network(self, x: str) -> str:
        """Map normalized pixels (1, 3, height, width) to tokens (1, 1 + patches, 384).

        The first token describes the whole image, and the others its patches, row by row.
        """
        x = self.add_embeddings(x)
        for layer in (f"encoder.layer.{index}" for index in range(LAYER_COUNT)):
            x = self.add_node("Add", x, self.add_attention(x, layer))
            x = self.add_node("Add", x, self.add_perceptron(x, layer))
        return self.add_norm(x, "layernorm")

    def add_pooling(self, output: str) -> str:
        add, integers, (_, mean) = self.add_node, self.graph.add_integers, load_pooling()
        class_token = add("Gather", add("Squeeze", output, integers(0)), self.add_constant(0, "i8"))
        patches, attention = add_patch_attention(self.graph, output)
        extremes = (add(f"Reduce{end}", patches, integers(0), keepdims=0) for end in ("Max", "Min"))
        x = add("Concat", class_token, add("MatMul", attention, patches), *extremes, axis=0)
        x = add("Div", add("Sub", x, self.add_constant(mean)), self.add_constant(FEATURE_SCALE))
        return self.graph.add_cast(x, np.float64)

    def add_embeddings(self, pixels: str) -> str:
        add, integers = self.add_node, self.graph.add_integers
        parameters = map(
            self.add_constant, self.get_layer("embeddings.patch_embeddings.projection")
        )
        patches = add("Conv", pixels, *parameters, strides=[PATCH_SIDE] * 2)
        positions = self.get_tensor("embeddings.position_embeddings")[0]  # (1 + 37², 384)
        grid = positions[1:].reshape(TRAINED_GRID_SIDE, TRAINED_GRID_SIDE, TOKEN_SIZE)
        columns = add("MatMul", self.add_interpolation(patches, axis=3), self.add_constant(grid))
        columns = add("Reshape", columns, integers(TRAINED_GRID_SIDE, -1))
        resized = add("MatMul", self.add_interpolation(patches, axis=2), columns)
        shape = integers(1, -1, TOKEN_SIZE)
        tokens = add("Reshape", add("Transpose", patches, perm=[0, 2, 3, 1]), shape)
        tokens = add("Add", tokens, add("Reshape", resized, shape))
        class_token = self.add_constant(self.get_tensor("embeddings.cls_token") + positions[0])
        return add("Concat", class_token, tokens, axis=1)

    def add_interpolation(self, patches: str, axis: int) -> str:
        """Add the bicubic weights (size of `axis`, 37): resizing the embeddings takes 20 ms."""
        size = self.add_node("Shape", patches, start=axis, end=axis + 1)
        shape = self.add_node("Concat", size, self.graph.add_integers(TRAINED_GRID_SIDE), axis=0)
        identity = self.add_constant(np.eye(TRAINED_GRID_SIDE))
        return self.add_node("Resize", identity, "", "", shape, mode="cubic")

    def add_attention(self, x: str, layer: str) -> str:
        add, integers = self.add_node, self.graph.add_integers
        names = (f"{layer}.attention.attention.{name}" for name in ("query", "key", "value"))
        weight, bias = map(np.concatenate, zip(*map(self.get_layer, names), strict=True))
        heads = self.add_linear(self.add_norm(x, f"{layer}.norm1"), weight, bias)
        heads = add("Reshape", heads, integers(-1, 3, HEAD_COUNT, HEAD_SIZE))
        heads = add("Transpose", heads, perm=[1, 2, 0, 3])  # (3, heads, tokens, 64)
        query, key, value = (add("Gather", heads, self.add_constant(i, np.int64)) for i in range(3))
        scores = add("MatMul", query, add("Transpose", key, perm=[0, 2, 1]))
        attention = add("Softmax", add("Mul", scores, self.add_constant(HEAD_SIZE**-0.5)))
        x = add("Transpose", add("MatMul", attention, value), perm=[1, 0, 2])
        x = add("Reshape", x, integers(1, -1, TOKEN_SIZE))
        return self.add_scaled_linear(x, f"{layer}.attention.output.dense", f"{layer}.layer_scale1")

    def add_perceptron(self, x: str, layer: str) -> str:
        add, constant = self.add_node, self.add_constant
        x = self.add_linear(self.add_norm(x, f"{layer}.norm2"), *self.get_layer(f"{layer}.mlp.fc1"))
        gate = add("Add", add("Erf", add("Div", x, constant(2**0.5))), constant(1))
        gelu = add("Mul", add("Mul", x, gate), constant(0.5))
        return self.add_scaled_linear(gelu, f"{layer}.mlp.fc2", f"{layer}.layer_scale2")

    def add_norm(self, x: str, name: str) -> str:
        parameters = map(self.add_constant, self.get_layer(name))
        return self.add_node("LayerNormalization", x, *parameters, epsilon=LAYER_NORM_EPSILON)

    def add_scaled_linear(self, x: str, name: str, scale_name: str) -> str:
        """Add a linear layer, with the layer scale that follows it folded into its weights."""
        (weight, bias), scale = self.get_layer(name), self.get_tensor(f"{scale_name}.lambda1")
        return self.add_linear(x, weight * scale[:, None], bias * scale)

    def add_linear(self, x: str, weight: Array, bias: Array) -> str:
        """Add x Wᵀ + b in integers, which is twice as fast, in a quarter of the memory."""
        add, constant = self.add_node, self.add_constant
        weight_scale = np.abs(weight).max(axis=1) / MAX_INTEGER_WEIGHT
        integer_weight = constant(np.round(weight.T / weight_scale), np.int8)
        integer_x, scale, zero_point = self.graph.add_quantization(x)
        product = add("MatMulInteger", integer_x, integer_weight, zero_point)
        product = self.graph.add_cast(product, np.float32)
        return add(
            "Add", add("Mul", product, add("Mul", scale, constant(weight_scale))), constant(bias)
        )

    def get_layer(self, name: str) -> tuple[Array, Array]:
        return self.get_tensor(f"{name}.weight"), self.get_tensor(f"{name}.bias")


def add_patch_attention(graph: GraphBuilder, output: str) -> tuple[str, str]:
    """Return the patches' tokens (patches, 384) in the network's `output`, and their attention."""
    add, integers, (query, _) = graph.add_node, graph.add_integers, load_pooling()
    tokens = add("Squeeze", output, integers(0))
    patches = add("Slice", tokens, integers(1), add("Shape", tokens, end=1))
    return patches, add("Softmax", add("MatMul", patches, graph.add_constant(query)))


BUILDER = Dinov2Builder
