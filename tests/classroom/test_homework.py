import pytest

from catlr import CatlrError, classroom
from catlr.classroom import homework
from catlr.classroom.errors import AccessError
from catlr.homework.exercise import MAX_DRAFT_LENGTH
from catlr.homework.grading.students import read_export
from tests.classroom.conftest import create_room


def test_host_sees_the_latest_progress_of_their_own_room(room):
    token, _ = room.join("A"), room.join("B")
    homework.save_progress(create_room().join("Other"), {"predict": []})
    homework.save_progress(token, {"sigmoid": ["unfinished"]})
    homework.hand_in(token, "code")
    homework.save_progress(token, {"sigmoid": [], "propagate": ["missing_mean", "<b>"]})
    first, second = homework.read_homework(room.host_token)
    assert first.progress == {"sigmoid": [], "propagate": ["missing_mean"]}
    assert first.handed_in_at and (second.progress, second.handed_in_at) == ({}, None)
    classroom.remove_participant(room.host_token, first.participant_id)
    assert homework.read_homework(room.host_token) == [second]


def test_export_has_one_student_for_each_participant(room, tmp_path):
    names = ["../x", "../x", "a_1_assignsubmission_file", "学生"]
    tokens = [room.join(name) for name in names]
    for token, source in zip(tokens[:3], ["old", "second\0", "third"], strict=True):
        homework.hand_in(token, source)
    homework.hand_in(tokens[0], "first")
    (path := tmp_path / "room.zip").write_bytes(homework.export_homework(room.host_token))
    students = read_export(path, tmp_path / "out").students
    assert {
        item.id: [entry.file.read().decode() for entry in item.entries] for item in students
    } == {
        "x (1)": ["first"],
        "x (2)": ["second\ufffd"],
        "a 1 assignsubmission file (3)": ["third"],
        "学生 (4)": [],
    }


def test_invalid_requests_are_refused(room):
    token = room.join()
    for read in homework.read_homework, homework.export_homework:
        with pytest.raises(AccessError):
            read(token)
    with pytest.raises(AccessError):
        homework.hand_in(room.host_token, "code")
    with pytest.raises(CatlrError, match="limit"):
        homework.hand_in(token, "x" * (MAX_DRAFT_LENGTH + 1))
    for progress in None, {"other": []}, {"sigmoid": 1}:
        with pytest.raises(CatlrError):
            homework.save_progress(token, progress)
