"""What `catlr watch` reports on synthetic 1280×720 H.264 clips, beside the checker on every frame.

python -m benchmarks.watch_accuracy [CLIP_COUNT [SPLIT]]

CLIP_COUNT is the number of clips of a moving cat; the other kinds have half as many each.
The checker was trained on the split `train`; the default, `test`, is for reporting.
"""

import sys
import tempfile
import threading
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.support.timing import report_result
from catlr import checker
from catlr.monitoring.pipeline import Pipeline
from catlr.monitoring.sources import read_source
from catlr.parallel import map_parallel
from harness.clips import write_clip
from harness.scenarios import VISIT_START, compose_scenario

FRAME_RATE = 5
BASELINE_CLIP_COUNT = 5  # the checker on every whole frame is slow


@dataclass
class Outcome:
    start_offsets: list  # of the frames at which the pipeline reported a start
    is_found_by_baseline: bool | None


def run_clip(split, kind, index):
    pipeline, start_offsets, is_positive = Pipeline(checker()), [], []
    has_baseline = kind == "cat" and index < BASELINE_CLIP_COUNT
    with tempfile.TemporaryDirectory() as directory:
        images = compose_scenario(split, kind, index, FRAME_RATE)
        path = write_clip(Path(directory, "clip.mp4"), images, FRAME_RATE)
        for frame in read_source(str(path), threading.Event()):
            events = pipeline.process_frame(frame)
            start_offsets += [frame.offset for event in events if event.kind == "start"]
            if has_baseline:
                is_positive.append(checker().compute_probability(frame.image) > 0.5)
    return Outcome(start_offsets, any(map(all, pairwise(is_positive))) if has_baseline else None)


def run_clips(split, kind, clip_count):
    return list(map_parallel(lambda index: run_clip(split, kind, index), range(clip_count)))


def report_share(label, flags, **goal):
    report_result(f"{label} ({sum(flags)} of {len(flags)})", 100 * np.mean(flags), "%", **goal)


def main(clip_count="20", split="test"):
    cats = run_clips(split, "cat", int(clip_count))
    counts = [len(outcome.start_offsets) for outcome in cats]
    report_share("100 px cat: visits with exactly one event", [n == 1 for n in counts], at_least=90)
    report_share("  with more than one", [count > 1 for count in counts])
    found = [outcome.is_found_by_baseline for outcome in cats[:BASELINE_CLIP_COUNT]]
    report_share("  found by the checker on every whole frame", found)
    delays = [outcome.start_offsets[0] - VISIT_START for outcome in cats if outcome.start_offsets]
    report_result("  delay of the start event, median", np.median(delays), "s", at_most=1)
    report_share("  starts within 1 s", [round(delay, 3) <= 1 for delay in delays])

    def find_reports(kind):
        outcomes = run_clips(split, kind, int(clip_count) // 2)
        return [bool(outcome.start_offsets) for outcome in outcomes]

    report_share("100 px cat that never moves: reported", find_reports("still cat"))
    reports = {kind: find_reports(kind) for kind in ("dog", "person", "lighting")}
    all_reports = [is_reported for flags in reports.values() for is_reported in flags]
    report_share("Clips without a cat: reported", all_reports, at_most=5)
    for kind, flags in reports.items():
        report_share(f"  {kind}", flags)


if __name__ == "__main__":
    main(*sys.argv[1:])
