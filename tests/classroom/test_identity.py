"""Who is in a room: repeated joins, return codes and presence."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from catlr import CatlrError, classroom
from catlr.classroom.errors import AccessError
from catlr.classroom.identifiers import hash_token
from catlr.classroom.records import PRESENCE_TIMEOUT, Presence
from tests.classroom.conftest import create_room, save_vote


def test_repeated_join_adds_one_row(room):
    def join_room(session_id):
        return classroom.join_room(room.code, "Student", "token", session_id)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(join_room, range(4))) == {(room.code, "Student")}
    assert room.read_snapshot().participant_count == 1


def test_return_code_moves_a_student_to_a_new_token_once_in_a_locked_room(room):
    old_token = room.join("Student")
    save_vote(old_token, "A")
    classroom.set_locked(room.host_token, True)
    [student] = classroom.read_roster(room.host_token)
    replaced_code, code = (classroom.create_return_code(room.host_token, student.id) for _ in "12")
    for _ in range(2):  # a double click
        assert classroom.redeem_return_code(code.lower(), "new", 0) == (room.code, "Student")
    assert save_vote("new", "B")["q1"].answer == "A"
    assert room.read_snapshot().participant_count == 1
    with pytest.raises(AccessError):
        save_vote(old_token, "B", "q2")
    for invalid_code in (code, replaced_code):
        with pytest.raises(AccessError, match="No room has this code"):
            classroom.redeem_return_code(invalid_code, "other", 0)


def test_host_cannot_create_a_return_code_for_another_room(room):
    room.join()
    [student] = classroom.read_roster(room.host_token)
    with pytest.raises(CatlrError, match="no longer in the room"):
        classroom.create_return_code(create_room().host_token, student.id)


def test_absent_student_is_neither_stuck_nor_awaited(room, monkeypatch):
    tokens = {name: room.join(name) for name in ("Leaves", "Disconnects", "Stays")}
    for token in tokens.values():
        classroom.set_presence(token, Presence(is_stuck=True))
    save_vote(tokens["Disconnects"], "A")
    classroom.leave_room(tokens["Leaves"])
    assert room.read_snapshot().stuck_count == 2

    later_time = time.time() + PRESENCE_TIMEOUT + 1
    monkeypatch.setattr(time, "time", lambda: later_time)
    classroom.record_heartbeats([hash_token(tokens["Stays"])])
    snapshot = room.read_snapshot()
    assert (snapshot.participant_count, snapshot.present_count, snapshot.stuck_count) == (3, 1, 1)
    assert (snapshot.tallies, snapshot.absent_vote_counts) == ({"q1": {"A": 1}}, {"q1": 1})
    roster = classroom.read_roster(room.host_token)
    assert [row.name for row in roster if row.is_present] == [roster[0].name] == ["Stays"]
