"""Entering a room: as a new participant, or with a return code as an earlier one.

The caller generates the participant's `token`, so that a repeated request adds no second row.
Both functions may raise DatabaseUnavailableError, and raise LimitError if `session_id` or the IP
`address` has made too many attempts.
"""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

import sqlalchemy as sa

from catlr.classroom import limits
from catlr.classroom.database import open_transaction, select_room
from catlr.classroom.errors import AccessError
from catlr.classroom.identifiers import hash_token, normalize_code, normalize_name
from catlr.classroom.records import Presence
from catlr.classroom.schema import participants, rooms
from catlr.errors import CatlrError, LimitError


def join_room(
    code: str, name: str, token: str, session_id: Hashable, address: str | None = None
) -> tuple[str, str]:
    """Add a participant, and return (the room's code, the participant's name).

    Raises:
        AccessError: No room has `code`.
        LimitError: The room is full.
        CatlrError: `name` is invalid, or the room is locked.
    """
    code, name, token_hash = normalize_code(code), normalize_name(name), hash_token(token)
    is_member = participants.c.room_code == code
    with _open_attempt(code, session_id, address) as connection:
        room = select_room(connection, rooms.c.code == code, for_update=True)
        name_query = sa.select(participants.c.name).where(participants.c.token_hash == token_hash)
        if stored_name := connection.scalar(name_query.where(is_member)):
            return code, stored_name
        if room.is_locked:
            raise CatlrError(
                "This room is locked. Ask your teacher to unlock it or, if you were in it before, "
                "for a return code."
            )
        count_query = sa.select(sa.func.count()).where(is_member)
        if connection.execute(count_query).scalar_one() >= limits.PARTICIPANT_COUNT.value:
            raise LimitError(
                f"This room is full: its limit is {limits.PARTICIPANT_COUNT.value:,} "
                f"({limits.PARTICIPANT_COUNT.variable})."
            )
        values = {"room_code": code, "token_hash": token_hash, "seen_at": int(time.time())}
        connection.execute(participants.insert(), values | {"name": name} | asdict(Presence()))
    return code, name


def redeem_return_code(
    return_code: str, token: str, session_id: Hashable, address: str | None = None
) -> tuple[str, str]:
    """Replace the token of the participant who has `return_code`, which is then used up.

    Returns (the room's code, the participant's name). Raises AccessError if nobody has it.
    """
    return_code, token_hash = normalize_code(return_code), hash_token(token)
    has_code = participants.c.return_code_hash == hash_token(return_code)
    query = participants.select().where(has_code | (participants.c.token_hash == token_hash))
    with _open_attempt(return_code, session_id, address) as connection:
        if not (participant := connection.execute(query.with_for_update()).first()):
            raise AccessError
        select_room(connection, rooms.c.code == participant.room_code)
        update = participants.update().where(participants.c.id == participant.id)
        connection.execute(update.values(token_hash=token_hash, return_code_hash=None))
    return participant.room_code, participant.name


@contextmanager
def _open_attempt(code: str, session_id: Hashable, address: str | None) -> Iterator[sa.Connection]:
    """Yield a transaction, within the rate limits. An AccessError in it counts as a wrong code."""
    limits.SESSION_JOINS.check(session_id)
    limits.ADDRESS_WRONG_CODES.check(address)
    limits.SESSION_JOINS.record(session_id)
    try:
        with open_transaction() as connection:
            yield connection
    except AccessError:
        limits.ADDRESS_WRONG_CODES.record(address, code)
        raise AccessError("No room has this code. Check it with your teacher.") from None
