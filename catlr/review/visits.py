"""The visits in an output directory's event logs, indexed by day."""

import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from catlr.monitoring import layout
from catlr.monitoring.boxes import Box
from catlr.monitoring.journal import Record, parse_records, read_signature

BOX_PADDING = 1.5  # a box may hold only the cat's head
STEM_LENGTH = len(datetime(2000, 1, 1).strftime(layout.STEM_FORMAT))


@dataclass(slots=True)
class Visit:
    """`label`, `box` and `snapshot_name` are those of its end, once it has one."""

    id: str
    time: str  # of its start: ISO 8601, in the camera's time zone
    offset: float
    stem: str
    file: str | None
    label: str
    box: list[float]
    snapshot_name: str
    duration: float | None = None  # seconds

    @property
    def hour(self) -> int:
        return int(self.time[11:13])

    @property
    def stems(self) -> list[str]:
        """The stems of its files. In a log without visit ids, the end has its own."""
        return sorted({self.stem, self.snapshot_name[:STEM_LENGTH]})

    def locate_box(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Return a square around `box`, in the pixels of a snapshot of that size."""
        box = Box(*self.box)
        side = BOX_PADDING * max(box.width * width, box.height * height)
        box = box.resize_to(side / width, side / height)
        left, top = int(box.x0 * width), int(box.y0 * height)
        return left, top, max(round(box.x1 * width), left + 1), max(round(box.y1 * height), top + 1)


@dataclass(slots=True)
class Outage:
    start: float  # Unix time
    reason: str
    end: float | None = None  # the time of the next record


class VisitIndex:
    """Reads each line of the logs once. Hold `lock` to refresh or read it."""

    def __init__(self, directory: Path) -> None:
        self.directory, self.lock = directory, threading.Lock()
        self._inode, self._position = -1, 0  # of the current log
        self._clear_index()

    def refresh_index(self) -> None:
        """Read what has been appended. Raises `CatlrError` if a log is of a newer format."""
        path = self.directory / layout.LOG_PATH
        inode, size, _ = read_signature(path) or (0, 0, 0)
        if inode != self._inode or size < self._position:  # it was rotated or replaced
            self._clear_index()
            for rotated_path in sorted(self.directory.glob(f"catlr-*Z{layout.LOG_SUFFIX}")):
                self._read_log(rotated_path, 0)
            self._inode, self._position = inode, 0
        self._position = self._read_log(path, self._position)

    def _clear_index(self) -> None:
        self.visits: dict[str, Visit] = {}  # by id
        self.days: defaultdict[str, list[Visit]] = defaultdict(list)  # by YYYY-MM-DD
        self.outages: list[Outage] = []
        self._open_visits: dict[str, Visit] = {}  # by id or, in a log without ids, by label

    def _read_log(self, path: Path, position: int) -> int:
        """Add the complete lines from `position` on, and return the position after them."""
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(position)
            data = file.read()
            length = data.rfind(b"\n") + 1
            for record in parse_records(data[:length].splitlines(), path):
                with suppress(KeyError, TypeError, ValueError):  # a line that was edited by hand
                    self._add_record(record)
            position += length
        return position

    def _add_record(self, record: Record) -> None:
        time = datetime.fromisoformat(record["time"])
        if self.outages and self.outages[-1].end is None:
            self.outages[-1].end = time.timestamp()
        if record["event"] == "source_lost":
            self.outages.append(Outage(time.timestamp(), record.get("reason", "")))
        if record["event"] not in ("start", "end"):
            return
        key, label, box = record.get("visit_id") or record["label"], record["label"], record["box"]
        # Only the name, since the directory may have been moved, or copied from Windows.
        name = record["snapshot"].replace("\\", "/").rpartition("/")[2]
        if record["event"] == "start":
            stem = name[:STEM_LENGTH]
            visit_id, file = record.get("visit_id", stem), record.get("file")
            visit = Visit(visit_id, record["time"], record["offset"], stem, file, label, box, name)
            self._open_visits[key] = self.visits[visit_id] = visit
            self.days[visit.time[:10]].append(visit)
        elif ended := self._open_visits.pop(key, None):
            ended.label, ended.box, ended.snapshot_name = label, box, name
            ended.duration = record["offset"] - ended.offset
