"""A room's contents as plain data."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from math import inf

MAX_RESPONSE_LENGTH = 1000
ATTEMPT_COUNT = 3  # runs of one participant in one challenge
PRESENCE_TIMEOUT = 30  # seconds without a heartbeat, after which a participant is absent


@dataclass(frozen=True)
class Position:
    """What the host shows, and followers see."""

    page: str  # "lesson", or "class" before the lesson and during a challenge
    step: int
    source: str  # a built-in dataset's name


@dataclass(frozen=True)
class Challenge:
    """A contest for the learning rate with the lowest training cost after `step_count` steps."""

    number: int  # counts the room's challenges from 1
    source: str
    step_count: int
    is_open: bool = True

    @property
    def attempt_ids(self) -> list[str]:
        """The question ids under which a participant's runs are stored, in order."""
        return [f"challenge-{self.number}-run-{index + 1}" for index in range(ATTEMPT_COUNT)]


@dataclass(frozen=True)
class Response:
    """A vote, or one run of a challenge, whose `answer` is then the learning rate.

    Raises ValueError for values that no page produces, since a browser's store can supply any.
    """

    prompt: str
    answer: str
    is_correct: bool | None = None  # of a vote
    is_after_reveal: bool = False
    cost: float | None = None  # of a run

    def __post_init__(self) -> None:
        if len(self.prompt) + len(self.answer) > MAX_RESPONSE_LENGTH:
            raise ValueError(f"prompt and answer exceed {MAX_RESPONSE_LENGTH} characters")
        is_valid = self.cost is None or (0 <= self.cost < inf and 0 < float(self.answer) < inf)
        if not is_valid:
            raise ValueError(f"answer={self.answer!r} and cost={self.cost} are not a run's")


@dataclass(frozen=True)
class Presence:
    """A participant's progress."""

    step: int | None = None  # None while following the host
    is_stuck: bool = False


@dataclass(frozen=True)
class Participant:
    """One row of the host's roster."""

    id: int
    name: str
    presence: Presence
    is_present: bool
    vote_count: int
    correct_count: int


@dataclass(frozen=True)
class RoomSnapshot:
    """What every member of a room may know about it. It holds no names."""

    code: str
    expires_at: datetime
    is_locked: bool
    position: Position
    revealed: frozenset[str]  # question ids
    challenge: Challenge | None
    token_hashes: frozenset[str]  # of the host and every participant
    participant_count: int
    present_count: int
    stuck_count: int  # of those present
    absent_vote_counts: Counter[str]  # by question id: the votes of those who are not present
    tallies: dict[str, Counter[str]]  # by question id, then by answer
    runs: dict[str, list[tuple[float, float]]]  # by question id: (learning rate, cost)
