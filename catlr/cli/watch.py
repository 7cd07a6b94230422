"""catlr watch: report cats in recordings, or on a camera or a stream, as JSON Lines."""

import math
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from catlr.cli.arguments import add_model_argument, add_threshold_argument
from catlr.errors import CatlrError
from catlr.monitoring.alerts import DEFAULT_COOLDOWN
from catlr.monitoring.boxes import Box, build_zone
from catlr.monitoring.layout import DEFAULT_DIRECTORY

EXTRA_MODULES = ("av", "apprise", "paho", "filelock", "certifi")
BOX_METAVAR = "X0,Y0,X1,Y1"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    parser.set_defaults(report_usage_error=parser.error)
    description = "a camera index, a URL, or video files and directories (default: $CATLR_SOURCE)"
    add("sources", metavar="SOURCE", nargs="*", help=description)
    add("--name", default="", help="the camera's name, for alerts, events and Home Assistant")
    add("--test", action="store_true", help="send one frame to each URL, and say what worked")
    description = "for the events, snapshots and clips (default: %(default)s)"
    add(
        "--output-directory",
        metavar="DIRECTORY",
        type=Path,
        default=DEFAULT_DIRECTORY,
        help=description,
    )
    description = "turn the image clockwise by 90, 180 or 270 degrees"
    add("--rotate", metavar="DEGREES", type=_parse_rotation, default=0, help=description)
    add("--certificate", metavar="FILE", type=Path, help="trust this TLS certificate of the camera")

    add_model_argument(parser)
    add_threshold_argument(parser)
    add("--identify", metavar="FILE", help="name each cat with this file from catlr enroll")
    description = "watch only this rectangle, in fractions of the frame"
    add("--zone", metavar=BOX_METAVAR, type=_parse_box, help=description)
    description = "ignore this rectangle; may be repeated"
    add(
        "--exclude",
        metavar=BOX_METAVAR,
        type=_parse_box,
        action="append",
        default=[],
        help=description,
    )

    description = "send alerts to this Apprise URL; may be repeated (default: $CATLR_NOTIFY)"
    add("--notify", metavar="URL", action="append", help=description)
    description = "alert only for this label, such as unknown; may be repeated"
    add("--notify-label", metavar="LABEL", action="append", default=[], help=description)
    description = "the least time between alerts for one label (default: %(default)g)"
    add(
        "--cooldown",
        metavar="SECONDS",
        type=_parse_duration,
        default=DEFAULT_COOLDOWN,
        help=description,
    )
    add("--mqtt", metavar="URL", help="publish to Home Assistant's broker (default: $CATLR_MQTT)")


def run_command(arguments: Namespace) -> int:
    """Print one JSON object per event, until the recordings end or the process is interrupted."""
    arguments.sources = arguments.sources or [os.environ.get("CATLR_SOURCE", "")]
    arguments.notify = arguments.notify or os.environ.get("CATLR_NOTIFY", "").split()
    arguments.mqtt = arguments.mqtt or os.environ.get("CATLR_MQTT")
    if not all(arguments.sources):
        arguments.report_usage_error("give a SOURCE, or set CATLR_SOURCE")
    if not all(map(find_spec, EXTRA_MODULES)):
        raise CatlrError('watch needs optional libraries. In a checkout: pip install ".[watch]"')
    from catlr.cli import watch_run
    from catlr.monitoring.sources import is_live_source

    if len(arguments.sources) > 1 and any(map(is_live_source, arguments.sources)):
        arguments.report_usage_error("a camera or stream must be the only SOURCE")
    return watch_run.run_test(arguments) if arguments.test else watch_run.run_watch(arguments)


def _parse_box(text: str) -> Box:
    try:
        return build_zone(text.split(","))
    except CatlrError as error:
        raise ArgumentTypeError(str(error)) from error


def _parse_rotation(text: str) -> int:
    with suppress(ValueError):
        if int(text) % 90 == 0:
            return int(text) % 360
    raise ArgumentTypeError(f"must be 0, 90, 180 or 270, not {text!r}")


def _parse_duration(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise ArgumentTypeError(f"must be a number of seconds, 0 or more, not {text!r}")
