"""A per-process cache of each active room, so that polling costs no query per participant."""

import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

import sqlalchemy as sa
from cachetools import TTLCache, cached

from catlr.classroom.database import open_transaction, select_room
from catlr.classroom.errors import AccessError, DatabaseUnavailableError
from catlr.classroom.identifiers import hash_token
from catlr.classroom.records import Challenge, Position, RoomSnapshot
from catlr.classroom.schema import build_presence_condition, participants, responses, rooms

MAX_AGE = 0.5  # seconds until a snapshot is read again
MAX_POLLER_COUNT = 1000
POLLER_LIFETIME = 24 * 3600  # seconds


def poll_room(code: str, token: str, refresh: bool = False) -> tuple[RoomSnapshot | None, str]:
    """Return (the room's latest snapshot, the database's error message or "").

    While the database fails, the snapshot is the last one that this process read, if any.
    `refresh` bypasses the cache, so that the caller sees its own write.
    Raises AccessError if the room is closed, or `token` is not a member's.
    """
    poller, token_hash = _get_poller(code), hash_token(token)
    snapshot, error = poller.poll(refresh)
    if snapshot and not error and token_hash not in snapshot.token_hashes:
        snapshot, error = poller.poll(refresh=True)  # the snapshot may predate the member
    if snapshot and token_hash in snapshot.token_hashes:
        return snapshot, error
    if error:
        return None, error
    raise AccessError("The teacher removed you from the room, or moved you to another browser.")


def poll_snapshot(code: str) -> tuple[RoomSnapshot | None, str]:
    """Like `poll_room`, for a caller that checks the membership itself."""
    return _get_poller(code).poll(refresh=False)


def read_snapshot(code: str) -> RoomSnapshot:
    """Read a room from the database. Raises AccessError or DatabaseUnavailableError."""
    is_member, is_present = participants.c.room_code == code, build_presence_condition()
    member_query = sa.select(participants.c.token_hash, participants.c.is_stuck, is_present)
    columns = responses.c.question_id, responses.c.answer, responses.c.cost, is_present
    count_query = sa.select(*columns, sa.func.count()).join(participants).group_by(*columns)
    with open_transaction() as connection:
        room = select_room(connection, rooms.c.code == code)
        members = connection.execute(member_query.where(is_member)).all()
        response_counts = connection.execute(count_query.where(is_member)).all()
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    runs: dict[str, list[tuple[float, float]]] = defaultdict(list)
    absent_vote_counts = Counter[str]()
    for question_id, answer, cost, is_voter_present, count in response_counts:
        if cost is None:
            tallies[question_id][answer] += count
            absent_vote_counts[question_id] += 0 if is_voter_present else count
        else:
            runs[question_id] += [(float(answer), cost)] * count
    return RoomSnapshot(
        code=code,
        expires_at=datetime.fromtimestamp(room.expires_at, UTC),
        is_locked=room.is_locked,
        position=Position(**room.position),
        revealed=frozenset(room.revealed),
        challenge=Challenge(**room.challenge) if room.challenge else None,
        token_hashes=frozenset([room.token_hash, *(member.token_hash for member in members)]),
        participant_count=len(members),
        present_count=sum(member.is_present for member in members),
        stuck_count=sum(member.is_stuck and member.is_present for member in members),
        absent_vote_counts=absent_vote_counts,
        tallies=dict(tallies),
        runs=dict(runs),
    )


@dataclass
class _Poller:
    """One room's cached result. The first caller to find it stale reads it for all the others."""

    code: str
    result: tuple[RoomSnapshot | None, str] | None = None
    read_time: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def poll(self, refresh: bool) -> tuple[RoomSnapshot | None, str]:
        result = self.result
        if result and not refresh and (self._is_fresh() or self.lock.locked()):
            return result
        request_time = time.monotonic()
        with self.lock:
            # A read that began after this request, while it waited for the lock, serves it too.
            if not self.result or self.read_time <= request_time:
                self.result = self._read_room()
            return self.result

    def _is_fresh(self) -> bool:
        return time.monotonic() - self.read_time < MAX_AGE

    def _read_room(self) -> tuple[RoomSnapshot | None, str]:
        self.read_time = time.monotonic()
        try:
            return read_snapshot(self.code), ""
        except DatabaseUnavailableError as error:
            return self.result[0] if self.result else None, str(error)
        except AccessError:
            self.result = None
            raise


@cached(TTLCache(MAX_POLLER_COUNT, POLLER_LIFETIME), lock=threading.Lock())
def _get_poller(code: str) -> _Poller:
    return _Poller(code)
