import time
from datetime import datetime
from pathlib import Path

import pytest

from catlr.monitoring import alerts
from catlr.monitoring.alerts import AlertPolicy
from harness.services import wait_until
from tests.monitoring.visits import NOON


def build_record(event, unix_time, **fields):
    return {
        "event": event,
        "time": datetime.fromtimestamp(unix_time).astimezone().isoformat(),
    } | fields


def collect_alerts(visits, fields=None, **options):
    """Return the alerts for visits of (seconds after noon, start's label, end's label)."""
    sent = []
    policy = AlertPolicy(sent.append, **options)
    for index, (offset, *labels) in enumerate(visits):
        for event, label in zip(("start", "end"), labels, strict=True):
            visit = {"label": label, "visit_id": index, "snapshot": f"{event}.jpg"}
            policy.submit_record(build_record(event, NOON + offset, **visit, **fields or {}))
    return sent


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["Tom at 12:00:00", "Zoë at 12:00:59", "Tom at 12:01:00", "Tom at 11:00:00"]),
        ({"labels": ["zoë"]}, ["Zoë at 12:00:59"]),
        ({"cooldown": 4000}, ["Tom at 12:00:00", "Zoë at 12:00:59"]),
    ],
)
def test_labels_and_cooldown_select_the_alerts(options, expected):
    visits = [(0, "Tom"), (59, "Tom"), (59, "Zoë"), (60, "Tom"), (-3600, "Tom")]
    sent = collect_alerts([(offset, label, label) for offset, label in visits], **options)
    assert [alert.text for alert in sent] == expected


def test_stranger_that_is_recognized_only_at_the_end_sends_an_alert():
    fields = {"name": "Back door", "file": "29.mp4"}
    [alert] = collect_alerts([(0, "Tom", "Tom"), (9, "Tom", "unknown")], fields, labels=["unknown"])
    expected = "Back door: unknown cat at 12:00:09 on 2026-12-29 (first taken for Tom)"
    assert alert == (expected, Path("end.jpg"))


def test_only_a_long_outage_sends_one_alert_and_one_on_return():
    sent = []
    policy = AlertPolicy(sent.append, labels=["unknown"])
    policy.submit_record(build_record("source_lost", time.time(), reason="Short"))
    policy.submit_record(build_record("source_restored", time.time()))
    lost_time = time.time() - alerts.OUTAGE_DURATION + 0.2
    policy.submit_record(build_record("source_lost", lost_time, reason="Timed out", name="Door"))
    wait_until(lambda: sent, "the alert")
    policy.submit_record(build_record("source_restored", NOON, name="Door"))
    assert [alert.text for alert in sent] == [
        f"Door: Camera lost at {datetime.fromtimestamp(lost_time):%H:%M:%S} (Timed out)",
        "Door: Camera restored at 12:00:00",
    ]
