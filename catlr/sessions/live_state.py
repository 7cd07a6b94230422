"""A visitor's state in Live mode."""

from dataclasses import dataclass, field, replace
from typing import Any

from catlr.monitoring.boxes import WHOLE_FRAME, build_zone
from catlr.sessions.records import create_id
from catlr.sessions.serialization import Blob

MAX_TIME = 2**32  # Unix time; the browser's store is not trusted
MAX_ENTRIES = 100  # sightings, and likewise gaps


@dataclass(frozen=True)
class Period:
    start_time: float  # Unix time
    end_time: float

    def __post_init__(self) -> None:
        if not (0 <= self.start_time < MAX_TIME and 0 <= self.end_time < MAX_TIME):
            raise ValueError(f"{self.start_time} and {self.end_time} must be Unix times")


@dataclass(frozen=True)
class Sighting(Period):
    """One visit, with the frame in which it was recognized best."""

    label: str
    probability: float
    snapshot: Blob  # JPEG of the whole frame, at full size
    crop: Blob  # JPEG of the model's input
    is_from_checker: bool  # the cat checker found it
    project_id: str = ""  # of the project whose model gave the label, if one did


@dataclass(frozen=True)
class Gap(Period):
    """A period in which no frames arrived."""


@dataclass
class LiveState:
    """The camera's settings and detections."""

    UNSAVED_FIELDS = ("open_ids",)

    sensitivity: int | None = None  # percent; None until it is set, for the model's own threshold
    plays_chime: bool = False
    identifies_cat: bool = False
    zone: list[float] = field(default_factory=lambda: list(WHOLE_FRAME))
    false_alarms: dict[str, Blob] = field(default_factory=dict)  # crops that correct the checker

    sightings: dict[str, Sighting] = field(default_factory=dict)
    corrections: dict[str, str] = field(default_factory=dict)  # the true class, by sighting id
    open_ids: dict[str, str] = field(default_factory=dict)  # of this tab's sightings, by visit id
    gaps: dict[str, Gap] = field(default_factory=dict)
    removed_count: int = 0  # sightings and gaps that were removed to stay within MAX_ENTRIES
    last_frame_time: float | None = None  # Unix time

    def __post_init__(self) -> None:
        self.zone = list(build_zone(self.zone))
        if self.sensitivity is not None and not 1 <= self.sensitivity <= 99:
            raise ValueError(f"sensitivity must be from 1 to 99, not {self.sensitivity}")

    def start_sighting(self, visit_id: str, sighting: Sighting) -> None:
        """Add `sighting`, which stays open until `close_sighting`."""
        self.open_ids[visit_id] = self._add_entry(self.sightings, sighting)

    def update_sighting(self, visit_id: str, **changes: Any) -> None:
        """Replace fields of the open sighting of `visit_id`, if there is one."""
        sighting_id = self.open_ids.get(visit_id, "")
        if sighting_id in self.corrections:  # a correction refers to the crop that the visitor saw
            changes = {name: changes[name] for name in changes.keys() & {"end_time"}}
        if sighting := self.sightings.get(sighting_id):
            self.sightings[sighting_id] = replace(sighting, **changes)

    def close_sighting(self, visit_id: str, **changes: Any) -> None:
        """Like `update_sighting`, for the last time."""
        self.update_sighting(visit_id, **changes)
        self.open_ids.pop(visit_id, None)

    def add_gap(self, start_time: float, end_time: float) -> None:
        self._add_entry(self.gaps, Gap(start_time, end_time))

    def remove_entries(self, entry_ids: list[str]) -> None:
        """Remove the sightings and gaps with `entry_ids`."""
        for entry_id in entry_ids:
            for entries in (self.sightings, self.corrections, self.gaps):
                entries.pop(entry_id, None)

    def _add_entry(self, entries: dict[str, Any], entry: Period) -> str:
        entries[entry_id := create_id()] = entry
        oldest_ids = sorted(entries, key=lambda key: entries[key].start_time)[:-MAX_ENTRIES]
        self.remove_entries(oldest_ids)
        self.removed_count += len(oldest_ids)
        return entry_id
