from unittest.mock import Mock

import pytest
import streamlit as st

import catlr
from catlr.monitoring.detection import crop_object, detect_in_image
from catlr.monitoring.identification import Crop
from harness.paths import SAMPLES_DIRECTORY
from tests.helpers import MODEL_FIXTURES_DIRECTORY, make_noise_image

CAT, COFFEE = (
    {name: (SAMPLES_DIRECTORY / name).read_bytes()} for name in ("cat.jpg", "coffee.jpg")
)
MODEL_BYTES = (MODEL_FIXTURES_DIRECTORY / "v1-pixels.npz").read_bytes()

pytestmark = pytest.mark.usefixtures("backbone_session")


def get_verdicts(page):
    return [header.value for header in page.app.header]


def test_each_upload_shows_its_own_verdict(open_page):
    page = open_page("predict")
    for files, expected in [(COFFEE, ["no cat"]), (CAT, ["cat"]), (COFFEE, ["no cat"])]:
        assert get_verdicts(page.send_files("predict", files)) == expected
    assert "2 images" in page.text


def test_upload_runs_the_backbone_once_for_its_verdict_and_heat_map(open_page, monkeypatch):
    page = open_page("predict")
    backbone = catlr.checker().extractor.backbone
    compute_output = Mock(side_effect=backbone.compute_output)
    monkeypatch.setattr(backbone, "compute_output", compute_output)
    page.send_files("predict", COFFEE)
    assert "Solid orange pushes" in page.text and compute_output.call_count == 1


def test_unreadable_upload_shows_its_reason_and_no_earlier_verdict(open_page):
    page = open_page("predict").send_files("predict", CAT).send_files("predict", {"bad.jpg": b"x"})
    assert "bad.jpg: Not an image" in page.text and "rest were used" not in page.text
    assert not get_verdicts(page)
    assert "bad.jpg" in page.send_files("predict", COFFEE).text
    assert "bad.jpg" not in page.click_button("Dismiss").text


def test_uploads_survive_a_change_of_model_source_and_page_until_cleared(open_page):
    page = open_page("predict").send_files("predict", CAT | COFFEE)
    page.select_option("Model", "loaded").select_option("Model", "checker")
    page.select_option("Image", "Snapshot").switch_page("explore").switch_page("predict")
    assert "2 images" in page.text and get_verdicts(page) == ["no cat"]
    page.select_option("Image", "Upload").click_button("Yes, delete")
    assert "2 images" not in page.text and get_verdicts(page) == ["cat"]  # the sample


def test_session_model_trains_when_predict_opens_first(open_page, starter_dataset):
    page = open_page("predict", steps="300").select_option("Model", "trained")
    run = catlr.train(starter_dataset, catlr.Settings(steps=300))
    assert f"test accuracy {run.test_accuracy[-1]:.1%}" in page.text
    assert f"{run.model.probability(CAT.values())[0]:.1%}" in page.text


def test_pixel_model_is_shown_beside_checker(open_page):
    page = open_page("predict").set_value("toggle", "Pixel model", True)
    assert len(page.app.header) == 2 and "The pixel model: z =" in page.text


def test_invalid_model_file_preserves_loaded_model_and_its_name(open_page):
    page = open_page("predict").select_option("Model", "loaded")
    page.send_files("model", {"tom.npz": MODEL_BYTES})
    assert "72.2%" in page.text and "tom.npz: one neuron" in page.text
    page.send_files("model", {"short.npz": MODEL_BYTES[:999]})
    assert "damaged" in page.text and "72.2%" in page.text and "tom.npz: one neuron" in page.text


def test_uploads_count_against_memory_limit(open_page, monkeypatch):
    page = open_page("predict")
    monkeypatch.setenv("CATLR_MEMORY_MB", "1")
    page.send_files("predict", {f"{n}.png": make_noise_image(n, (900, 900)) for n in range(3)})
    assert "limit of 1 MB" in page.text and not page.session.predict.images


def test_traceback_option_of_the_host_is_overridden(open_page):
    st.set_option("client.showErrorDetails", "full")
    open_page("predict")
    assert st.get_option("client.showErrorDetails") == "none"


def test_which_cat_enrolls_the_project_so_that_a_stranger_is_unknown(
    open_page, backbone_session, shared_directory
):
    def list_photos(name):
        return sorted((shared_directory / "camera/individuals/campus" / name).iterdir())

    page = open_page("pictures").set_value("text_input", "y = 1", "Fred")
    page.send_files("class", {path.name: path.read_bytes() for path in list_photos("fred")[:20]}, 1)
    page.switch_page("predict").select_option("Model", "checker").select_option("Image", "Live")
    assert "called “Fred” or “unknown”" in page.set_value("toggle", "Which cat", True).text
    identifier = page.cache.objects["live_monitor"].pipeline.identifier
    photos = (catlr.read_image(list_photos(name)[22]) for name in ("fred", "kit"))
    crops = (Crop(crop_object(detect_in_image(catlr.checker(), photo))) for photo in photos)
    assert [identifier.identify([crop]) for crop in crops] == ["Fred", "unknown"]
