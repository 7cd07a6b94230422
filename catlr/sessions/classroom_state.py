"""A visitor's membership of a classroom."""

import re
from dataclasses import dataclass, field

from catlr.classroom.records import Position, Response
from catlr.sessions.serialization import compute_hash

IDENTIFIER_PATTERN = re.compile(r"[\w:-]{0,100}", re.ASCII)


@dataclass
class ClassroomState:
    """A room that the visitor hosts or has joined. `code` is empty outside a room."""

    UNSAVED_FIELDS = ("position",)

    code: str = ""
    token: str = field(default="", repr=False)  # the host's or the participant's
    is_host: bool = False
    name: str = ""
    is_following: bool = True
    is_stuck: bool = False
    position: Position | None = None  # the room's, when this tab of its host last saw it
    responses: dict[str, Response] = field(default_factory=dict)  # by question id; sent or not

    def __post_init__(self) -> None:
        if not all(map(IDENTIFIER_PATTERN.fullmatch, (self.code, self.token))):
            raise ValueError("code and token must match IDENTIFIER_PATTERN")

    @property
    def id(self) -> str:
        return compute_hash(self.token.encode())[:12]
