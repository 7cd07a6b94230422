"""Opening saved work, and freeing it on the server: python -m benchmarks.store"""

import statistics
import time
from itertools import islice

import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.support.client import Client
from benchmarks.support.timing import report_result
from catlr.io.images import encode_image
from harness.browser import LAPTOP, click_control, launch_chromium, upload_files, wait_until_idle
from harness.paths import SHARED_DIRECTORY
from harness.server import STREAMLIT_COMMAND, run_server

PHOTO_DIRECTORY = SHARED_DIRECTORY / "photos/train"
REPEAT_COUNT = 5
VISITOR_COUNT = 100
GROUP_SIZE = 50  # visitors who are connected at once
RELEASE_SECONDS = 13  # the shortened TTL, and two sweeps
# By path: what its first screen has once it is usable. The lesson's needs the saved answers.
FIRST_SCREENS = {
    "/": ".home-neuron strong",
    "/lesson?step=12a": ".st-key-lesson-question button:enabled",
}
WAIT_FOR_SELECTOR = "selector => document.querySelector(selector) && performance.now()"
WAIT_FOR_TEXT = "text => document.body?.textContent.includes(text) && performance.now()"


def read_classes(count):
    """Return `count` photos as two dicts of name to bytes, half in each class if it has enough."""
    first, second = (sorted(path.iterdir()) for path in sorted(PHOTO_DIRECTORY.iterdir()))
    first = first[: count // 2]
    return [
        {path.name: path.read_bytes() for path in paths}
        for paths in (first, second[: count - len(first)])
    ]


def create_profile(browser, url, photo_count, features=None):
    """Return a browser context whose project has `photo_count` photos and their model.

    `features` is the label of an extractor to use instead of the default.
    """
    context = browser.new_context(viewport=LAPTOP)
    context.set_default_timeout(600_000)
    with context.new_page() as page:
        page.goto(f"{url}/pictures")
        wait_until_idle(page)
        if photo_count:
            classes = read_classes(photo_count)
            for index, files in enumerate(classes):
                upload_files(page, dict(islice(files.items(), 2)), index)
            page.get_by_text("images to learn from").wait_for()
            if features:
                click_control(page, features)
            for index, files in enumerate(classes):
                upload_files(page, dict(islice(files.items(), 2, None)), index)
            page.get_by_text(f"{len(classes[1]):,} in this class").last.wait_for()
            page.get_by_text("images to learn from").wait_for()
            wait_until_idle(page)
    return context


def time_new_tab(context, url, predicate, argument):
    """Return the seconds from opening `url` in a new tab until `predicate` holds."""
    with context.new_page() as page:
        page.goto(url, wait_until="commit")
        return page.wait_for_function(predicate, arg=argument).json_value() / 1000


def time_my_pictures(context, url):
    """Return the seconds from a new tab's click on My pictures to its thumbnails and its model."""
    with context.new_page() as page:
        page.goto(url)
        wait_until_idle(page)
        start_time = page.get_by_role("link", name="My pictures").evaluate(
            "link => (link.click(), performance.now())"
        )
        page.wait_for_function(WAIT_FOR_TEXT, arg="images to learn from")
        end_time = page.wait_for_function(WAIT_FOR_SELECTOR, arg=".gallery img").json_value()
        return (end_time - start_time) / 1000


def measure_opening():
    with (
        sync_playwright() as playwright,
        launch_chromium(playwright) as browser,
        run_server() as server,
    ):
        empty, small = (create_profile(browser, server.url, count) for count in (0, 200))
        large = create_profile(browser, server.url, 2000, "Pretrained")  # the faster network
        for path, selector in FIRST_SCREENS.items():
            times = [
                [
                    time_new_tab(each, server.url + path, WAIT_FOR_SELECTOR, selector)
                    for each in (empty, large)
                ]
                for _ in range(REPEAT_COUNT)
            ]
            without, with_photos = np.median(times, axis=0)
            label = f"New tab at {path}: {without:.2f} s, or {with_photos:.2f} s with 2,000 photos"
            report_result(label, 100 * (with_photos / without - 1), "%", at_most=20)

        times = [time_my_pictures(small, server.url) for _ in range(REPEAT_COUNT)]
        label = "200 photos and their model"
        report_result(f"{label}, from the menu", statistics.median(times), "s", at_most=1.5)
        for name, context, text in (
            (label, small, "to learn from"),
            ("Nothing saved", empty, "Add 2"),
        ):
            url = f"{server.url}/pictures"
            times = [time_new_tab(context, url, WAIT_FOR_TEXT, text) for _ in range(REPEAT_COUNT)]
            report_result(f"{name}, in a new tab", statistics.median(times), "s")


def visit_and_leave(url, classes, visitor_count):
    """Connect visitors who each train on `classes` and add 4 MB of images; then disconnect."""
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 256, (10, 384, 384, 3), dtype=np.uint8)  # 0.44 MB each, as PNG
    bulk = {
        f"{i}.png": encode_image(Image.fromarray(pixels), "PNG") for i, pixels in enumerate(noise)
    }
    clients = [Client(url) for _ in range(visitor_count)]
    for client in clients:
        client.open_page("pictures")
        for label, files in enumerate(classes):
            client.send_files("class", files, label)
        assert any("to learn from" in text for text in client.texts), client.errors
        client.open_page("explore")  # where no features are computed, which keeps this short
        client.send_files("class", bulk, 1)
        assert not client.errors, client.errors
    for client in clients:
        client.socket.close()


def measure_release():
    classes = read_classes(4)
    with run_server([*STREAMLIT_COMMAND, "--server.disconnectedSessionTTL=1"]) as server:

        def measure_memory():
            return psutil.Process(server.process.pid).memory_info().rss / 1e6

        visit_and_leave(server.url, classes, 1)  # loads the libraries and the backbone
        time.sleep(RELEASE_SECONDS)
        idle_memory = peak_memory = measure_memory()
        for _ in range(VISITOR_COUNT // GROUP_SIZE):
            visit_and_leave(server.url, classes, GROUP_SIZE)
            peak_memory = max(peak_memory, measure_memory())
        time.sleep(RELEASE_SECONDS)
        final_memory = measure_memory()
    change = f"{idle_memory:.0f}, {peak_memory:.0f}, then {final_memory:.0f} MB"
    growth = 100 * (final_memory / idle_memory - 1)
    report_result(f"Memory after {VISITOR_COUNT} visitors leave: {change}", growth, "%", at_most=15)


def main():
    measure_opening()
    measure_release()


if __name__ == "__main__":
    main()
