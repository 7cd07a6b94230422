"""Which events are worth an alert, and its text."""

import math
import threading
import time
from collections.abc import Callable, Collection
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from catlr.monitoring.identification import UNKNOWN
from catlr.monitoring.journal import Record

DEFAULT_COOLDOWN = 60.0  # seconds
OUTAGE_DURATION = 60.0  # seconds; a shorter gap, such as a camera's restart, sends no alert


class Alert(NamedTuple):
    text: str
    snapshot: Path | bytes | None = None  # a JPEG


def prefix_name(name: str, text: str) -> str:
    """Return `text` with the camera's name, if it has one."""
    return f"{name}: {text}" if name else text


class AlertPolicy:
    """Turns records into calls of `send_alert`, which must return at once.

    Args:
        labels: The labels whose visits send an alert, in any letter case. Empty means all.
        cooldown: Seconds after an alert, in which the same label sends no other.
    """

    def __init__(
        self,
        send_alert: Callable[[Alert], None],
        labels: Collection[str] = (),
        cooldown: float = DEFAULT_COOLDOWN,
    ) -> None:
        self._send_alert, self._cooldown = send_alert, cooldown
        self._labels = {label.casefold() for label in labels}
        self._sent_times: dict[str, float] = {}  # Unix times by label
        self._starts: dict[str, Record] = {}  # by the id of each open visit
        self._outage_timer: threading.Timer | None = None
        self._is_outage_reported = False

    def submit_record(self, record: Record) -> None:
        """Send the alert that `record` causes, if any."""
        match record["event"]:
            case "start":
                self._starts[record["visit_id"]] = record
                self._report_visit(record, record)
            case "end":  # its label is decided over the whole visit, so it may reveal a stranger
                start = self._starts.pop(record["visit_id"])
                if record["label"] != start["label"]:
                    self._report_visit(start, record)
            case "source_lost":
                elapsed = min(
                    max(time.time() - _parse_time(record).timestamp(), 0), OUTAGE_DURATION
                )
                timer = threading.Timer(OUTAGE_DURATION - elapsed, self._report_outage, [record])
                timer.daemon, self._outage_timer = True, timer
                timer.start()
            case "source_restored":
                self.cancel_timer()
                if self._is_outage_reported:
                    self._is_outage_reported = False
                    self._send_text(record, f"Camera restored at {_format_time(record)}")

    def cancel_timer(self) -> None:
        """Cancel the alert for an outage that has not yet lasted `OUTAGE_DURATION`."""
        if self._outage_timer:
            self._outage_timer.cancel()
            self._outage_timer.join()

    def _report_visit(self, start: Record, latest: Record) -> None:
        label, start_time = latest["label"], _parse_time(start).timestamp()
        if self._labels and label.casefold() not in self._labels:
            return
        # The difference is negative if the clock was set back, or recordings are out of order.
        if abs(start_time - self._sent_times.get(label, -math.inf)) < self._cooldown:
            return
        self._sent_times[label] = start_time
        text = f"{_describe_label(label)} at {_format_time(start)}"
        if latest is not start:
            text += f" (first taken for {_describe_label(start['label'])})"
        self._send_text(latest, text, Path(latest["snapshot"]))

    def _report_outage(self, record: Record) -> None:
        self._is_outage_reported = True
        self._send_text(record, f"Camera lost at {_format_time(record)} ({record['reason']})")

    def _send_text(self, record: Record, text: str, snapshot: Path | None = None) -> None:
        self._send_alert(Alert(prefix_name(record.get("name", ""), text), snapshot))


def _describe_label(label: str) -> str:
    return f"{UNKNOWN} cat" if label == UNKNOWN else label


def _parse_time(record: Record) -> datetime:
    return datetime.fromisoformat(record["time"])


def _format_time(record: Record) -> str:
    event_time = _parse_time(record)
    is_old_recording = "file" in record and event_time.date() != date.today()
    return f"{event_time:%H:%M:%S on %Y-%m-%d}" if is_old_recording else f"{event_time:%H:%M:%S}"
