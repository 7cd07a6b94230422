"""What was watched: one interval for each connection or recording, and the one in progress."""

import math
import time
from pathlib import Path

from PIL import ImageOps

from catlr.io.atomic import write_atomically
from catlr.io.images import encode_image
from catlr.monitoring import layout
from catlr.monitoring.frames import Frame
from catlr.monitoring.journal import (
    FORMAT_VERSION,
    Record,
    append_records,
    format_record,
    read_records,
)

STATUS_INTERVAL = 10.0  # seconds; a crash loses at most this much of an interval
FRAME_INTERVAL = 60.0  # seconds between copies of the frame on which `review` draws the zone
MAX_FRAME_SIZE = (960, 960)


def read_status(directory: Path) -> Record:
    """Return the latest status. It has `interval` while a source is delivering frames."""
    return next(iter(read_records(directory / layout.STATUS_PATH)), {})


class CoverageLog:
    """An interval has `start` and `end` in Unix time, and the `offset` of its last frame."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._interval: Record | None = read_status(directory).get("interval")  # after a crash
        self._status: Record = {}
        self._status_time = self._frame_time = -math.inf
        self.close_interval()

    def add_frame(self, frame: Frame, **fields: object) -> None:
        """Extend the open interval to `frame`, or open one with the additional `fields`."""
        interval, now = self._interval, time.monotonic()
        if interval and abs(frame.time - interval["end"] - frame.offset + interval["offset"]) > 1:
            self.close_interval()  # the clock was set, or the machine was asleep
        if self._interval is None:
            self._interval = {"version": FORMAT_VERSION, "start": frame.time, **fields}
            self._status_time = -math.inf
        self._interval |= {"end": frame.time, "offset": frame.offset}
        if now - self._status_time >= STATUS_INTERVAL:
            self._write_status()
        if now - self._frame_time >= FRAME_INTERVAL:
            jpeg = encode_image(ImageOps.contain(frame.image, MAX_FRAME_SIZE), "JPEG", quality=80)
            self._write_file(layout.FRAME_PATH, jpeg)
            self._frame_time = now

    def close_interval(self, **fields: object) -> None:
        """Append the open interval, if there is one, with the additional `fields`."""
        if self._interval:
            append_records(self._directory / layout.COVERAGE_PATH, self._interval | fields)
            self._interval = None
            self._write_status()

    def update_status(self, **fields: object) -> None:
        """Publish `fields` to `review`."""
        self._status |= fields
        self._write_status()

    def _write_status(self) -> None:
        status = {"version": FORMAT_VERSION, "time": time.time(), "interval": self._interval}
        self._write_file(layout.STATUS_PATH, format_record(status | self._status).encode())
        self._status_time = time.monotonic()

    def _write_file(self, path: Path, data: bytes) -> None:
        (self._directory / path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._directory / path, data)
