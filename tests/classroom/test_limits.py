from concurrent.futures import ThreadPoolExecutor

import pytest

from catlr import CatlrError, classroom
from catlr.classroom import limits
from catlr.classroom.errors import AccessError
from catlr.classroom.identifiers import normalize_name
from catlr.errors import LimitError
from tests.classroom.conftest import POSITION, create_room

SCHOOL_ADDRESS = "192.0.2.1"


def count_successes(action, attempt_count):
    with ThreadPoolExecutor(attempt_count) as pool:
        errors = [job.exception() for job in [pool.submit(action) for _ in range(attempt_count)]]
    assert all(isinstance(error, LimitError | None) for error in errors)
    return errors.count(None)


def test_concurrent_joins_stop_at_the_participant_limit(room, monkeypatch):
    monkeypatch.setenv("CATLR_MAX_PARTICIPANTS", "3")
    assert count_successes(room.join, 8) == room.read_snapshot().participant_count == 3
    with pytest.raises(LimitError, match="full: its limit is 3"):
        room.join()


def test_concurrent_hosts_stop_at_the_room_limit(room, monkeypatch):
    monkeypatch.setenv("CATLR_MAX_ROOMS", "3")
    assert count_successes(create_room, 8) == 2
    classroom.delete_room(room.host_token)
    assert create_room()


def test_one_address_cannot_take_every_room(database_url, monkeypatch):
    monkeypatch.setattr(limits.ADDRESS_ROOMS, "max_count", 1)
    classroom.create_room(POSITION, SCHOOL_ADDRESS)
    with pytest.raises(LimitError, match="this network"):
        classroom.create_room(POSITION, SCHOOL_ADDRESS)
    assert classroom.create_room(POSITION, "192.0.2.2")


def test_mistyping_student_locks_out_nobody_else(room):
    for index in range(400):
        with pytest.raises(AccessError if index < 10 else LimitError):
            classroom.join_room(f"WRONG{index}", "Student", "token", "one session", SCHOOL_ADDRESS)
    assert room.join(address=SCHOOL_ADDRESS)


def test_address_limit_counts_distinct_wrong_codes(room, monkeypatch):
    monkeypatch.setattr(limits.ADDRESS_WRONG_CODES, "max_count", 3)
    for session_id, code in enumerate(["SAME"] * 6 + ["SECOND", "THIRD"]):
        assert room.join(address=SCHOOL_ADDRESS)
        with pytest.raises(AccessError, match="No room has this code"):
            classroom.join_room(code, "Student", "token", session_id, SCHOOL_ADDRESS)
    with pytest.raises(LimitError, match="wrong codes"):
        room.join(address=SCHOOL_ADDRESS)
    assert room.join(address="192.0.2.2")


@pytest.mark.parametrize(
    ("peer", "headers", "expected"),
    [
        ("192.168.1.7", [], "192.168.1.7"),
        (None, [], None),
        (None, ["8.8.8.8"], "8.8.8.8"),
        ("10.0.0.2", ["1.1.1.1, 8.8.8.8", "10.0.0.1"], "8.8.8.8"),  # the first is only a claim
        ("10.0.0.2", ["2001:4860:4860::8888, unknown"], "2001:4860:4860::8888"),
        ("10.0.0.2", ["192.168.1.9, 192.168.1.7"], "192.168.1.7"),
        ("8.8.8.8", ["1.1.1.1"], "8.8.8.8"),
    ],
)
def test_address_behind_a_proxy_is_the_visitors(peer, headers, expected):
    assert limits.find_client_address(peer, headers) == expected


def test_visitors_of_unknown_address_share_no_limit(database_url, monkeypatch):
    monkeypatch.setattr(limits.ADDRESS_ROOMS, "max_count", 1)
    assert create_room() != create_room()


def test_rate_limit_ends_with_its_window():
    now = 0
    limit = limits.RateLimit(2, 60, "Too many.", clock=lambda: now)
    limit.record("client")
    now = 59
    limit.record("client")
    with pytest.raises(LimitError):
        limit.check("client")
    now = 61
    limit.check("client")


def test_code_ignores_case_spaces_and_punctuation(room):
    typed = f" {room.code[:3].lower()} - {room.code[3:]}\x00\n"
    assert classroom.join_room(typed, "Student", "token", "session")[0] == room.code


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" A\n\tB ", "A B"),
        ("A\x00B\ud800", "A B"),
        ("\u202eAB", "AB"),
        ("می\u200cرو", "می\u200cرو"),
    ],
)
def test_name_becomes_one_storable_line(text, expected):
    assert normalize_name(text) == expected


@pytest.mark.parametrize("text", ["", " \n", "\u200b \u200b", "x" * 41])
def test_blank_or_long_name_is_refused(text):
    with pytest.raises(CatlrError, match="name"):
        normalize_name(text)
