"""The files of an output directory, relative to it. `watch` and `review` share nothing else."""

import re
from pathlib import Path

DEFAULT_DIRECTORY = Path("catlr-events")
LOG_PATH = Path("events.jsonl")

# The files of one visit share a stem. Stems sort in order of writing.
STEM_FORMAT = "catlr-%Y%m%dT%H%M%S.%fZ"
STEM_PATTERN = re.compile(r"catlr-\d{8}T\d{6}\.\d{6}Z")
START_SUFFIX, END_SUFFIX, CLIP_SUFFIX, CROPS_SUFFIX = ".jpg", ".end.jpg", ".mp4", ".zip"
LOG_SUFFIX = ".jsonl"  # of a rotated log

STATE_PATH = Path("catlr-state")
# Written by `watch`
LOCK_PATH = STATE_PATH / "watch.lock"
STATUS_PATH = STATE_PATH / "status.json"
COVERAGE_PATH = STATE_PATH / "coverage.jsonl"
FRAME_PATH = STATE_PATH / "frame.jpg"
# Written by `review`
LABELS_PATH = STATE_PATH / "labels.jsonl"
IDENTIFIER_PATH = STATE_PATH / "cats.npz"
CHECKER_PATH = STATE_PATH / "checker.npz"
FEATURES_PATH = STATE_PATH / "features"
TOKEN_PATH = STATE_PATH / "token"
