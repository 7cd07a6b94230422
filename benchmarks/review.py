"""The time that `catlr review` takes to show a day from 30,000 visits, and to teach `watch`."""

import os
import statistics
import subprocess
import tempfile
import time
from datetime import datetime, timedelta
from itertools import repeat
from pathlib import Path

import requests
from PIL import ImageOps
from playwright.sync_api import sync_playwright

from benchmarks.support.timing import CATLR_COMMAND, report_result, time_call
from catlr.monitoring import layout
from catlr.monitoring.coverage import read_status
from catlr.monitoring.event_log import EventLog
from catlr.monitoring.journal import append_records
from harness.browser import LAPTOP, launch_chromium
from harness.clips import add_noise
from harness.paths import ROOT, load_sample
from harness.services import run_mjpeg_server, run_process, run_review, wait_until
from tests.monitoring.visits import write_visit

VISIT_COUNT, DAY_COUNT = 30_000, 30
ARE_THUMBNAILS_SHOWN = """() => {
    const images = [...document.querySelectorAll("#visits img")];
    const visible = images.filter((image) => image.getBoundingClientRect().top < innerHeight);
    return visible.length && visible.every((image) => image.naturalWidth);
}"""


def write_directory(directory):
    """Write the log, and a 1080p snapshot for each visit as a hard link."""
    ImageOps.fit(load_sample("cat"), (1920, 1080)).save(source := directory / "source.jpg")
    records = []
    for index in range(VISIT_COUNT):
        start = datetime(2026, 12, 1).astimezone() + timedelta(index * DAY_COUNT / VISIT_COUNT)
        snapshot = directory / (start.strftime(layout.STEM_FORMAT) + layout.START_SUFFIX)
        os.link(source, snapshot)
        record = {"version": 1, "time": start.isoformat(), "label": ("Tom", "Felix")[index % 2]}
        record |= {"box": [0.4, 0.4, 0.6, 0.7], "snapshot": str(snapshot), "visit_id": str(index)}
        records += [
            record | {"event": "start", "offset": 0},
            record | {"event": "end", "offset": 9},
        ]
    append_records(directory / layout.LOG_PATH, *records)


def time_page(browser, url):
    """Return the seconds until the thumbnails in view are shown, with an empty browser cache."""
    with browser.new_context(viewport=LAPTOP) as context:
        page = context.new_page()
        return time_call(lambda: (page.goto(url), page.wait_for_function(ARE_THUMBNAILS_SHOWN)))


def measure_teaching(directory):
    """Label five visits of eight crops at once, and wait until a running watch has the name."""
    log, cat = EventLog(directory), load_sample("cat")
    crops = [ImageOps.fit(cat.rotate(angle), (320, 320)) for angle in range(40)]
    starts = [write_visit(log, crops=crops[index::5]) for index in range(5)]
    edit = {"visit_ids": [start["visit_id"] for start in starts], "label": "Tom"}
    images = add_noise(repeat(load_sample("coffee")))
    command = *CATLR_COMMAND, "watch", "--output-directory", directory
    quiet = {"cwd": ROOT, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        run_mjpeg_server(lambda: next(images), 5) as source,
        run_process(*command, source, **quiet),
        run_review(directory) as url,
    ):
        wait_until(lambda: read_status(directory).get("interval"), "the first frame")
        requests.post(url + "labels", json=edit).raise_for_status()
        seconds = time_call(lambda: wait_until(lambda: read_status(directory)["names"], "the name"))
    report_result("From the first label until watch uses the name", seconds, "s", at_most=10)


def main():
    with tempfile.TemporaryDirectory() as name:
        measure_teaching(Path(name))
    with (
        tempfile.TemporaryDirectory() as name,
        sync_playwright() as playwright,
        launch_chromium(playwright) as browser,
    ):
        write_directory(Path(name))
        start = time.perf_counter()
        with run_review(name) as url:
            label = f"{VISIT_COUNT:,} visits: from the command to its link"
            report_result(label, time.perf_counter() - start, "s")
            for label, queries in [
                ("one day", [f"?day=2026-12-{day:02}" for day in range(1, 6)]),
                ("all days", ["?day=all"] * 5),
            ]:
                seconds = statistics.median(time_page(browser, url + query) for query in queries)
                report_result(f"  opening {label}, with its thumbnails", seconds, "s", at_most=1)


if __name__ == "__main__":
    main()
