"""Check submissions in parallel, each in a new worker."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from queue import SimpleQueue

from catlr.errors import CatlrError
from catlr.homework.mistakes import Mistake
from catlr.homework.processes import ResourceLimits, WorkerHost, prepare_command
from catlr.homework.results import FILE_CHECK, CheckResult, Finding, summarize_findings
from catlr.homework.sources import Sources
from catlr.parallel import CORE_COUNT, ProgressCallback, ignore_progress

MAX_ATTEMPTS = 10

SourceLoader = Callable[[], Sources]  # may raise `CatlrError`


def check_submissions(
    loaders: Sequence[SourceLoader],
    limits: ResourceLimits,
    progress: ProgressCallback = ignore_progress,
) -> list[list[CheckResult]]:
    """Return the checks of each submission, in order. An interrupt kills every worker.

    Raises:
        CatlrError: The sandbox is not installed, or a worker does not start.
    """
    command, cancelled = prepare_command(limits.is_sandboxed), threading.Event()
    hosts = [WorkerHost(command, limits, cancelled) for _ in range(CORE_COUNT)]
    idle_hosts: SimpleQueue[WorkerHost] = SimpleQueue()
    for host in hosts:
        idle_hosts.put(host)

    def check_on_idle_host(load_sources: SourceLoader) -> list[CheckResult]:
        host = idle_hosts.get()
        try:
            return _check_submission(load_sources, host)
        finally:
            idle_hosts.put(host)

    pool = ThreadPoolExecutor(CORE_COUNT)
    try:
        results = []
        for checks in pool.map(check_on_idle_host, loaders):
            results.append(checks)
            progress(len(results), len(loaders))
        return results
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
        for host in hosts:
            host.stop()


def _check_submission(load_sources: SourceLoader, host: WorkerHost) -> list[CheckResult]:
    """Run a worker. If a step ends it, run another that skips the step and checks the rest."""
    try:
        job = asdict(load_sources())
    except CatlrError as error:
        return [summarize_findings(FILE_CHECK, [Finding(Mistake.UNREADABLE_FILE, str(error))])]
    aborted_steps: dict[str, str] = {}
    while isinstance(outcome := host.run_job(job | {"aborted_steps": aborted_steps}), Mistake):
        if host.step in aborted_steps or len(aborted_steps) == MAX_ATTEMPTS:
            return [summarize_findings(FILE_CHECK, [Finding(outcome)])]
        aborted_steps[host.step] = outcome.name
    return outcome
