"""What clips add to `catlr watch`, and its memory over a day.

python -m benchmarks.watch_overhead          CPU for clips, with one visit a minute
python -m benchmarks.watch_overhead memory   24 hours of footage, which takes several minutes
"""

import subprocess
import sys
import tempfile
import threading
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.support.timing import CATLR_COMMAND, report_result, sample_memory
from catlr.monitoring.clips import ClipBuffer
from catlr.monitoring.recordings import read_recording
from harness.clips import Visit, add_noise, compose_frames, write_clip
from harness.paths import ROOT, load_sample
from harness.services import run_process
from tests.monitoring.scenes import RED_MODEL

FRAME_RATE, SEGMENT_SECONDS, SEGMENT_COUNT = 25, 4, 15
ENCODINGS = {
    "H.264, copied": ("libx264", {"preset": "veryfast", "b": "2M", "bf": "0", "g": "50"}),
    "H.265, encoded": ("libx265", {"preset": "ultrafast", "b": "1M", "x265-params": "log-level=0"}),
}
DAY_FRAME_RATE, DAY_SEGMENT_SECONDS, DAY_SIZE = 2, 60, (320, 180)
DAY_OPTIONS, DAY_SEGMENT_COUNT = {"preset": "ultrafast", "crf": "32", "g": "8"}, 24 * 60


class TimedBuffer(ClipBuffer):
    """Adds up the CPU time of its methods, which start no other thread."""

    seconds = 0.0

    def call_timed(self, method, *arguments):
        start = time.thread_time()
        result = method(*arguments)
        self.seconds += time.thread_time() - start
        return result

    def add_frame(self, *arguments):
        self.call_timed(super().add_frame, *arguments)


def measure_clips(directory):
    duration = SEGMENT_SECONDS * SEGMENT_COUNT
    for label, (codec, options) in ENCODINGS.items():
        images = add_noise(compose_frames(load_sample("coffee"), [], SEGMENT_SECONDS, FRAME_RATE))
        path = write_clip(directory / "camera.ts", images, FRAME_RATE, codec, options=options)
        path.write_bytes(path.read_bytes() * SEGMENT_COUNT)
        buffer = TimedBuffer()
        for _ in read_recording(path, threading.Event(), clips=buffer):
            pass
        assert buffer.call_timed(buffer.cut_clip, duration - 30, duration)
        percent = 100 * buffer.seconds / duration
        report_result(f"Clips of 720p {label}: CPU, of one core", percent, "%", at_most=3)


def measure_day(directory):
    """The model detects red, so that a day takes minutes. `watch_speed memory` has the checker."""
    RED_MODEL.save(directory / "red.npz")
    room, segments = load_sample("coffee").convert("L"), []
    visit = Visit(Image.new("RGBA", (70, 70), "red"), 10, 20, [(0.2, 0.5), (0.8, 0.5)])
    for visits in ([], [visit]):
        images = compose_frames(room, visits, DAY_SEGMENT_SECONDS, DAY_FRAME_RATE, DAY_SIZE)
        path = write_clip(
            directory / "segment.ts", add_noise(images), DAY_FRAME_RATE, options=DAY_OPTIONS
        )
        segments.append(path.read_bytes())
    with (directory / "day.ts").open("wb") as file:
        file.writelines(islice(cycle(segments), DAY_SEGMENT_COUNT))
    output_directory = directory / "events"
    command = *CATLR_COMMAND, "watch", directory / "day.ts", "--model", directory / "red.npz"
    options = {"cwd": ROOT, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        run_process(*command, "--output-directory", output_directory, **options) as process,
        sample_memory(process) as samples,
    ):
        assert process.wait() == 0
    _, second, *_, last = map(np.median, np.array_split(samples, 10))
    clip_count = len(list(output_directory.glob("*.mp4")))
    assert clip_count == DAY_SEGMENT_COUNT // 2, f"{clip_count} visits were found"
    report_result(f"24 hours of footage, {clip_count} visits with clips: memory", last, "MB")
    report_result("  growth from the second tenth to the last", last - second, "MB", at_most=2)


def main(*options):
    with tempfile.TemporaryDirectory() as name:
        (measure_day if "memory" in options else measure_clips)(Path(name))


if __name__ == "__main__":
    main(*sys.argv[1:])
