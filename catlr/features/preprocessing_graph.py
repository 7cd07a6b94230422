"""`read_image`'s reduction and the feature extractors, as ONNX nodes for an exported model.

Sizes are float64 tensors (height, width), computed in the graph because the input has any size.
"""

import numpy as np

from catlr.features.extractor import FeatureExtractor
from catlr.features.graph import GraphBuilder
from catlr.features.network import MAX_INPUT_SIDE, NetworkExtractor
from catlr.io.images import INPUT_SIDE, MAX_SIDE


def add_feature_extraction(graph: GraphBuilder, image: str, extractor: FeatureExtractor) -> str:
    """Add the nodes from uint8 `image` (height, width, 3) to float64 features x (n,)."""
    size = graph.add_cast(graph.add_node("Shape", image, end=2), np.float64)
    pixels = graph.add_node(
        "Transpose", graph.add_node("Unsqueeze", image, graph.add_integers(0)), perm=[0, 3, 1, 2]
    )
    reduced_size = _add_reduced_size(graph, size)
    pixels = _add_resize(graph, graph.add_cast(pixels, np.float32), reduced_size)
    if not isinstance(extractor, NetworkExtractor):
        pixels = _add_resize(graph, pixels, _add_number(graph, [INPUT_SIDE, INPUT_SIDE]))
        rows = graph.add_cast(graph.add_node("Transpose", pixels, perm=[0, 2, 3, 1]), np.float64)
        x = graph.add_node("Reshape", rows, graph.add_integers(-1))
        return graph.add_node("Div", x, _add_number(graph, 255))
    pixels = _add_resize(graph, pixels, _add_input_size(graph, reduced_size, extractor))
    network = graph.create_network_builder(extractor.backbone)
    return network.add_pooling(network.add_network(graph.add_normalization(pixels)))


def _add_number(graph: GraphBuilder, value: float | list[int]) -> str:
    return graph.add_constant(value, np.float64)


def _add_rounding(graph: GraphBuilder, size: str) -> str:
    return graph.add_node("Max", graph.add_node("Round", size), _add_number(graph, 1))


def _add_reduced_size(graph: GraphBuilder, size: str) -> str:
    """Mirror `read_image`: at most MAX_SIDE pixels a side."""
    ratio = graph.add_node("Div", _add_number(graph, MAX_SIDE), graph.add_node("ReduceMax", size))
    scale = graph.add_node("Min", ratio, _add_number(graph, 1))
    return _add_rounding(graph, graph.add_node("Mul", size, scale))


def _add_input_size(graph: GraphBuilder, size: str, extractor: NetworkExtractor) -> str:
    """Mirror `NetworkExtractor.compute_input_size`."""
    add = graph.add_node
    area = add("ReduceProd", size)
    target_area = add("Mul", area, _add_number(graph, extractor.area_factor))
    min_area, max_area = (_add_number(graph, bound) for bound in extractor.area_bounds)
    target_area = add("Min", add("Max", target_area, min_area), max_area)
    max_scale = add("Div", _add_number(graph, MAX_INPUT_SIDE), add("ReduceMax", size))
    scale = add("Min", add("Sqrt", add("Div", target_area, area)), max_scale)
    stride = _add_number(graph, extractor.stride)
    return add("Mul", _add_rounding(graph, add("Div", add("Mul", size, scale), stride)), stride)


def _add_resize(graph: GraphBuilder, pixels: str, size: str) -> str:
    """Mirror Pillow's bicubic filter, which rounds to 8 bits after the width and the height."""
    add = graph.add_node
    size = graph.add_cast(size, np.int64)
    width = add("Gather", size, graph.add_integers(1))
    for shape in ([add("Shape", pixels, end=3), width], [graph.add_integers(1, 3), size]):
        pixels = add(
            "Resize",
            *(pixels, "", "", add("Concat", *shape, axis=0)),
            mode="cubic",
            cubic_coeff_a=-0.5,
            antialias=1,
            exclude_outside=1,
        )
        rounded = add("Floor", add("Add", pixels, graph.add_constant(0.5)))
        pixels = add("Clip", rounded, graph.add_constant(0), graph.add_constant(255))
    return pixels
