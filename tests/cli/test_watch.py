import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from datetime import datetime

import av
import pytest
from PIL import Image

from catlr.cli import watch
from harness.clips import write_clip
from harness.paths import ROOT
from harness.server import find_free_port
from harness.services import (
    TIMEOUT,
    restore_interrupt,
    run_mediamtx,
    run_mjpeg_server,
    run_process,
    run_publisher,
    wait_until,
)
from tests.monitoring.scenes import (
    IDENTITY_MODEL,
    MAGENTA,
    RED_MODEL,
    SIZE,
    build_visit,
    compose_scene,
)

[CAT_IMAGE] = compose_scene([build_visit(0, 1, [(0.5, 0.5)] * 2, side=350)], 0.2)


@pytest.fixture
def options(tmp_path):
    RED_MODEL.save(tmp_path / "red.npz")
    return ["--model", tmp_path / "red.npz", "--output-directory", tmp_path / "events"]


@pytest.fixture(scope="module")
def clip_path(tmp_path_factory):
    """Felix from 1 s to 2 s; then Tom on the right, from 8 s until the file ends at 10 s."""
    visits = [build_visit(1, 2, [(0.1, 0.5), (0.3, 0.5)])]
    visits += [build_visit(8, 99, [(0.8, 0.5), (0.7, 0.5)], MAGENTA)]
    return write_clip(tmp_path_factory.mktemp("clip") / "door.mp4", compose_scene(visits, 10, 10))


def parse_records(text):
    return [json.loads(line) for line in text.splitlines()]


def read_log(tmp_path):
    path = tmp_path / "events/events.jsonl"
    return parse_records(path.read_text().rpartition("\n")[0]) if path.exists() else []


def wait_for_events(tmp_path, *expected):
    """Wait until the log's event kinds end with `expected`."""

    def read_kinds():
        return tuple(record["event"] for record in read_log(tmp_path))

    wait_until(lambda: read_kinds()[-len(expected) :] == expected, expected)


@contextmanager
def run_watch(*arguments, stdout=subprocess.PIPE):
    command = [sys.executable, "-m", "catlr", "watch", *arguments]
    with run_process(
        *command,
        cwd=ROOT,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=restore_interrupt,
    ) as process:
        yield process


def test_file_prints_and_logs_each_visit(run_cli, clip_path, options, tmp_path):
    exit_code, output, _ = run_cli("watch", clip_path, *options)
    records = parse_records(output)
    assert (exit_code, records) == (0, read_log(tmp_path))
    expected = [("start", 1), ("end", 1.8), ("start", 8), ("end", 9.8)]
    assert [(record["event"], record["offset"]) for record in records] == expected
    for record in records:
        assert datetime.fromisoformat(record["time"]).tzinfo
        assert (record["label"], record["probability"] > 0.9) == ("cat", True)
        with Image.open(record["snapshot"]) as snapshot:
            x0, y0, x1, y1 = record["box"]
            red, green, _ = snapshot.getpixel(((x0 + x1) * 320, (y0 + y1) * 180))
            assert (snapshot.size, red > 200, green < 50) == (SIZE, True, True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [([], ["Felix", "Tom"]), (["--zone", "0.5,0,1,1"], ["Tom"]), (["--threshold", 0.999], [])],
)
def test_identify_zone_and_threshold(run_cli, clip_path, options, tmp_path, arguments, expected):
    IDENTITY_MODEL.save(tmp_path / "cats.npz")
    _, output, _ = run_cli(
        "watch", clip_path, *options, "--identify", tmp_path / "cats.npz", *arguments
    )
    assert [record["label"] for record in parse_records(output)[::2]] == expected


@pytest.mark.parametrize("zone", ["0,0,1", "0,0,640,480", "0.5,0,0.2,1", "a,b,c,d", "0,0,nan,1"])
def test_invalid_zone_is_a_usage_error(run_cli, capsys, zone):
    with pytest.raises(SystemExit, match="2"):
        run_cli("watch", "door.mp4", "--zone", zone)
    assert "fractions of the frame" in capsys.readouterr().err


def test_missing_extra_is_named(run_cli, monkeypatch):
    monkeypatch.setattr(watch, "EXTRA_MODULES", ["not_installed"])
    exit_code, _, message = run_cli("watch", "door.mp4")
    assert (exit_code, ".[watch]" in message) == (1, True)


def test_missing_camera_is_an_error(run_cli, options):
    exit_code, _, message = run_cli("watch", "99", *options)
    assert (exit_code, "Camera 99 cannot be opened" in message) == (1, True)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_closes_the_open_event(options, tmp_path, signal_number):
    with run_mjpeg_server(lambda: CAT_IMAGE) as url, run_watch(url, *options) as process:
        wait_for_events(tmp_path, "start")
        process.send_signal(signal_number)
        output, messages = process.communicate(timeout=TIMEOUT)
    assert [record["event"] for record in parse_records(output)] == ["start", "end"]
    assert parse_records(output) == read_log(tmp_path)
    assert (messages.startswith("Watching the camera"), messages.count("\n")) == (True, 1)


def test_full_output_ends_a_stream_with_one_line_and_a_complete_log(options, tmp_path):
    with (
        run_mjpeg_server(lambda: CAT_IMAGE) as url,
        open("/dev/full", "w") as full_device,  # noqa: PTH123
        run_watch(url, *options, stdout=full_device) as process,
    ):
        _, messages = process.communicate(timeout=TIMEOUT)
    assert (process.returncode, messages.count("\n"), "No space left" in messages) == (1, 2, True)
    assert [record["event"] for record in read_log(tmp_path)] == ["start", "end"]


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs mediamtx")
def test_rtsp_reconnects_and_survives_kill_without_leaking_the_password(run_cli, options, tmp_path):
    clip_path, port = write_clip(tmp_path / "cat.mp4", [CAT_IMAGE] * 5), find_free_port()
    address = f"127.0.0.1:{port}/door"
    with run_watch(f"rtsp://viewer:hunter2@{address}", *options) as process:
        wait_for_events(tmp_path, "source_lost")  # the server starts after the client
        for _ in range(2):
            with run_mediamtx(port, "hunter2"), run_publisher(clip_path, f"rtsp://{address}"):
                wait_for_events(tmp_path, "source_restored", "start")
            wait_for_events(tmp_path, "start", "end", "source_lost")
        process.kill()
        output, messages = process.communicate(timeout=TIMEOUT)
    records = read_log(tmp_path)
    assert len(records) == 9
    assert sorted(records, key=lambda record: record["offset"]) == records
    with av.open(records[3]["clip"]) as clip:
        assert next(clip.decode(video=0)).width == SIZE[0]
    assert "hunter2" not in output + messages + str(records)

    with run_mediamtx(port):
        exit_code, _, message = run_cli("watch", f"rtsp://viewer:hunter2@{address}", *options)
    assert (exit_code, "401" in message, "hunter2" in message) == (1, True, False)
