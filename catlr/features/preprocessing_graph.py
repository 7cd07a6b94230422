"""`read_image`'s reduction and the feature extractors, as ONNX nodes for an exported model.

Sizes are float64 tensors (height, width), computed in the graph because the input has any size.
"""

from functools import partial

import numpy as np

from catlr.features import dinov2
from catlr.features.dinov2_graph import add_patch_attention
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
    network = graph.create_network_builder(extractor.backbone)

    def add_network(view: str, input_size: str) -> str:
        return network.add_network(graph.add_normalization(_add_resize(graph, view, input_size)))

    input_size = _add_input_size(graph, reduced_size, extractor)
    x = network.add_pooling(output := add_network(pixels, input_size))
    if extractor is not dinov2.EXTRACTOR:
        return x
    view, is_zoomed = _add_zoom(graph, pixels, reduced_size, input_size, output)
    zoom_output = add_network(view, _add_number(graph, [dinov2.ZOOM_INPUT_SIDE] * 2))
    total = graph.add_node("Add", x, network.add_pooling(zoom_output))
    return graph.add_node(
        "Where", is_zoomed, graph.add_node("Div", total, _add_number(graph, 2)), x
    )


def _add_zoom(
    graph: GraphBuilder, pixels: str, size: str, input_size: str, output: str
) -> tuple[str, str]:
    """Mirror `Dinov2Extractor`: return the closer view of `pixels`, and whether it is used."""
    add, number = graph.add_node, partial(_add_number, graph)
    attention = graph.add_cast(add_patch_attention(graph, output)[1], np.float64)
    grid_size = add("Div", input_size, number(dinov2.EXTRACTOR.stride))
    index = graph.add_cast(add("ArgMax", attention), np.float64)
    column_count = add("Gather", grid_size, graph.add_integers(1))
    row = add("Floor", add("Div", index, column_count))
    cell = add("Concat", row, add("Mod", index, column_count, fmod=1), axis=0)
    center = add("Div", add("Mul", add("Add", cell, number(0.5)), size), grid_size)
    side = _add_rounding(graph, add("Mul", add("ReduceMin", size), number(dinov2.ZOOM_FRACTION)))
    start = add("Round", add("Sub", center, add("Div", side, number(2))))
    start = add("Min", add("Max", start, number(0)), add("Sub", size, side))
    bounds = (graph.add_cast(corner, np.int64) for corner in (start, add("Add", start, side)))
    view = add("Slice", pixels, *bounds, graph.add_integers(2, 3))
    concentration = add("Mul", add("ReduceSumSquare", attention), add("ReduceProd", grid_size))
    is_small_part = add("Greater", concentration, number(1 / dinov2.MAX_ZOOM_SPREAD))
    is_large_image = add("Greater", add("ReduceProd", size), number(dinov2.MIN_ZOOM_AREA))
    return view, add("And", is_small_part, is_large_image)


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
