import csv
import io
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from catlr import CatlrError, classroom
from catlr.classroom import schema, snapshots
from catlr.classroom.database import open_transaction
from catlr.classroom.errors import AccessError
from catlr.classroom.records import Challenge, Position, Presence
from tests.classroom.conftest import POSITION, create_room, save_vote


def dump_tables():
    with open_transaction() as connection:
        tables = schema.metadata.sorted_tables
        return [row for table in tables for row in connection.execute(sa.select(table))]


def test_host_changes_reach_a_student(room):
    token = room.join()
    classroom.set_position(room.host_token, Position("lesson", 5, "course"))
    classroom.reveal_answer(room.host_token, "q1")
    classroom.reveal_answer(room.host_token, "q2")
    snapshot, _ = classroom.poll_room(room.code, token)
    assert (snapshot.position, snapshot.revealed) == (Position("lesson", 5, "course"), {"q1", "q2"})

    classroom.set_challenge(room.host_token, Challenge(1, "course", 100))
    snapshot = room.read_snapshot()
    assert snapshot.position == Position("class", 5, "course")
    assert snapshot.challenge == Challenge(1, "course", 100)


def test_first_vote_wins_among_concurrent_retries(room):
    tokens = [room.join() for _ in range(6)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(save_vote, sorted(tokens * 4), "ABAB" * 6))
    answers = [result["q1"].answer for result in results]
    assert all(len(set(answers[index : index + 4])) == 1 for index in range(0, 24, 4))
    assert sorted(room.read_snapshot().tallies["q1"].elements()) == sorted(answers[::4])


def test_rooms_do_not_share_votes_or_students(room):
    other_room = create_room()
    save_vote(room.join("Here"), "A")
    save_vote(other_room.join("There"), "B")
    [other_student] = classroom.read_roster(other_room.host_token)
    classroom.remove_participant(room.host_token, other_student.id)
    assert room.read_snapshot().tallies == {"q1": {"A": 1}}
    assert other_room.read_snapshot().tallies == {"q1": {"B": 1}}
    assert "There" not in classroom.export_csv(room.host_token)
    with pytest.raises(AccessError):
        classroom.poll_room(room.code, other_room.host_token)


def test_only_the_host_token_reads_names_or_controls_a_room(room):
    token = room.join("Secret name")
    [student] = classroom.read_roster(room.host_token)
    rows = dump_tables()
    [stored_hash] = [row.token_hash for row in rows if "code" in row._fields]
    calls = [
        (classroom.read_roster,),
        (classroom.export_csv,),
        (classroom.find_room_code,),
        (classroom.set_position, POSITION),
        (classroom.set_locked, True),
        (classroom.reveal_answer, "q1"),
        (classroom.set_challenge, Challenge(1, "starter", 20)),
        (classroom.create_return_code, student.id),
        (classroom.remove_participant, student.id),
        (classroom.delete_room,),
    ]
    for wrong_token in (token, room.code, stored_hash, ""):
        for function, *arguments in calls:
            with pytest.raises(AccessError):
                function(wrong_token, *arguments)
    assert dump_tables() == rows
    assert token not in repr(rows) and room.host_token not in repr(rows)
    assert "Secret name" not in repr(classroom.poll_room(room.code, token))


def test_roster_lists_stuck_students_first_then_those_with_fewest_votes(room):
    tokens = {name: room.join(name) for name in ("Voter", "Silent", "Stuck")}
    for name in ("Voter", "Stuck"):
        save_vote(tokens[name], "A", "q1")
        save_vote(tokens[name], "B", "q2")
    classroom.set_presence(tokens["Stuck"], Presence(3, is_stuck=True))
    roster = classroom.read_roster(room.host_token)
    assert [(row.name, row.presence, row.vote_count, row.correct_count) for row in roster] == [
        ("Stuck", Presence(3, True), 2, 1),
        ("Silent", Presence(), 0, 0),
        ("Voter", Presence(), 2, 1),
    ]
    assert room.read_snapshot().stuck_count == 1


def test_removal_deletes_votes_and_revokes_the_token(room):
    token = room.join()
    save_vote(token, "A")
    [student] = classroom.read_roster(room.host_token)
    classroom.remove_participant(room.host_token, student.id)
    room.join()
    classroom.remove_participant(room.host_token, student.id)  # a repeat spares the newcomer
    snapshot = room.read_snapshot()
    assert (snapshot.tallies, snapshot.participant_count) == ({}, 1)
    with pytest.raises(AccessError, match="removed"):
        classroom.poll_room(room.code, token)
    with pytest.raises(AccessError):
        save_vote(token, "A", "q2")


def test_locked_room_keeps_its_students_and_admits_no_more(room):
    token = room.join()
    classroom.set_locked(room.host_token, True)
    with pytest.raises(CatlrError, match="locked"):
        room.join()
    assert save_vote(token, "A")
    classroom.set_locked(room.host_token, False)
    assert room.join()


def test_deletion_leaves_no_row(room):
    token = room.join()
    save_vote(token, "A")
    classroom.delete_room(room.host_token)
    assert dump_tables() == []
    with pytest.raises(AccessError, match="closed"):
        classroom.poll_room(room.code, token)


def test_room_expires_after_seven_days_and_is_then_deleted(room, monkeypatch):
    token, start_time = room.join(), time.time()
    monkeypatch.setattr(time, "time", lambda: start_time + 7 * 86400 - 600)
    save_vote(token, "A")
    monkeypatch.setattr(time, "time", lambda: start_time + 7 * 86400 + 1)
    for action in (room.join, room.read_snapshot, lambda: save_vote(token, "A", "q2")):
        with pytest.raises(AccessError):
            action()
    new_room = create_room()
    assert [row.code for row in dump_tables()] == [new_room.code]


def test_csv_keeps_names_as_text_and_lists_students_without_votes(room):
    names = ["=1+1", 'Zoë "Z", <b>李</b>', "O'Student %s :name"]
    tokens = [room.join(name) for name in names]
    save_vote(tokens[0], "A")
    save_vote(tokens[1], "B")
    table = classroom.export_csv(room.host_token).removeprefix("\ufeff")
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [(row["name"], row["answer"], row["correct"]) for row in rows] == [
        ("'=1+1", "A", "yes"),
        (names[1], "B", "no"),
        (names[2], "", ""),
    ]


def test_polls_share_one_read_until_the_snapshot_is_stale(room, monkeypatch):
    token = room.join()
    monkeypatch.setattr(snapshots, "MAX_AGE", 3600)
    first, _ = classroom.poll_room(room.code, token)
    save_vote(token, "A")
    assert classroom.poll_room(room.code, room.host_token)[0] is first
    assert classroom.poll_room(room.code, room.join())[0].participant_count == 2  # not "removed"
    save_vote(token, "A", "q2")
    monkeypatch.setattr(snapshots, "MAX_AGE", 0)
    assert set(classroom.poll_room(room.code, token)[0].tallies) == {"q1", "q2"}
