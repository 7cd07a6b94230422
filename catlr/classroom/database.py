"""Transactions on the classroom database, which is created and upgraded on first use."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock
from typing import Any

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa
from cachetools import TTLCache, cached

from catlr.classroom.engines import LOCK_TIMEOUT, create_engine, get_database_url
from catlr.classroom.errors import AccessError, DatabaseUnavailableError
from catlr.classroom.schema import rooms

MIGRATIONS_DIRECTORY = Path(__file__).parent / "migrations"
ADVISORY_LOCK_KEY = int.from_bytes(b"catlr")
LOG_INTERVAL = 60  # seconds between equal log messages
NOT_ANSWERING = "The classroom's database is not answering."
ROOM_CLOSED = "This room is closed: it expired, or was deleted."

_logger = logging.getLogger(__name__)
_is_erasure_due = Event()


@dataclass
class _EngineCache:
    """The process's engine. `key` is its URL and, for SQLite, the inode of its file."""

    engine: sa.Engine | None = None
    key: object = None
    lock = Lock()

    def get_engine(self, url: sa.URL) -> sa.Engine:
        if not self.lock.acquire(timeout=2 * LOCK_TIMEOUT):  # another thread cannot connect
            raise DatabaseUnavailableError(NOT_ANSWERING)
        try:
            if not self.engine or self.key != (url, _get_inode(url)):
                if self.engine:
                    self.engine.dispose()
                self.key, self.engine = None, create_engine(url)
                with self.engine.begin() as connection:
                    upgrade_schema(connection)
                self.key = url, _get_inode(url)
                _is_erasure_due.set()  # a process may have died between deletion and erasure
            return self.engine
        finally:
            self.lock.release()


_engine_cache = _EngineCache()


@contextmanager
def open_transaction() -> Iterator[sa.Connection]:
    """Yield a connection, and commit when the block ends.

    Raises DatabaseUnavailableError if the database fails; the cause goes to the server's log.
    """
    with _use_engine() as engine, engine.begin() as connection:
        yield connection


def lock_database(connection: sa.Connection) -> None:
    """Exclude other callers, in any process, until the transaction ends."""
    if connection.dialect.name == "postgresql":  # SQLite's transactions are already exclusive
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(ADVISORY_LOCK_KEY)))


def upgrade_schema(connection: sa.Connection) -> None:
    """Apply the missing revisions. Raises DatabaseUnavailableError if the schema is newer."""
    lock_database(connection)  # replicas may start together
    config = alembic.config.Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS_DIRECTORY).replace("%", "%%"))
    try:
        alembic.command.upgrade(config, "head")
    except alembic.util.CommandError as error:
        raise DatabaseUnavailableError(
            "The classroom's database belongs to a newer catlr, or to another program."
        ) from error


def select_room(
    connection: sa.Connection, condition: sa.ColumnElement[bool], for_update: bool = False
) -> sa.Row[Any]:
    """Return the unexpired room that meets `condition`. Raises AccessError if there is none."""
    query = rooms.select().where(condition, rooms.c.expires_at > int(time.time()))
    room = connection.execute(query.with_for_update() if for_update else query).first()
    if not room:
        raise AccessError(ROOM_CLOSED)
    return room


def delete_expired_rooms() -> int | None:
    """Delete and erase the expired rooms. Return the Unix time of the next expiry, if any."""
    with open_transaction() as connection:
        deletion = rooms.delete().where(rooms.c.expires_at <= int(time.time()))
        deleted_count = connection.execute(deletion).rowcount
        next_expiry: int | None = connection.scalar(sa.select(sa.func.min(rooms.c.expires_at)))
    erase_deleted_rows(has_new_deletion=deleted_count > 0)
    return next_expiry


def erase_deleted_rows(has_new_deletion: bool = False) -> None:
    """Remove every copy of deleted rows from SQLite's files. After a failure, call it again."""
    if not (has_new_deletion or _is_erasure_due.is_set()):
        return
    _is_erasure_due.clear()
    is_blocked = True
    with suppress(DatabaseUnavailableError), _use_engine() as engine:
        is_blocked = engine.dialect.name == "sqlite" and not _compact_files(engine)
    if is_blocked:
        _is_erasure_due.set()


def _compact_files(engine: sa.Engine) -> bool:
    """Return False if another process's reader has kept the write-ahead log from being emptied."""
    with closing(engine.raw_connection()) as connection:  # VACUUM cannot run in a transaction
        cursor = connection.cursor()
        cursor.execute("VACUUM")  # secure_delete misses the copies that a page split leaves
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        [(is_busy, _, _)] = cursor.fetchall()
    return not is_busy


@contextmanager
def _use_engine() -> Iterator[sa.Engine]:
    url = get_database_url()
    try:
        yield _engine_cache.get_engine(url)
    except (sa.exc.SQLAlchemyError, sqlite3.Error, OSError) as error:
        if isinstance(error, sa.exc.ProgrammingError):  # a recreated database has no tables
            _engine_cache.key = None
        cause = str(getattr(error, "orig", error))  # the driver's error has no query parameters
        for password in filter(None, [url.password, *url.normalized_query.get("password", ())]):
            cause = cause.replace(password, "***")
        _log_failure(cause)
        raise DatabaseUnavailableError(NOT_ANSWERING) from None


def _get_inode(url: sa.URL) -> int | None:
    """Identify a SQLite file, since an open connection would keep writing to a deleted one."""
    if url.get_backend_name() == "sqlite":
        with suppress(FileNotFoundError):
            return Path(str(url.database)).stat().st_ino
    return None


@cached(TTLCache(16, LOG_INTERVAL), lock=Lock())
def _log_failure(cause: str) -> None:
    _logger.error("The classroom database failed: %s", cause)
