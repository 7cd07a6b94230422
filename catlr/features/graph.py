"""ONNX graphs, built node by node, so that no backbone needs PyTorch."""

import hashlib
from importlib import import_module
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from catlr.features.backbone import Backbone

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406]).reshape(3, 1, 1)
IMAGENET_STD = np.array([0.229, 0.224, 0.225]).reshape(3, 1, 1)
OPSET = 18  # the first with an antialiased Resize

Tensor = tuple[str, list[int | str] | None]  # name, and shape if known


class GraphBuilder:
    """Collects ONNX nodes. Each `add_` method returns the name of its output."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: dict[str, TensorProto] = {}

    def add_node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def add_quantization(self, x: str) -> list[str]:
        """Return the names of `x` as uint8, of its scale and of its zero point."""
        outputs = [f"node{len(self.nodes)}{part}" for part in ("", "_scale", "_zero_point")]
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [x], outputs))
        return outputs

    def add_constant(self, value: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        """Equal values share a name, so a network that is added twice is stored once."""
        array = np.asarray(value, dtype)
        name = f"{array.dtype}{array.shape}-{hashlib.sha256(array.tobytes()).hexdigest()[:16]}"
        self.constants[name] = numpy_helper.from_array(array, name)
        return name

    def add_integers(self, *values: int) -> str:
        return self.add_constant(values, np.int64)

    def add_cast(self, x: str, dtype: DTypeLike) -> str:
        return self.add_node("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def add_normalization(self, pixels: str) -> str:
        """Scale float32 `pixels` (1, 3, height, width), from 0 to 255, as the backbones expect."""
        x = self.add_node("Sub", pixels, self.add_constant(255 * IMAGENET_MEAN))
        return self.add_node("Mul", x, self.add_constant(1 / (255 * IMAGENET_STD)))

    def create_network_builder(self, backbone: Backbone) -> "NetworkBuilder":
        """Raises `DownloadError` if the weights of `backbone` are unavailable."""
        module = import_module(backbone.graph_module)
        return module.BUILDER(self, backbone.download_weights())

    def serialize(self, image: Tensor, output: Tensor, metadata: dict[str, str]) -> bytes:
        """Return the model from the uint8 input `image` to the last node, as float32 `output`."""
        self.nodes[-1].output[0] = output[0]
        inputs = [helper.make_tensor_value_info(image[0], TensorProto.UINT8, image[1])]
        outputs = [helper.make_tensor_value_info(output[0], TensorProto.FLOAT, output[1])]
        graph = helper.make_graph(
            self.nodes, "catlr", inputs, outputs, list(self.constants.values())
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8, producer_name="catlr")
        helper.set_model_props(model, metadata)
        return bytes(model.SerializeToString())


class NetworkBuilder(Protocol):
    """Adds a backbone's layers to a graph."""

    def add_network(self, x: str) -> str:
        """Map normalized pixels (1, 3, height, width) to the backbone's output."""

    def add_pooling(self, output: str) -> str:
        """Map the backbone's output to float64 features (n,), as its extractor does in NumPy."""


def build_graph(backbone: Backbone) -> bytes:
    """Return the ONNX model from uint8 `pixels` (1, height, width, 3) to the backbone's output."""
    graph = GraphBuilder()
    pixels = graph.add_cast(graph.add_node("Transpose", "pixels", perm=[0, 3, 1, 2]), np.float32)
    graph.create_network_builder(backbone).add_network(graph.add_normalization(pixels))
    return graph.serialize(("pixels", [1, "height", "width", 3]), ("output", None), metadata={})
