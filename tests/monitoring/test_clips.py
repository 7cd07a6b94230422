import io
import threading

import av
import numpy as np
import pytest
from PIL import Image

from catlr.monitoring import clips
from catlr.monitoring.clips import ClipBuffer
from catlr.monitoring.recordings import read_recording
from harness.clips import write_clip

B_FRAMES = {"preset": "veryfast", "bf": "2", "x264-params": "keyint=40:scenecut=0:b-adapt=0"}


def draw_clock(duration):
    """Yield ten images a second. The left half's grey level is the index; the right is white."""
    for index in range(10 * duration):
        image = Image.new("RGB", (96, 64), "white")
        image.paste((index % 200,) * 3, (0, 0, 48, 64))
        yield image


def fill_buffer(path, rotation=0):
    buffer = ClipBuffer()
    for _ in read_recording(path, threading.Event(), rotation, buffer):
        pass
    return buffer


def decode_file(file):
    with av.open(file) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_h264_is_copied_from_three_seconds_before_the_visit(tmp_path, suffix):
    path = write_clip(tmp_path / f"door.{suffix}", draw_clock(15), options=B_FRAMES)
    source, clip = decode_file(path), decode_file(io.BytesIO(fill_buffer(path).cut_clip(9, 10)))
    assert len(clip) == pytest.approx(60, abs=4)
    assert any(np.array_equal(clip[:50], source[start : start + 50]) for start in range(58, 63))


@pytest.mark.parametrize(
    ("name", "codec", "rotation"),
    [("a.avi", "mjpeg", 0), ("b.mkv", "libx265", 0), ("c.mp4", "libx264", 90)],
)
def test_other_sources_are_encoded_upright(tmp_path, name, codec, rotation):
    path = write_clip(tmp_path / name, draw_clock(15), codec=codec)
    clip = decode_file(io.BytesIO(fill_buffer(path, rotation).cut_clip(9, 10)))
    assert clip[0].shape == ((96, 64, 3) if rotation else (64, 96, 3))
    assert [clip[0][8, 8, 0], clip[-1][8, 8, 0]] == pytest.approx([60, 120], abs=5)
    assert clip[0][-8, -8, 0] > 245


def test_buffer_and_clip_are_bounded(tmp_path):
    buffer = fill_buffer(write_clip(tmp_path / "long.mp4", draw_clock(120), options=B_FRAMES))
    assert buffer.cut_clip(20, 30) is None
    frame_count = len(decode_file(io.BytesIO(buffer.cut_clip(82, 119))))
    assert frame_count == pytest.approx(10 * (clips.PRE_ROLL + clips.MAX_CLIP_DURATION), abs=4)
    buffer.clear_frames()
    assert buffer.cut_clip(82, 119) is None
