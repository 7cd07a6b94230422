"""catlr watch: report cats in a video file, a camera or a stream, as JSON Lines."""

import sys
import threading
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from importlib.util import find_spec
from pathlib import Path

from catlr.cli.arguments import add_model_argument, add_threshold_argument, load_selected_model
from catlr.cli.console import print_message
from catlr.errors import CatlrError
from catlr.monitoring.boxes import WHOLE_FRAME, Box, build_zone
from catlr.monitoring.event_log import EventLog, format_record
from catlr.monitoring.events import DetectionEvent, SourceEvent
from catlr.monitoring.frames import Frame
from catlr.monitoring.identification import load_identifier
from catlr.monitoring.pipeline import Pipeline

EXTRA_MODULES = ("av", "apprise")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="SOURCE", help="a camera index, a video file, or an RTSP or MJPEG URL"
    )
    add_model_argument(parser)
    add_threshold_argument(parser)
    parser.add_argument(
        "--identify", metavar="FILE", help="a two-class model that names each cat that is found"
    )
    parser.add_argument(
        "--zone",
        metavar="X0,Y0,X1,Y1",
        type=_parse_zone,
        default=WHOLE_FRAME,
        help="watch only this rectangle, in fractions of the frame",
    )
    parser.add_argument(
        "--notify",
        metavar="URL",
        action="append",
        default=[],
        help="send each snapshot to this Apprise URL; may be repeated",
    )
    parser.add_argument(
        "--output-directory",
        metavar="DIRECTORY",
        type=Path,
        default=Path("catlr-events"),
        help="for the event log and the snapshots (default: %(default)s)",
    )


def run_command(arguments: Namespace) -> int:
    """Print one JSON object per event, until the file ends or the process is interrupted."""
    if not all(map(find_spec, EXTRA_MODULES)):
        raise CatlrError('watch needs optional libraries. In a checkout: pip install ".[watch]"')
    from catlr.monitoring.notifications import Notifier
    from catlr.monitoring.sources import read_source

    model = load_selected_model(arguments)
    identity_model = None if arguments.identify is None else load_identifier(arguments.identify)
    notifier = Notifier(arguments.notify, print_message)
    for required_model in [model, *(identity_model.models if identity_model else ())]:
        required_model.extractor.load()
    pipeline = Pipeline(model, arguments.zone, identity_model)
    event_log = EventLog(arguments.output_directory)

    def publish_events(events: Sequence[DetectionEvent | SourceEvent]) -> None:
        records = [event_log.append_event(event) for event in events]  # before anything can fail
        for record in records:
            notifier.submit_record(record)
            sys.stdout.write(format_record(record))

    # An interrupt is raised in the main thread, so it never lands in the middle of an event.
    stopped = threading.Event()
    with ThreadPoolExecutor(1) as executor:
        try:
            items = read_source(arguments.source, stopped)
            future = executor.submit(_process_source, items, pipeline, publish_events)
            while wait([future], timeout=1).not_done:  # on Windows, Ctrl-C ends no untimed wait
                pass
            future.result()
        finally:
            stopped.set()
            executor.shutdown()
            notifier.flush_queues()
    return 0


def _process_source(
    items: Iterable[Frame | SourceEvent],
    pipeline: Pipeline,
    publish_events: Callable[[Sequence[DetectionEvent | SourceEvent]], None],
) -> None:
    try:
        for item in items:
            if isinstance(item, Frame):
                publish_events(pipeline.process_frame(item))
            else:
                publish_events([*pipeline.close_events(), item])
    finally:
        publish_events(pipeline.close_events())


def _parse_zone(text: str) -> Box:
    try:
        return build_zone(text.split(","))
    except CatlrError as error:
        raise ArgumentTypeError(str(error)) from error
