"""The last seconds of a source as H.264 packets, from which a visit's clip is cut."""

import io
import threading
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from catlr.monitoring.video import (
    FRAME_INTERVAL,
    SCALER_OPTIONS,
    DecodedFrame,
    FrameSampler,
    Timeline,
)

PRE_ROLL, POST_ROLL = 3.0, 2.0  # seconds before a visit's start, and after its end
MAX_CLIP_DURATION = 30.0  # seconds from a visit's start
BUFFER_DURATION = PRE_ROLL + MAX_CLIP_DURATION + 10  # with a margin for analysis that is late
MAX_GROUP_DURATION = 120.0  # seconds; bounds the memory if a source sends no more keyframes
MAX_TIMESTAMP_STEP = 5.0  # seconds; a larger step is a discontinuity
TIME_BASE = Fraction(1, 90_000)
ENCODED_SIDE = 640  # pixels
ENCODER_OPTIONS = {"preset": "ultrafast", "tune": "zerolatency", "crf": "28", "g": "15"}


class _Sample(NamedTuple):
    offset: float  # as `Frame.offset`, which for a live source has the network's jitter
    dts: float  # seconds
    pts: float
    is_keyframe: bool
    data: bytes


class ClipBuffer:
    """One thread may add frames while another cuts clips."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._packer: _Remuxer | _Encoder | None = None
        self._groups: deque[list[_Sample]] = deque()  # each starts with a keyframe

    def clear_frames(self) -> None:
        """Prepare for another file or connection."""
        with self._lock:
            self._packer, self._groups = None, deque()

    def add_frame(self, decoded: DecodedFrame, offset: float) -> None:
        """Append `decoded`, and drop what is older than `BUFFER_DURATION`."""
        with self._lock:
            self._packer = self._packer or (_Remuxer if _is_playable(decoded) else _Encoder)(
                decoded
            )
            groups = self._groups
            for sample in self._packer.pack_frame(decoded, offset):
                if sample.is_keyframe:
                    groups.append([sample])
                elif groups and offset - groups[-1][0].offset < MAX_GROUP_DURATION:
                    groups[-1].append(sample)
            while len(groups) > 1 and groups[1][0].offset < offset - BUFFER_DURATION:
                groups.popleft()

    def cut_clip(self, start: float, end: float) -> bytes | None:
        """Return an MP4 file for a visit between those offsets, or None if none is buffered."""
        start, end = start - PRE_ROLL, min(end + POST_ROLL, start + MAX_CLIP_DURATION)
        with self._lock:
            groups = (group for group in self._groups if group[-1].offset >= start)
            samples, packer = list(chain.from_iterable(groups)), self._packer
        while samples and samples[-1].offset > end:
            samples.pop()
        # Players decode the samples before time 0, back to the keyframe, but do not show them.
        origin = next((sample.pts for sample in samples if sample.offset >= start), None)
        if packer is None or packer.template is None or origin is None:
            return None
        file = io.BytesIO()
        with av.open(file, "w", format="mp4") as container:
            stream = container.add_stream_from_template(packer.template, opaque=True)
            stream.codec_context.width, stream.codec_context.height = packer.size
            stream.time_base = TIME_BASE
            for sample in samples:
                packet = av.Packet(sample.data)
                packet.stream, packet.time_base = stream, TIME_BASE
                packet.dts = round((sample.dts - origin) / TIME_BASE)
                packet.pts = round((sample.pts - origin) / TIME_BASE)
                packet.is_keyframe = sample.is_keyframe
                container.mux(packet)
        return file.getvalue()


def _is_playable(decoded: DecodedFrame) -> bool:
    """Return whether every browser shows the source's own packets, upright and in order."""
    return (
        decoded.stream.codec_context.name == "h264"
        and decoded.stream.container.format.name not in ("h264", "avi")  # they store no pts
        and decoded.pixels.format.name in ("yuv420p", "yuvj420p")
        and decoded.size == (decoded.pixels.width, decoded.pixels.height)
        and decoded.quarter_turns == 0
    )


def _copy_stream(stream: av.VideoStream) -> av.VideoStream:
    """Return a stream with the same parameters, which outlives the container of `stream`."""
    return av.open(io.BytesIO(), "w", format="mp4").add_stream_from_template(stream, opaque=True)


class _Remuxer:
    """Copies the source's packets."""

    def __init__(self, decoded: DecodedFrame) -> None:
        self.template, self.size = _copy_stream(decoded.stream), decoded.size
        self._time_base = float(decoded.stream.time_base or TIME_BASE)
        self._timeline = Timeline(1 / float(decoded.stream.guessed_rate or 25), MAX_TIMESTAMP_STEP)

    def pack_frame(self, decoded: DecodedFrame, offset: float) -> Iterator[_Sample]:
        for packet in decoded.packets:
            dts = self._timeline.advance_to(packet.dts and packet.dts * self._time_base)
            pts = dts + max(self._subtract_timestamps(packet.pts, packet.dts), 0)
            lead = self._subtract_timestamps(packet.pts, decoded.pixels.pts)  # the decoder's delay
            yield _Sample(offset + lead, dts, pts, packet.is_keyframe, bytes(packet))

    def _subtract_timestamps(self, left: int | None, right: int | None) -> float:
        seconds = 0 if left is None or right is None else (left - right) * self._time_base
        return seconds if abs(seconds) < MAX_TIMESTAMP_STEP else 0


class _Encoder:
    """Encodes small upright frames at the rate of analysis."""

    def __init__(self, decoded: DecodedFrame) -> None:
        scale = min(ENCODED_SIDE / max(decoded.size), 1)
        width, height = (max(round(side * scale / 4), 1) * 4 for side in decoded.size)
        self._scaled_size, self._quarter_turns = (width, height), decoded.quarter_turns
        self.size = (height, width) if self._quarter_turns % 2 else (width, height)
        self._encoder = encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height, encoder.pix_fmt = *self.size, "yuv420p"
        encoder.time_base, encoder.thread_count = Fraction(1, round(1 / FRAME_INTERVAL)), 1
        encoder.options = dict(ENCODER_OPTIONS)
        self.template: av.VideoStream | None = None
        self._scaler, self._sampler = VideoReformatter(), FrameSampler()

    def pack_frame(self, decoded: DecodedFrame, offset: float) -> Iterator[_Sample]:
        if not self._sampler.select_offset(offset):
            return
        width, height = self._scaled_size
        options: dict[str, Any] = SCALER_OPTIONS | {"dst_color_range": "MPEG"}
        yuv = self._scaler.reformat(
            decoded.pixels, width, height, "yuv420p", **options
        ).to_ndarray()
        planes = yuv[:height], *yuv[height:].reshape(2, height // 2, width // 2)
        upright = np.concatenate([np.rot90(plane, self._quarter_turns).ravel() for plane in planes])
        frame = av.VideoFrame.from_ndarray(
            np.asarray(upright.reshape(-1, self.size[0]), np.uint8), "yuv420p"
        )
        for packet in self._encoder.encode(frame):  # one, since the encoder has no delay
            if self.template is None:
                with av.open(io.BytesIO(bytes(packet)), "r", format="h264") as container:
                    self.template = _copy_stream(container.streams.video[0])
            yield _Sample(offset, offset, offset, packet.is_keyframe, bytes(packet))
