"""The process that hosts a worker, and the time and memory limits on it."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from catlr.errors import CatlrError
from catlr.homework.mistakes import Mistake
from catlr.homework.results import CheckResult, parse_checks
from catlr.homework.sandbox import deno

POLL_SECONDS = 0.1
IDLE_SECONDS = 15  # on top of the timeout, for a step that waits or a computer that is busy
START_SECONDS = 120
MAX_MESSAGE_SIZE = 1_000_000  # bytes
SANDBOX_MEMORY_MB = 800  # Deno's own, on top of the limit that worker.js enforces on Python's heap
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class ResourceLimits:
    """What a worker may use: CPU seconds per function or top-level statement, and memory."""

    timeout: float = 3
    memory_mb: float = 1000
    is_sandboxed: bool = True


def prepare_command(is_sandboxed: bool) -> list[str]:
    """Return the command of a host process. Raises `CatlrError` if the sandbox is unavailable."""
    if is_sandboxed:
        return deno.prepare_command()
    # UTF-8 mode lets a submission print any character on Windows.
    return [sys.executable, "-B", "-X", "utf8", "-W", "ignore", "-m", "catlr.homework.worker"]


class WorkerHost:
    """Runs the jobs of `catlr.homework.jobs` one at a time, and distrusts their messages.

    Deno gives each job a new worker, so its process is kept until a job exceeds a limit. Without
    the sandbox, each job gets a new process.
    """

    def __init__(
        self, command: list[str], limits: ResourceLimits, cancelled: threading.Event
    ) -> None:
        self._command, self._limits, self._cancelled = command, limits, cancelled
        self._process: psutil.Popen | None = None
        self._descendants: set[psutil.Process] = set()
        self._resources = ExitStack()
        self._outcome: list[CheckResult] | Mistake = Mistake.EXIT
        self.step = ""  # the last one that the job has started

    def run_job(self, job: dict[str, Any]) -> list[CheckResult] | Mistake:
        """Return the checks, or else the mistake that ended `step`.

        Raises:
            CatlrError: The worker did not start.
        """
        process = self._process or self._start_process()
        self.step, self._outcome = "", Mistake.EXIT
        job = job | {"id": secrets.token_hex(), "memory_mb": self._limits.memory_mb}
        reader = threading.Thread(
            target=self._communicate, args=(job, process.stdin, process.stdout), daemon=True
        )
        reader.start()
        outcome = self._enforce_limits(reader) or self._outcome
        if isinstance(outcome, Mistake) or not self._limits.is_sandboxed:
            self._kill_processes()
            reader.join(IDLE_SECONDS)
            self.stop()
        if not self.step:
            raise CatlrError(f"The worker process {self._command[0]} did not start.")
        return outcome

    def stop(self) -> None:
        """Kill the process, and delete its directory."""
        self._kill_processes()
        with suppress(OSError):  # a job may be left in the pipe's buffer
            self._resources.close()
        self._process, self._descendants = None, set()

    def _start_process(self) -> psutil.Popen:
        temporary = tempfile.TemporaryDirectory(prefix="catlr-", ignore_cleanup_errors=True)
        directory = Path(self._resources.enter_context(temporary))
        is_sandboxed = self._limits.is_sandboxed
        self._process = psutil.Popen(
            self._command,
            cwd=directory,
            env=(deno.create_environment if is_sandboxed else _extend_environment)(directory),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._descendants = {self._process}
        return self._resources.enter_context(self._process)

    def _kill_processes(self) -> None:
        for process in self._descendants:
            with suppress(psutil.Error):
                process.kill()

    def _communicate(self, job: dict[str, Any], requests: IO[bytes], replies: IO[bytes]) -> None:
        prefix = job["id"].encode()
        with suppress(OSError, ValueError):  # the process has ended
            requests.write(f"{json.dumps(job)}\n".encode())
            requests.flush()
            while line := replies.readline(MAX_MESSAGE_SIZE):
                if line.startswith(prefix) and not self._handle_message(line[len(prefix) :]):
                    return

    def _handle_message(self, line: bytes) -> bool:
        """Return whether the job continues."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            match json.loads(line):
                case {"checks": rows}:
                    self._outcome = parse_checks(rows)
                case {"abort": name}:
                    self._outcome = Mistake[name]
                case {"step": str(step)} if step:
                    self.step = step
                    return True
        return False

    def _enforce_limits(self, reader: threading.Thread) -> Mistake | None:
        """Wait until `reader` ends, or return the limit that the job exceeded."""
        timeout = self._limits.timeout
        memory_limit = self._limits.memory_mb + self._limits.is_sandboxed * SANDBOX_MEMORY_MB
        step, step_start_cpu = "", 0.0
        start_time = step_start_time = time.monotonic()
        while not self._cancelled.is_set():
            reader.join(POLL_SECONDS)
            if not reader.is_alive():
                return None
            cpu_seconds, memory_mb = self._measure_usage()
            now = time.monotonic()
            if self.step != step:
                step, step_start_cpu, step_start_time = self.step, cpu_seconds, now
            if step and memory_mb > memory_limit:
                return Mistake.MEMORY_LIMIT
            is_step_overdue = (
                cpu_seconds - step_start_cpu > timeout
                or now - step_start_time > timeout + IDLE_SECONDS
            )
            # The second limit holds even if a submission reports steps of its own.
            if (step and is_step_overdue) or now - start_time > START_SECONDS + 10 * timeout:
                return Mistake.TIMEOUT
        raise CancelledError

    def _measure_usage(self) -> tuple[float, float]:
        """Return the total CPU seconds and resident MB of the processes that are running."""
        # On Windows, the python.exe of a virtual environment only starts another.
        if self._process and not self._limits.is_sandboxed:
            with suppress(psutil.Error):
                self._descendants.update(self._process.children(recursive=True))
        cpu_seconds = memory_mb = 0.0
        for process in self._descendants:
            with suppress(psutil.Error):
                times = process.cpu_times()
                cpu_seconds += times.user + times.system
                memory_mb += process.memory_info().rss / 1e6
        return cpu_seconds, memory_mb


def _extend_environment(directory: Path) -> dict[str, str]:
    import_paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    return (
        os.environ
        | dict.fromkeys(THREAD_VARIABLES, "1")
        | {"PYTHONPATH": os.pathsep.join(filter(None, import_paths)), "TMPDIR": str(directory)}
    )
