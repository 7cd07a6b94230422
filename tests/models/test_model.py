import io
import os
from dataclasses import replace

import numpy as np
import pytest

import catlr
from catlr import CatlrError, load_model
from harness.paths import ROOT
from tests.helpers import MODEL_FIXTURES_DIRECTORY, SAMPLE_PATHS

PIXEL_MODEL_PATH = MODEL_FIXTURES_DIRECTORY / "v1-pixels.npz"


def make_model_file(**overrides):
    buffer = io.BytesIO()
    np.savez(buffer, **(dict(np.load(PIXEL_MODEL_PATH)) | overrides))
    return buffer.getvalue()


def test_v1_pixel_model_matches_released_version():
    model = load_model(PIXEL_MODEL_PATH)
    assert (model.classes, model.features, model.threshold) == (("not cat", "cat"), "pixels", 0.6)
    assert (model.settings["steps"], model.settings["l2"]) == (200, 1.0)
    expected = [0.41914547, 0.72242853, 0.45250927, 0.54052136]
    assert model.probability(SAMPLE_PATHS) == pytest.approx(expected, rel=1e-4)


def test_v1_pretrained_model_matches_released_version(backbone_session):
    model = load_model(MODEL_FIXTURES_DIRECTORY / "v1-pretrained.npz")
    assert (model.features, model.settings["method"]) == ("pretrained", "newton")
    expected = [0.25559171, 0.85508782, 0.21385701, 0.09275149]
    assert model.probability(SAMPLE_PATHS) == pytest.approx(expected, rel=1e-4)


def test_save_and_load_preserve_every_field(starter_dataset, tmp_path):
    run = catlr.train(starter_dataset, catlr.Settings(steps=np.int64(20)))
    model = replace(run.model, classes=("Müller's", "猫"), threshold=0.25)
    model.save(tmp_path / "any name")
    loaded = load_model(tmp_path / "any name")
    np.testing.assert_array_equal(loaded.w, model.w)
    np.testing.assert_array_equal(loaded.training_hashes, model.training_hashes)
    assert len(loaded.training_hashes) == 300
    arrays = {"w": 0, "training_hashes": 0}
    assert vars(loaded) | arrays == vars(model) | arrays


def test_inference_probabilities_equal_training_probabilities(starter_dataset):
    run = catlr.train(starter_dataset)
    images = [example.load_image() for example in starter_dataset.test.examples]
    expected = 1 / (1 + np.exp(-(run.model.w @ run.data.X_test + run.model.b)))
    np.testing.assert_allclose(run.model.probability(images), expected, atol=1e-12)


def test_failed_save_preserves_existing_file(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(CatlrError, match="No space left"):
        load_model(PIXEL_MODEL_PATH).save(path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {path: b"old"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"hello", "not a catlr model"),
        ((ROOT / "data/cifar10-starter.npz").read_bytes()[:900_000], "not a catlr model"),
        (make_model_file(format="other"), "not a catlr model"),
        (make_model_file(version=2, w=0), "newer.*Update catlr"),
        (make_model_file(w=np.zeros(5)), "damaged"),
        (make_model_file(w=np.full(12288, np.nan)), "damaged"),
        (make_model_file(threshold=2), "damaged"),
        (make_model_file(classes=["one"]), "damaged"),
        (make_model_file(settings=np.array({}, dtype=object)), "damaged"),
        (
            make_model_file(features="pretrained", w=np.zeros(1280), backbone="0"),
            "another pretrained",
        ),
    ],
    ids=range(10),
)
def test_invalid_model_file_error_names_cause(data, message):
    with pytest.raises(CatlrError, match=message):
        load_model(data)
