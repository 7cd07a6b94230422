"""The two modes of `catlr watch`. Importing this module needs the optional libraries."""

import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from pathlib import Path

from catlr.cli.arguments import expand_paths, load_selected_model
from catlr.cli.console import print_message
from catlr.errors import CatlrError
from catlr.io.text import format_list
from catlr.monitoring.alerts import AlertPolicy, prefix_name
from catlr.monitoring.configuration import Configuration
from catlr.monitoring.event_log import lock_directory
from catlr.monitoring.frames import Frame
from catlr.monitoring.home_assistant import HomeAssistant
from catlr.monitoring.identification import UNKNOWN, load_identifier
from catlr.monitoring.journal import Record, format_record
from catlr.monitoring.notifications import Destination, Notifier, read_attachment
from catlr.monitoring.pipeline import Pipeline
from catlr.monitoring.recordings import list_recordings
from catlr.monitoring.sources import SourceOptions, is_live_source, read_source
from catlr.monitoring.watcher import Watcher


def run_watch(arguments: Namespace) -> int:
    """Watch the sources. Return 1 if a recording was damaged or unreadable."""
    source, paths = arguments.sources[0], _list_paths(arguments)
    notifier = Notifier(_build_destinations(arguments), print_message)
    policy = AlertPolicy(notifier.enqueue_alert, arguments.notify_label, arguments.cooldown)
    broker = _build_broker(arguments, print_message)
    configuration = _build_configuration(arguments)

    def publish_record(record: Record) -> None:
        policy.submit_record(record)
        if broker:
            broker.submit_record(record)
        sys.stdout.write(format_record(record))

    def announce_start(subject: str) -> None:
        print_message(
            f"Watching {subject}. To see the visits: catlr review {configuration.directory}"
        )
        if broker:
            broker.announce_start()

    def watch_sources() -> bool:
        if paths:
            announce_start("1 recording" if len(paths) == 1 else f"{len(paths)} recordings")
            return watcher.watch_recordings(paths, is_resuming=paths != [Path(source)])
        name = arguments.name or "the camera"
        watcher.watch_live_source(
            source, lambda frame: announce_start(f"{name}, {_format_size(frame)}")
        )
        return True

    with ExitStack() as stack:
        stack.enter_context(lock_directory(configuration.directory))
        _prepare_models(configuration.build_pipeline(), arguments.notify_label)
        options = SourceOptions(arguments.rotate, arguments.certificate)
        watcher = Watcher(configuration, options, arguments.name, publish_record, print_message)
        stack.callback(notifier.flush_queues)
        stack.callback(policy.cancel_timer)
        if broker:
            broker.connect_client()
            stack.callback(broker.close_client)
        # An interrupt is raised in the main thread, so it never lands in the middle of an event.
        executor = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(watcher.stopped.set)
        future = executor.submit(watch_sources)
        while wait([future], timeout=1).not_done:  # on Windows, Ctrl-C ends no untimed wait
            pass
        return 0 if future.result() else 1


def run_test(arguments: Namespace) -> int:
    """Send one frame to each URL, and print each result. Return 1 if anything failed."""
    destinations, broker = _build_destinations(arguments), _build_broker(arguments, lambda _: None)
    jpeg, failure_count = None, 0
    try:
        frame = _read_first_frame(arguments)
        jpeg = read_attachment(frame.encode_snapshot())
        print(f"Source: received a frame of {_format_size(frame)}.")
    except CatlrError as error:
        print(f"Source: failed. {error}")
        failure_count += 1
    text = prefix_name(arguments.name, "Test from catlr")
    for destination in destinations:
        has_attachment = jpeg and destination.supports_attachments
        if has_attachment and destination.send_message(text, jpeg):
            print(f"{destination.name}: sent, with the snapshot.")
        elif destination.send_message(text):
            cause = " The service refused the snapshot." if has_attachment else ""
            print(f"{destination.name}: sent, as text only.{cause}")
        else:
            print(f"{destination.name}: failed. Check its address and credentials.")
            failure_count += 1
    if broker:
        failure = broker.check_connection()
        print(f"MQTT: failed, since {failure}." if failure else "MQTT: connected.")
        failure_count += bool(failure)
    if not (destinations or broker):
        print("No alert was sent, since there is no --notify or --mqtt.")
    return 1 if failure_count else 0


def _read_first_frame(arguments: Namespace) -> Frame:
    source = str((_list_paths(arguments) or arguments.sources)[0])
    options = SourceOptions(arguments.rotate, arguments.certificate)
    with closing(read_source(source, threading.Event(), options)) as items:
        item = next(items)
    if not isinstance(item, Frame):
        raise CatlrError(f"{item.reason}.")
    return item


def _list_paths(arguments: Namespace) -> list[Path]:
    """Return the recordings, or none for a live source."""
    if is_live_source(arguments.sources[0]):
        return []
    return list_recordings(expand_paths(arguments.sources), arguments.output_directory.resolve())


def _build_destinations(arguments: Namespace) -> list[Destination]:
    return [Destination(url, number) for number, url in enumerate(arguments.notify, start=1)]


def _build_broker(
    arguments: Namespace, report_failure: Callable[[str], None]
) -> HomeAssistant | None:
    name = arguments.name or arguments.output_directory.resolve().name
    return HomeAssistant(arguments.mqtt, name, report_failure) if arguments.mqtt else None


def _build_configuration(arguments: Namespace) -> Configuration:
    try:
        identifier = None if arguments.identify is None else load_identifier(arguments.identify)
    except CatlrError as error:
        raise CatlrError(f"{arguments.identify}: {error}") from error
    return Configuration(
        arguments.output_directory,
        None if arguments.model is None else load_selected_model(arguments),
        arguments.threshold,
        identifier,
        arguments.zone,
        tuple(arguments.exclude),
    )


def _prepare_models(pipeline: Pipeline, alert_labels: list[str]) -> None:
    """Load the backbone before the first frame, and warn of an alert label that cannot occur."""
    identifier = pipeline.identifier
    for model in [pipeline.model, *(identifier.models if identifier else ())]:
        model.extractor.load()
    labels = [*identifier.names, UNKNOWN] if identifier else [pipeline.model.classes[1]]
    for label in alert_labels:
        if label.casefold() not in map(str.casefold, labels):
            print_message(
                f"--notify-label {label} sends no alerts until cats are named, in catlr review or "
                f"with --identify. The labels now are: {format_list(labels, len(labels))}."
            )


def _format_size(frame: Frame) -> str:
    return f"{frame.image.width}×{frame.image.height}"
