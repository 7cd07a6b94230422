"""Deletes each room when it expires, whether or not anyone uses the database."""

import time
from contextlib import suppress
from typing import NoReturn

from catlr import classroom
from catlr.classroom.errors import DatabaseUnavailableError
from catlr.classroom.location import has_database

# The wall clock is read again at this interval, since a sleep excludes a laptop's suspension.
CHECK_INTERVAL = 5  # seconds
MAX_QUERY_INTERVAL = 3600  # seconds; a room that opens meanwhile cannot expire sooner


def clean_up_forever() -> NoReturn:
    """Run `clean_up` at each CHECK_INTERVAL."""
    due_time = 0.0
    while True:
        due_time = clean_up(due_time)
        time.sleep(CHECK_INTERVAL)


def clean_up(due_time: float) -> float:
    """Delete the expired rooms if the Unix time `due_time` has come, and return the next one.

    It also completes any erasure that a locked or crashed database has interrupted.
    """
    if has_database():
        with suppress(DatabaseUnavailableError):
            if time.time() >= due_time:
                latest_time = time.time() + MAX_QUERY_INTERVAL
                due_time = min(classroom.delete_expired_rooms() or latest_time, latest_time)
        classroom.erase_deleted_rows()
    return due_time
