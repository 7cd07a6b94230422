"""The database's URL, and the engine for SQLite or PostgreSQL."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from catlr.classroom.errors import DatabaseUnavailableError
from catlr.classroom.location import (
    URL_VARIABLE,
    get_configured_url,
    get_default_path,
    move_cached_database,
)

LOCK_TIMEOUT = 3  # seconds of waiting for a lock, and again for a pooled connection
# With these, a server that has vanished from the network fails a query instead of hanging it.
LIBPQ_TIMEOUTS = {"connect_timeout": "3", "tcp_user_timeout": "5000", "keepalives_idle": "5"}


def get_database_url() -> sa.URL:
    """Return $CATLR_DATABASE_URL, or else the default SQLite file.

    Raises DatabaseUnavailableError if it is invalid. The message never quotes the URL.
    """
    text = get_configured_url()
    if not text:
        return sa.URL.create("sqlite", database=str(get_default_path()))
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("invalid")
    if url.get_backend_name() == "sqlite" and url.database:
        return url
    # After a second @, part of the password would be the host name, which drivers quote in errors.
    if url.get_backend_name() in ("postgres", "postgresql") and text.count("@") <= 1:
        return url.set(drivername="postgresql+psycopg", query=LIBPQ_TIMEOUTS | dict(url.query))
    raise DatabaseUnavailableError(
        f"{URL_VARIABLE} must be postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for any other "
        "@, or sqlite:///FILE."
    )


def create_engine(url: sa.URL) -> sa.Engine:
    """Return an engine for `url`. Raises DatabaseUnavailableError if its driver is missing."""
    if url.get_backend_name() == "sqlite":
        return _create_sqlite_engine(url)
    # A transaction pooler lends another server connection to each transaction, so neither a
    # prepared statement nor a setting may outlive one.
    try:
        engine = sa.create_engine(
            url,
            pool_pre_ping=True,
            max_overflow=0,
            pool_timeout=LOCK_TIMEOUT,
            connect_args={"prepare_threshold": None},
        )
    except ImportError as error:
        raise DatabaseUnavailableError(
            'PostgreSQL needs a driver on the server: pip install "psycopg[binary]"'
        ) from error

    @sa.event.listens_for(engine, "begin")
    def set_lock_timeout(connection: sa.Connection) -> None:
        connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT}s'")

    return engine


def _create_sqlite_engine(url: sa.URL) -> sa.Engine:
    path = Path(str(url.database))
    path.parent.mkdir(parents=True, exist_ok=True)
    move_cached_database(path)
    path.touch(mode=0o600)  # it holds students' names
    # SQLite has one writer, and threads wait for a pooled connection faster than for its lock.
    engine = sa.create_engine(
        url,
        pool_size=1,
        max_overflow=0,
        pool_timeout=LOCK_TIMEOUT,
        connect_args={"timeout": LOCK_TIMEOUT},
    )

    @sa.event.listens_for(engine, "connect")
    def configure_connection(connection: Any, _: object) -> None:
        connection.isolation_level = None  # the driver would begin only at the first write
        for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin_with_write_lock(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    return engine
