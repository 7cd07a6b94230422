"""Where the database is. This module loads no SQLAlchemy, so every server can import it."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from platformdirs import user_data_path

from catlr.io.paths import get_home_directory

URL_VARIABLE = "CATLR_DATABASE_URL"
SQLITE_FILE_NAME = "classroom.sqlite3"


def get_configured_url() -> str:
    """Return $CATLR_DATABASE_URL, or "" for the default SQLite file."""
    return os.environ.get(URL_VARIABLE, "").strip()


def get_default_path() -> Path:
    """Return the SQLite file in $CATLR_HOME, or else in the user's data directory."""
    directory = get_home_directory() if os.environ.get("CATLR_HOME") else user_data_path("catlr")
    return directory / SQLITE_FILE_NAME


def has_database() -> bool:
    """Return whether a database is configured, or a default file exists."""
    return bool(get_configured_url()) or get_default_path().exists() or _get_cached_path().exists()


def move_cached_database(path: Path) -> None:
    """If `path` is the default file and is missing, move the cache directory's file there.

    Raises OSError, or sqlite3.Error if another process has that file open.
    """
    cached_path = _get_cached_path()
    if path != get_default_path() or path.exists() or not cached_path.exists():
        return
    with closing(sqlite3.connect(cached_path)) as connection:
        connection.execute("PRAGMA journal_mode=DELETE")  # merges and deletes the write-ahead log
    partial_path = path.with_suffix(".partial")
    shutil.copy(cached_path, partial_path)  # the directories may be on different file systems
    with partial_path.open("r+b") as file:
        os.fsync(file.fileno())
    partial_path.replace(path)
    cached_path.unlink()


def _get_cached_path() -> Path:
    return get_home_directory() / SQLITE_FILE_NAME
