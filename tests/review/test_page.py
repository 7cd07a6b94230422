import io
import shutil
import time
from datetime import datetime
from pathlib import Path

import pytest
from PIL import Image

from catlr import CatlrError
from catlr.monitoring import event_log, layout
from catlr.monitoring.coverage import CoverageLog
from catlr.monitoring.event_log import EventLog
from catlr.monitoring.events import SourceEvent
from catlr.monitoring.frames import wrap_image
from catlr.monitoring.journal import append_records
from catlr.review.page import ReviewPage
from tests.monitoring.test_event_log import FIXTURE_PATH
from tests.monitoring.visits import NOON, build_events, write_visit

HOUR, DAY = 3600, 86_400


def build_view(page, day="", label="", hour=None, is_unlabelled=False, limit=60):
    return page.build_view(day, label, hour, is_unlabelled, limit)


def list_labels(page, **options):
    return [visit["label"] for visit in build_view(page, **options)["visits"]]


def watch_period(coverage, start, end, **fields):
    for offset in (start, end):
        coverage.add_frame(wrap_image(Image.new("RGB", (32, 24)), offset, NOON + offset), **fields)


@pytest.fixture
def log(tmp_path):
    return EventLog(tmp_path)


def test_released_log_and_labels_open_after_the_directory_is_moved(tmp_path):
    shutil.copyfile(FIXTURE_PATH, tmp_path / layout.LOG_PATH)
    Image.new("RGB", (1280, 720), "red").save(tmp_path / "catlr-20270107T061436.233871Z.jpg")
    page = ReviewPage(tmp_path)
    [visit] = build_view(page)["visits"]
    assert (visit["label"], visit["duration"], visit["clip"]) == ("cat", pytest.approx(28.6), None)
    assert Image.open(io.BytesIO(page.render_thumbnail(visit["id"]))).getpixel((9, 9))[0] > 240
    [gap] = build_view(page, "all")["gaps"]
    duration = datetime.fromisoformat(gap["end"]) - datetime.fromisoformat(gap["start"])
    assert (duration.seconds, gap["reason"]) == (44, "Timed out")

    (tmp_path / layout.STATE_PATH).mkdir()
    shutil.copyfile(
        Path(__file__).parent / "fixtures/labels-v1.jsonl", tmp_path / layout.LABELS_PATH
    )
    view = build_view(page)
    assert (list_labels(page), view["zone"]) == (["Tom"], (0.5, 0, 1, 1))
    assert view["exclusions"] == ((0.6, 0.1, 0.7, 0.3),)


def test_days_filters_and_counts(tmp_path, log):
    for offset, label in [(HOUR, "Tom"), (-DAY, "Tom"), (0, "Felix"), (60, "Tom")]:
        write_visit(log, NOON + offset, label)
    page = ReviewPage(tmp_path)
    view = build_view(page, limit=2)
    assert (view["day"], view["days"]) == ("2026-12-29", {"2026-12-28": 1, "2026-12-29": 3})
    assert [visit["time"][11:16] for visit in view["visits"]] == ["13:00", "12:01"]
    assert [(label, row[12:14]) for label, row in view["counts"]] == [
        ("Felix", [1, 0]),
        ("Tom", [1, 1]),
    ]
    assert list_labels(page, hour=12) == ["Tom", "Felix"]
    assert list_labels(page, day="all", label="Tom") == ["Tom"] * 3
    page.label_visits([view["visits"][0]["id"]], "Tom")
    assert list_labels(page, is_unlabelled=True) == ["Tom", "Felix"]


def test_index_follows_overlapping_visits_torn_lines_and_rotation(tmp_path, log, monkeypatch):
    page, (first, second) = ReviewPage(tmp_path), (build_events(NOON + offset) for offset in (0, 1))
    for event in (first[0], second[0], first[1]):
        log.append_event(event)
    assert [visit["duration"] for visit in build_view(page)["visits"]] == [None, 4]
    with (tmp_path / layout.LOG_PATH).open("a") as file:
        file.write('{"version": 1}\n[]\n{"version": 1, "eve')
    assert build_view(page)["visit_count"] == 2
    log.append_event(second[1])
    monkeypatch.setattr(event_log, "MAX_LOG_SIZE", 100)
    write_visit(log)
    assert [visit["duration"] for visit in build_view(page)["visits"]] == [4, 4, 4]
    append_records(tmp_path / layout.LOG_PATH, {"version": 2})
    with pytest.raises(CatlrError, match="Update catlr"):
        build_view(page)


def test_labels_are_normalized_limited_removed_and_undone(tmp_path, log):
    ids = [write_visit(log, NOON - index)["visit_id"] for index in range(12)]
    page = ReviewPage(tmp_path)
    for visit_id, label in zip(ids, [" Big  Tom", "big tom", "Not a cat", "UNKNOWN"], strict=False):
        page.label_visits([visit_id], label)
    page.label_visits(ids[:2], None)
    assert list_labels(page)[:4] == ["cat", "cat", "not cat", "unknown"]
    page.undo_edit(edit_id := build_view(page)["last_edit"]["id"])
    with pytest.raises(CatlrError, match="Nothing was undone"):
        page.undo_edit(edit_id)
    assert list_labels(page)[:4] == ["Big Tom", "Big Tom", "not cat", "unknown"]

    for label in ("", "a" * 41, "a\x1b"):
        with pytest.raises(CatlrError, match="printable characters"):
            page.label_visits(ids[:1], label)
    for index in range(2, 11):
        page.label_visits([ids[index]], f"Cat {index}")
    with pytest.raises(CatlrError, match="at most 10"):
        page.label_visits(ids[11:], "Eleventh")
    page.label_visits(ids[:2], "Renamed")
    assert len(build_view(page)["names"]) == 10


def test_gaps_are_outages_restarts_and_the_time_since_a_crash(tmp_path, log, monkeypatch):
    monkeypatch.setattr("catlr.monitoring.coverage.STATUS_INTERVAL", 0)
    coverage, page = CoverageLog(tmp_path), ReviewPage(tmp_path)
    watch_period(coverage, 0, 60)
    coverage.close_interval()
    log.append_event(SourceEvent("source_lost", 60, NOON + 60, "Timed out"))
    watch_period(CoverageLog(tmp_path), 120, 180)  # a restart, and then a crash
    watch_period(CoverageLog(tmp_path), 240, 300)
    write_visit(log, NOON + 290)

    def list_gaps():
        gaps = build_view(page)["gaps"]
        return [
            (gap["start"][11:16], gap["end"] and gap["end"][11:16], gap["reason"]) for gap in gaps
        ]

    expected = [("12:01", "12:02", "Timed out"), ("12:03", "12:04", "catlr watch was not running")]
    assert (list_gaps(), build_view(page)["is_watching"]) == (expected, True)
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 60)  # noqa: B008
    assert list_gaps() == [*expected, ("12:05", None, "catlr watch was not running")]
    assert build_view(page, "2026-12-28")["gaps"] == []
