"""An ambiguous upload waits for a choice, and Train reports near duplicates."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from catlr.io.images import encode_image
from harness.accessibility import find_layout_faults
from harness.browser import PHONE, click_control, upload_files, wait_until_idle
from tests.datasets.helpers import make_frame
from tests.helpers import make_zip
from tests.ui.browser.helpers import expect_class_sizes


@pytest.fixture
def page(open_page, backbone_session):
    """My pictures, after an upload in which the time or the animal could be the class."""
    directories = ["day/cat", "day/dog", "night/cat", "night/dog", "night/*owl*"]
    files = {
        f"{directories[scene % 5]}/{scene}-{index}.png": encode_image(
            Image.fromarray(make_frame(scene, index)), "PNG"
        )
        for scene in range(15)
        for index in range(2)
    }
    page = open_page("/pictures")
    click_control(page, "ZIP or .h5")
    upload_files(page, {"set.zip": make_zip(files)})
    expect(page.get_by_role("button", name="Use “night” and “day”")).to_be_visible()
    wait_until_idle(page)
    return page


def test_chosen_reading_is_loaded_and_split_by_groups(page):
    expect(page.get_by_test_id("stImage").locator("img")).to_have_count(4)
    page.set_viewport_size(PHONE)
    assert not find_layout_faults(page)
    page.get_by_role("button", name="Use “cat” and “dog”").dblclick()
    expect_class_sizes(page, 12, 12)
    expect(page.get_by_text("The 24 images form 12 independent groups")).to_be_visible()
    click_control(page, "See how it learned")
    expect(page.get_by_text("95% interval on 2 groups")).to_be_visible()
    expect(page.get_by_text("reduce the 4 test images to 2 independent groups")).to_be_visible()
