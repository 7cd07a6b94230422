"""Video files: finding them, their recorded time, their frames and their damage."""

import hashlib
import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import av
from av.container import InputContainer

from catlr.errors import CatlrError, describe_error
from catlr.io.files import SYSTEM_NAMES
from catlr.monitoring.clips import ClipBuffer
from catlr.monitoring.containers import open_file
from catlr.monitoring.frames import Frame
from catlr.monitoring.layout import STEM_PATTERN
from catlr.monitoring.video import Decoder, FrameConverter, FrameSampler, Packet, Timeline

VIDEO_SUFFIX = re.compile(
    r"\.(mp4|m4v|mov|3gp|mkv|webm|avi|ts|m2ts|mts|mpe?g|flv|wmv|asf|ogv|dav|mjpe?g|h?26[45]|hevc)",
    re.IGNORECASE,
)
TIME_IN_NAME = re.compile(r"(?<!\d)(20\d\d)-?(\d\d)-?(\d\d)[-_T ]?(\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)")
MIN_YEAR = 2000  # an earlier creation time is that of a clock that was never set
FINGERPRINT_SIZE = 1_000_000  # bytes
DURATION_TOLERANCE = 1.0  # seconds
MAX_CONTAINER_OVERHEAD = 4096  # bytes between packets, in addition to a tenth of their size


def list_recordings(paths: Iterable[Path], output_directory: Path) -> list[Path]:
    """Replace each directory with its videos, at any depth, in order of name.

    Args:
        output_directory: A resolved path. The clips in it are not recordings.

    Raises:
        CatlrError: A directory has no videos.
    """
    recordings = []
    for path in paths:
        if not path.is_dir():
            recordings.append(path)
            continue
        videos = [
            file
            for file in sorted(path.rglob("*"))
            if VIDEO_SUFFIX.fullmatch(file.suffix)
            and file.is_file()
            and not any(map(_is_hidden, file.relative_to(path).parts))
            and not (STEM_PATTERN.match(file.name) and file.parent.resolve() == output_directory)
        ]
        if not videos:
            raise CatlrError(f"{path} has no video files. For images, use catlr predict.")
        recordings += videos
    return recordings


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in SYSTEM_NAMES


def compute_fingerprint(path: Path) -> str:
    """Return a key that stays the same if the file is moved to another directory, or grows."""
    with path.open("rb") as file:
        return hashlib.sha256(os.fsencode(path.name) + file.read(FINGERPRINT_SIZE)).hexdigest()[:32]


def read_recording(
    path: Path, stopped: threading.Event, rotation: int = 0, clips: ClipBuffer | None = None
) -> Iterator[Frame]:
    """Yield five frames a second on the file's own timestamps, until its end or `stopped`.

    Raises:
        CatlrError: The file is not a video or, after its last readable frame, it is damaged.
    """
    name = "SOURCE" if set("@?") & set(str(path)) and not path.exists() else path  # a mistyped URL
    try:
        with open_file(path) as container:
            yield from _read_container(container, path, stopped, rotation, clips)
    except av.FFmpegError as error:
        raise CatlrError(f"{name} cannot be read as a video: {describe_error(error)}") from error
    except CatlrError as error:
        raise CatlrError(f"{name}: {error}") from error


def _read_container(
    container: InputContainer,
    path: Path,
    stopped: threading.Event,
    rotation: int,
    clips: ClipBuffer | None,
) -> Iterator[Frame]:
    decoder, start_time = Decoder(container, rotation), _find_start_time(container, path)
    decoder.stream.codec_context.thread_type = "AUTO"  # faster, but it delays a live source
    timeline, sampler, converter = Timeline(decoder.frame_period), FrameSampler(), FrameConverter()
    meter, frame_count, offset = _DamageMeter(container, decoder), 0, 0.0
    if clips:
        clips.clear_frames()
    for decoded in decoder.decode_packets(meter.measure_packets(stopped)):
        frame_count, offset = frame_count + 1, timeline.advance_to(decoded.pixels.time)
        if clips:
            clips.add_frame(decoded, offset)
        if sampler.select_offset(offset):
            yield converter.convert_frame(decoded, offset, start_time + offset)
    if stopped.is_set():
        return
    if unreadable := meter.compute_unreadable_duration():
        total = max(meter.stated_duration, offset, unreadable)
        raise CatlrError(
            f"The file is damaged: {unreadable:.2f} s of {total:.2f} s are unreadable."
        )
    if frame_count < 2:
        raise CatlrError("The file has fewer than two frames. For an image, use catlr predict.")


def _find_start_time(container: InputContainer, path: Path) -> float:
    """Return the Unix time of the first frame: from the metadata, the name, or the last write."""
    with suppress(KeyError, ValueError):
        created = datetime.fromisoformat(container.metadata["creation_time"])
        if created.astimezone(UTC).year >= MIN_YEAR:
            return created.timestamp()
    if match := TIME_IN_NAME.search(path.name):
        with suppress(ValueError):
            return datetime.strptime("".join(match.groups()), "%Y%m%d%H%M%S").timestamp()
    return path.stat().st_mtime - (container.duration or 0) / av.time_base


class _DamageMeter:
    """Adds up the frames that fail to decode, the spans that the demuxer skips, and a lost end."""

    def __init__(self, container: InputContainer, decoder: Decoder) -> None:
        self.stated_duration = (container.duration or 0) / av.time_base
        if container.format.name == "avi":  # FFmpeg shortens the duration to match the file's size
            self.stated_duration = decoder.stream.frames * float(decoder.stream.time_base or 0)
        self._decoder = decoder
        self._is_sequential = "mp4" not in container.format.name  # MP4 is read through its index
        self._end_time = self._skipped_duration = 0.0
        self._has_timestamps = False

    def measure_packets(self, stopped: threading.Event) -> Iterator[Packet]:
        """Yield the decoder's packets."""
        max_step = max(DURATION_TOLERANCE, 3 * self._decoder.frame_period)
        max_position = None
        for packet in self._decoder.read_packets(stopped.is_set):
            if (timestamp := packet.dts if packet.pts is None else packet.pts) is not None:
                step = float(timestamp * packet.time_base) - self._end_time
                # A recorder that pauses also leaves a step in time, but no unused bytes.
                if step > max_step and max_position and (packet.pos or 0) > max_position:
                    self._skipped_duration += step
                self._end_time += max(step + float((packet.duration or 0) * packet.time_base), 0)
                self._has_timestamps = True
            if packet.pos is not None and self._is_sequential:
                max_position = packet.pos + 1.1 * packet.size + MAX_CONTAINER_OVERHEAD
            yield packet

    def compute_unreadable_duration(self) -> float:
        """Return seconds. Call it after the last packet."""
        period = self._decoder.frame_period
        missing = self.stated_duration - self._end_time
        is_truncated = self._has_timestamps and missing > DURATION_TOLERANCE + period
        damaged = self._decoder.damaged_frame_count * period
        return damaged + self._skipped_duration + missing * is_truncated
