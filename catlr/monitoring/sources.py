"""Live sources: a camera or a stream is read in real time, and reconnected when it fails."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import av
import numpy as np
from av.container import InputContainer

from catlr.errors import CatlrError, describe_error
from catlr.monitoring import containers
from catlr.monitoring.certificates import establish_trust
from catlr.monitoring.clips import MAX_TIMESTAMP_STEP, ClipBuffer
from catlr.monitoring.events import SourceEvent
from catlr.monitoring.frames import Frame
from catlr.monitoring.recordings import read_recording
from catlr.monitoring.video import FRAME_INTERVAL, DecodedFrame, Decoder, FrameConverter, Timeline

MIN_RECONNECT_DELAY, MAX_RECONNECT_DELAY = 0.5, 10.0  # seconds
FIRST_FRAME_TIMEOUT = 30.0  # seconds to connect, and to receive a keyframe
FREEZE_TIMEOUT = 60.0  # seconds of identical frames; a working sensor has noise
MIN_FREEZE_CONTRAST = 32  # grey levels; a black image is constant on a working camera too
PLAYBACK_SPEED = 1.01  # for HLS, so that a camera whose clock is fast builds up no delay
# Retrying cannot correct these, if they occur at the first attempt.
CONFIGURATION_ERRORS = (
    av.error.HTTPBadRequestError,
    av.error.HTTPUnauthorizedError,
    av.error.HTTPForbiddenError,
    av.error.HTTPNotFoundError,
    av.error.ProtocolNotFoundError,
    FileNotFoundError,
    PermissionError,
    CatlrError,
)

_Item = tuple[DecodedFrame, float, float] | Exception  # (frame, offset, Unix time)


@dataclass(frozen=True)
class SourceOptions:
    rotation: int = 0  # degrees clockwise
    certificate_path: Path | None = None  # see `establish_trust`
    clips: ClipBuffer | None = None  # receives every frame


def is_live_source(source: str) -> bool:
    """Return whether `source` is a camera index or a URL, and not a path."""
    return source.isdecimal() or "://" in source


def read_source(
    source: str, stopped: threading.Event, options: SourceOptions | None = None
) -> Generator[Frame | SourceEvent]:
    """Yield up to five frames a second from a camera index, a URL or a file, until `stopped`.

    Raises:
        CatlrError: The source is unusable. No message contains a URL, which may hold a password.
    """
    options = options or SourceOptions()
    if not is_live_source(source):
        yield from read_recording(Path(source), stopped, options.rotation, options.clips)
        return
    try:
        _ = urlsplit(source).port
    except ValueError:
        raise CatlrError(
            "SOURCE is not a valid URL. Percent-encode @, / and # in a password."
        ) from None
    yield from _report_freezes(_read_live_source(source, stopped, options))


def _read_live_source(
    source: str, stopped: threading.Event, options: SourceOptions
) -> Iterator[Frame | SourceEvent]:
    start = time.monotonic()

    def read_clocks() -> tuple[float, float]:
        return time.monotonic() - start, time.time()

    is_lost, frame, delay = False, None, MIN_RECONNECT_DELAY
    while not stopped.is_set():
        connect_offset, connect_time = read_clocks()
        try:
            for frame in _Connection(source, options, read_clocks).read_frames(stopped):
                if is_lost:
                    yield SourceEvent("source_restored", frame.offset, frame.time)
                    is_lost = False
                if frame.offset - connect_offset > MAX_RECONNECT_DELAY:  # it is stable
                    delay = MIN_RECONNECT_DELAY
                yield frame
        except (av.FFmpegError, OSError, EOFError, CatlrError) as error:
            reason = "Timed out" if isinstance(error, av.error.ExitError) else describe_error(error)
            if isinstance(error, CONFIGURATION_ERRORS) and not (frame or is_lost):
                name = f"Camera {source}" if source.isdecimal() else "The stream"
                raise CatlrError(f"{name} cannot be opened: {reason}") from None
            if not is_lost:  # the gap began at the last frame, not at the timeout
                clocks = (frame.offset, frame.time) if frame else (connect_offset, connect_time)
                yield SourceEvent("source_lost", *clocks, reason)
            stopped.wait(delay)
            is_lost, delay = True, min(2 * delay, MAX_RECONNECT_DELAY)


def _report_freezes(items: Iterator[Frame | SourceEvent]) -> Iterator[Frame | SourceEvent]:
    """Treat a source that repeats one image as lost, until the image changes."""
    first, is_frozen = None, False  # the first of the identical frames
    for item in items:
        if isinstance(item, SourceEvent):
            if not is_frozen:
                first = None
                yield item
        elif first is None or not np.array_equal(item.thumbnail, first.thumbnail):
            if is_frozen:
                yield SourceEvent("source_restored", item.offset, item.time)
            first, is_frozen = item, False
            yield item
        elif (
            item.offset - first.offset < FREEZE_TIMEOUT
            or np.ptp(item.thumbnail) < MIN_FREEZE_CONTRAST
        ):
            yield item
        elif not is_frozen:
            is_frozen = True
            yield SourceEvent("source_lost", first.offset, first.time, "The image is frozen")


class _Connection:
    """Decodes in a thread that keeps only the latest frame, so that analysis never lags."""

    def __init__(
        self, source: str, options: SourceOptions, read_clocks: Callable[[], tuple[float, float]]
    ) -> None:
        self._source, self._options, self._read_clocks = source, options, read_clocks
        self._latest: queue.Queue[_Item] = queue.Queue()
        self._closed = threading.Event()
        self._deadline = time.monotonic() + FIRST_FRAME_TIMEOUT  # for the next decoded frame

    def read_frames(self, stopped: threading.Event) -> Iterator[Frame]:
        """Yield frames until `stopped`, or raise the error that ended the connection."""
        if self._options.clips:
            self._options.clips.clear_frames()
        thread = threading.Thread(target=self._run_decoder, daemon=True)
        thread.start()
        converter, next_time = FrameConverter(), 0.0
        try:
            while not stopped.wait(max(next_time - time.monotonic(), 0)):
                try:
                    item = self._latest.get(timeout=FRAME_INTERVAL)
                except queue.Empty:
                    if time.monotonic() > self._deadline:
                        raise TimeoutError("Timed out") from None
                    continue
                if isinstance(item, Exception):
                    raise item
                next_time = time.monotonic() + FRAME_INTERVAL
                yield converter.convert_frame(*item)
        finally:
            self._closed.set()
            thread.join(timeout=1)  # it ends at its next packet, unless the source has stalled

    def _run_decoder(self) -> None:
        try:
            if self._source.isdecimal():
                open_container = partial(containers.open_camera, int(self._source))
            else:
                trust = establish_trust(self._source, self._options.certificate_path)
                open_container = partial(containers.open_stream, self._source, trust)
            next_time = 0.0
            while not self._closed.wait(max(next_time - time.monotonic(), 0)):
                next_time = time.monotonic() + FRAME_INTERVAL
                with open_container() as container:
                    frame_count = self._decode_container(container)
                    if frame_count != 1 or not containers.is_still_image(container):
                        raise EOFError("The source ended")  # a snapshot URL is requested again
        except Exception as error:  # raised again in the consumer's thread
            self._latest.put(error)

    def _decode_container(self, container: InputContainer) -> int:
        """Queue each frame as it arrives, and return their number."""
        decoder, frame_count = Decoder(container, self._options.rotation), 0
        frames = decoder.decode_packets(decoder.read_packets(self._closed.is_set))
        timeout = containers.FRAME_TIMEOUT
        if container.format.name == "hls":
            frames, timeout = self._pace_frames(frames, decoder), containers.SEGMENT_TIMEOUT
        for decoded in frames:
            if self._closed.is_set():
                break
            frame_count, self._deadline = frame_count + 1, time.monotonic() + timeout
            offset, unix_time = self._read_clocks()
            if self._options.clips:
                self._options.clips.add_frame(decoded, offset)
            with suppress(queue.Empty):
                self._latest.get_nowait()  # drop the stale frame
            self._latest.put((decoded, offset, unix_time))
        return frame_count

    def _pace_frames(
        self, frames: Iterator[DecodedFrame], decoder: Decoder
    ) -> Iterator[DecodedFrame]:
        """Spread a segment's frames over its duration, or all but the last would be dropped."""
        timeline, origin = Timeline(decoder.frame_period, MAX_TIMESTAMP_STEP), -np.inf
        for decoded in frames:
            offset = timeline.advance_to(decoded.pixels.time) / PLAYBACK_SPEED
            origin = max(origin, time.monotonic() - offset - FRAME_INTERVAL)  # after a late segment
            self._closed.wait(max(origin + offset - time.monotonic(), 0))
            yield decoded
