"""Where the SQLite file is, and that no name stays in any file."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from catlr import classroom
from catlr.classroom import cleanup, homework, location
from tests.classroom.conftest import Room, create_room, save_vote

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(autouse=True)
def use_default_directories(monkeypatch, tmp_path):
    for variable in ("CATLR_HOME", "CATLR_DATABASE_URL"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("catlr.io.paths.user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setattr(location, "user_data_path", lambda _: tmp_path / "data")


def read_all_files(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file())


def add_student(room, name):
    token = room.join(name)
    save_vote(token, "A")
    homework.hand_in(token, f"# by {name}\n" * 400)
    return token


def test_deletion_and_removal_leave_no_name_in_any_file(tmp_path):
    deleted_room, kept_room = create_room(), create_room()
    for index in range(40):  # interleaved, and enough to split pages
        add_student(deleted_room, f"Deleted {index}")
        add_student(kept_room, f"Kept {index}" if index else "Removed")
    assert b"Deleted" in read_all_files(tmp_path)
    classroom.delete_room(deleted_room.host_token)
    assert b"Deleted" not in read_all_files(tmp_path)
    classroom.remove_participant(kept_room.host_token, 2)
    assert b"Removed" not in read_all_files(tmp_path)
    assert len(classroom.read_roster(kept_room.host_token)) == 39


def test_expired_room_is_erased_on_time_with_no_visitor(tmp_path, monkeypatch):
    room = create_room()
    add_student(room, "Expired")
    expiry_time = room.read_snapshot().expires_at.timestamp()
    monkeypatch.setattr(time, "time", lambda: expiry_time - 1)
    assert cleanup.clean_up(0) == expiry_time
    assert b"Expired" in read_all_files(tmp_path)
    monkeypatch.setattr(time, "time", lambda: expiry_time)
    cleanup.clean_up(expiry_time)
    assert b"Expired" not in read_all_files(tmp_path)


def test_erasure_that_a_reader_blocks_is_completed_later(tmp_path, monkeypatch):
    monkeypatch.setattr("catlr.classroom.engines.LOCK_TIMEOUT", 0.2)
    room = create_room()
    add_student(room, "Deleted")
    due_time = cleanup.clean_up(0)
    with closing(sqlite3.connect(location.get_default_path())) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM rooms").fetchall()
        classroom.delete_room(room.host_token)
    assert b"Deleted" in read_all_files(tmp_path)
    cleanup.clean_up(due_time)
    assert b"Deleted" not in read_all_files(tmp_path)


def test_cleanup_creates_no_database(tmp_path):
    cleanup.clean_up(0)
    assert not list(tmp_path.iterdir())


def test_schema_1_file_moves_from_the_cache_with_its_write_ahead_log(tmp_path):
    (tmp_path / "running").mkdir()
    with closing(sqlite3.connect(tmp_path / "running" / location.SQLITE_FILE_NAME)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.executescript((FIXTURES / "schema-1-sqlite.sql").read_text("utf-8"))
        shutil.copytree(tmp_path / "running", tmp_path / "cache")  # as a killed server leaves it
    assert b"Student 1" not in (tmp_path / "cache" / location.SQLITE_FILE_NAME).read_bytes()
    assert location.has_database()
    assert Room("CDF347", "host-token").read_snapshot().tallies == {"q1": {"A": 1, "B": 1}}
    assert not list((tmp_path / "cache").iterdir())
    assert b"Student 1" in read_all_files(tmp_path / "data")


def test_rooms_go_to_a_new_file_after_the_directory_is_deleted(tmp_path):
    create_room()
    shutil.rmtree(tmp_path / "data")
    room = create_room()
    with closing(sqlite3.connect(location.get_default_path())) as connection:
        assert connection.execute("SELECT code FROM rooms").fetchall() == [(room.code,)]
