import shutil
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from PIL import Image

from catlr import CatlrError
from catlr.monitoring import event_log
from catlr.monitoring.event_log import EventLog, lock_directory
from catlr.monitoring.events import SourceEvent
from catlr.monitoring.journal import read_records
from catlr.monitoring.labels import append_label
from catlr.monitoring.retention import FileStore
from tests.monitoring.visits import build_events, write_visit

FIXTURE_PATH = Path(__file__).parent / "fixtures/events-v1.jsonl"


@pytest.fixture
def small_store(tmp_path, monkeypatch):
    """A function that writes 300 kB under a new stem, in a directory that is limited to 1 MB."""
    monkeypatch.setenv("CATLR_MAX_EVENTS_MB", "1")

    def write_file(suffix=".jpg", size=300_000):
        store = FileStore(tmp_path)  # as after a restart
        return store.write_file(store.create_stem() + suffix, bytes(size))

    return write_file


def list_existence(paths):
    return [path.exists() for path in paths]


def test_version_1_log_is_continued_in_the_same_format(tmp_path):
    path = shutil.copyfile(FIXTURE_PATH, tmp_path / "events.jsonl")
    outage = SourceEvent("source_lost", 2, 0, "Timed out"), SourceEvent("source_restored", 3, 0)
    new_records = list(map(EventLog(tmp_path).append_event, [*build_events(), *outage]))
    old_records = read_records(FIXTURE_PATH)
    assert read_records(path) == old_records + new_records
    for old, new in zip(old_records, new_records, strict=True):
        assert (old["event"], old.keys()) == (new["event"], new.keys() - {"visit_id"})
    assert Image.open(new_records[0]["snapshot"]).size == (320, 240)


def test_crops_are_stored_at_a_bounded_size(tmp_path):
    crops = [Image.new("RGB", size) for size in [(90, 60), (2000, 1000)]]
    record = write_visit(EventLog(tmp_path), crops=crops)
    with zipfile.ZipFile(Path(record["snapshot"]).with_suffix(".zip")) as archive:
        sizes = [Image.open(archive.open(name)).size for name in archive.namelist()]
    assert sizes == [(90, 60), (448, 224)]


def test_torn_line_does_not_damage_the_next_record(tmp_path):
    (tmp_path / "events.jsonl").write_text('{"version": 1, "eve')
    record = EventLog(tmp_path).append_event(build_events()[0])
    assert read_records(tmp_path / "events.jsonl") == [record]


def test_retention_deletes_the_oldest_and_only_its_own_files(tmp_path, small_store):
    names = ["catlr-20200101T000000.000000Z.jpg", "catlr-20210101T000000.000000Z.jpg", "mine.jpg"]
    names += [f".{'0' * 8}-{'a' * 32}.part", "mine.part"]
    for name in names:
        (tmp_path / name).write_bytes(bytes(600_000))
    small_store()
    assert list_existence(tmp_path / name for name in names) == [False, True, True, False, True]


def test_retention_follows_the_order_of_writing_after_the_clock_is_set_back(tmp_path, small_store):
    oldest = tmp_path / f"catlr-{datetime.now(UTC).year + 1}0101T000000.000000Z.jpg"
    oldest.write_bytes(bytes(300_000))
    paths = [oldest, *(small_store() for _ in range(4))]
    assert list_existence(paths) == [False, False, True, True, True]


def test_labelled_visit_keeps_its_files_and_its_log(tmp_path, small_store):
    labelled = small_store()
    append_label(tmp_path, {"id": [labelled.stem]}, "Tom")
    paths = [labelled, small_store(".jsonl"), small_store(), small_store(".jsonl")]
    paths += [small_store() for _ in range(3)]
    assert list_existence(paths) == [True, True, False, False, True, True, True]


def test_clips_expire_before_older_snapshots(small_store):
    paths = [small_store(size=50_000), *(small_store(".mp4") for _ in range(5))]
    assert list_existence(paths) == [True, False, False, True, True, True]


def test_large_log_is_rotated_between_visits_without_loss(tmp_path, monkeypatch):
    monkeypatch.setattr(event_log, "MAX_LOG_SIZE", 100)
    records = list(map(EventLog(tmp_path).append_event, [*build_events(), *build_events()]))
    assert list(map(read_records, sorted(tmp_path.glob("*.jsonl")))) == [records[:2], records[2:]]


def test_deleted_directory_is_created_again(tmp_path):
    log = EventLog(tmp_path / "events")
    shutil.rmtree(tmp_path / "events")
    record = log.append_event(build_events()[0])
    assert read_records(tmp_path / "events/events.jsonl") == [record]


def test_directory_has_one_holder_at_a_time(tmp_path):
    for _ in range(2):
        with (
            lock_directory(tmp_path),
            pytest.raises(CatlrError, match="Another catlr watch"),
            lock_directory(tmp_path),
        ):
            pass
