"""From frames to events: motion → views → the model → tracks → events."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from catlr.io.images import Pixels
from catlr.models.model import Model
from catlr.monitoring.boxes import WHOLE_FRAME, Box
from catlr.monitoring.config import CONFIG
from catlr.monitoring.detection import Detection, classify_crop, classify_still, select_view
from catlr.monitoring.events import DetectionEvent
from catlr.monitoring.frames import Frame
from catlr.monitoring.identification import Identifier
from catlr.monitoring.motion import MotionDetector, has_changed
from catlr.monitoring.tracks import State, Track, assign_detections

MAX_BUDGET = round(CONFIG.views_per_second * CONFIG.end_timeout)  # views saved up while idle
FULL_VIEW_COST = 3  # in previews, with the checker


class Pipeline:
    """The state of one camera. Its arguments may be assigned between frames.

    Args:
        model: Detects its positive class, at its threshold.
        zone: An object counts if half of it is inside, or if it covers half of the zone.
        identifier: Supplies the label of each object that `model` has confirmed.
        exclusions: An object is ignored if half of it is inside one of these.
        uses_crops: False for a model that was trained on whole views of one scene.
    """

    def __init__(
        self,
        model: Model,
        zone: Box = WHOLE_FRAME,
        identifier: Identifier | None = None,
        exclusions: Sequence[Box] = (),
        uses_crops: bool = True,
    ) -> None:
        self.model, self.zone, self.identifier = model, zone, identifier
        self.exclusions, self.uses_crops = exclusions, uses_crops
        self._reset_scene()

    def _reset_scene(self) -> None:
        self.tracks: list[Track] = []
        self._motion_detector, self._budget = MotionDetector(), float(MAX_BUDGET)
        self._offset = self._scan_offset = self._zone_offset = -math.inf
        self._detections: dict[tuple[Frame, Box], Detection] = {}  # cleared at each frame
        self._negative_regions: deque[Box] = deque(maxlen=MAX_BUDGET)
        scan_count = round(CONFIG.scenery_delay / CONFIG.scan_interval)
        self._scanned_thumbnails: deque[Pixels] = deque(maxlen=scan_count)

    def process_frame(self, frame: Frame) -> list[DetectionEvent]:
        """Return the events that `frame` starts or ends. Offsets must not decrease."""
        self._detections.clear()
        regions = self._find_regions(frame) if self.uses_crops else [self.zone]
        earned = CONFIG.views_per_second * (frame.offset - self._offset)
        self._budget, self._offset = min(self._budget + earned, MAX_BUDGET), frame.offset
        has_candidate = any(track.state is State.CANDIDATE for track in self.tracks)
        if self._budget > (-MAX_BUDGET if has_candidate else 0):  # a confirmation may overdraw it
            self._check_tracks(frame, self._check_regions(frame, regions))
            self._budget -= len(self._detections)
        events = [event for track in self.tracks if (event := self._advance_state(track, frame))]
        self.tracks = [track for track in self.tracks if not track.is_expired]
        return events

    def close_events(self) -> list[DetectionEvent]:
        """End every open visit, and forget the scene. Call it when the source stops."""
        events = [track.build_event("end") for track in self.tracks if track.state is State.VISIT]
        self._reset_scene()
        return events

    def classify_view(self, frame: Frame, view: Box) -> Detection:
        """Return the model's result for `view` of `frame`. A display can reuse it for free."""
        if (frame, view) not in self._detections:
            self._detections[frame, view] = (
                classify_crop(self.model, frame, view, is_preview=True)
                if self.uses_crops
                else replace(classify_still(self.model, frame, view), box=view)
            )
        return self._detections[frame, view]

    def _find_regions(self, frame: Frame) -> list[Box]:
        """Return where to look: first what is new, so that a waving tree cannot hide a cat."""
        regions = self._motion_detector.find_regions(frame)
        regions = [self.zone] if regions is None else list(filter(self._is_watched, regions))
        regions.sort(
            key=lambda box: (sum(map(box.compute_overlap, self._negative_regions)), -box.area)
        )
        if frame.offset - self._scan_offset >= CONFIG.scan_interval and self._budget > 0:
            scan, self._scan_offset = classify_still(self.model, frame, self.zone), frame.offset
            if not scan.prediction.is_underexposed:
                self._scanned_thumbnails.append(frame.thumbnail)
                regions.insert(0, scan.box)
        return regions[: CONFIG.regions_per_frame]

    def _check_regions(self, frame: Frame, regions: list[Box]) -> list[Detection]:
        """Give the objects in `regions` to their tracks, and return them."""
        found: list[Detection] = []
        for region in regions:
            for box in (track.latest.box for track in self.tracks):
                if region.compute_coverage(box) >= 0.5 > box.compute_coverage(region):
                    region = region.extend_to(box)  # it is a part, like the head of a sitting cat
            if not any(region.compute_coverage(each.crop_box) >= 0.5 for each in found):
                view = region if region == self.zone else select_view(frame, region)
                if (
                    not self._add_if_new(self._examine_view(frame, view), found)
                    and view != self.zone
                ):
                    self._negative_regions.append(region)
        # Only a part of a close object may move, and some models know only the whole view.
        if regions and not found and frame.offset - self._zone_offset >= CONFIG.end_timeout / 2:
            self._zone_offset = frame.offset
            self._add_if_new(self._examine_view(frame, self.zone), found)
        self.tracks += assign_detections(self.tracks, found)
        return found

    def _check_tracks(self, frame: Frame, found: list[Detection]) -> None:
        """Look for each object that is due, and was not in a region, where it was last seen."""
        for track in self.tracks:
            if track.checked_offset < frame.offset and track.is_due(frame.offset):
                detection = self._examine_view(frame, track.latest.crop_box)
                if track.compute_distance(detection) < math.inf and self._add_if_new(
                    detection, found
                ):
                    track.record_detection(detection)
                else:
                    is_seen = (
                        track.state is not State.CANDIDATE
                        and detection.score > -CONFIG.hysteresis
                        and self._is_new(track.latest.box, found)
                        and track.is_motionless(frame, track.latest)
                    )
                    track.record_result(frame.offset, is_seen)

    def _examine_view(self, frame: Frame, view: Box) -> Detection:
        """A preview is enough to reject a view, or to follow an object that is confirmed."""
        preview = self.classify_view(frame, view)
        if (
            not self.uses_crops
            or preview.score < -CONFIG.hysteresis
            or any(
                track.state is not State.CANDIDATE and track.compute_distance(preview) < math.inf
                for track in self.tracks
            )
        ):
            return preview
        self._budget -= FULL_VIEW_COST
        return classify_crop(self.model, frame, view)

    def _add_if_new(self, detection: Detection, found: list[Detection]) -> bool:
        """Append `detection` if it is positive, and not an object that is already in `found`."""
        if is_added := detection.score > 0 and self._is_new(detection.box, found):
            found.append(detection)
        return is_added

    def _is_new(self, box: Box, found: list[Detection]) -> bool:
        return self._is_watched(box) and not any(box.compute_overlap(each.box) for each in found)

    def _is_watched(self, box: Box) -> bool:
        is_excluded = any(box.compute_coverage(area) >= 0.5 for area in self.exclusions)
        return box.compute_overlap(self.zone) >= 0.5 and not is_excluded

    def _advance_state(self, track: Track, frame: Frame) -> DetectionEvent | None:
        """Apply the rule: a confirmed object is a visit, unless it has been there all along."""
        if track.state is State.CANDIDATE and not track.is_confirmed:
            return None
        if track.state is not State.SCENERY:
            identifier = self.identifier
            track.label = identifier.identify(track.crops) if identifier else self.model.classes[1]
        if track.state is State.CANDIDATE:
            track.has_arrived = self._has_arrived(track.first) and self._has_arrived(track.latest)
            may_be_asleep = track.is_certain and len(self._scanned_thumbnails) <= 1
            track.state = State.VISIT if track.has_arrived or may_be_asleep else State.SCENERY
            return track.build_event("start") if track.state is State.VISIT else None
        if track.state is State.VISIT and (track.is_expired or self._is_scenery(track, frame)):
            track.state = State.SCENERY
            return track.build_event("end")
        return None

    def _has_arrived(self, detection: Detection) -> bool:
        """Return whether most recent scans show something else. The latest may show the object."""
        thumbnails = list(self._scanned_thumbnails)
        changes = [
            has_changed(detection.frame.thumbnail, thumbnail, detection.box)
            for thumbnail in thumbnails[:-1] or thumbnails
        ]
        return 2 * sum(changes) >= len(changes)

    def _is_scenery(self, track: Track, frame: Frame) -> bool:
        """Return whether an object from the start of the source has stayed as it was."""
        is_old = frame.offset - track.first.frame.offset > CONFIG.scenery_delay
        return is_old and not track.has_arrived and track.is_motionless(frame, track.first)
