"""Every command, as a real process, against failing output and signals."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from catlr.cli.main import COMMANDS
from harness.clips import write_clip
from harness.paths import ROOT, SAMPLES_DIRECTORY
from harness.server import find_free_port
from harness.services import restore_interrupt, wait_until
from tests.helpers import MODEL_FIXTURES_DIRECTORY, make_noise_image, write_directory
from tests.homework.runtime import install_runtime
from tests.monitoring.scenes import RED_MODEL, build_visit, compose_scene

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and /proc")

MODEL = ["--model", MODEL_FIXTURES_DIRECTORY / "v1-pixels.npz"]
ARGUMENTS = {
    "--help": [],
    "app": ["--server.headless=true", "--server.address=127.0.0.1"],
    "fetch": [],
    "train": ["starter", "--steps", "10"],
    "evaluate": ["starter", *MODEL],
    "predict": [*MODEL, SAMPLES_DIRECTORY],
    "export": [*MODEL, "--out", "/dev/stdout"],
    "watch": ["door.mp4", "--model", "red.npz"],
    "review": [".", "--port", "0"],
    "enroll": ["cats", "--out", "cats.npz"],
    "grade": ["class", "--output-directory", "grades"],
    "homework": ["exercise"],
    "check": [ROOT / "tests/homework/solution.py"],
}
INPUT_FILES = {  # the path that a command reads, and the file to copy there
    "review": ("events.jsonl", ROOT / "tests/monitoring/fixtures/events-v1.jsonl"),
    "enroll": ("cats/Chelsea/1.jpg", SAMPLES_DIRECTORY / "cat.jpg"),
    "grade": ("class/student/solution.py", ROOT / "tests/homework/solution.py"),
}


@pytest.fixture
def start_command(tmp_path, shared_directory, backbone_session):
    install_runtime()
    processes = []

    def start(*arguments, **options):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        environment["STREAMLIT_SERVER_PORT"] = str(find_free_port())
        environment.pop("PYTHONUNBUFFERED", None)
        command = [sys.executable, "-m", "catlr", *map(str, arguments)]
        options = {"stderr": subprocess.PIPE, "preexec_fn": restore_interrupt} | options
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=environment, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def finish_process(process):
    stderr = process.communicate(timeout=120)[1]
    return process.returncode, stderr.decode()


def make_full_pipe():
    """Return (reader, writer). A write blocks, which holds the command in mid-run."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writer, b"\0")
    os.set_blocking(writer, True)
    return reader, writer


def is_blocked(process):
    """Return whether the process sleeps, and uses no CPU time, for a while."""
    monitored = psutil.Process(process.pid)
    is_idle = monitored.cpu_percent(interval=0.3) == 0 and monitored.status() == "sleeping"
    return is_idle and not monitored.children()


def catches_sigterm(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("SigCgt:")[2].split()[0], 16) >> (signal.SIGTERM - 1) & 1


def test_every_command_is_covered():
    assert set(ARGUMENTS) == {"--help", *COMMANDS}


@pytest.mark.parametrize("command", ARGUMENTS)
@pytest.mark.parametrize("fault", ["full disk", "closed pipe", "SIGINT", "SIGTERM"])
def test_command_ends_with_conventional_code(start_command, tmp_path, command, fault):
    if command == "watch":
        write_clip(tmp_path / "door.mp4", compose_scene([build_visit(1, 2)], 3, 10))
        RED_MODEL.save(tmp_path / "red.npz")
    if command in INPUT_FILES:
        path, source = INPUT_FILES[command]
        write_directory(tmp_path, {path: source.read_bytes()})
    arguments = [command, *ARGUMENTS[command]]
    if fault.startswith("SIG"):
        reader, writer = make_full_pipe()
        process = start_command(*arguments, stdout=writer, stderr=writer)
        os.close(writer)
        wait_until(lambda: is_blocked(process), "the command to block")
        process.send_signal(getattr(signal, fault))
        with os.fdopen(reader, "rb") as output:
            assert b"Traceback" not in output.read()
        assert process.wait(timeout=60) == {"SIGINT": 130, "SIGTERM": 143}[fault]
        return
    if fault == "full disk":
        writer = os.open("/dev/full", os.O_WRONLY)
    else:
        reader, writer = os.pipe()
        os.close(reader)
    exit_code, stderr = finish_process(start_command(*arguments, stdout=writer))
    os.close(writer)
    errors = [line for line in stderr.splitlines() if line.startswith("catlr: ")]
    assert "Traceback" not in stderr and "Exception" not in stderr
    if command in ("fetch", "enroll"):  # they write only messages
        assert (exit_code, errors) == (0, [])
    elif fault == "full disk":
        assert (exit_code, len(errors)) == (1, 1)
        assert errors[0].endswith(os.strerror(errno.ENOSPC))
    else:
        assert (exit_code, errors) == (141, [])


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_signal_during_imports_is_silent(start_command, name):
    process = start_command("train", "starter", "--steps", 100_000, stdout=subprocess.PIPE)
    wait_until(lambda: catches_sigterm(process), "the signal handlers")
    process.send_signal(getattr(signal, name))
    assert finish_process(process) == (128 + getattr(signal, name), "")


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "starter", "--steps", 10, "--out", "kept"],
        ["export", *MODEL, "--out", "kept"],
        ["homework", "."],
    ],
    ids=lambda arguments: arguments[0],
)
def test_failed_file_write_is_one_line_and_keeps_old_file(start_command, tmp_path, arguments):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "kept").write_bytes(b"old")
    process = start_command(*arguments, stdout=subprocess.PIPE, preexec_fn=limit_file_size)
    exit_code, stderr = finish_process(process)
    assert exit_code == 1 and "Traceback" not in stderr
    assert stderr.splitlines()[-1].endswith(os.strerror(errno.EFBIG))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"kept": b"old"}


def test_unwritable_standard_error_does_not_stop_command(start_command):
    with Path("/dev/full").open("w") as full:
        process = start_command("train", *ARGUMENTS["train"], stdout=subprocess.PIPE, stderr=full)
    assert b"Test accuracy" in process.communicate(timeout=120)[0]
    assert process.returncode == 0


def test_terminal_gets_escaped_path(start_command, tmp_path):
    (tmp_path / "a\x1b[2J\x9b.png").write_bytes(make_noise_image(0))
    controller, terminal = os.openpty()
    assert finish_process(start_command("predict", *MODEL, ".", stdout=terminal)) == (0, "")
    output = b""
    while output.count(b"\n") < 2:
        output += os.read(controller, 4096)
    assert b"a\\x1b[2J\\x9b.png," in output and b"\x1b" not in output
