"""The entry point of every worker: in Deno, in a browser, and in a plain Python process.

A job is a JSON object with `files` (text by relative path), `name` (the main file's path) and
`aborted_steps` (the mistake that ended an earlier worker, by step). The worker reports `{"step"}`
before each step, so that its host can enforce a timeout, and ends with `{"checks"}` or `{"abort"}`.
The page adds `shows_output`, and may name an `action` of `playground.py` in place of the checks.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from dataclasses import asdict
from pathlib import Path

from catlr.homework.checks import run_checks
from catlr.homework.contracts import CONTRACTS
from catlr.homework.environment import imitate_notebook
from catlr.homework.mistakes import Mistake
from catlr.homework.playground import OutputRecorder, run_action

START_MESSAGE = json.dumps({"step": "start"})


def run_job(job_json: str, write_line: Callable[[str], object]) -> None:
    """Run a job in a new working directory, and pass each message to `write_line` as JSON."""
    job = json.loads(job_json)

    def report(**message: object) -> None:
        write_line(json.dumps(message))

    def start_step(step: str) -> Mistake | None:
        report(step=step)
        return Mistake[name] if (name := job["aborted_steps"].get(step)) else None

    write_line(START_MESSAGE)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, chdir(name):
        directory = Path(name)
        for relative_path, text in job["files"].items():
            (directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
            (directory / relative_path).write_text(text, "utf-8", "replace", newline="")
        path = directory / job["name"]
        output = OutputRecorder(report) if job.get("shows_output") else sys.stdout
        try:
            with imitate_notebook(path.parent), redirect_stdout(output):
                if "action" in job:
                    run_action(path, job, report)
                else:
                    report(checks=[asdict(result) for result in run_checks(path, start_step)])
        except MemoryError:  # only a new worker is sure to get the memory back
            report(abort=Mistake.MEMORY_LIMIT.name)


def warm_up() -> None:
    """Do the imports and the calculations that every check needs, before a memory snapshot."""
    for contract in CONTRACTS.values():
        contract.cases  # noqa: B018
    source = "def sigmoid(z):\n    import copy, math, random, time\n    return z.missing"
    job = {"files": {"a.py": source}, "name": "a.py", "aborted_steps": {}}
    run_job(json.dumps(job), len)
