"""The process that runs one job without the sandbox. Its protocol is that of `sandbox/host.js`."""

import json
import os
import threading

import psutil

from catlr.homework.jobs import START_MESSAGE, run_job
from catlr.homework.mistakes import Mistake


def main() -> None:
    # The submission's own input and output go to the null device.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    job_json = requests.readline()
    job = json.loads(job_json)
    process = psutil.Process()

    def write_line(line: str) -> None:
        # The host only samples the memory, so it might attribute it to the next step.
        if line != START_MESSAGE and process.memory_info().rss > job["memory_mb"] * 1e6:
            line = json.dumps({"abort": Mistake.MEMORY_LIMIT.name})
        print(job["id"] + line, file=replies)

    def exit_with_parent() -> None:
        requests.read()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    run_job(job_json, write_line)


if __name__ == "__main__":
    main()
