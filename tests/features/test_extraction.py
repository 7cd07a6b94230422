import numpy as np
import pytest
from PIL import Image

import catlr
from tests.helpers import SAMPLE_PATHS


@pytest.fixture(scope="module")
def run(starter_dataset):
    return catlr.train(starter_dataset, catlr.Settings(steps=100))


def test_probability_accepts_dataset_pixels(run, starter_dataset):
    pixels, model = starter_dataset.test.pixels, run.model
    expected = 1 / (1 + np.exp(-(pixels.reshape(200, -1) / 255 @ model.w + model.b)))
    np.testing.assert_allclose(model.probability(pixels), expected)
    np.testing.assert_allclose(model.probability(pictures=list(pixels[:1])), expected[:1])


def test_one_image_in_any_form_gives_one_number(run):
    path = SAMPLE_PATHS[1]
    [expected] = run.model.probability(np.array([str(path)]))
    with path.open("rb") as file, Image.open(path) as image:
        for source in (path, str(path), path.read_bytes(), file, image, np.asarray(image)):
            probability = run.model.probability(source)
            assert isinstance(probability, float) and probability == expected


@pytest.mark.parametrize(
    "array", [np.zeros((64, 64, 3)), np.zeros((3, 64, 64), np.uint8), np.zeros(12288, np.uint8)]
)
def test_invalid_array_error_names_dtype_and_shape(run, array):
    with pytest.raises(catlr.CatlrError) as error:
        run.model.probability(array)
    assert f"{array.dtype} with shape {array.shape}" in str(error.value)


def test_unreadable_image_error_names_path(run):
    with pytest.raises(catlr.CatlrError, match=r"missing\.jpg"):
        run.model.probability([SAMPLE_PATHS[0], "missing.jpg"])


def test_features_are_columns_that_reproduce_checker(backbone_session):
    X, model = catlr.extract_features(SAMPLE_PATHS, "dinov2"), catlr.checker()
    assert X.shape == (1536, 4)
    expected = model.probability(SAMPLE_PATHS)
    np.testing.assert_allclose(1 / (1 + np.exp(-(model.w @ X + model.b))), expected)
    assert catlr.extract_features(SAMPLE_PATHS[0], "pixels").shape == (12288, 1)
    assert catlr.extract_features([], "pixels").shape == (12288, 0)
