import os
import re
import subprocess
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest
from PIL import Image

from catlr import CatlrError
from catlr.monitoring.recordings import list_recordings, read_recording
from harness.clips import write_clip
from harness.paths import SAMPLES_DIRECTORY
from tests.monitoring.scenes import RED, build_visit, compose_scene

TOP_LEFT = ((0.1, 0.2), (0.1, 0.2))


def read_frames(path, rotation=0):
    return list(read_recording(Path(path), threading.Event(), rotation))


def read_damaged_file(path):
    """Return the frames, and the seconds that are reported as unreadable."""
    frames = []
    with pytest.raises(CatlrError, match=f"{path.name}: The file is damaged") as error:
        frames.extend(read_recording(path, threading.Event()))
    return frames, float(re.search(r"([\d.]+) s of", str(error.value))[1])


def write_noise(path, codec):
    images = (Image.effect_noise((160, 90), 60).convert("RGB") for _ in range(100))
    return write_clip(path, images, codec=codec, options={"g": "5"})


def convert_file(source, path, *options):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options, path], check=True)
    return path


def write_scene(path, frame_rate=10, duration=2, **options):
    images = compose_scene(
        [build_visit(0, 9, TOP_LEFT, side=40)], duration, frame_rate, size=(160, 90)
    )
    return write_clip(path, images, frame_rate, **options)


@pytest.mark.parametrize(
    ("name", "codec", "frame_rate"),
    [
        ("a:b.mp4", "libx264", 30),
        ("clip.ts", "libx264", 25),
        ("clip.h264", "libx264", 25),
        ("clip.mjpeg", "mjpeg", 25),
        ("clip.avi", "mpeg4", 12),
        ("clip.webm", "libvpx-vp9", 7),
        ("clip.mkv", "libx265", 60),
    ],
)
def test_file_yields_five_frames_a_second_on_its_own_timestamps(tmp_path, name, codec, frame_rate):
    frames = read_frames(write_scene(tmp_path / name, frame_rate, codec=codec))
    expected_offsets = [index / 5 for index in range(10)]
    assert [frame.offset for frame in frames] == pytest.approx(expected_offsets, abs=1 / frame_rate)
    assert frames[-1].image.getpixel((16, 18)) == pytest.approx(RED, abs=12)


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_rotated_file_is_upright(tmp_path, rotation):
    frame = read_frames(write_scene(tmp_path / "phone.mp4", rotation=rotation))[0]
    assert (frame.image.size, frame.thumbnail.shape) == ((160, 90), (180, 320))
    assert frame.image.getpixel((16, 18)) == pytest.approx(RED, abs=12)
    assert frame.thumbnail[36, 32] < 100


def test_offsets_keep_increasing_when_timestamps_restart(tmp_path):
    path = write_scene(tmp_path / "joined.ts")
    path.write_bytes(path.read_bytes() * 2)
    offsets = [frame.offset for frame in read_frames(path)]
    assert offsets == pytest.approx([index / 5 for index in range(20)], abs=0.01)


@pytest.mark.parametrize(
    ("rotation", "size", "position"),
    [(90, (90, 160), (72, 16)), (180, (160, 90), (144, 72)), (270, (90, 160), (18, 144))],
)
def test_rotation_is_clockwise(tmp_path, rotation, size, position):
    frame = read_frames(write_scene(tmp_path / "ceiling.mp4"), rotation)[0]
    assert frame.image.size == size
    assert frame.image.getpixel(position) == pytest.approx(RED, abs=12)


def test_pixels_become_square(tmp_path, require_program):
    require_program("ffmpeg")
    source = write_scene(tmp_path / "square.mp4")
    frame = read_frames(
        convert_file(source, tmp_path / "narrow.mp4", "-vf", "scale=80:90,setsar=2")
    )[0]
    assert (frame.image.size, frame.thumbnail.shape) == ((160, 90), (180, 320))


def test_time_comes_from_the_metadata_then_the_name_then_the_last_write(tmp_path, require_program):
    require_program("ffmpeg")
    unnamed = write_scene(tmp_path / "door.mp4")
    os.utime(unnamed, (1_700_000_002, 1_700_000_002))
    assert read_frames(unnamed)[0].time == pytest.approx(1_700_000_000, abs=0.01)
    for created, expected in [
        ("2026-12-29T12:15:00Z", datetime(2026, 12, 29, 12, 15, tzinfo=UTC)),
        ("1970-01-02T00:00:00Z", datetime(2025, 3, 4, 5, 6, 7)),
    ]:
        path = tmp_path / "ch1_2025-03-04_05-06-07.mp4"
        convert_file(unnamed, path, "-y", "-c", "copy", "-metadata", f"creation_time={created}")
        assert read_frames(path)[5].time == pytest.approx(expected.timestamp() + 1, abs=0.01)


@pytest.mark.parametrize("suffix", ["mkv", "avi"])
def test_truncated_file_is_read_and_its_lost_end_is_reported(tmp_path, suffix):
    path = write_noise(tmp_path / f"cut.{suffix}", "mjpeg")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 10])
    frames, unreadable = read_damaged_file(path)
    assert (frames[-1].offset, unreadable) == pytest.approx((3, 7), abs=0.7)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_erased_span_is_skipped_and_reported(tmp_path, suffix):
    path = write_noise(tmp_path / f"hole.{suffix}", "libx264")
    data, length = path.read_bytes(), path.stat().st_size * 3 // 10
    path.write_bytes(data[:length] + bytes(length) + data[2 * length :])
    frames, unreadable = read_damaged_file(path)
    assert frames[-1].offset > 9
    assert unreadable == pytest.approx(3, abs=0.7)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_pause_and_longer_audio_are_not_damage(tmp_path, require_program, suffix):
    require_program("ffmpeg")
    options = ["-f", "lavfi", "-i", "sine=d=12", "-vf", "setpts=PTS+5*gte(T\\,1)/TB", "-vsync", "0"]
    path = convert_file(write_scene(tmp_path / "in.mp4"), tmp_path / f"out.{suffix}", *options)
    assert read_frames(path)[-1].offset == pytest.approx(6.8, abs=0.11)


def test_real_recordings_are_not_reported_as_damaged(shared_directory):
    paths = list_recordings([shared_directory / "camera/clips"], Path())
    assert len(paths) > 20
    assert all(read_frames(path) for path in paths[::3])


def test_directory_lists_videos_without_hidden_files_and_own_clips(tmp_path):
    names = ["b.MP4", "a/c.avi", "a/c.jpg", "._b.MP4", ".Trashes/d.mp4", "notes.txt"]
    for name in [*names, "events/catlr-20270107T061402.651208Z.mp4"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    expected = [tmp_path / "a/c.avi", tmp_path / "b.MP4"]
    assert list_recordings([tmp_path], tmp_path / "events") == expected
    with pytest.raises(CatlrError, match="has no video files"):
        list_recordings([tmp_path / "events"], tmp_path / "events")


def test_unusable_files_are_refused_with_the_cause(tmp_path):
    (tmp_path / "empty.mp4").touch()
    for path, message in [
        (tmp_path / "missing.mp4", "No such file"),
        (tmp_path / "empty.mp4", "cannot be read as a video"),
        (SAMPLES_DIRECTORY / "cat.jpg", "use catlr predict"),
    ]:
        with pytest.raises(CatlrError, match=message):
            read_frames(path)


@pytest.mark.parametrize("source", ["rtsp:/me:hunter2@camera/door", "camera/video?key=hunter2"])
def test_mistyped_url_is_not_quoted(source):
    with pytest.raises(CatlrError, match="No such file") as error:
        read_frames(source)
    assert "hunter2" not in str(error.value)
