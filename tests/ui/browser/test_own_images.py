import csv
from itertools import product

import numpy as np
import onnxruntime
import pytest
from playwright.sync_api import expect

import catlr
from catlr.cli.main import main
from harness.accessibility import find_axe_violations, find_layout_faults
from harness.browser import (
    LAPTOP,
    PHONE,
    click_control,
    download_file,
    upload_files,
    wait_until_idle,
)
from harness.paths import SAMPLES_DIRECTORY, load_sample
from tests.helpers import make_noise_image, make_two_classes, make_zip, read_directory
from tests.ui.browser.helpers import start_live_mode


def test_model_trained_on_a_zip_matches_the_command_line(
    open_page, shared_directory, backbone_session, capsys
):
    page = open_page("/pictures")
    click_control(page, "ZIP or .h5")
    upload_files(page, {"insects.zip": make_zip(read_directory(shared_directory / "ants-bees"))})
    expect(page.get_by_text("121 images to learn from, 60 to test on")).to_be_visible()
    wait_until_idle(page)
    click_control(page, "See how it learned")
    accuracy = page.get_by_test_id("stMetricValue").nth(1).inner_text()
    assert float(accuracy.rstrip("%")) >= 90
    click_control(page, "Download")
    model = download_file(page, "Download the model")

    image_paths = sorted((shared_directory / "ants-bees/val").glob("*/*"))[::15]
    click_control(page, "Predict")
    upload_files(page, {path.name: path.read_bytes() for path in image_paths})
    page_rows = list(
        csv.DictReader(download_file(page, "Download as CSV").read_text().splitlines())
    )
    assert main(["predict", "--model", str(model), *map(str, image_paths)]) == 0
    cli_rows = csv.DictReader(capsys.readouterr().out.splitlines())
    assert {row["path"]: float(row["probability"]) for row in page_rows} == pytest.approx(
        {
            path.name: float(row["probability"])
            for path, row in zip(image_paths, cli_rows, strict=True)
        }
    )

    other = open_page("/predict")
    click_control(other, "A loaded file")
    upload_files(other, {"model.npz": model.read_bytes()})
    expect(other.get_by_text("looking for “ants”")).to_be_visible()


def test_directories_can_be_uploaded_edited_and_downloaded(open_page, make_image_directory):
    directory, page = make_image_directory(*make_two_classes()), open_page("/pictures")
    for index, name in enumerate(("cats", "dogs")):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a folder").nth(index).click()
        chooser.value.set_files(directory / name)
        expect(page.locator(".gallery button")).to_have_count(5 * (index + 1))
        wait_until_idle(page)
    page.locator(".gallery button").first.click()
    click_control(page, "Remove 1 marked")
    click_control(page, "Yes, delete")
    dataset = catlr.load_dataset(download_file(page, "Download as a ZIP"))
    assert (len(dataset.train), len(dataset.test)) == (7, 2)


def test_live_mode_uses_the_class_names_of_webcam_examples(open_page):
    page = open_page("/pictures")
    page.get_by_label("The class to look for").fill("Tom")
    page.keyboard.press("Enter")
    upload_files(page, {f"{seed}.png": make_noise_image(seed) for seed in range(3)}, index=1)
    click_control(page, "Webcam")
    page.wait_for_function("document.querySelector('video').currentTime > 0.2")
    page.get_by_role("button", name="Hold for “Tom”").click(delay=1500)
    expect(page.locator("[data-part=overlay]")).to_have_text("Tom")
    page.get_by_role("radio", name="Files").click()
    click_control(page, "Predict")
    start_live_mode(page)
    expect(page.locator("[data-part=detail]")).to_contain_text("% Tom")


def test_markup_in_class_names_is_escaped_on_every_page(open_page):
    name = "<img src=x>**b** $x$ :smile: [a](b) www.a.bc"
    page = open_page("/pictures")
    click_control(page, "ZIP or .h5")
    upload_files(page, {"set.zip": make_zip(make_two_classes(name, "zebra"))})
    expect(page.get_by_text("8 images to learn from")).to_be_visible()
    wait_until_idle(page)
    for control in ("Explore", "Train", "Confusion matrix", "Predict", "Lesson"):
        click_control(page, control)
        assert name in page.locator("body").inner_text().replace("\u2060", ""), control
        assert not page.locator("img[src=x], a[href=b], a[href*='a.bc']").count()


def test_collect_train_and_try_work_by_keyboard_and_fit_every_screen(open_page, backbone_session):
    def press_button(name, index=0):
        page.get_by_role("button", name=name).nth(index).press("Enter")

    def choose_files(name, index, *samples):
        with page.expect_file_chooser() as chooser:
            press_button(name, index)
        chooser.value.set_files([SAMPLES_DIRECTORY / f"{sample}.jpg" for sample in samples])

    page = open_page("/pictures")
    name = "Tom_with_a_long_name_that_has_no_space_in_which_to_break"
    page.get_by_label("The class to look for").fill(name)
    page.keyboard.press("Enter")
    choose_files("Choose files", 0, "cat")
    expect(page.get_by_text(f"Add 1 more image of “{name}” and 2 more images of")).to_be_visible()
    choose_files("Choose files", 0, "astronaut")
    choose_files("Choose files", 1, "coffee", "rocket")
    expect(page.get_by_text("A test image")).to_be_visible()
    choose_files("Choose a file", 0, "cat")
    expect(page.get_by_text("Your image", exact=True)).to_be_visible()
    onnx_model = onnxruntime.InferenceSession(download_file(page, "Download as ONNX"))
    [probability] = onnx_model.run(None, {"image": np.asarray(load_sample("cat"))})
    model = catlr.load_model(download_file(page, "Download the model"))
    assert probability.item() == pytest.approx(model.probability([load_sample("cat")])[0], abs=0.02)

    other_tab = open_page("/pictures", context=page.context)
    for viewport in (LAPTOP, PHONE):
        for tab in (page, other_tab):
            tab.set_viewport_size(viewport)
            tab.reload()
            wait_until_idle(tab)
        press_button("cat.jpg")
        expect(page.get_by_role("button", name="Remove 1 marked")).to_be_enabled()
        press_button("Clear saved work")
        click_control(other_tab, "Webcam")
        for tab, scheme in product((page, other_tab), ("light", "dark")):
            tab.emulate_media(color_scheme=scheme)
            wait_until_idle(tab)
            assert find_layout_faults(tab) + find_axe_violations(tab) == [], (scheme, viewport)
