"""The browser store: tabs, its format, unusable storage and privacy."""

import zipfile

import pytest
from playwright.sync_api import expect

from harness.browser import click_control, download_file, move_slider, upload_files, wait_until_idle
from harness.server import run_server
from tests.helpers import make_noise_image, make_two_classes, make_zip
from tests.ui.browser.helpers import expect_class_sizes, make_images

COUNT_BLOBS = """async () => {
    const awaitRequest = (request) => new Promise((resolve) => request.onsuccess = resolve)
        .then(() => request.result);
    const database = await awaitRequest(indexedDB.open("catlr"));
    return awaitRequest(database.transaction("blobs").objectStore("blobs").count());
}"""
LIST_PAGE_URLS = "[...document.querySelectorAll('link, img')].map((item) => item.href ?? item.src)"
FILL_STORAGE = """IDBObjectStore.prototype.put = () => {
    throw new DOMException("", "QuotaExceededError");
};"""
REFUSE_STORAGE = """for (const name of ["indexedDB", "sessionStorage"]) {
    Object.defineProperty(window, name, { get() { throw new DOMException("", "SecurityError"); } });
}"""


def test_clear_lists_what_it_deletes_and_leaves_no_blob_in_any_tab(open_page):
    first = open_page("/pictures")
    expect(first.get_by_text("Clear saved work")).to_be_hidden()
    upload_files(first, make_images(range(3)))
    expect_class_sizes(first, 3)
    second = open_page("/class", context=first.context)
    click_control(second, "Open a room")
    code = second.get_by_test_id("room-code").inner_text()

    click_control(first, "Clear saved work")
    listed = first.locator(".store-footer ul")
    expect(listed).to_contain_text("The project “My pictures”, with any model. Images: 3")
    expect(listed).to_contain_text(f"room {code} as its host")
    with first.expect_navigation(), second.expect_navigation():
        first.get_by_role("button", name="Yes, clear everything").click()
    for page in (first, second):
        expect_class_sizes(page)
        expect(page.get_by_text("Clear saved work")).to_be_hidden()
    assert first.evaluate(COUNT_BLOBS) == 0


def test_removed_images_leave_the_browser(open_page):
    page = open_page("/pictures")
    upload_files(page, make_images(range(3)))
    expect_class_sizes(page, 3)
    assert page.evaluate(COUNT_BLOBS) == 6  # each image's file and pixels
    click_control(page, "Remove all")
    expect(page.get_by_text("This deletes 3 images of “cat”")).to_be_visible()
    page.get_by_role("button", name="Yes, delete").click()
    expect_class_sizes(page)
    assert page.evaluate(COUNT_BLOBS) == 0


@pytest.mark.parametrize(
    ("script", "message"),
    [(FILL_STORAGE, "is full"), (REFUSE_STORAGE, "is switched off")],
    ids=["full", "refused"],
)
def test_unusable_storage_is_reported_with_a_download(open_page, script, message):
    page = open_page("/pictures", init_script=script)
    expect(page.get_by_text("This browser's storage")).to_be_hidden()
    upload_files(page, make_images(range(3)))
    expect(page.get_by_text(f"This browser's storage {message}")).to_be_visible()
    expect_class_sizes(page, 3)
    with zipfile.ZipFile(download_file(page, "Download my images")) as archive:
        assert sum(name.endswith(".png") for name in archive.namelist()) == 3


def test_store_sends_nothing_on_a_first_visit_or_after_a_change(open_page):
    script = """window.sent = [];
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (data) {
            sent.push(...new TextDecoder().decode(data).match(/"event":"message".{0,200}/g) ?? []);
            send.call(this, data);
        };"""
    page = open_page("/train?steps=30", init_script=script)
    move_slider(page, "Steps")
    click_control(page, "Compare runs")
    click_control(page, "Pin this run")
    expect(page.get_by_text("Your work is saved in this browser")).to_be_visible()
    assert page.evaluate("sent") == []
    page.reload()
    wait_until_idle(page)
    assert page.evaluate("sent")


def test_nothing_of_a_visitor_reaches_the_disk_or_a_url(open_page, tmp_path, home_directory):
    name = "private-marker"
    archive = make_zip(
        make_two_classes(name, "zebra") | {"zebra/big.png": make_noise_image(9, (900, 900))}
    )
    directories = {"HOME": tmp_path / "home", "TMPDIR": tmp_path / "temporary"}
    for directory in directories.values():
        directory.mkdir()
    home_files = set(home_directory.rglob("*"))
    environment = {variable: str(directory) for variable, directory in directories.items()}
    with (tmp_path / "log").open("w") as log, run_server(log=log, **environment) as server:
        page, requests = open_page("/pictures", server.url), []
        public_urls = set(page.evaluate(LIST_PAGE_URLS))  # the icon and the logo
        page.on("request", lambda request: requests.append((request.method, request.url)))
        click_control(page, "ZIP or .h5")
        upload_files(page, {f"{name}.zip": archive})
        expect_class_sizes(page, 5, 6)
        download_file(page, "Download as a ZIP")
        for control in ("Explore", "Train", "Predict", "Lesson"):
            click_control(page, control)
        page.reload()
        wait_until_idle(page)
        written = [path for directory in directories.values() for path in directory.rglob("*")]
    written += set(home_directory.rglob("*")) - home_files
    assert [path for path in written if path.is_file()] == []
    assert name not in (tmp_path / "log").read_text()
    fetched = [(method, url) for method, url in requests if url.startswith("http")]
    assert fetched and {method for method, _ in fetched} == {"GET"}
    assert not [url for _, url in fetched if name in url]
    assert {url for _, url in fetched if url.startswith(f"{server.url}/media/")} <= public_urls
