"""EfficientNet-B0 without its classifier, built as an ONNX graph from timm's weights."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from catlr.features.graph import GraphBuilder

STAGES = [(1, 1), (2, 2), (2, 2), (3, 2), (3, 1), (4, 2), (1, 1)]  # blocks, first block's stride
BATCH_NORM_EPSILON = 1e-5


class EfficientNetBuilder:
    """Adds the network's layers to a graph."""

    def __init__(self, graph: GraphBuilder, weights_path: Path) -> None:
        self.graph, self.add_node, self.add_constant = graph, graph.add_node, graph.add_constant
        self.weights = load_file(weights_path)

    def add_network(self, x: str) -> str:
        """Map normalized pixels (1, 3, height, width) to (1, 1280, height / 32, width / 32)."""
        x = self.add_silu(self.add_convolution(x, "conv_stem", "bn1", stride=2))
        x = self.add_separable_block(x, "blocks.0.0")
        for stage, (block_count, stride) in enumerate(STAGES[1:], start=1):
            x = self.add_bottleneck(x, f"blocks.{stage}.0", stride)
            for index in range(1, block_count):
                x = self.add_node("Add", x, self.add_bottleneck(x, f"blocks.{stage}.{index}"))
        return self.add_silu(self.add_convolution(x, "conv_head", "bn2"))

    def add_pooling(self, output: str) -> str:
        add = self.add_node
        cubes = add("Pow", add("Relu", output), self.add_constant(3))
        means = add("ReduceMean", cubes, self.graph.add_integers(0, 2, 3), keepdims=0)
        x = add("Pow", self.graph.add_cast(means, np.float64), self.add_constant(1 / 3, np.float64))
        return add("Div", x, add("Sqrt", add("ReduceMean", add("Mul", x, x))))

    def add_silu(self, x: str) -> str:
        return self.add_node("Mul", x, self.add_node("Sigmoid", x))

    def add_convolution(self, x: str, layer: str, norm: str = "", stride: int = 1) -> str:
        """Add a convolution, with the batch norm that follows it folded into its weights."""
        kernel = self.weights[f"{layer}.weight"]
        if norm:
            gain, shift, mean, variance = (
                self.weights[f"{norm}.{part}"]
                for part in ("weight", "bias", "running_mean", "running_var")
            )
            scale = gain / np.sqrt(variance + BATCH_NORM_EPSILON)
            kernel, bias = kernel * scale[:, None, None, None], shift - mean * scale
        else:
            bias = self.weights[f"{layer}.bias"]
        return self.add_node(
            "Conv",
            x,
            self.add_constant(kernel),
            self.add_constant(bias),
            strides=[stride] * 2,
            pads=[kernel.shape[-1] // 2] * 4,
            group=len(kernel) if layer.endswith("conv_dw") else 1,
        )

    def add_squeeze_excitation(self, x: str, block: str) -> str:
        """Scale each channel by a gate computed from the whole image."""
        squeezed = self.add_convolution(
            self.add_node("GlobalAveragePool", x), f"{block}.se.conv_reduce"
        )
        gate = self.add_convolution(self.add_silu(squeezed), f"{block}.se.conv_expand")
        return self.add_node("Mul", x, self.add_node("Sigmoid", gate))

    def add_separable_block(self, x: str, block: str) -> str:
        x = self.add_silu(self.add_convolution(x, f"{block}.conv_dw", f"{block}.bn1"))
        return self.add_convolution(
            self.add_squeeze_excitation(x, block), f"{block}.conv_pw", f"{block}.bn2"
        )

    def add_bottleneck(self, x: str, block: str, stride: int = 1) -> str:
        x = self.add_silu(self.add_convolution(x, f"{block}.conv_pw", f"{block}.bn1"))
        x = self.add_silu(self.add_convolution(x, f"{block}.conv_dw", f"{block}.bn2", stride))
        return self.add_convolution(
            self.add_squeeze_excitation(x, block), f"{block}.conv_pwl", f"{block}.bn3"
        )


BUILDER = EfficientNetBuilder
