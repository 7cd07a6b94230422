"""catlr check: check solutions to the exercise, and name their mistakes."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from functools import partial
from pathlib import Path

from catlr.cli.arguments import expand_paths
from catlr.cli.console import print_message, show_progress
from catlr.homework import reports
from catlr.homework.discovery import find_submissions, is_classmate_file
from catlr.homework.processes import ResourceLimits
from catlr.homework.results import SubmissionResult
from catlr.homework.runner import check_submissions
from catlr.homework.sources import read_sources
from catlr.io.text import format_list

MAX_LIMIT = 100_000  # seconds or MB


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Submitted code runs in a sandbox, without your files or the network."
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", help=".py or .ipynb files, or directories"
    )
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print one object per submission")
    formats.add_argument(
        "--csv",
        action="store_true",
        help="print one row per submission, and a count of each mistake (default for a directory)",
    )
    parser.add_argument(
        "--no-sandbox",
        action="store_true",
        help="run the code with your permissions and libraries; for your own code only",
    )
    add_limit_arguments(parser)


def add_limit_arguments(parser: ArgumentParser) -> None:
    """Add --timeout and --max-memory."""
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=_parse_limit,
        default=ResourceLimits.timeout,
        help="the CPU time for each function (default: %(default)s)",
    )
    parser.add_argument(
        "--max-memory",
        metavar="MB",
        type=_parse_limit,
        default=ResourceLimits.memory_mb,
        help="the memory for each submission (default: %(default)s)",
    )


def run_command(arguments: Namespace) -> int:
    """Print a report on every submission. Return 1 if any check failed."""
    given_paths = expand_paths(arguments.paths)
    paths = _collect_submissions(given_paths)
    limits = ResourceLimits(arguments.timeout, arguments.max_memory, not arguments.no_sandbox)
    is_withheld = partial(is_classmate_file, directories=[p.resolve() for p in given_paths])
    loaders = [partial(read_sources, path, is_withheld) for path in paths]
    with show_progress("Checking") as progress:
        checks = check_submissions(loaders, limits, progress)
    results = list(map(SubmissionResult, map(str, paths), checks))

    if arguments.json:
        sys.stdout.write(reports.format_json_report(results))
    elif arguments.csv or any(path.is_dir() for path in given_paths):
        sys.stdout.write(reports.format_csv_report(results))
        print_message(f"Passed: {sum(result.passed for result in results)} of {len(results)}.")
        for mistake, count in reports.count_mistakes(results).most_common():
            print_message(f"{count:>5}  {mistake}")
    else:
        sys.stdout.write(reports.format_text_report(results))
    return 0 if all(result.passed for result in results) else 1


def _collect_submissions(paths: list[Path]) -> list[Path]:
    collected = []
    for path in paths:
        submissions, ignored = find_submissions(path)
        collected += submissions
        if ignored:
            names = format_list(map(str, ignored))
            print_message(f"Ignored, because they are not .py or .ipynb files: {names}.")
    return list(dict.fromkeys(collected))


def _parse_limit(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= MAX_LIMIT:
            return float(text)
    raise ArgumentTypeError(f"must be a number above 0 and up to {MAX_LIMIT}, not {text!r}")
