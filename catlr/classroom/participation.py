"""What a participant does in a room.

Every function may raise DatabaseUnavailableError, and those that take a `token` raise AccessError
unless it is a participant's in an unexpired room.
"""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields

import sqlalchemy as sa

from catlr.classroom import limits
from catlr.classroom.database import open_transaction
from catlr.classroom.errors import AccessError
from catlr.classroom.identifiers import hash_token
from catlr.classroom.records import Challenge, Presence, Response
from catlr.classroom.schema import participants, responses, rooms
from catlr.errors import LimitError


def save_responses(token: str, new_responses: Mapping[str, Response]) -> dict[str, Response]:
    """Store `new_responses`, by question id, and return all of the participant's stored responses.

    A question that already has a response keeps it, so a retry or a second tab changes nothing.
    A run is dropped unless its challenge is open.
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
            if question_id not in stored and (
                response.cost is None or _is_attempt_open(connection, participant_id, question_id)
            ):
                key = {"participant_id": participant_id, "question_id": question_id}
                values = key | asdict(response) | {"created_at": int(time.time())}
                connection.execute(responses.insert(), values)
                stored[question_id] = response
    return stored


def set_presence(token: str, presence: Presence) -> None:
    """Store the participant's step and whether they are stuck, and count them as present."""
    _update_participant(token, **asdict(presence), seen_at=int(time.time()))


def leave_room(token: str) -> None:
    """Count the participant as absent. Their responses stay."""
    _update_participant(token, is_stuck=False, seen_at=0)


def record_heartbeats(token_hashes: Collection[str]) -> None:
    """Count the participants with `token_hashes` as present, except any whose row is locked."""
    query = sa.select(participants.c.id).where(participants.c.token_hash.in_(token_hashes))
    is_selected = participants.c.id.in_(query.with_for_update(skip_locked=True))
    update = participants.update().where(is_selected).values(seen_at=int(time.time()))
    with open_transaction() as connection:
        connection.execute(update)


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


def _update_participant(token: str, **values: object) -> None:
    with open_participant(token) as (connection, participant_id):
        connection.execute(participants.update().where(participants.c.id == participant_id), values)


def _is_attempt_open(connection: sa.Connection, participant_id: int, attempt_id: str) -> bool:
    query = sa.select(rooms.c.challenge).join(participants)
    values = connection.scalar(query.where(participants.c.id == participant_id))
    challenge = Challenge(**values) if values else None
    return challenge is not None and challenge.is_open and attempt_id in challenge.attempt_ids
