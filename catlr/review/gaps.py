"""The periods in which nothing was watched."""

import bisect
import math
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from catlr.monitoring.coverage import STATUS_INTERVAL
from catlr.monitoring.journal import Record, read_records
from catlr.monitoring.layout import COVERAGE_PATH
from catlr.review.visits import Outage

MIN_GAP_DURATION = 2.0  # seconds; the times of consecutive recordings are only this exact
TIME_RESOLUTION = 0.001  # of the event log; of two equal gaps, the logged one gives the reason


class Gap(NamedTuple):
    start: float  # Unix time
    end: float  # infinite if it still lasts
    reason: str


def is_watching(status: Record) -> bool:
    """Return whether a `watch` is receiving frames, as opposed to having stopped or crashed."""
    return bool(status.get("interval")) and abs(time.time() - status["time"]) < 3 * STATUS_INTERVAL


def find_gaps(directory: Path, status: Record, outages: Iterable[Outage]) -> list[Gap]:
    """Return the gaps in order: the time between the watched intervals, and the logged outages."""
    intervals = read_records(directory / COVERAGE_PATH)
    if current := status.get("interval"):
        intervals.append(current)
    intervals.sort(key=lambda interval: interval["start"])
    gaps, end = [], math.nan
    for interval in intervals:
        reason = "No recording" if "fingerprint" in interval else "catlr watch was not running"
        gaps += (
            [Gap(end + TIME_RESOLUTION, interval["start"], reason)]
            if interval["start"] > end
            else []
        )
        end = max(interval["end"], end)
    if intervals and "fingerprint" not in intervals[-1] and not is_watching(status):
        gaps.append(Gap(end + TIME_RESOLUTION, math.inf, "catlr watch was not running"))

    starts = [*(interval["start"] for interval in intervals), math.inf]
    for outage in outages:
        next_start = starts[bisect.bisect(starts, outage.start + TIME_RESOLUTION)]
        gaps.append(Gap(outage.start, min(outage.end or math.inf, next_start), outage.reason))
    merged: list[Gap] = []
    for gap in sorted(gaps):
        if merged and gap.start <= merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, gap.end))
        else:
            merged.append(gap)
    return [gap for gap in merged if gap.end - gap.start >= MIN_GAP_DURATION]
