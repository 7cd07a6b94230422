"""Names for an output directory's files, and deletion of the oldest at its size limit."""

import re
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from catlr.io.atomic import write_atomically
from catlr.io.limits import MB, Limit
from catlr.monitoring.labels import read_labels
from catlr.monitoring.layout import CLIP_SUFFIX, LOG_SUFFIX, STEM_FORMAT, STEM_PATTERN

RETENTION_SIZE = Limit("CATLR_MAX_EVENTS_MB", 1000, "MB")
TARGET_FRACTION = 0.98  # of the limit, after a deletion: most writes then need no directory scan
MAX_CLIP_FRACTION = 0.5  # of the limit; clips are large, and would displace weeks of snapshots
# Only files with such a name are ever deleted: the directory may hold the user's own.
EXPIRING_NAME = re.compile(
    rf"(?P<stem>{STEM_PATTERN.pattern})\.(jpg|end\.jpg|mp4|zip|jsonl)"
    r"|\.[0-9a-f]{8}-[0-9a-f]{32}\.part"  # from a `write_atomically` that was killed
)


class FileStore:
    """Writes files in `directory`. The files of labelled visits neither count nor expire."""

    def __init__(self, directory: Path) -> None:
        self._directory, self._max_size = directory, RETENTION_SIZE.value * MB
        self._free_size = 0  # known after the first scan
        self._last_time = datetime.min.replace(tzinfo=UTC)
        for _, stem in self._list_files()[-1:]:
            with suppress(ValueError):
                self._last_time = datetime.strptime(stem, STEM_FORMAT).replace(tzinfo=UTC)

    def create_stem(self) -> str:
        """Return a stem that sorts after every other, even if the clock was set back."""
        self._last_time = max(datetime.now(UTC), self._last_time + timedelta(microseconds=1))
        return self._last_time.strftime(STEM_FORMAT)

    def write_file(self, name: str, data: bytes) -> Path:
        """Make room for `data`, write it, and return its path. Raises `OSError`."""
        self._directory.mkdir(parents=True, exist_ok=True)  # the user may have deleted it
        if len(data) > self._free_size:
            self._delete_oldest_files(len(data))
        write_atomically(self._directory / name, data)
        self._free_size -= len(data)
        return self._directory / name

    def rename_file(self, path: Path, suffix: str) -> None:
        """Give `path` a new stem, so that it expires in its turn."""
        self._free_size -= path.stat().st_size
        path.rename(self._directory / (self.create_stem() + suffix))

    def _delete_oldest_files(self, required_size: int) -> None:
        clips: deque[tuple[Path, int]] = deque()
        others: deque[tuple[Path, int]] = deque()
        for path in self._list_expiring_paths():
            with suppress(FileNotFoundError):
                (clips if path.suffix == CLIP_SUFFIX else others).append(
                    (path, path.stat().st_size)
                )
        clip_size = sum(size for _, size in clips)
        total_size = clip_size + sum(size for _, size in others) + required_size
        target_size = (
            TARGET_FRACTION * self._max_size if total_size > self._max_size else total_size
        )
        while total_size > target_size and (clips or others):
            is_clip = bool(clips) and (
                not others or clips[0] < others[0] or clip_size > MAX_CLIP_FRACTION * self._max_size
            )
            path, size = (clips if is_clip else others).popleft()
            path.unlink(missing_ok=True)
            total_size, clip_size = total_size - size, clip_size - size * is_clip
        self._free_size = self._max_size - total_size + required_size

    def _list_expiring_paths(self) -> list[Path]:
        kept_stems = {
            stem for stems in read_labels(self._directory).stems.values() for stem in stems
        }
        paths, is_log_needed = [], False
        for path, stem in self._list_files():
            if path.suffix == LOG_SUFFIX:  # it has the records of the files since the previous log
                paths += [] if is_log_needed else [path]
                is_log_needed = False
            elif stem in kept_stems:
                is_log_needed = True
            else:
                paths.append(path)
        return paths

    def _list_files(self) -> list[tuple[Path, str]]:
        """Return (path, stem) in order of writing."""
        matches = map(
            EXPIRING_NAME.fullmatch, sorted(path.name for path in self._directory.iterdir())
        )
        return [(self._directory / match[0], match["stem"] or "") for match in matches if match]
