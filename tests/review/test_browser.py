import threading
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from catlr.monitoring.clips import ClipBuffer
from catlr.monitoring.event_log import EventLog
from catlr.monitoring.journal import read_records
from catlr.monitoring.labels import read_labels
from catlr.monitoring.recordings import read_recording
from harness.accessibility import find_axe_violations, find_layout_faults
from harness.browser import CHROMIUM, LAPTOP, PHONE, launch_chromium
from harness.clips import Visit, add_noise, compose_frames, cut_subject, write_clip
from harness.services import run_mjpeg_server, run_review, wait_until
from tests.cli.test_watch import run_watch
from tests.monitoring.scenes import ROOM, SIZE, build_visit, compose_scene
from tests.monitoring.visits import NOON, write_visit
from tests.review.test_server import serve_directory

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        yield browser


@pytest.fixture
def open_page(browser):
    pages, errors = [], []

    def open_url(url, **options):
        pages.append(page := browser.new_page(**{"viewport": PHONE, "has_touch": True} | options))
        page.set_default_timeout(60_000)
        page.on("pageerror", errors.append)
        page.goto(url)
        return page

    yield open_url
    for page in pages:
        page.close()
    assert not errors


@pytest.fixture
def url(tmp_path):
    """A page on three visits of one day and one of the day before. Nothing is trained."""
    log = EventLog(tmp_path)
    for offset in (-86_400, 0, 60, 3600):
        write_visit(log, NOON + offset)
    with serve_directory(tmp_path, "secret") as origin:
        yield origin + "secret/"


def find_button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def expect_labels(page, *labels):
    expect(page.locator("#visits strong")).to_have_text(list(labels))


def test_labels_survive_double_clicks_reach_a_second_tab_and_are_undone(open_page, url):
    page, other, name = open_page(url + "?unlabelled=1"), open_page(url), "<b>Tom</b>"
    find_button(page, "Not a cat").first.dblclick(delay=150)
    expect_labels(page, "cat", "cat")
    page.get_by_role("checkbox", name="Select cat at 12:00:00").press("Space")
    find_button(page, "Name…").first.press("Enter")
    page.keyboard.type(name + "\n")
    expect(page.get_by_text("No visits match.")).to_be_visible()
    expect_labels(other, "Not a cat", name, name)
    page.reload()
    find_button(page, "Undo").dblclick(delay=150)
    expect_labels(other, "Not a cat", "cat", "cat")


def test_filters_are_in_the_address(open_page, url):
    page = open_page(url)
    page.get_by_label("Hour", exact=True).select_option("12")
    expect_labels(page, "cat", "cat")
    find_button(page, "Previous day").click()
    expect_labels(page, "cat")
    page.go_back()
    expect_labels(page, "cat", "cat")
    page.go_back()
    expect_labels(page, "cat", "cat", "cat")


def test_zone_and_exclusion_are_drawn_or_typed(open_page, url, tmp_path):
    page = open_page(url)
    expect_labels(page, "cat", "cat", "cat")
    find_button(page, "Zone").click()
    page.wait_for_function("() => document.querySelector('#canvas img').naturalWidth")
    for mode, corners in [
        ("the zone", [(0.9, 0.8), (0.5, 0.1)]),
        ("an area", [(0.6, 0.2), (0.7, 0.4)]),
    ]:
        page.get_by_label(f"Draw {mode}").check()
        frame = page.locator("#canvas img").bounding_box()
        for (x, y), press in zip(corners, (page.mouse.down, page.mouse.up), strict=True):
            page.mouse.move(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"])
            press()
    page.get_by_label("Zone, left edge").fill("40")
    find_button(page, "Save").click()
    expect(page.get_by_text("Saved the zone")).to_be_visible()
    labels = read_labels(tmp_path)
    assert (labels.zone, labels.exclusions) == ((0.4, 0.1, 0.9, 0.8), ((0.6, 0.2, 0.7, 0.4),))


@pytest.mark.parametrize(("name", "codec"), [("door.ts", "libx264"), ("door.avi", "mjpeg")])
def test_clip_plays_from_three_seconds_before_the_visit(open_page, url, tmp_path, name, codec):
    source, clips = (
        write_clip(tmp_path / name, compose_scene([build_visit(7, 8)], 11, 10), codec=codec),
        ClipBuffer(),
    )
    list(read_recording(source, threading.Event(), clips=clips))
    snapshot = Path(read_records(tmp_path / "events.jsonl")[-2]["snapshot"])
    snapshot.with_suffix(".mp4").write_bytes(clips.cut_clip(7, 8))
    page = open_page(url)
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("() => document.querySelector('video').currentTime > 0.2")
    assert page.evaluate("document.querySelector('video').duration") == pytest.approx(6, abs=0.4)
    page.keyboard.press("Escape")
    expect(page.locator("video")).to_have_count(0)


@pytest.mark.parametrize(("viewport", "scheme"), [(PHONE, "dark"), (LAPTOP, "light")])
def test_page_is_accessible_and_nothing_is_cut_off(open_page, url, viewport, scheme):
    page = open_page(url, viewport=viewport, color_scheme=scheme, bypass_csp=True)
    find_button(page, "Name…").first.click()
    page.keyboard.type("Mister Mistoffelees the Magnificent III\n")
    expect(find_button(page, "Undo")).to_be_visible()
    find_button(page, "Select all").click()
    page.evaluate("document.body.classList.add('catlr')")  # the part that axe examines
    assert find_axe_violations(page) + find_layout_faults(page) == []
    find_button(page, "Zone").click()
    assert find_axe_violations(page) + find_layout_faults(page) == []


def test_running_watch_names_two_cats_after_at_most_15_taps(open_page, load_cat_photos, tmp_path):
    cats, log = {"Coco": "coco", "Toothless": "toothless"}, EventLog(tmp_path)
    for index in range(6):  # three visits of each, in turn
        directory, first = list(cats.values())[index % 2], index // 2 * 3
        write_visit(log, NOON - index, crops=load_cat_photos(directory, first, first + 3))
    camera, idle = SimpleNamespace(images=iter(())), add_noise(repeat(ROOM))  # noise: not frozen
    with (
        run_mjpeg_server(lambda: next(camera.images, None) or next(idle), 5) as source,
        run_watch(source, "--output-directory", tmp_path),
        run_review(tmp_path) as url,
    ):
        page, tap_count = open_page(url), 0
        expect(page.get_by_text("Watching now.")).to_be_visible()
        for index, name in enumerate(cats):
            controls = [
                *page.locator(".thumbnail").all()[index::2],
                page.get_by_label("Name of a new cat"),
            ]
            for control in controls:
                control.tap()
            page.keyboard.type(name)
            find_button(page, "Save").tap()
            tap_count += len(controls) + 1
            expect(page.get_by_text(f"Labelled 3 visits “{name}”.")).to_be_visible()
        expect(page.locator("#status")).to_have_text("Watching now. It knows Coco and Toothless.")
        for name, directory in cats.items():
            [photo] = load_cat_photos(directory, 9, 10)
            visit = Visit(cut_subject(photo, 200), 0, 6, [(0.3, 0.5), (0.7, 0.5)])
            camera.images = compose_frames(ROOM, [visit], 6, 5, SIZE)
            wait_until(lambda name=name: is_last_event(tmp_path, "end", name), name)
    assert tap_count <= 15


def is_last_event(directory, kind, label):
    record = read_records(directory / "events.jsonl")[-1]
    return (record["event"], record.get("label")) == (kind, label)
