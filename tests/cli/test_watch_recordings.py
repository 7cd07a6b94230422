import shutil
from datetime import datetime
from pathlib import Path

import av
import pytest

from catlr.monitoring import watcher
from tests.cli.test_watch import clip_path, options, parse_records, read_log

__all__ = ["clip_path", "options"]


@pytest.fixture
def card(tmp_path, clip_path):
    (tmp_path / "card/DCIM").mkdir(parents=True)
    for name in ("DCIM/20261229_121500.mp4", "DCIM/20261231_080000.mp4"):
        shutil.copyfile(clip_path, tmp_path / "card" / name)
    return tmp_path / "card"


def list_starts(output):
    starts = (record for record in parse_records(output) if record["event"] == "start")
    return [
        (Path(start["file"]).name[6:8], f"{datetime.fromisoformat(start['time']):%d %H:%M}")
        for start in starts
    ]


def test_directory_gives_recorded_times_and_clips_and_is_watched_once(run_cli, card, options):
    exit_code, output, _ = run_cli("watch", card, *options)
    assert (exit_code, list_starts(output)) == (
        0,
        [("29", "29 12:15")] * 2 + [("31", "31 08:00")] * 2,
    )
    start, end = parse_records(output)[2:4]
    with av.open(end["clip"]) as clip:
        expected = 3 + end["offset"] - start["offset"]  # the file ends with the visit
        assert clip.duration / av.time_base == pytest.approx(expected, abs=0.5)

    moved = card.rename(card.with_name("remounted"))
    shutil.copyfile(moved / "DCIM/20261229_121500.mp4", moved / "20261230_000000.mp4")
    exit_code, output, message = run_cli("watch", moved, *options)
    assert (exit_code, list_starts(output)) == (0, [("30", "30 00:00")] * 2)
    assert "Skipped 2 of 3 recordings" in message
    assert len(list_starts(run_cli("watch", moved / "20261230_000000.mp4", *options)[1])) == 2


def test_unreadable_file_is_named_and_the_others_are_watched(run_cli, card, options):
    (card / "DCIM/20261230_000000.mp4").write_bytes(b"no video")
    exit_code, output, message = run_cli("watch", card, card / "missing.mp4", *options)
    assert (exit_code, len(list_starts(output))) == (1, 4)
    assert "20261230_000000.mp4 cannot be read" in message
    assert "missing.mp4 cannot be read" in message


def test_interrupted_run_resumes_inside_the_file(run_cli, card, options, tmp_path, monkeypatch):
    process_frame = watcher.Watcher._process_frame

    def stop_between_visits(self, pipeline, frame, **fields):
        process_frame(self, pipeline, frame, **fields)
        if frame.offset > 5:
            self.stopped.set()

    with monkeypatch.context() as patch:
        patch.setattr(watcher.Watcher, "_process_frame", stop_between_visits)
        assert len(list_starts(run_cli("watch", card, *options)[1])) == 1
    assert len(list_starts(run_cli("watch", card, *options)[1])) == 3
    assert len(read_log(tmp_path)) == 8


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "CATLR_SOURCE"),
        (["0", "door.mp4"], "the only SOURCE"),
        (["door.mp4", "--rotate", "45"], "0, 90, 180 or 270"),
        (["door.mp4", "--cooldown", "nan"], "number of seconds"),
    ],
)
def test_usage_errors(run_cli, capsys, arguments, expected):
    with pytest.raises(SystemExit, match="2"):
        run_cli("watch", *arguments)
    assert expected in capsys.readouterr().err
