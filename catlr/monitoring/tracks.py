"""A track follows one object from frame to frame, and accumulates the evidence about it."""

import math
import uuid
from enum import Enum, auto
from typing import Literal

from catlr.monitoring.config import CONFIG
from catlr.monitoring.detection import Detection
from catlr.monitoring.events import DetectionEvent
from catlr.monitoring.frames import Frame
from catlr.monitoring.identification import Crop
from catlr.monitoring.motion import has_changed

MAX_CROP_COUNT = 8  # per visit; it bounds the memory and the disk space that a visit takes


class State(Enum):
    CANDIDATE = auto()  # not yet confirmed
    VISIT = auto()  # its start has been reported
    SCENERY = auto()  # positive, but it never arrived and never moves, like a picture of a cat


class Track:
    def __init__(self, detection: Detection) -> None:
        self.id, self.state, self.label = uuid.uuid4().hex, State.CANDIDATE, ""
        self.has_arrived = False  # it was seen to appear
        self.first = self.best = self.latest = detection  # among the positive ones
        self.seen_offset = self.checked_offset = detection.frame.offset
        self._certain_count, self._miss_count = int(detection.score >= CONFIG.certain_score), 0
        self.crops = [Crop(detection.crop)]
        self._detection_count, self._crop_interval = 1, 1

    @property
    def is_certain(self) -> bool:
        return self._certain_count >= 2

    @property
    def is_confirmed(self) -> bool:
        return self.is_certain or self._detection_count >= CONFIG.persistence_count

    @property
    def is_expired(self) -> bool:
        if self.state is State.CANDIDATE:
            return self._miss_count > 1
        return self.checked_offset - self.seen_offset > CONFIG.end_timeout

    def is_due(self, offset: float) -> bool:
        """Return whether it needs a check at `offset`, even if nothing moves."""
        is_overdue = offset - self.checked_offset >= CONFIG.end_timeout / 2
        return is_overdue or self.state is State.CANDIDATE

    def is_motionless(self, frame: Frame, since: Detection) -> bool:
        """Return whether `frame` shows what `since` showed, in the same position and pose."""
        return not has_changed(frame.thumbnail, since.frame.thumbnail, since.box)

    def compute_distance(self, detection: Detection) -> float:
        """Return the distance to `detection`, or infinity if that must be another object."""
        box = self.latest.box
        is_elsewhere = not box.compute_overlap(detection.box)
        if self.state is State.SCENERY:  # a cushion must not hide the cat that lies down on it
            if is_elsewhere or detection.score > self.best.score + CONFIG.hysteresis:
                return math.inf
        elif is_elsewhere and self.is_motionless(detection.frame, self.latest):
            return math.inf
        return math.dist(box.center, detection.box.center)

    def record_detection(self, detection: Detection) -> None:
        """Record a positive view of the object."""
        self.record_result(detection.frame.offset, is_seen=True)
        if self.state is State.SCENERY:  # a cat that passes it must not carry it away
            return
        self.latest = detection
        self._certain_count += detection.score >= CONFIG.certain_score
        self.best = max(self.best, detection, key=lambda each: each.score)
        if self._detection_count % self._crop_interval == 0:
            self.crops.append(Crop(detection.crop))
        if len(self.crops) > MAX_CROP_COUNT:  # thin them out, so that they span the visit
            self.crops, self._crop_interval = self.crops[::2], 2 * self._crop_interval
        self._detection_count += 1

    def record_result(self, offset: float, is_seen: bool) -> None:
        """Record whether a check at `offset` found the object."""
        self.checked_offset = offset
        if is_seen:
            self.seen_offset = offset
        else:
            self._miss_count += 1

    def build_event(self, kind: Literal["start", "end"]) -> DetectionEvent:
        """An end's time follows from the offsets, since the clock may be set during a visit."""
        start = self.first.frame
        offset = start.offset if kind == "start" else self.seen_offset
        time, crops = start.time + offset - start.offset, tuple(crop.image for crop in self.crops)
        return DetectionEvent(kind, self.label, offset, time, self.best, self.id, crops)


def assign_detections(tracks: list[Track], detections: list[Detection]) -> list[Track]:
    """Give each detection to the nearest free track, and return new tracks for the others."""
    pairs = [(track.compute_distance(each), track, each) for track in tracks for each in detections]
    free_tracks, unassigned = list(tracks), list(detections)
    for distance, track, detection in sorted(pairs, key=lambda pair: pair[0]):
        if distance < math.inf and track in free_tracks and detection in unassigned:
            track.record_detection(detection)
            free_tracks.remove(track)
            unassigned.remove(detection)
    return list(map(Track, unassigned))
