"""The only readers of participants' names. Both need the host's token.

They raise AccessError for any other token, and may raise DatabaseUnavailableError.
"""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from catlr.classroom.hosting import open_room
from catlr.classroom.records import Participant, Presence
from catlr.classroom.schema import build_presence_condition, participants, responses
from catlr.io.tables import format_csv

CSV_HEADER = (
    "student_id", "name", "question_id", "question", "answer", "correct", "after_reveal", "cost",
    "time",
)  # fmt: skip


def read_roster(host_token: str) -> list[Participant]:
    """Return the room's participants: the stuck first, the absent last, then by fewest votes."""
    vote_count = sa.func.count(responses.c.is_correct).label("vote_count")
    correct_count = sa.func.count(sa.case((responses.c.is_correct, 1))).label("correct_count")
    is_present = build_presence_condition()
    query = (
        sa.select(participants, is_present, vote_count, correct_count)
        .outerjoin(responses)
        .group_by(participants.c.id)
        .order_by(is_present.desc(), participants.c.is_stuck.desc(), vote_count, participants.c.id)
    )
    with open_room(host_token) as (connection, room):
        rows = connection.execute(query.where(participants.c.room_code == room.code)).all()
    return [
        Participant(
            row.id,
            row.name,
            Presence(row.step, row.is_stuck),
            row.is_present,
            row.vote_count,
            row.correct_count,
        )
        for row in rows
    ]


def export_csv(host_token: str) -> str:
    """Return a table with a row for each response, and for each participant who gave none."""
    query = (
        sa.select(participants, responses)
        .select_from(participants.outerjoin(responses))
        .order_by(participants.c.id, responses.c.created_at, responses.c.question_id)
    )
    with open_room(host_token) as (connection, room):
        rows = connection.execute(query.where(participants.c.room_code == room.code)).all()
    return format_csv(CSV_HEADER, map(_format_row, rows))


def _format_row(row: sa.Row[Any]) -> list[object]:
    flags = [{True: "yes", False: "no"}.get(flag) for flag in (row.is_correct, row.is_after_reveal)]
    time = row.created_at and datetime.fromtimestamp(row.created_at, UTC).isoformat()
    return [row.id, row.name, row.question_id, row.prompt, row.answer, *flags, row.cost, time]
