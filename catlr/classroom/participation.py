"""What a participant does in a room.

Every function may raise DatabaseUnavailableError, and those that take a `token` raise AccessError
unless it is a participant's in an unexpired room.
"""

import time
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields

import sqlalchemy as sa

from catlr.classroom import limits
from catlr.classroom.database import open_transaction, select_room
from catlr.classroom.errors import AccessError
from catlr.classroom.identifiers import generate_token, hash_token, normalize_code, normalize_name
from catlr.classroom.records import Presence, Response
from catlr.classroom.schema import participants, responses, rooms
from catlr.errors import CatlrError, LimitError


def join_room(
    code: str, name: str, session_id: Hashable, address: str | None = None
) -> tuple[str, str]:
    """Add a participant, and return (the normalized code, the participant's token).

    Raises:
        AccessError: No room has `code`.
        LimitError: The room is full, or `session_id` or the IP `address` made too many attempts.
        CatlrError: `name` is invalid, or the room is locked.
    """
    code, name, token = normalize_code(code), normalize_name(name), generate_token()
    limits.SESSION_JOINS.check(session_id)
    limits.ADDRESS_WRONG_CODES.check(address)
    limits.SESSION_JOINS.record(session_id)
    with open_transaction() as connection:
        try:
            room = select_room(connection, rooms.c.code == code, for_update=True)
        except AccessError:
            limits.ADDRESS_WRONG_CODES.record(address, code)
            raise AccessError("No room has this code. Check it with your teacher.") from None
        if room.is_locked:
            raise CatlrError("This room is locked. Ask your teacher to unlock it.")
        count_query = sa.select(sa.func.count()).where(participants.c.room_code == code)
        if connection.execute(count_query).scalar_one() >= limits.PARTICIPANT_COUNT.value:
            raise LimitError(
                f"This room is full: its limit is {limits.PARTICIPANT_COUNT.value:,} "
                f"({limits.PARTICIPANT_COUNT.variable})."
            )
        values = {"room_code": code, "token_hash": hash_token(token), "name": name}
        connection.execute(participants.insert(), values | asdict(Presence()))
    return code, token


def save_responses(token: str, new_responses: Mapping[str, Response]) -> dict[str, Response]:
    """Store `new_responses`, by question id, and return all of the participant's responses.

    A question that already has a response keeps it, so a retry or a second tab changes nothing.
    Raises LimitError if the participant would have over MAX_RESPONSE_COUNT.
    """
    with open_participant(token) as (connection, participant_id):
        query = responses.select().where(responses.c.participant_id == participant_id)
        stored = {
            row["question_id"]: Response(*(row[field.name] for field in fields(Response)))
            for row in connection.execute(query).mappings()
        }
        if len({**stored, **new_responses}) > limits.MAX_RESPONSE_COUNT:
            raise LimitError(f"A student can give at most {limits.MAX_RESPONSE_COUNT} answers.")
        for question_id, response in new_responses.items():
            if question_id not in stored:
                key = {"participant_id": participant_id, "question_id": question_id}
                values = key | asdict(response) | {"created_at": int(time.time())}
                connection.execute(responses.insert(), values)
    return {**new_responses, **stored}


def set_presence(token: str, presence: Presence) -> None:
    """Store the participant's step, and whether they are stuck."""
    with open_participant(token) as (connection, participant_id):
        update = participants.update().where(participants.c.id == participant_id)
        connection.execute(update, asdict(presence))


@contextmanager
def open_participant(token: str) -> Iterator[tuple[sa.Connection, int]]:
    """Yield a transaction and the participant's id, locked against concurrent changes."""
    query = (
        sa.select(participants.c.id)
        .join(rooms)
        .where(participants.c.token_hash == hash_token(token))
        .where(rooms.c.expires_at > int(time.time()))
        .with_for_update(of=participants)
    )
    with open_transaction() as connection:
        participant_id = connection.scalar(query)
        if participant_id is None:
            raise AccessError("You are no longer in this room.")
        yield connection, participant_id
