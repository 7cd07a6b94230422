"""Decoding with PyAV: from a container's packets to upright frames."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from catlr.errors import CatlrError
from catlr.monitoring.frames import Frame, compute_thumbnail_size

FRAME_INTERVAL = 0.2  # seconds between analyzed frames; all others are only decoded
TIMESTAMP_TOLERANCE = 0.01  # seconds
DEFAULT_FRAME_RATE = 25  # for a source that has neither timestamps nor a rate
DEVICE_POLL_INTERVAL = 0.01  # seconds
# Starting a thread per core costs more than a frame's conversion. Before PyAV 17 there is only one.
SCALER_OPTIONS: dict[str, Any] = {"threads": 1} if int(av.__version__.split(".")[0]) >= 17 else {}

Packet: TypeAlias = "av.Packet[Any]"


@dataclass(frozen=True)
class DecodedFrame:
    """A frame as it is stored, with what is needed to display it."""

    pixels: av.VideoFrame
    stream: av.VideoStream  # valid only until the next frame is decoded
    packets: list[Packet]  # the video packets that were read since the previous frame
    size: tuple[int, int]  # (width, height) in square pixels, before rotation
    quarter_turns: int  # counterclockwise


class Decoder:
    """Decodes a container's main video stream. Damaged packets are skipped, as in a player.

    Args:
        rotation: Degrees clockwise, in addition to the rotation that the container states.

    Raises:
        CatlrError: There is no video stream.
    """

    def __init__(self, container: InputContainer, rotation: int = 0) -> None:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise CatlrError("The source has no video.")
        self.stream, self._container, self._rotation = stream, container, rotation
        self.frame_period = 1 / float(stream.guessed_rate or DEFAULT_FRAME_RATE)
        self.damaged_frame_count = 0

    def read_packets(self, is_cancelled: Callable[[], bool]) -> Iterator[Packet]:
        """Yield the packets of every stream, so that audio alone cannot block `is_cancelled`."""
        while not is_cancelled():
            try:
                for packet in self._container.demux():
                    if is_cancelled():
                        break
                    yield packet
                return
            except BlockingIOError:  # EAGAIN: on macOS, the camera has no new frame yet
                time.sleep(DEVICE_POLL_INTERVAL)

    def decode_packets(self, packets: Iterator[Packet]) -> Iterator[DecodedFrame]:
        """Yield the frames of the video stream. Raises `av.FFmpegError` if reading fails."""
        pending: list[Packet] = []
        for packet in packets:
            if packet.stream is not self.stream:
                continue
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError:
                self.damaged_frame_count += 1
                continue
            pending += [packet] if packet.size else []
            for pixels in frames:
                self.damaged_frame_count += pixels.is_corrupt
                aspect = self.stream.sample_aspect_ratio or 1
                size = round(pixels.width * float(aspect)), pixels.height
                quarter_turns = round((pixels.rotation - self._rotation) / 90) % 4
                yield DecodedFrame(pixels, self.stream, pending, size, quarter_turns)
                pending = []


class Timeline:
    """Converts timestamps to seconds from the first one, which always increase."""

    def __init__(self, frame_period: float, max_step: float = float("inf")) -> None:
        self._frame_period, self._max_step = frame_period, max_step
        self._offset, self._previous = -frame_period, float("nan")

    def advance_to(self, timestamp: float | None) -> float:
        """Return the offset. A timestamp that is missing or restarts counts as one frame period."""
        current = float("nan") if timestamp is None else timestamp
        step, self._previous = current - self._previous, current
        self._offset += step if 0 < step <= self._max_step else self._frame_period
        return self._offset


class FrameSampler:
    """Selects one frame in each `FRAME_INTERVAL`."""

    def __init__(self) -> None:
        self._interval_index = -1

    def select_offset(self, offset: float) -> bool:
        """Return whether `offset` is the first in its interval."""
        previous_index = self._interval_index
        self._interval_index = int((offset + TIMESTAMP_TOLERANCE) / FRAME_INTERVAL)
        return self._interval_index > previous_index


class FrameConverter:
    """Converts decoded frames, and reuses the scalers, which are slow to set up."""

    def __init__(self) -> None:
        self._thumbnail_scaler, self._image_scaler = VideoReformatter(), VideoReformatter()

    def convert_frame(self, decoded: DecodedFrame, offset: float, time: float) -> Frame:
        """Return `decoded` as an upright `Frame` with square pixels."""
        pixels, size, quarter_turns = decoded.pixels, decoded.size, decoded.quarter_turns
        grey = self._thumbnail_scaler.reformat(
            pixels, *compute_thumbnail_size(*size), "gray", interpolation="AREA", **SCALER_OPTIONS
        )

        def load_image() -> Image.Image:
            rgb = self._image_scaler.reformat(pixels, *size, "rgb24", **SCALER_OPTIONS)
            return Image.fromarray(np.rot90(rgb.to_ndarray(), quarter_turns))

        thumbnail = np.rot90(np.asarray(grey.to_ndarray(), np.uint8), quarter_turns)
        return Frame(offset, time, thumbnail, load_image)
