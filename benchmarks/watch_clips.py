"""`catlr watch` on real clips, which the checker was not trained on.

python -m benchmarks.watch_clips
"""

import json
import resource
import subprocess
import tempfile

import av
import pandas as pd

from benchmarks.support.timing import CATLR_COMMAND, report_result
from harness.paths import ROOT, SHARED_DIRECTORY


def count_visits(path):
    with tempfile.TemporaryDirectory() as directory:
        command = [*CATLR_COMMAND, "watch", path, "--output-directory", directory]
        output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    return sum(json.loads(line)["event"] == "start" for line in output.splitlines())


def read_duration(path):
    with av.open(path) as container:
        return container.duration / av.time_base


def main():
    clips = pd.read_csv(SHARED_DIRECTORY / "camera/clips.csv")
    paths = [str(SHARED_DIRECTORY / "camera" / path) for path in clips.path]
    clips["visit_count"] = list(map(count_visits, paths))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    has_cat, is_reported = clips.path.str.contains("/cat/"), clips.visit_count > 0
    for clip in clips[(has_cat != is_reported) | (clips.visit_count > 1)].itertuples():
        print(f"{clip.visit_count} visits: {clip.notes}")
    report_result(f"Of {sum(has_cat)} clips with a cat", sum(is_reported[has_cat]), "", at_least=13)
    report_result(f"Of {sum(~has_cat)} other clips", sum(is_reported[~has_cat]), "", at_most=1)
    load = (usage.ru_utime + usage.ru_stime) / sum(map(read_duration, paths))
    report_result("CPU time per second of video, with start-up", load, "s", at_most=0.25)


if __name__ == "__main__":
    main()
