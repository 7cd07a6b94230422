"""The current tables. A change needs a revision, which gives a new table row-level security."""

import time

import sqlalchemy as sa

from catlr.classroom.records import PRESENCE_TIMEOUT

metadata = sa.MetaData()

rooms = sa.Table(
    "rooms",
    metadata,
    sa.Column("code", sa.Text, primary_key=True),
    sa.Column("token_hash", sa.Text, nullable=False, unique=True),  # the host's
    sa.Column("expires_at", sa.BigInteger, nullable=False),  # Unix time
    sa.Column("is_locked", sa.Boolean, nullable=False),
    sa.Column("position", sa.JSON, nullable=False),  # the fields of records.Position
    sa.Column("revealed", sa.JSON, nullable=False),  # a list of question ids
    sa.Column("challenge", sa.JSON),  # the fields of records.Challenge
)

participants = sa.Table(
    "participants",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column(
        "room_code", sa.ForeignKey(rooms.c.code, ondelete="CASCADE"), nullable=False, index=True
    ),
    sa.Column("token_hash", sa.Text, nullable=False, unique=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("step", sa.Integer),  # NULL while following the host
    sa.Column("is_stuck", sa.Boolean, nullable=False),
    sa.Column("seen_at", sa.BigInteger, nullable=False, server_default="0"),  # Unix time
    sa.Column("return_code_hash", sa.Text),  # NULL unless the host has issued an unused one
    sqlite_autoincrement=True,  # or SQLite gives a removed participant's id to the next one
)

homework = sa.Table(
    "homework",
    metadata,
    sa.Column(
        "participant_id", sa.ForeignKey(participants.c.id, ondelete="CASCADE"), primary_key=True
    ),
    sa.Column("progress", sa.JSON, nullable=False),  # see homework.Progress
    sa.Column("source", sa.Text),  # NULL until it is handed in
    sa.Column("handed_in_at", sa.BigInteger),  # Unix time
)

# The primary key allows one response per participant and question, so a retry is harmless.
responses = sa.Table(
    "responses",
    metadata,
    sa.Column(
        "participant_id", sa.ForeignKey(participants.c.id, ondelete="CASCADE"), primary_key=True
    ),
    sa.Column("question_id", sa.Text, primary_key=True),
    sa.Column("prompt", sa.Text, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
    sa.Column("is_correct", sa.Boolean),
    sa.Column("is_after_reveal", sa.Boolean, nullable=False),
    sa.Column("cost", sa.Double),
    sa.Column("created_at", sa.BigInteger, nullable=False),  # Unix time
)


def build_presence_condition() -> sa.Label[bool]:
    """Return the column `is_present`: whether a participant's latest heartbeat is recent."""
    return (participants.c.seen_at > int(time.time()) - PRESENCE_TIMEOUT).label("is_present")
