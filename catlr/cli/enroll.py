"""catlr enroll: learn to name cats, from one directory of images for each."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from catlr.cli.console import print_message, print_notes, show_progress
from catlr.errors import CatlrError
from catlr.io.atomic import write_atomically
from catlr.io.batch import SkippedFile, process_files
from catlr.io.files import File, describe_ignored_files, list_directory, partition_images
from catlr.io.images import read_image
from catlr.io.text import format_list
from catlr.linear.logistic import Vector
from catlr.models.checker import checker
from catlr.monitoring.identification import check_names, enroll_cats, extract_cat_features

RECOMMENDED_IMAGE_COUNT = 20


def add_arguments(parser: ArgumentParser) -> None:
    description = "has a subdirectory of images for each cat, with the cat's name"
    parser.add_argument("directory", metavar="DIRECTORY", type=Path, help=description)
    parser.add_argument("--out", metavar="FILE", type=Path, required=True, help="for --identify")


def run_command(arguments: Namespace) -> int:
    """Save the cats' neurons. An unreadable image, or one without a cat, is left out."""
    files_by_name = _group_images(arguments.directory)
    check_names(files_by_name)
    checker().extractor.load()
    features_by_name = {}
    for name, files in files_by_name.items():
        with show_progress("Reading") as progress:
            results = list(process_files(_read_features, files, progress))
        print_notes(skipped=[result for result in results if isinstance(result, SkippedFile)])
        if not (rows := [result for result in results if not isinstance(result, SkippedFile)]):
            raise CatlrError(f"{arguments.directory / name} has no usable image of a cat.")
        advice = f" {RECOMMENDED_IMAGE_COUNT} or more would tell it from strangers better."
        print_message(
            f"Images of {name}: {len(rows)}.{advice * (len(rows) < RECOMMENDED_IMAGE_COUNT)}"
        )
        features_by_name[name] = np.array(rows).T
    write_atomically(arguments.out, enroll_cats(features_by_name).serialize())
    print_message(f"Saved {arguments.out}. Give it to watch or predict with --identify.")
    return 0


def _group_images(directory: Path) -> dict[str, list[File]]:
    if not directory.is_dir():
        raise CatlrError(f"{directory} is not a directory.")
    images, others = partition_images(list_directory(directory))
    print_notes(describe_ignored_files(others))
    if ungrouped := [file.name for file in images if len(file.parts) == 1]:
        raise CatlrError(f"Move {format_list(ungrouped)} into a subdirectory with the cat's name.")
    files_by_name: dict[str, list[File]] = {}
    for file in images:
        files_by_name.setdefault(file.parts[0], []).append(file)
    return files_by_name


def _read_features(file: File, data: bytes) -> Vector:
    if (x := extract_cat_features(read_image(data))) is None:
        raise CatlrError("The checker finds no cat in it.")
    return x
