"""An idle visitor's blobs are evicted for another's, and they notice nothing."""

import sys
import zipfile

import pytest
from playwright.sync_api import expect

from harness.browser import click_control, download_file, upload_files, wait_until_idle
from harness.server import run_server
from tests.ui.browser.helpers import expect_class_sizes, make_images

SERVER_SCRIPT = """from catlr.ui import eviction; eviction.MIN_IDLE_SECONDS = 0
from streamlit.web.cli import main; main()"""


@pytest.fixture
def pages(open_page):
    """Two visitors with 1.1 MB each, under a quota of 2 MB: each one's run evicts the other."""
    command = [sys.executable, "-c", SERVER_SCRIPT, "run", "app.py"]
    with run_server(command, CATLR_MEMORY_MB="2", CATLR_VISITOR_MB="3") as server:
        pages = [open_page("/pictures", server.url) for _ in range(2)]
        for page in pages:
            upload_files(page, make_images(range(40)))
            expect_class_sizes(page, 40)
        yield pages


def test_idle_visitor_is_evicted_for_another_and_restored(pages):
    for page in pages:
        click_control(page, "Explore")
        click_control(page, "My pictures")
        expect_class_sizes(page, 40)
    upload_files(page, make_images(range(40, 80)))
    expect(page.get_by_text("over the limit of 3 MB (CATLR_VISITOR_MB)")).to_be_visible()
    expect_class_sizes(page, 40)


def test_first_interaction_after_an_eviction_is_applied_once(pages):
    first, second = pages
    click_control(first, "Swap the classes")
    expect(first.get_by_label("The other class")).to_have_value("cat")
    expect_class_sizes(first, 40)

    second.get_by_label("The class to look for").fill("Tom")
    second.keyboard.press("Enter")
    expect(second.get_by_text("Drop images of “Tom”")).to_be_visible()
    expect_class_sizes(second, 40)
    expect(second.get_by_label("The class to look for")).to_have_value("Tom")

    first.locator(".gallery button").first.click()
    expect(first.get_by_role("button", name="Remove 1 marked")).to_be_enabled()
    wait_until_idle(first)
    expect(first.get_by_label("The other class")).to_have_value("cat")

    assert zipfile.is_zipfile(download_file(second, "Download as a ZIP"))
    wait_until_idle(second)

    upload_files(first, make_images([40]), 1)
    expect_class_sizes(first, 41)

    second.reload()
    expect(second.get_by_label("The class to look for")).to_have_value("Tom")
