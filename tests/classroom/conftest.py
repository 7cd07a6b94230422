from dataclasses import dataclass, field
from uuid import uuid4

import pytest

from catlr import classroom
from catlr.classroom import limits
from catlr.classroom.identifiers import generate_token
from catlr.classroom.records import Position, Response

POSITION = Position("class", 1, "starter")


@dataclass
class Room:
    """An open room, with shorthands for a student's actions."""

    code: str
    host_token: str = field(repr=False)

    def join(self, name="Student", address=None):
        token = generate_token()
        classroom.join_room(self.code, name, token, uuid4(), address)
        return token

    def read_snapshot(self):
        snapshot, error = classroom.poll_room(self.code, self.host_token, refresh=True)
        assert not error
        return snapshot


def create_room():
    return Room(*classroom.create_room(POSITION))


def save_vote(token, answer, question_id="q1"):
    vote = Response("Which?", answer, is_correct=answer == "A")
    return classroom.save_responses(token, {question_id: vote})


@pytest.fixture(autouse=True)
def reset_rate_limits():
    for limit in (limits.SESSION_JOINS, limits.ADDRESS_WRONG_CODES, limits.ADDRESS_ROOMS):
        limit._events.clear()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, monkeypatch, tmp_path):
    """Select an empty database of each kind."""
    url = f"sqlite:///{tmp_path / 'rooms.sqlite3'}"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").create_database()
    monkeypatch.setenv("CATLR_DATABASE_URL", url)
    return url


@pytest.fixture
def room(database_url):
    return create_room()
