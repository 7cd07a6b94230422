"""The append-only log of events, and the snapshots, crops and clips of each visit."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from PIL import Image

from catlr.errors import CatlrError
from catlr.io.images import encode_image
from catlr.io.limits import MB
from catlr.monitoring import layout
from catlr.monitoring.events import DetectionEvent, SourceEvent
from catlr.monitoring.journal import FORMAT_VERSION, Record, append_records
from catlr.monitoring.retention import FileStore

MAX_LOG_SIZE = 10 * MB  # a larger log is renamed, so that retention can delete it in its turn
MAX_CROP_SIZE = (448, 448)  # twice what the backbone receives


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Hold an output directory until exit or a crash. Raises `CatlrError` if it is in use."""
    (directory / layout.STATE_PATH).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(directory / layout.LOCK_PATH).acquire(blocking=False)
    except Timeout:
        raise CatlrError(
            f"Another catlr watch is using {directory}. "
            "Give each camera its own --output-directory."
        ) from None
    with lock:
        yield


class EventLog:
    """Writes events durably: once `append_event` returns, a crash cannot lose the event.

    Raises `OSError` if `directory` cannot be written, here or in any method.
    """

    def __init__(self, directory: Path) -> None:
        self._path = directory.absolute() / layout.LOG_PATH
        append_records(self._path)  # fail now, not at the first event
        self._store = FileStore(directory.absolute())
        self._stems: dict[str, str] = {}  # by the id of each open visit

    def append_event(self, event: DetectionEvent | SourceEvent, **fields: str) -> Record:
        """Write `event` with its images and the additional `fields`, and return its record."""
        if self._path.exists() and self._path.stat().st_size > MAX_LOG_SIZE and not self._stems:
            self._store.rename_file(self._path, layout.LOG_SUFFIX)  # never inside a visit
        local_time = datetime.fromtimestamp(event.time, UTC).astimezone()
        record: Record = {
            "version": FORMAT_VERSION,
            "event": event.kind,
            "time": local_time.isoformat(timespec="milliseconds"),
            "offset": round(event.offset, 3),
        }
        if isinstance(event, DetectionEvent):
            record |= {
                "label": event.label,
                "probability": event.detection.prediction.probability,
                "box": [round(value, 4) for value in event.detection.box],
                "snapshot": str(self._write_images(event)),
                "visit_id": event.visit_id,
            }
        elif event.reason:
            record["reason"] = event.reason
        append_records(self._path, record | fields)
        return record | fields

    def write_clip(self, visit_id: str, data: bytes) -> Path:
        """Write the MP4 file of an open visit, and return its path."""
        return self._store.write_file(self._stems[visit_id] + layout.CLIP_SUFFIX, data)

    def _write_images(self, event: DetectionEvent) -> Path:
        """Return the snapshot's path."""
        if event.kind == "start":
            stem = self._stems[event.visit_id] = self._store.create_stem()
        else:
            stem = self._stems.pop(event.visit_id)
            self._store.write_file(stem + layout.CROPS_SUFFIX, _pack_crops(event.crops))
        suffix = layout.START_SUFFIX if event.kind == "start" else layout.END_SUFFIX
        return self._store.write_file(stem + suffix, event.detection.frame.encode_snapshot())


def _pack_crops(crops: Iterable[Image.Image]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for index, crop in enumerate(crops):
            (reduced := crop.copy()).thumbnail(MAX_CROP_SIZE)
            archive.writestr(f"{index}.jpg", encode_image(reduced, "JPEG", quality=92))
    return file.getvalue()
