import os
import sqlite3
import subprocess
import sys
import traceback
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from catlr import classroom
from catlr.classroom import database, homework, schema
from catlr.classroom.database import open_transaction
from catlr.classroom.errors import DatabaseUnavailableError
from catlr.classroom.records import Challenge, Position, Presence
from harness.paths import ROOT
from harness.postgres import PASSWORD
from tests.classroom.conftest import Room, create_room, save_vote

FIXTURES = Path(__file__).parent / "fixtures"

# Votes on q0, q1… and prints each number once it is saved.
VOTER_PROGRAM = """
import sys
from tests.classroom.conftest import save_vote
for index in range(100_000):
    save_vote(sys.argv[1], "A", f"q{index}")
    print(index, flush=True)
"""


def start_program(program, *arguments):
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def test_default_database_is_a_private_sqlite_file_in_the_home_directory(monkeypatch, tmp_path):
    monkeypatch.delenv("CATLR_DATABASE_URL", raising=False)
    monkeypatch.setenv("CATLR_HOME", str(tmp_path / "100% new?"))
    create_room()
    path = tmp_path / "100% new?/classroom.sqlite3"
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0


def test_migrations_produce_the_declared_schema(database_url):
    with open_transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


@pytest.mark.parametrize("version", [1, 2])
def test_schema_fixture_opens_whole(database_url, version):
    kind = sa.make_url(database_url).get_backend_name()
    script = (FIXTURES / f"schema-{version}-{kind}.sql").read_text("utf-8")
    if kind == "sqlite":
        with closing(sqlite3.connect(sa.make_url(database_url).database)) as connection:
            connection.executescript(script)
    else:
        with psycopg.connect(database_url) as connection:
            connection.execute(script)
    room = Room("CDF347", "host-token")
    snapshot = room.read_snapshot()
    assert (snapshot.position, snapshot.revealed) == (Position("class", 7, "course"), {"q1"})
    assert snapshot.challenge == Challenge(1, "course", 100)
    assert snapshot.tallies == {"q1": {"A": 1, "B": 1}}
    assert snapshot.runs == {"challenge-1-run-1": [(0.005, 0.58)]}
    assert save_vote("token-1", "B")["q1"].answer == "A"
    room.join("Student 3")
    assert [(row.name, row.presence) for row in classroom.read_roster(room.host_token)] == [
        ("Student 3", Presence()),  # the only one who is present
        ("学生 2", Presence(4, is_stuck=True)),
        ("Student 1", Presence()),
    ]
    homework.hand_in("token-1", "code")  # into the table that schema 2 added
    statuses = homework.read_homework(room.host_token)
    assert [bool(status.handed_in_at) for status in statuses] == [True, version == 2, False]
    assert statuses[1].progress == ({"sigmoid": ["sigmoid_sign"]} if version == 2 else {})


def test_newer_schema_is_refused_and_left_unchanged(room):
    with open_transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(DatabaseUnavailableError, match="newer"), open_transaction() as connection:
        database.upgrade_schema(connection)
    assert room.read_snapshot().code == room.code


def test_replicas_can_start_together_on_an_empty_database(database_url):
    program = "from tests.classroom.conftest import create_room; print(create_room().host_token)"
    for process in [start_program(program) for _ in range(3)]:
        assert classroom.find_room_code(process.communicate()[0].strip())


def test_no_vote_is_lost_or_doubled_when_a_process_is_killed(room):
    token = room.join()
    with start_program(VOTER_PROGRAM, token) as process:
        for _ in range(20):
            process.stdout.readline()
        process.kill()
        saved_count = 20 + len(process.stdout.readlines())
    question_ids = [f"q{index}" for index in range(saved_count + 3)]
    for question_id in question_ids:  # the retry answers differently, to tell the two apart
        save_vote(token, "B", question_id)
    tallies = room.read_snapshot().tallies
    assert [tallies[key].total() for key in question_ids] == [1] * len(question_ids)
    assert all(tallies[key] == {"A": 1} for key in question_ids[:saved_count])


def test_outage_keeps_the_last_snapshot_and_ends_without_a_restart(postgres, monkeypatch):
    monkeypatch.setenv("CATLR_DATABASE_URL", postgres.create_database())
    room = create_room()
    token = room.join()
    save_vote(token, "A")
    snapshot = room.read_snapshot()
    postgres.stop()
    with pytest.raises(DatabaseUnavailableError):
        save_vote(token, "B", "q2")
    assert classroom.poll_room(room.code, token, refresh=True) == (
        snapshot,
        "The classroom's database is not answering.",
    )
    postgres.start()
    save_vote(token, "B", "q2")
    assert room.read_snapshot().tallies == {"q1": {"A": 1}, "q2": {"B": 1}}


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://catlr:wrong-{password}@127.0.0.1:{port}/postgres",
        "postgres://catlr:{password}@127.0.0.1:{port}/missing",
        "postgresql://{password}:{password}@127.0.0.1:{port}/postgres",
        "postgresql://127.0.0.1:{port}/postgres?user={password}&password={password}",
        "postgresql://catlr:x@{password}@127.0.0.1:{port}/postgres",
        "postgresql://catlr:{password}/postgres",
        "postgresql://catlr:{password}@127.0.0.1:{port}/postgres?unknown=1",
        "mysql://catlr:{password}@127.0.0.1:{port}/postgres",
        "host=127.0.0.1 password={password}",
    ],
)
def test_password_reaches_no_message_or_log(postgres, monkeypatch, caplog, template):
    monkeypatch.setenv("CATLR_DATABASE_URL", template.format(password=PASSWORD, port=postgres.port))
    database._log_failure.cache_clear()
    with pytest.raises(DatabaseUnavailableError) as error:
        create_room()
    report = "".join(traceback.format_exception(error.value)) + caplog.text
    assert PASSWORD not in report
    assert "CATLR_DATABASE_URL must be" in report or "database failed" in caplog.text


def test_file_that_is_not_a_database_is_reported_and_left_unchanged(monkeypatch, tmp_path, caplog):
    path = tmp_path / "notes.txt"
    path.write_text("notes\n" * 100)
    monkeypatch.setenv("CATLR_DATABASE_URL", f"sqlite:///{path}")
    with pytest.raises(DatabaseUnavailableError):
        create_room()
    assert "not a database" in caplog.text and path.read_text() == "notes\n" * 100
