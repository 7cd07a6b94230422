import numpy as np
import pytest

import catlr
from catlr.features.efficientnet import EXTRACTOR
from catlr.training.evaluation import evaluate_features
from catlr.training.matrices import get_feature_matrices


def test_feature_maps_match_timm(backbone_session, shared_directory):
    reference = np.load(shared_directory / "reference/backbone.npz")
    feature_maps = [EXTRACTOR.backbone.compute_output(pixels) for pixels in reference["pixels"]]
    np.testing.assert_allclose(feature_maps, reference["feature_map"], atol=1e-3)


def test_pretrained_features_classify_course_dataset(backbone_session, course_dataset):
    run = catlr.train(course_dataset, catlr.Settings(features="pretrained"))
    assert run.test_accuracy[-1] >= 0.96
    data = get_feature_matrices(course_dataset, "pretrained")
    model = catlr.solve(course_dataset, features="pretrained")
    assert evaluate_features(model, data.X_test, data.y_test).accuracy >= 0.96


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((64, 64), (224, 224)),
        ((320, 240), (512, 384)),
        ((1024, 768), (704, 512)),
        ((1024, 1), (2048, 32)),
    ],
)
def test_input_size_is_bounded_without_cropping(size, expected):
    assert EXTRACTOR.compute_input_size(*size) == expected
