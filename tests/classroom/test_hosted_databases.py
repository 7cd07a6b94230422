"""Poolers, other roles, locks and recreated databases."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest

from catlr.classroom import engines, schema
from catlr.classroom.errors import DatabaseUnavailableError
from harness.postgres import PGBOUNCER, run_pgbouncer
from tests.classroom.conftest import create_room, save_vote


@pytest.fixture
def postgres_url(postgres, monkeypatch):
    monkeypatch.setenv("CATLR_DATABASE_URL", url := postgres.create_database())
    return url


@pytest.mark.skipif(not PGBOUNCER, reason="needs pgbouncer on the PATH")
def test_class_votes_through_a_transaction_pooler(postgres_url, monkeypatch):
    with run_pgbouncer(postgres_url) as url, ThreadPoolExecutor(5) as pool:
        monkeypatch.setenv("CATLR_DATABASE_URL", url)
        room = create_room()
        list(pool.map(lambda _: save_vote(room.join(), "A"), range(30)))
        assert room.read_snapshot().tallies == {"q1": {"A": 30}}


def test_role_with_every_grant_reads_no_row(postgres_url):
    save_vote(create_room().join(), "A")
    with psycopg.connect(postgres_url) as connection:
        query = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND rowsecurity"
        tables = {name for (name,) in connection.execute(query)}
        assert tables == {*schema.metadata.tables, "alembic_version"}
        connection.execute("CREATE ROLE anon; GRANT ALL ON ALL TABLES IN SCHEMA public TO anon")
        connection.execute("SET ROLE anon")
        assert connection.execute("SELECT name FROM participants").fetchall() == []
        connection.rollback()


def test_locked_table_fails_a_vote_until_it_is_unlocked(database_url, monkeypatch):
    monkeypatch.setattr(engines, "LOCK_TIMEOUT", 0.3)
    token = create_room().join()
    if database_url.startswith("sqlite"):
        other, statement = (
            sqlite3.connect(database_url.removeprefix("sqlite:///")),
            "BEGIN IMMEDIATE",
        )
    else:
        other, statement = psycopg.connect(database_url), "LOCK TABLE responses"
    with closing(other):
        other.execute(statement)
        with pytest.raises(DatabaseUnavailableError):
            save_vote(token, "A")
        other.rollback()
    assert save_vote(token, "B")["q1"].answer == "B"


def test_recreated_database_needs_no_restart(postgres_url):
    create_room()
    with psycopg.connect(postgres_url) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    with suppress(DatabaseUnavailableError):  # the query that finds the tables missing
        create_room()
    assert save_vote(create_room().join(), "A")
