"""A browser profile that the release with store 1 has written opens whole."""

import io
import subprocess
import zipfile

import pytest
from playwright.sync_api import expect

from harness.browser import click_control, download_file, upload_files, wait_until_idle
from harness.paths import ROOT
from harness.server import run_server
from tests.ui.browser.helpers import expect_class_sizes, kill_server, make_images

STORE_1_COMMIT = "67c3bdf"


@pytest.fixture
def old_directory(tmp_path):
    command = ["git", "archive", "--format=zip", "-0", STORE_1_COMMIT]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    if result.returncode:
        pytest.skip(f"needs a git checkout with the commit {STORE_1_COMMIT}")
    zipfile.ZipFile(io.BytesIO(result.stdout)).extractall(tmp_path)
    return tmp_path


def read_images(page):
    with zipfile.ZipFile(download_file(page, "Download as a ZIP")) as archive:
        paths = (path for path in archive.namelist() if path.endswith(".png"))
        return sorted((path.split("/")[1], archive.read(path)) for path in paths)


def test_workspaces_of_store_1_merge_into_projects(
    open_page, old_directory, backbone_session, monkeypatch
):
    # The shared database may have a newer schema than the old release opens.
    monkeypatch.setenv("CATLR_DATABASE_URL", f"sqlite:///{old_directory / 'rooms.sqlite3'}")
    with run_server(cwd=old_directory, PYTHONPATH=str(old_directory)) as server:
        first = open_page("/pictures", server.url)
        context = first.context
        first.get_by_label("The class to look for").fill("Tom")
        first.keyboard.press("Enter")
        wait_until_idle(first)
        for index in (0, 1):
            upload_files(first, make_images(range(5 * index, 5 * index + 5)), index)
        expect(first.get_by_text("8 images to learn from")).to_be_visible()
        expected_images = read_images(first)
        click_control(first, "See how it learned")
        click_control(first, "Pin this run")

        second = open_page("/lesson?step=12a", server.url, context=context)
        expect(second.get_by_role("button", name="Restore")).to_be_visible()
        click_control(second, "12,288")
        click_control(second, "Class")
        click_control(second, "Open a room")
        code = second.get_by_test_id("room-code").inner_text()
        second.get_by_role("link", name="My pictures").click()
        expect(second.get_by_text("Add 2 more")).to_be_visible()
        wait_until_idle(second)
        upload_files(second, make_images([20, 21]))
        expect_class_sizes(second, 2)
        kill_server(server, second)
        upload_files(second, make_images([22]))
        expect(second.get_by_text("1 file will be sent")).to_be_visible()
        first.close()
        second.close()

    with run_server(port=server.port):
        page = open_page("/pictures", server.url, context=context)
        expect_class_sizes(page, 3)
        page.get_by_role("combobox", name="Project").click()
        expect(page.get_by_role("option")).to_have_text(["My pictures", "My pictures 2"])
        page.get_by_role("option").first.click()
        expect(page.get_by_text("8 images to learn from")).to_be_visible()
        assert read_images(page) == expected_images
        click_control(page, "Clear saved work")
        listed = page.locator(".store-footer ul")
        for line in ("Pinned runs: 1", "Lesson answers: 1", f"room {code} as its host"):
            expect(listed).to_contain_text(line)
        expect(listed).not_to_contain_text("earlier version")
        click_control(page, "Train")
        expect(page.get_by_role("button", name="Remove pin 1")).to_be_visible()
        page.get_by_role("link", name="Class").click()
        expect(page.get_by_test_id("room-code")).to_have_text(code)
