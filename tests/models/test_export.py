import json
import os

import numpy as np
import pytest
from PIL import Image

import catlr
from catlr.models.export import export_onnx
from harness.paths import SAMPLES_DIRECTORY, load_sample
from tests.helpers import MODEL_FIXTURES_DIRECTORY, run_python

SIZES = [(1, 1), (31, 17), (3000, 2), (2, 900), (451, 300), (1500, 1100), (4300, 1000)]


def create_session(source):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime.InferenceSession(source)


@pytest.fixture(params=["pixels", "pretrained", "dinov2"])
def model(request, starter_dataset):
    if request.param == "pixels":
        return catlr.solve(starter_dataset)
    request.getfixturevalue("backbone_session")
    stored_path = MODEL_FIXTURES_DIRECTORY / "v1-corrected-checker.npz"
    return catlr.checker() if request.param == "dinov2" else catlr.load_model(stored_path)


def test_export_agrees_with_model_at_any_size(model):
    session = create_session(export_onnx(model))
    native_size = {"pixels": (64, 64), "pretrained": (608, 608), "dinov2": (154, 154)}[
        model.features
    ]
    tolerance = 0.2 if model.features == "dinov2" else 0.02  # integers amplify a resize's rounding
    for size in [native_size, *SIZES]:
        pixels = np.asarray(load_sample("cat").resize(size))
        [actual] = session.run(["probability"], {"image": pixels})
        probabilities = np.array([actual, model.probability(pixels)])
        # σ's slope is at most 1/4, so these bounds on the logit hold for any bias.
        difference = np.ptp(np.log(probabilities / (1 - probabilities))) / 4
        assert actual.shape == () and difference < (1e-4 if size == native_size else tolerance), (
            size
        )


def test_exported_checker_finds_a_small_cat_and_holds_the_network_once(backbone_session):
    scene, exported = load_sample("rocket").resize((1024, 576)), export_onnx(catlr.checker())
    scene.paste(load_sample("cat").resize((160, 107)), (850, 420))
    [actual] = create_session(exported).run(None, {"image": np.asarray(scene)})
    assert actual > 0.9 and actual == pytest.approx(catlr.checker().probability(scene), abs=0.03)
    assert len(exported) < 30e6


def test_exported_file_runs_without_catlr(tmp_path):
    model_path, onnx_path = MODEL_FIXTURES_DIRECTORY / "v1-pixels.npz", tmp_path / "m.onnx"
    result = run_python("-m", "catlr", "export", "--model", model_path, "--out", onnx_path)
    assert (result.returncode, result.stdout) == (0, "")
    session, model = create_session(onnx_path), catlr.load_model(model_path)
    path = SAMPLES_DIRECTORY / "rocket.jpg"
    [actual] = session.run(None, {"image": np.asarray(Image.open(path))})
    assert actual == pytest.approx(model.probability(path), abs=1e-3)
    metadata = session.get_modelmeta().custom_metadata_map
    assert (tuple(json.loads(metadata["classes"])), float(metadata["threshold"])) == (
        model.classes,
        model.threshold,
    )
