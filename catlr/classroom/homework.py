"""A room's homework: each participant's progress, and the code that they hand in.

Every function may raise DatabaseUnavailableError, or AccessError if its token is not valid.
"""

import io
import re
import time
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from catlr.classroom.hosting import open_room
from catlr.classroom.participation import open_participant
from catlr.classroom.schema import homework, participants
from catlr.errors import CatlrError, LimitError
from catlr.homework.exercise import MAX_DRAFT_LENGTH
from catlr.homework.mistakes import Mistake
from catlr.homework.results import FUNCTION_NAMES

Progress = dict[str, list[str]]  # the mistakes of each checked function; none if it passed

MISTAKE_IDENTIFIERS = [mistake.identifier for mistake in Mistake]


@dataclass(frozen=True)
class HomeworkStatus:
    """One row of the host's view. `progress` is what the participant's browser reported."""

    participant_id: int
    name: str
    progress: Progress
    handed_in_at: datetime | None


def save_progress(token: str, progress: Any) -> None:
    """Replace the participant's progress. Raises CatlrError unless it is a valid `Progress`."""
    is_valid = isinstance(progress, dict) and all(
        name in FUNCTION_NAMES and isinstance(mistakes, list) for name, mistakes in progress.items()
    )
    if not is_valid:
        raise CatlrError("The progress is not a list of mistakes for each function.")
    known = {
        name: [identifier for identifier in MISTAKE_IDENTIFIERS if identifier in mistakes]
        for name, mistakes in progress.items()
    }
    _update_homework(token, progress=known)


def hand_in(token: str, source: str) -> None:
    """Store `source` in place of an earlier one. Raises LimitError if it is too long."""
    if len(source) > MAX_DRAFT_LENGTH:
        raise LimitError(f"The code is over the limit of {MAX_DRAFT_LENGTH:,} characters.")
    text = re.sub("[\0\ud800-\udfff]", "\ufffd", source)  # which PostgreSQL refuses
    _update_homework(token, source=text, handed_in_at=int(time.time()))


def read_homework(host_token: str) -> list[HomeworkStatus]:
    """Return the status of every participant, in the order in which they joined."""
    return [
        HomeworkStatus(
            row.id,
            row.name,
            row.progress or {},
            row.handed_in_at and datetime.fromtimestamp(row.handed_in_at, UTC),
        )
        for row in _select_rows(host_token, homework.c.progress, homework.c.handed_in_at)
    ]


def export_homework(host_token: str) -> bytes:
    """Return a ZIP for `catlr grade`: a directory per participant, empty without a hand-in."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for row in _select_rows(host_token, homework.c.source):
            name = re.sub(r"""[\\/:*?"<>|._\s]+""", " ", row.name).strip()
            archive.mkdir(directory := f"{name} ({row.id})".lstrip(), mode=0o755)
            if row.source is not None:
                archive.writestr(f"{directory}/neuron.py", row.source)
    return buffer.getvalue()


def _update_homework(token: str, **values: object) -> None:
    with open_participant(token) as (connection, participant_id):
        update = homework.update().where(homework.c.participant_id == participant_id)
        if not connection.execute(update.values(values)).rowcount:
            defaults = {"participant_id": participant_id, "progress": {}}
            connection.execute(homework.insert(), defaults | values)


def _select_rows(host_token: str, *columns: sa.Column[Any]) -> list[sa.Row[Any]]:
    query = sa.select(participants.c.id, participants.c.name, *columns).outerjoin(homework)
    with open_room(host_token) as (connection, room):
        query = query.where(participants.c.room_code == room.code).order_by(participants.c.id)
        return list(connection.execute(query))
