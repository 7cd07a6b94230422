"""Runs a visitor's webcam frames through the pipeline, and records the events in their state."""

import math
import threading
from dataclasses import dataclass

from PIL import Image

from catlr.io.images import encode_image
from catlr.models.model import Model
from catlr.monitoring.boxes import Box
from catlr.monitoring.events import DetectionEvent
from catlr.monitoring.frames import Frame, wrap_image
from catlr.monitoring.identification import Identifier
from catlr.monitoring.pipeline import Pipeline
from catlr.monitoring.tracks import State
from catlr.sessions.live_state import Sighting
from catlr.sessions.serialization import create_blob
from catlr.sessions.state import SessionState

GAP_TIMEOUT = 5.0  # seconds without a frame


@dataclass(frozen=True, eq=False)
class LiveModels:
    detector: Model  # at the threshold that the visitor chose
    identifier: Identifier | None = None
    uses_checker: bool = False  # `detector` is the cat checker, possibly corrected
    project_id: str = ""  # of the project that gives the labels, if one does


class LiveMonitor:
    """The runtime half of `LiveState`. It keeps no reference to the session, which caches it."""

    def __init__(self, session: SessionState, models: LiveModels) -> None:
        self.models, self.start_count = models, 0
        self._lock = threading.Lock()  # an interrupted script run may overlap with the next one
        self.pipeline = self._build_pipeline(session)
        self._frame_offset = math.inf  # of the latest frame

    def configure_pipeline(self, session: SessionState, models: LiveModels) -> None:
        """Apply `models` and the session's zone. Only a new threshold leaves sightings open."""
        with self._lock:
            is_unchanged = (
                _list_parameters(models) == _list_parameters(self.models)
                and Box(*session.live.zone) == self.pipeline.zone
            )
            if not is_unchanged:
                self._close_sightings(session)
                self.models = models
                self.pipeline = self._build_pipeline(session)
            self.models, self.pipeline.model = models, models.detector

    def process_image(
        self, session: SessionState, image: Image.Image, offset: float, time: float
    ) -> Frame:
        """Process a webcam image, and return its frame.

        Args:
            offset: Its arrival on a monotonic clock, in seconds.
            time: Its arrival as Unix time, which can be set back.
        """
        with self._lock:
            live = session.live
            if live.last_frame_time is not None and self._has_timed_out(session, offset, time):
                self._close_sightings(session)
                live.add_gap(min(live.last_frame_time, time), time)
            self._frame_offset, live.last_frame_time = offset, time
            frame = wrap_image(image, offset, time)
            for event in self.pipeline.process_frame(frame):
                self._record_event(session, event)
            for track in self.pipeline.tracks:
                if track.state is State.VISIT:
                    end_time = track.build_event("end").time
                    live.update_sighting(track.id, end_time=end_time, label=track.label)
            return frame

    def check_timeout(self, session: SessionState, offset: float, time: float) -> None:
        """Close the open sightings if the camera has stopped. Arguments as in `process_image`."""
        with self._lock:
            if self._has_timed_out(session, offset, time):
                self._close_sightings(session)

    def _has_timed_out(self, session: SessionState, offset: float, time: float) -> bool:
        """Only Unix time spans a restart or a suspension of the machine."""
        unix_elapsed = time - (session.live.last_frame_time or time)
        return max(offset - self._frame_offset, unix_elapsed) > GAP_TIMEOUT

    def _close_sightings(self, session: SessionState) -> None:
        for event in self.pipeline.close_events():
            self._record_event(session, event)

    def _build_pipeline(self, session: SessionState) -> Pipeline:
        models, zone = self.models, Box(*session.live.zone)
        return Pipeline(models.detector, zone, models.identifier, uses_crops=models.uses_checker)

    def _record_event(self, session: SessionState, event: DetectionEvent) -> None:
        detection, models = event.detection, self.models
        probability = float(detection.prediction.probability)
        snapshot = create_blob(detection.frame.encode_snapshot())
        crop = create_blob(encode_image(detection.crop, "JPEG", quality=90))
        if event.kind == "start":
            period, origin = (event.time, event.time), (models.uses_checker, models.project_id)
            sighting = Sighting(*period, event.label, probability, snapshot, crop, *origin)
            session.live.start_sighting(event.visit_id, sighting)
            self.start_count += 1
        else:
            best = {"probability": probability, "snapshot": snapshot, "crop": crop}
            session.live.close_sighting(event.visit_id, end_time=event.time, **best)


def _list_parameters(models: LiveModels) -> list[object]:
    """Return the content, apart from the threshold, since a rerun builds new objects."""
    neurons = [models.detector, *(models.identifier.models if models.identifier else ())]
    return [(model.classes, model.b, model.w.tobytes()) for model in neurons]
