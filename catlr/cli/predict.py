"""catlr predict: print a label and a probability for each image."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from catlr.cli.arguments import (
    add_model_argument,
    add_threshold_argument,
    expand_paths,
    load_selected_model,
)
from catlr.cli.console import print_notes, show_progress
from catlr.errors import CatlrError
from catlr.io.batch import SkippedFile, process_files
from catlr.io.files import File, describe_ignored_files, list_directory, partition_images, wrap_path
from catlr.io.images import read_image
from catlr.io.tables import escape_path, format_csv_row
from catlr.models.model import Model
from catlr.monitoring.detection import crop_object, detect_in_image
from catlr.monitoring.identification import Crop, Identifier, load_identifier

COLUMNS = ("path", "label", "probability")


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add_threshold_argument(parser)
    parser.add_argument("--identify", metavar="FILE", help="name each cat, from catlr enroll")
    parser.add_argument("--json", action="store_true", help="print a JSON list in place of CSV")
    parser.add_argument("paths", metavar="PATH", nargs="+", help="images, or directories of them")


def run_command(arguments: Namespace) -> int:
    """Print one row per readable image. Return 1 if any file was skipped."""
    model = load_selected_model(arguments)
    identifier = None if arguments.identify is None else _load_identifier(arguments.identify)
    files = [file for path in expand_paths(arguments.paths) for file in _find_images(path)]
    for each in [model, *(identifier.models if identifier else ())]:
        each.extractor.load()

    rows = []
    if not arguments.json:
        sys.stdout.write(format_csv_row(COLUMNS))
    for path, label, probability in _predict_files(model, identifier, files):
        rows.append((path, label, probability))
        if not arguments.json:
            sys.stdout.write(format_csv_row([escape_path(path), label, probability]))
    if arguments.json:
        print(json.dumps([dict(zip(COLUMNS, row, strict=True)) for row in rows]))
    return 0 if len(rows) == len(files) else 1


def _load_identifier(path: str) -> Identifier:
    try:
        return load_identifier(path)
    except CatlrError as error:
        raise CatlrError(f"{path}: {error}") from error


def _predict_files(
    model: Model, identifier: Identifier | None, files: list[File]
) -> Iterator[tuple[str, str, float]]:
    def predict_file(file: File, data: bytes) -> tuple[str, str, float]:
        if not identifier:
            probability = model.compute_probability(data)
            return file.name, model.label(probability), probability
        detection = detect_in_image(model, read_image(data))
        label = model.label(probability := detection.prediction.probability)
        if label == model.classes[1]:
            label = identifier.identify([Crop(crop_object(detection))])
        return file.name, label, probability

    with show_progress("Predicting", hidden=sys.stdout.isatty()) as progress:
        for result in process_files(predict_file, files, progress):
            if isinstance(result, SkippedFile):
                print_notes(skipped=[result])
            else:
                yield result


def _find_images(path: Path) -> list[File]:
    if not path.is_dir():
        return [wrap_path(path, str(path))]
    images, others = partition_images(list_directory(path))
    print_notes(describe_ignored_files(others))
    if not images:
        raise CatlrError(f"There are no images in {path}.")
    return [replace(file, name=str(path / file.name)) for file in images]
