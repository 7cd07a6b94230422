"""Arguments that several commands share."""

import glob
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

import catlr
from catlr.errors import CatlrError

if TYPE_CHECKING:
    from catlr.datasets.readings import ReadingOptions
    from catlr.models.model import Model


def add_data_arguments(parser: ArgumentParser) -> None:
    """Add DATA, and the options that `parse_reading_options` collects."""
    description = "starter, course, or the path of a directory, an archive or an .h5 file"
    parser.add_argument("data", metavar="DATA", help=description)
    add = parser.add_argument_group("choosing among several readings of DATA").add_argument
    add("--label-column", metavar="NAME", help="the table column with the classes, or none")
    add("--image-column", metavar="NAME", help="the table column that names the images")
    add("--split-column", metavar="NAME", help="the table column with the splits, or none")
    add("--classes", nargs=2, metavar=("A", "B"), help="the two classes to use")


def parse_reading_options(arguments: Namespace) -> "ReadingOptions":
    """Return the choice among a dataset's readings. Raises `CatlrError` if it is invalid."""
    from catlr.datasets.readings import ReadingOptions

    return ReadingOptions(**{f.name: getattr(arguments, f.name) for f in fields(ReadingOptions)})


def add_model_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--model", metavar="FILE", help="a saved model (default: the cat checker)")


def add_threshold_argument(parser: ArgumentParser) -> None:
    description = "the probability above which the label is positive (default: the model's)"
    parser.add_argument("--threshold", type=_parse_probability, metavar="P", help=description)


def load_selected_model(arguments: Namespace) -> "Model":
    """Return the model of `--model`, with the threshold of `--threshold` if that is given."""
    try:
        model = catlr.checker() if arguments.model is None else catlr.load_model(arguments.model)
    except CatlrError as error:
        raise CatlrError(f"{arguments.model or 'The cat checker'}: {error}") from error
    threshold = getattr(arguments, "threshold", None)
    return model if threshold is None else replace(model, threshold=threshold)


def expand_paths(patterns: list[str]) -> list[Path]:
    """Expand wildcards, which cmd.exe does not. An existing or unmatched path stays as it is."""
    paths = []
    for pattern in patterns:
        matches = [] if os.path.lexists(pattern) else sorted(glob.glob(pattern))  # noqa: PTH207
        paths += [Path(match) for match in matches or [pattern]]
    return paths


def _parse_probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"must be a number from 0 to 1, not {text!r}")
