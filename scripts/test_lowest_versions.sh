#!/usr/bin/env bash
# Installs the lowest version of each dependency that requirements.txt and pyproject.toml allow, and
# runs a few quick tests through each of them. Needs uv. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

# The users' requirements get their lowest versions. The test tools then get their latest.
uv pip compile pyproject.toml --quiet --resolution lowest-direct \
  --extra watch --extra postgres --extra sklearn --output-file "$scratch/lowest.txt" >/dev/null
uv venv --quiet --python python3 "$scratch/venv"
uv pip install --quiet --python "$scratch/venv" -r "$scratch/lowest.txt" \
  pytest hypothesis playwright trustme

tests=(
  tests/classroom/test_database.py
  tests/cli/test_{predict,train}.py
  tests/datasets/test_course.py
  tests/io/test_{images,tables}.py
  tests/monitoring/test_{clips,event_log,home_assistant,notifications,recordings}.py
  tests/monitoring/test_sources.py::test_snapshot_url_is_requested_again_and_again
  tests/review/test_server.py
  tests/test_{cache,sklearn}.py
  tests/ui/test_{share,streamlit_compat}.py
)
# The first writes its file with a call that PyAV 15 lacks, and the second is slow.
"$scratch/venv/bin/python" -m pytest -q -p no:cacheprovider "${tests[@]}" "$@" \
  --deselect tests/monitoring/test_recordings.py::test_rotated_file_is_upright \
  --deselect tests/cli/test_train.py::test_pretrained_features_classify_ants_and_bees
