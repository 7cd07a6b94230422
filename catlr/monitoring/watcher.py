"""The loop of `catlr watch`: frames in, and events out to the directory and the subscribers."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import av

from catlr.errors import CatlrError, describe_error
from catlr.monitoring.clips import MAX_CLIP_DURATION, ClipBuffer
from catlr.monitoring.configuration import Configuration
from catlr.monitoring.coverage import CoverageLog
from catlr.monitoring.event_log import EventLog
from catlr.monitoring.events import DetectionEvent, SourceEvent
from catlr.monitoring.frames import Frame
from catlr.monitoring.journal import Record, read_records
from catlr.monitoring.layout import COVERAGE_PATH
from catlr.monitoring.pipeline import Pipeline
from catlr.monitoring.recordings import compute_fingerprint, read_recording
from catlr.monitoring.sources import SourceOptions, read_source

RELOAD_INTERVAL = 1.0  # seconds between checks for what `review` has written


class Watcher:
    """Watches sources until they end or `stopped` is set. The caller holds the directory's lock.

    Args:
        name: The camera's name, or an empty string.
        publish_record: Receives each event's record, once it is on disk.
        report_message: Receives messages for the user.
    """

    def __init__(
        self,
        configuration: Configuration,
        options: SourceOptions,
        name: str,
        publish_record: Callable[[Record], None],
        report_message: Callable[[str], None],
    ) -> None:
        self.stopped = threading.Event()
        self._configuration, self._clips = configuration, ClipBuffer()
        self._options = replace(options, clips=self._clips)
        self._publish_record, self._report_message = publish_record, report_message
        self._log = EventLog(configuration.directory)
        self._coverage = CoverageLog(configuration.directory)
        self._coverage.update_status(name=name, overrides=configuration.list_overrides())
        self._fields = {"name": name} if name else {}  # added to each record
        self._clip_starts: dict[str, float] = {}  # offsets by visit id, until the clip is written
        self._clip_paths: dict[str, Path] = {}  # by visit id, from then until the visit's end
        self._signature: object = None
        self._reload_time = -math.inf

    def watch_live_source(self, source: str, announce_start: Callable[[Frame], None]) -> None:
        """Watch a camera index or a URL. Raises `CatlrError` if it is unusable."""
        pipeline, is_announced = self._configuration.build_pipeline(), False
        try:
            with closing(read_source(source, self.stopped, self._options)) as items:
                for item in items:
                    if isinstance(item, SourceEvent):
                        if item.reason and not is_announced:
                            self._report_message(f"Waiting for the camera: {item.reason}.")
                        self._coverage.close_interval()
                        self._publish_events([*pipeline.close_events(), item])
                        continue
                    if not is_announced:
                        announce_start(item)
                        is_announced = True
                    self._process_frame(pipeline, item)
        finally:
            self._publish_events(pipeline.close_events())
            self._coverage.close_interval()

    def watch_recordings(self, paths: Sequence[Path], is_resuming: bool) -> bool:
        """Watch each file, and return whether all were readable.

        Args:
            is_resuming: Whether to skip what an earlier run has watched.
        """
        intervals = read_records(self._configuration.directory / COVERAGE_PATH)
        earlier = {interval.get("fingerprint"): interval for interval in intervals if is_resuming}
        failure_count = skipped_count = 0
        for path in paths:
            if self.stopped.is_set():
                break
            try:
                fingerprint = compute_fingerprint(path) if path.is_file() else ""
                interval = earlier.get(fingerprint, {}) if fingerprint else {}
                size = path.stat().st_size if fingerprint else 0
            except OSError as error:
                self._report_message(f"{path} cannot be read: {describe_error(error)}")
                failure_count += 1
                continue
            if interval.get("size") == size:
                skipped_count += 1
            else:
                start_offset = interval.get("offset", -1)
                failure_count += not self._watch_recording(path, fingerprint, size, start_offset)
        if skipped_count:
            self._report_message(
                f"Skipped {skipped_count} of {len(paths)} recordings: already watched."
            )
        return not failure_count

    def _watch_recording(
        self, path: Path, fingerprint: str, size: int, start_offset: float
    ) -> bool:
        pipeline, is_readable = self._configuration.build_pipeline(), True
        self._fields["file"] = str(path.absolute())

        def read_frames() -> Iterable[Frame]:
            nonlocal is_readable
            try:
                yield from read_recording(path, self.stopped, self._options.rotation, self._clips)
            except CatlrError as error:  # of this file alone, unlike an error of the pipeline
                self._report_message(str(error))
                is_readable = False

        try:
            for frame in read_frames():
                if frame.offset > start_offset:
                    self._process_frame(pipeline, frame, fingerprint=fingerprint)
        finally:
            self._publish_events(pipeline.close_events())
        self._coverage.close_interval(size=None if self.stopped.is_set() else size)
        return is_readable

    def _process_frame(self, pipeline: Pipeline, frame: Frame, **interval_fields: str) -> None:
        if time.monotonic() - self._reload_time >= RELOAD_INTERVAL:
            self._reload_configuration(pipeline)
        self._publish_events(pipeline.process_frame(frame))
        for visit_id, start in list(self._clip_starts.items()):
            if frame.offset > start + MAX_CLIP_DURATION:
                self._write_clip(visit_id, frame.offset)
        self._coverage.add_frame(frame, **interval_fields)

    def _reload_configuration(self, pipeline: Pipeline) -> None:
        self._reload_time, signature = time.monotonic(), self._configuration.read_signature()
        if signature == self._signature:
            return
        self._signature = signature
        try:
            self._configuration.update_pipeline(pipeline)
        except CatlrError as error:
            self._report_message(f"Keeping the previous models. {error}")
        self._coverage.update_status(names=pipeline.identifier.names if pipeline.identifier else [])

    def _publish_events(self, events: Sequence[DetectionEvent | SourceEvent]) -> None:
        records = [self._log_event(event) for event in events]  # before a subscriber can fail
        for record in records:
            self._publish_record(record)

    def _log_event(self, event: DetectionEvent | SourceEvent) -> Record:
        fields = dict(self._fields)
        if isinstance(event, DetectionEvent):
            if event.kind == "start":
                self._clip_starts[event.visit_id] = event.offset
            elif event.visit_id in self._clip_starts:
                self._write_clip(event.visit_id, event.offset)
            if path := self._clip_paths.pop(event.visit_id, None):
                fields["clip"] = str(path)
        return self._log.append_event(event, **fields)

    def _write_clip(self, visit_id: str, end: float) -> None:
        try:
            data = self._clips.cut_clip(self._clip_starts.pop(visit_id), end)
        except av.FFmpegError as error:  # a damaged stream must not end the watch
            self._report_message(f"A visit has no clip: {describe_error(error)}")
            return
        if data:
            self._clip_paths[visit_id] = self._log.write_clip(visit_id, data)
