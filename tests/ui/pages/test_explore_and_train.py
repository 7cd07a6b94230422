from dataclasses import replace

import numpy as np
import pytest

import catlr
from catlr import Settings
from catlr.ui import training
from catlr.ui.session import load_built_in_dataset
from catlr.ui.views.explore import _get_image_id


def test_explore_shows_pixel_values(open_page, starter_dataset):
    page = open_page("explore")
    pixels = starter_dataset.train.pixels[starter_dataset.train.find_first_positive()]
    expected = pixels[32:, :].ravel()[3 * 32 :][:384]  # from the center pixel
    assert page.app.dataframe[0].value["value"].tolist() == expected.tolist()
    assert "(12288, 300)" in page.text and "32×32, enlarged" in page.text
    page.set_value("toggle", "Divide by 255", True)
    np.testing.assert_allclose(page.app.dataframe[0].value["value"], expected / 255)


def test_course_settings_reproduce_course_metrics(open_page, shared_directory):
    page = open_page("train").click_button("Course settings")
    assert list(page.metrics.values()) == ["99.0%", "70.0%", "56.2% to 80.9%", "66.0%"]
    assert "Overshooting" not in page.text and "Overfitting" in page.text
    assert page.cache.job.run.train_cost[1900] == pytest.approx(0.140872, abs=1e-6)
    assert page.click_button("Reset").session.settings == Settings()


def test_missing_course_files_fall_back_to_starter(open_page, monkeypatch, tmp_path):
    monkeypatch.setenv("CATLR_HOME", str(tmp_path))
    load_built_in_dataset.clear("course")
    page = open_page("train").select_option("Data set", "course")
    assert "$CATLR_HOME/course" in page.text and str(tmp_path) not in page.text
    assert page.session.source == "starter" and page.metrics


def test_settings_persist_in_query_params_and_across_pages(open_page):
    page = open_page("train", steps="123", learning_rate="0.0011", start="random", seed="4")
    expected = Settings(learning_rate=0.0011, steps=123, l2=5.0, start="random", seed=4)
    page.set_value("select_slider", "Penalty", 5.0).switch_page("explore").switch_page("train")
    assert page.cache.job.run.settings == expected
    assert open_page("train", **page.app.query_params).session.settings == expected


@pytest.mark.parametrize(
    "query_params",
    [{"steps": "1e9"}, {"l2": "nan"}, {"steps": "auto"}, {"data": "/etc"}, {"project": "a/b"},
     {"step": "15"}, {"threshold": "7"}, {"threshold": "nan"}, {"features": "**x**"}],
)  # fmt: skip
def test_invalid_query_param_falls_back_with_warning(open_page, query_params):
    page = open_page("train", **query_params)
    assert "is not valid" in page.app.warning[0].value
    assert (page.session.settings, page.session.source, page.session.lesson.step) == (
        Settings(),
        "starter",
        1,
    )


@pytest.mark.parametrize(
    "query_params",
    [{"steps": "0"}, {"learning_rate": "10", "l2": "10000"}, {"learning_rate": "1e308"}],
)
def test_extreme_settings_render_without_nan(open_page, query_params):
    page = open_page("train", **query_params).click_button("Pin this run")
    for tab in ("Confusion matrix", "Mistakes"):
        assert "nan" not in page.select_tab(tab).text.split()


@pytest.mark.parametrize(("value", "expected"), [("0.50", 0.5), (".7", 0.7), ("0.555", 0.555)])
def test_threshold_link_accepts_any_spelling(open_page, value, expected):
    page = open_page("train", threshold=value).select_tab("Confusion matrix")
    assert page.session.threshold == expected and not page.app.warning


def test_default_page_shows_no_error(open_page):
    page = open_page("train")
    assert "minimum" not in page.text and not page.app.warning and not page.app.error


def test_threshold_applies_to_every_figure(open_page, starter_dataset):
    model = replace(catlr.train(starter_dataset).model, threshold=0.9)
    correct_count = round(200 * catlr.evaluate(model, starter_dataset).accuracy)
    page = open_page("train", threshold="0.9").click_button("Pin this run")
    assert correct_count != 122 and page.metrics["Test accuracy"] == f"{correct_count / 200:.1%}"
    assert page.text.count(f"{correct_count / 200:.1%} right") == 2 and "61.0%" not in page.text
    assert f"{correct_count} of 200" in page.select_tab("Confusion matrix").text
    assert f"{200 - correct_count} test images wrong" in page.select_tab("Mistakes").text


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.9])
def test_accuracy_curves_use_the_threshold(starter_dataset, threshold):
    run = catlr.train(starter_dataset, Settings(steps=123))
    result = training.RunResult(run, threshold)
    curves = result.compute_accuracy_curves()
    assert curves.shape == (2, 124)
    assert curves[:, -1].tolist() == [result.train.accuracy, result.test.accuracy]
    for step in run.checkpoints[::10]:
        model = replace(run.model_at(step), threshold=threshold)
        assert curves[1, step] == catlr.evaluate(model, starter_dataset).accuracy


def test_slider_labels_have_no_exponent(open_page):
    options = open_page("train").find_widget("select_slider", "Learning rate").options
    assert (options[0], options[-1]) == ("0.00001", "10")


def test_removal_of_a_pin_can_be_undone(open_page):
    page = open_page("train", steps="10").click_button("Pin this run")
    page.set_value("select_slider", "Steps", 20).click_button("Pin this run")
    pins = dict(page.session.pins)
    page.set_value("select_slider", "Steps", 30).click_button("Remove pin 1")
    assert [pin.description[-8:] for pin in page.session.pins.values()] == ["20 steps"]
    assert "**Pin 1** is removed" in page.text and "**Pin 2:**" in page.text
    page.store.blobs.clear()  # as the browser deletes those of a removed record
    assert page.click_button("Undo").session.pins == pins
    assert {
        blob.key for blob in min(pins.values(), key=lambda pin: pin.time).curves.values()
    } <= page.store.blobs.keys()


def test_explore_keeps_its_image_in_the_address(open_page, starter_dataset):
    image_id = _get_image_id(starter_dataset.test.examples[3])
    page = open_page("explore", image=image_id)
    assert "**test 3** is" in page.text and page.app.query_params["image"] == image_id


def test_result_tabs_show_errors_and_code(open_page):
    page = open_page("train")
    assert "**122 of 200 test images**" in page.select_tab("Confusion matrix").text
    assert "78 test images wrong" in page.select_tab("Mistakes").text
    assert any(
        "def compute_gradients" in code.value for code in page.select_tab("Maths and code").app.code
    )


def test_time_sliced_run_finishes(open_page, monkeypatch):
    monkeypatch.setattr(training, "SLICE_SECONDS", 0.01)
    assert open_page("train", steps="3001").cache.job.run.status == "finished"


def test_pretrained_features_train_accurate_model(open_page, backbone_session):
    page = open_page("train").select_option("Inputs", "pretrained")
    assert page.cache.job.run.model.w.shape == (1280,)
    assert float(page.metrics["Test accuracy"].rstrip("%")) > 80


def test_share_link_on_localhost_uses_lan_address(open_page, monkeypatch):
    monkeypatch.setattr("catlr.ui.streamlit_compat.get_internal_ip", lambda: "laptop.test")
    monkeypatch.setattr("streamlit.runtime.context.ContextProxy.ip_address", None)
    monkeypatch.setattr("streamlit.runtime.context.ContextProxy.url", "http://localhost/lesson")
    page = open_page("lesson", step="4", l2="2")
    page.app.session_state["share"] = True
    link = page.run_script().app.code[0].value
    assert link.startswith("http://laptop.test/lesson?data=starter&learning_rate=auto&steps=2000")
    assert "step=4" in link and "l2=2.0" in link and "must upload" in page.text
