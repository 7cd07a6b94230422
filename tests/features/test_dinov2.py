from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from onnx import TensorProto, load_model_from_string, numpy_helper

import catlr
from catlr.features.dinov2 import EXTRACTOR
from catlr.features.dinov2_graph import Dinov2Builder
from catlr.features.graph import build_graph
from catlr.training.evaluation import evaluate_features
from catlr.training.matrices import get_feature_matrices
from harness.paths import load_sample
from tests.models.test_export import create_session

# The output of transformers' Dinov2Model, from scripts/extract_reference_tokens.py.
REFERENCE = dict(np.load(Path(__file__).parent / "fixtures/dinov2.npz"))


def test_graph_with_float_weights_matches_the_reference(backbone_session, monkeypatch):
    def add_float_linear(builder, x, weight, bias):
        product = builder.add_node("MatMul", x, builder.add_constant(weight.T))
        return builder.add_node("Add", product, builder.add_constant(bias))

    monkeypatch.setattr(Dinov2Builder, "add_linear", add_float_linear)
    session = create_session(build_graph(EXTRACTOR.backbone))
    [[tokens]] = session.run(None, {"pixels": REFERENCE["pixels"][None]})
    np.testing.assert_allclose(tokens, REFERENCE["tokens"], rtol=1e-3, atol=1e-3)


def test_integer_weights_keep_each_token_close_to_the_reference(backbone_session):
    tokens, expected = EXTRACTOR.backbone.compute_output(REFERENCE["pixels"]), REFERENCE["tokens"]
    norms = np.linalg.norm(tokens, axis=1) * np.linalg.norm(expected.astype(float), axis=1)
    cosines = (tokens * expected).sum(axis=1) / norms
    assert cosines[0] > 0.985 and cosines.mean() > 0.985 and cosines.min() > 0.9


def test_no_pair_of_integer_products_can_saturate_16_bits(backbone_session):
    constants = load_model_from_string(build_graph(EXTRACTOR.backbone)).graph.initializer
    weights = [numpy_helper.to_array(c) for c in constants if c.data_type == TensorProto.INT8]
    assert len(weights) == 4 * 12
    assert 2 * 255 * max(int(np.abs(weight).max()) for weight in weights) < 2**15


@pytest.mark.parametrize(
    ("size", "cat_size", "expected_count"),
    [((1024, 576), (160, 107), 2), ((1024, 576), (1024, 576), 1), ((512, 288), (80, 53), 1)],
)
def test_only_a_small_part_of_a_large_image_gets_a_closer_view(
    backbone_session, monkeypatch, size, cat_size, expected_count
):
    scene = load_sample("rocket").resize(size)
    scene.paste(load_sample("cat").resize(cat_size), (0, size[1] - cat_size[1]))
    compute_output = Mock(side_effect=EXTRACTOR.backbone.compute_output)
    monkeypatch.setattr(EXTRACTOR.backbone, "compute_output", compute_output)
    EXTRACTOR.extract_features(scene)
    assert compute_output.call_count == expected_count


def test_features_classify_the_course_dataset(backbone_session, course_dataset):
    run = catlr.train(course_dataset, catlr.Settings(features="dinov2"))
    assert run.test_accuracy[-1] >= 0.94
    data = get_feature_matrices(course_dataset, "dinov2")
    model = catlr.solve(course_dataset, features="dinov2")
    assert evaluate_features(model, data.X_test, data.y_test).accuracy >= 0.94


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((64, 64), (154, 154)),
        ((400, 300), (280, 210)),
        ((1024, 576), (462, 266)),
        ((1024, 1), (2044, 14)),
    ],
)
def test_input_size_is_bounded_without_cropping(size, expected):
    assert EXTRACTOR.compute_input_size(*size) == expected
