"""What a host does to a room.

Every function may raise DatabaseUnavailableError, and those that take a `host_token` raise
AccessError unless it is an unexpired room's.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from catlr.classroom import limits
from catlr.classroom.database import (
    delete_expired_rooms,
    erase_deleted_rows,
    lock_database,
    open_transaction,
    select_room,
)
from catlr.classroom.identifiers import (
    RETURN_CODE_LENGTH,
    generate_code,
    generate_token,
    hash_token,
)
from catlr.classroom.records import Challenge, Position
from catlr.classroom.schema import participants, rooms
from catlr.errors import CatlrError, LimitError


def create_room(position: Position, address: str | None = None) -> tuple[str, str]:
    """Open a room at `position`, and return (code, host token).

    Raises LimitError if the server, or the client's IP `address`, has too many rooms.
    """
    limits.ADDRESS_ROOMS.check(address)
    host_token = generate_token()
    delete_expired_rooms()
    with open_transaction() as connection:
        lock_database(connection)
        codes = set(connection.scalars(sa.select(rooms.c.code)))
        if len(codes) >= limits.ROOM_COUNT.value:
            raise LimitError(
                f"This server has reached its limit of {limits.ROOM_COUNT.value:,} rooms "
                f"({limits.ROOM_COUNT.variable}). Try again when one has expired or been deleted."
            )
        while (code := generate_code()) in codes:
            pass
        connection.execute(
            rooms.insert().values(
                code=code,
                token_hash=hash_token(host_token),
                expires_at=int(time.time()) + 3600 * limits.ROOM_LIFETIME.value,
                is_locked=False,
                position=asdict(position),
                revealed=[],
            )
        )
    limits.ADDRESS_ROOMS.record(address)
    return code, host_token


@contextmanager
def open_room(host_token: str) -> Iterator[tuple[sa.Connection, sa.Row[Any]]]:
    """Yield a transaction and the host's room, locked against concurrent changes."""
    with open_transaction() as connection:
        condition = rooms.c.token_hash == hash_token(host_token)
        yield connection, select_room(connection, condition, for_update=True)


def find_room_code(host_token: str) -> str:
    """Return the code of the host's room."""
    with open_room(host_token) as (_, room):
        return str(room.code)


def set_position(host_token: str, position: Position) -> None:
    """Move the room's followers to `position`."""
    with open_room(host_token) as (connection, room):
        _update_room(connection, room, position=asdict(position))


def set_locked(host_token: str, is_locked: bool) -> None:
    """Refuse or admit new participants."""
    with open_room(host_token) as (connection, room):
        _update_room(connection, room, is_locked=is_locked)


def reveal_answer(host_token: str, question_id: str) -> None:
    """Let the participants see the answer to a question."""
    with open_room(host_token) as (connection, room):
        _update_room(connection, room, revealed=sorted({*room.revealed, question_id}))


def set_challenge(host_token: str, challenge: Challenge) -> None:
    """Replace the room's challenge, and move the followers to it."""
    with open_room(host_token) as (connection, room):
        position = room.position | {"page": "class"}
        _update_room(connection, room, challenge=asdict(challenge), position=position)


def create_return_code(host_token: str, participant_id: int) -> str:
    """Return a code with which another browser continues as the participant, once.

    It replaces their earlier code. Raises CatlrError if the room has no `participant_id`.
    """
    return_code = generate_code(RETURN_CODE_LENGTH)
    with open_room(host_token) as (connection, room):
        condition = (participants.c.id == participant_id) & (participants.c.room_code == room.code)
        update = participants.update().values(return_code_hash=hash_token(return_code))
        if not connection.execute(update.where(condition)).rowcount:
            raise CatlrError("That student is no longer in the room.")
    return return_code


def remove_participant(host_token: str, participant_id: int) -> None:
    """Delete a participant and their responses. An id from another room changes nothing."""
    with open_room(host_token) as (connection, room):
        condition = (participants.c.id == participant_id) & (participants.c.room_code == room.code)
        connection.execute(participants.delete().where(condition))
    erase_deleted_rows(has_new_deletion=True)


def delete_room(host_token: str) -> None:
    """Delete the room, with its participants and responses."""
    with open_room(host_token) as (connection, room):
        connection.execute(rooms.delete().where(rooms.c.code == room.code))
    erase_deleted_rows(has_new_deletion=True)


def _update_room(connection: sa.Connection, room: sa.Row[Any], **values: object) -> None:
    connection.execute(rooms.update().where(rooms.c.code == room.code).values(values))
