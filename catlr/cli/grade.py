"""catlr grade: grade a class's submissions in the sandbox, and write marks and feedback."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from catlr.cli.check import add_limit_arguments
from catlr.cli.console import print_message, show_progress
from catlr.homework.grading.grades import MAX_SCORE, grade_students
from catlr.homework.grading.outputs import build_output_files
from catlr.homework.grading.students import read_export
from catlr.homework.processes import ResourceLimits
from catlr.io.atomic import write_atomically
from catlr.io.text import format_list


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "export",
        metavar="EXPORT",
        type=Path,
        help="a Moodle or Canvas export, or one directory or ZIP per student; as a ZIP or not",
    )
    parser.add_argument(
        "--output-directory",
        metavar="DIRECTORY",
        type=Path,
        required=True,
        help="for grades.csv, the feedback and the import file, which replace an earlier run's",
    )
    add_limit_arguments(parser)


def run_command(arguments: Namespace) -> int:
    """Write the results, and print the paths of those for the whole class."""
    directory = arguments.output_directory
    export = read_export(arguments.export, directory)
    if export.ignored_names:
        print_message(f"Ignored, as no student's work: {format_list(export.ignored_names)}.")
    directory.mkdir(parents=True, exist_ok=True)  # fails before the slow part
    limits = ResourceLimits(arguments.timeout, arguments.max_memory)
    with show_progress("Grading") as progress:
        grades = grade_students(export.students, limits, progress)

    (directory / "feedback").mkdir(exist_ok=True)
    for name, text in build_output_files(export.platform, grades).items():
        write_atomically(directory / name, text.encode(errors="replace"))
        if "/" not in name:
            print(directory / name)
    for grade in grades:
        if grade.problem:
            print_message(f"{grade.student.name}: {grade.problem}")
    full_count = sum(grade.score == MAX_SCORE for grade in grades)
    print_message(f"Students with the full score: {full_count} of {len(grades)}.")
    return 0
