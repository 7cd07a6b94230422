import io
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from catlr import CatlrError, checker, read_image
from catlr.monitoring import identification
from catlr.monitoring.correction import fit_correction
from catlr.monitoring.detection import crop_object, detect_in_image
from catlr.monitoring.identification import (
    UNKNOWN,
    Crop,
    convert_model,
    enroll_cats,
    extract_crop_features,
    load_identifier,
    load_unrelated_cats,
)
from harness.paths import load_sample
from tests.monitoring.scenes import IDENTITY_MODEL, MAGENTA, RED

FIXTURE_PATH = Path(__file__).parent / "fixtures/cats-v1.npz"  # Chelsea is the sample cat


def draw_cat(seed, image_count=20):
    """Return features (n, m) of one synthetic cat: a fixed direction, and noise for each image."""
    rng, size = np.random.default_rng(seed), checker().extractor.feature_count
    return rng.normal(size=(size, 1)) + rng.normal(size=(size, image_count))


def identify(identifier, X):
    return identifier.identify([Crop(None, {checker().features: x}) for x in X.T])


@pytest.mark.parametrize("cat_count", [1, 3])
def test_enrolled_cats_are_named_and_a_stranger_is_unknown(cat_count):
    cats = {f"cat {seed}": draw_cat(seed, 28) for seed in range(cat_count)}
    identifier = enroll_cats({name: X[:, :20] for name, X in cats.items()})
    assert [identify(identifier, X[:, 20:]) for X in cats.values()] == list(cats)
    assert identify(identifier, draw_cat(99)) == UNKNOWN


def test_stranger_on_the_same_camera_is_unknown():
    camera = 2 * draw_cat(50, 1)  # what every image of this camera has in common
    identifier = enroll_cats({"Tom": camera + draw_cat(0)})
    assert identify(identifier, camera + draw_cat(1)) == UNKNOWN
    assert identify(identifier, camera + draw_cat(0, 28)[:, 20:]) == "Tom"


def test_lookalike_becomes_unknown_once_it_is_labelled_a_stranger():
    tom, lookalike = draw_cat(0, 28), draw_cat(0, 44)[:, 28:] + 0.5 * draw_cat(1, 1)
    assert identify(enroll_cats({"Tom": tom[:, :20]}), lookalike[:, 8:]) == "Tom"
    identifier = enroll_cats({"Tom": tom[:, :20]}, strangers=lookalike[:, :8])
    assert identifier.names == ("Tom",) and identify(identifier, tom[:, 20:]) == "Tom"
    assert identify(identifier, lookalike[:, 8:]) == UNKNOWN


@pytest.mark.parametrize("image_count", [1, 2, 3000])
def test_any_number_of_images_enrolls_a_cat(image_count):
    X = draw_cat(0, image_count)
    assert identify(enroll_cats({"Tom": X}), X[:, :8]) == "Tom"


@pytest.mark.parametrize("names", [[], list("abcdefghijk"), ["Tom", "Unknown"]])
def test_invalid_names_are_refused(names):
    with pytest.raises(CatlrError, match=r"can be (enrolled|called)"):
        enroll_cats(dict.fromkeys(names, draw_cat(0)))


def test_file_keeps_names_and_weights(tmp_path):
    identifier = enroll_cats({"Zoë/2": draw_cat(0), "=Tom": draw_cat(1)})
    (tmp_path / "cats").write_bytes(identifier.serialize())
    loaded = load_identifier(tmp_path / "cats")
    assert loaded.names == ("Zoë/2", "=Tom") and loaded.serialize() == identifier.serialize()


def test_version_1_file_names_its_cat(backbone_session):
    identifier, cat = load_identifier(FIXTURE_PATH), load_sample("cat")
    assert identifier.identify([Crop(crop_object(detect_in_image(checker(), cat)))]) == "Chelsea"
    assert identifier.identify([Crop(load_sample("coffee"))]) == UNKNOWN


def test_newer_or_foreign_file_is_refused(tmp_path):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(f"{identification.FORMAT}/2/0.npz", b"")
    for data, message in [(file.getvalue(), "newer catlr"), (b"text", "not a catlr model")]:
        (tmp_path / "cats").write_bytes(data)
        with pytest.raises(CatlrError, match=message):
            load_identifier(tmp_path / "cats")


@pytest.mark.parametrize(("threshold", "expected"), [(0.5, "Tom"), (0.999, "Felix"), (1, "Felix")])
def test_two_class_model_names_every_cat_at_its_threshold(threshold, expected):
    identifier = convert_model(replace(IDENTITY_MODEL, threshold=threshold))
    crops = [Crop(Image.new("RGB", (9, 9), color)) for color in (RED, MAGENTA)]
    assert [identifier.identify([crop]) for crop in crops] == ["Felix", expected]


def test_correction_removes_false_alarms_and_keeps_other_cats(backbone_session, shared_directory):
    def extract_photos(pattern, count):
        paths = sorted((shared_directory / "photos/test").glob(pattern))[:count]
        return extract_crop_features([read_image(path).resize((200, 200)) for path in paths])

    false_alarms = extract_photos("not_cat/oxford_pet*", 10)
    false_alarms += np.outer(checker().w, 2 - checker().w @ false_alarms - checker().b) / (
        checker().w @ checker().w
    )  # dogs, changed just enough to score 2
    cats, model = extract_photos("cat/*", 30), fit_correction(false_alarms, false_alarms[:, :0])
    assert model.compute_probabilities(false_alarms).max() < 0.2
    for X in (cats, load_unrelated_cats()):
        assert np.mean((model.w - checker().w) @ X) > -0.3
    assert sum(model.compute_probabilities(cats) > 0.5) >= sum(
        checker().compute_probabilities(cats) > 0.5
    )
