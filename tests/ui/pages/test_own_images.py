import threading

import pytest

import catlr
from catlr.sessions.projects import DEFAULT_FEATURES
from catlr.ui.scheduler import acquire_compute_lock
from catlr.ui.text import escape_markdown, escape_plotly
from catlr.ui.widgets.components import GALLERY_PAGE_SIZE
from tests.helpers import make_noise_image, make_two_classes, make_zip

ARCHIVE = make_zip(make_two_classes("ants", "bees"))


def test_files_for_two_classes_become_the_dataset(open_page, backbone_session):
    page = (
        open_page("pictures")
        .set_value("text_input", "y = 1", "Tom")
        .set_value("text_input", "y = 0", "Jerry")
    )
    page.send_files("class", {f"{n}.png": make_noise_image(n) for n in range(5)}, 1)
    page.send_files("class", {"0.png": make_noise_image(0)}, 1)
    assert (page.own_dataset, len(page.session.project.images)) == (None, 5)
    page.send_files(
        "class", {f"{n}.png": make_noise_image(9 + n) for n in range(5)} | {"bad.png": b"x"}
    )
    assert "8 images to learn from" in page.text and "bad.png: Not an image" in page.text
    assert page.click_button("Swap").own_dataset.dataset.classes == ("Tom", "Jerry")
    assert "Always “Jerry”" in page.switch_page("train").metrics
    assert "chance of “Jerry”" in page.switch_page("predict").text
    assert "is “Jerry”, so y = 1" in page.switch_page("explore").text
    assert open_page("train").session.source == "starter"


def test_course_h5_files_load_together(open_page, shared_directory):
    files = {path.name: path.read_bytes() for path in (shared_directory / "course").iterdir()}
    page = open_page("lesson").send_files("archive", files)
    assert (
        page.switch_page("train").click_button("Course settings").metrics["Test accuracy"]
        == "70.0%"
    )


@pytest.mark.parametrize(
    ("data", "environment", "message"),
    [
        (ARCHIVE[:500], {}, "cannot be read"),
        (make_zip(dict.fromkeys(make_two_classes(), b"x")), {}, "None of the images can be read"),
        (ARCHIVE, {"CATLR_MAX_PICTURES": "9"}, "limit of 9 images"),
        (
            make_zip({"a/0.png": bytes(2_000_000)}),
            {"CATLR_MAX_EXPANDED_MB": "1"},
            "expand to 2 MB",
        ),
        (make_zip(make_two_classes(count=30)), {"CATLR_VISITOR_MB": "2"}, "limit of 2 MB"),
    ],
    ids=range(5),
)
def test_failed_upload_preserves_dataset(open_page, monkeypatch, data, environment, message):
    page = open_page("pictures").upload_archive(ARCHIVE).click_button("Dismiss")
    before = dict(page.session.project.images)
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    page.upload_archive(data)
    assert message in page.text
    assert before and [project.images for project in page.session.projects.values()] == [before]
    assert message not in page.click_button("Dismiss").text


def test_clearing_a_class_falls_back_to_starter(open_page):
    page = open_page("pictures").upload_archive(ARCHIVE)
    page.app.button(key="clear-first-1").click()
    page.run_script()
    assert (len(page.session.project.images), page.session.source) == (5, "starter")


def test_duplicate_class_name_is_rejected(open_page):
    page = open_page("pictures").set_value("text_input", "y = 0", "CAT")
    assert "different names" in page.text
    assert page.find_widget("text_input", "y = 0").value == "not cat"


def test_light_job_does_not_wait_for_the_compute_lock(open_page):
    acquired, finished = threading.Event(), threading.Event()

    def hold_lock():
        with acquire_compute_lock():
            acquired.set()
            finished.wait(60)

    thread = threading.Thread(target=hold_lock)
    thread.start()
    assert acquired.wait(10)
    try:
        assert open_page("train", steps="77").metrics
        assert thread.is_alive()
    finally:
        finished.set()
        thread.join()


def test_class_names_are_escaped():
    assert escape_markdown("![a](b) $x$\n# h") == r"!\[a\](b) \$x\$ \# h"
    assert escape_plotly("<a href=x>%{y}") == "&lt;a href=x&gt;&#37;{y}"


def get_project_model(page):
    return catlr.load_model(page.store.blobs[page.session.project.model.file.key])


def test_own_images_start_on_pretrained_features_and_keep_the_choice(open_page, backbone_session):
    page = open_page("pictures").upload_archive(ARCHIVE)
    assert get_project_model(page).features == DEFAULT_FEATURES != "pixels"
    page.select_option("Inputs", "pixels").send_files("class", {"a.png": make_noise_image(50)})
    assert get_project_model(page).features == "pixels"
    assert "9 images to learn from" in page.text
    page.select_option("Data set", "starter")
    assert "9 images to learn from" in page.text and page.session.source == "starter"


def test_train_changes_the_projects_model_only_when_the_run_is_saved(open_page, backbone_session):
    page = open_page("pictures").upload_archive(ARCHIVE)
    model = page.session.project.model
    page.switch_page("train").click_button("Reset").set_value("select_slider", "Steps", 20)
    assert page.switch_page("pictures").session.project.model == model
    page.switch_page("train").click_button("Save this run").switch_page("predict")
    saved = get_project_model(page)
    assert (saved.features, saved.settings["steps"]) == ("pixels", 20)


def test_stored_model_is_shown_without_loading_the_images(open_page, backbone_session):
    first = open_page("pictures").upload_archive(make_zip(make_two_classes(count=40)))
    page = open_page("pictures", first.store)
    assert "64 images to learn from" in page.text
    assert len(page.client.sent_keys) == 2 * GALLERY_PAGE_SIZE + 2  # the model, and a test image
    for page_name, expected_count in (("train", 0), ("lesson", 0), ("predict", 1)):
        page = open_page(page_name, first.store, model="first")
        assert len(page.client.sent_keys) == expected_count


def test_projects_are_created_renamed_listed_on_predict_and_deleted(open_page, backbone_session):
    page = open_page("pictures").upload_archive(ARCHIVE, "insects.zip").click_button("New project")
    assert "Add 2 more" in page.text
    page.set_value("text_input", "Project name", "INSECTS")
    assert "name of its own" in page.text
    page.set_value("text_input", "Project name", "Pets").switch_page("predict")
    assert page.find_widget("button_group", "Model").options[3:] == ["insects", "Pets"]
    assert "insects: one neuron" in page.select_option("Model", "first").text
    assert "too few images" in page.select_option("Model", page.session.project_id).text
    page.switch_page("pictures").click_button("Yes, delete")
    assert [project.name for project in page.session.projects.values()] == ["insects"]


def test_marked_images_move_to_the_other_class(open_page):
    page = open_page("pictures").send_files("class", {"a.png": make_noise_image(0)})
    page.app.session_state["marked-first-0"] = set(page.session.project.images)
    page.run_script().click_button("Move 1 marked")
    assert [image.class_id for image in page.session.project.images.values()] == [1]


def test_address_of_a_project_opens_it_here_and_says_so_elsewhere(open_page, backbone_session):
    page = open_page("pictures").upload_archive(ARCHIVE).switch_page("explore")
    assert "“ants”" in open_page("explore", page.store, **page.app.query_params).text
    assert "not saved in this browser" in open_page("explore", **page.app.query_params).text


def test_ambiguous_archive_waits_in_the_browser_until_a_reading_is_chosen(open_page):
    archive = make_zip(make_two_classes("a", "b") | {"c/0.png": make_noise_image(70)})
    first = open_page("pictures").upload_archive(archive)
    assert "Which classes" in first.text and not first.session.projects
    page = open_page("pictures", first.store).click_button("Use “a” and “b”")
    assert sorted(page.session.project.classes) == ["a", "b"]
    assert "Which classes" not in first.run_script().text
    first.upload_archive(archive).click_button("Cancel the upload")
    assert not any("uploads/" in key for key in first.store.records)
