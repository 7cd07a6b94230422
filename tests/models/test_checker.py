import numpy as np
import pytest
from PIL import Image

import catlr
from catlr.linear.metrics import compute_balanced_error
from harness.paths import load_sample
from tests.helpers import MODEL_FIXTURES_DIRECTORY, SAMPLE_PATHS


def test_logits_are_the_same_on_every_processor_within_rounding(backbone_session):
    probabilities = catlr.checker().probability(SAMPLE_PATHS)
    logits = np.log(probabilities / (1 - probabilities))
    assert logits == pytest.approx([-3.41, 6.66, -6.64, -3.46], abs=0.5)


def test_stored_corrected_checker_keeps_its_probabilities(backbone_session):
    model = catlr.load_model(MODEL_FIXTURES_DIRECTORY / "v1-corrected-checker.npz")
    expected = [0.00108983, 0.04742587, 0.00021956, 0.00032687]
    assert model.probability(SAMPLE_PATHS) == pytest.approx(expected, rel=1e-3)


def test_balanced_error_on_a_third_of_the_test_photos_is_low(backbone_session, shared_directory):
    paths = sorted((shared_directory / "photos/test").glob("*/*"))[::3]
    y = np.array([path.parent.name == "cat" for path in paths], dtype=float)
    assert len(paths) == 253
    assert compute_balanced_error(catlr.checker().probability(paths) > 0.5, y) <= 0.025


def test_small_cat_in_a_wide_still_is_found(backbone_session):
    scene = load_sample("rocket").resize((1920, 1080))
    assert catlr.checker().probability(scene) < 0.5
    scene.paste(load_sample("cat").resize((300, 200)), (1400, 800))
    assert catlr.checker().probability(scene) > 0.5


@pytest.mark.parametrize("size", [(1, 1), (64, 64), (640, 480), (1024, 3)])
def test_solid_colors_and_noise_are_negative(backbone_session, size):
    solid_images = [Image.new("RGB", size, color) for color in ("white", "black", "red", "grey")]
    noise = np.random.default_rng(0).integers(0, 256, (*size, 3), dtype=np.uint8)
    images = [*solid_images, Image.fromarray(noise), Image.fromarray(noise[..., 0])]
    assert catlr.checker().probability(images).max() < 0.3
