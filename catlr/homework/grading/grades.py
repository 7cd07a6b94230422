"""Choose the file to grade for each student, check it, and count the marks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from catlr.errors import CatlrError
from catlr.homework.discovery import SUFFIXES, is_support_file
from catlr.homework.grading.listing import Entry
from catlr.homework.grading.students import Student
from catlr.homework.mistakes import Mistake
from catlr.homework.processes import ResourceLimits
from catlr.homework.results import (
    FILE_CHECK,
    REQUIRED_FUNCTIONS,
    UNWRITTEN_MISTAKES,
    CheckResult,
    summarize_findings,
)
from catlr.homework.runner import check_submissions
from catlr.homework.sources import Sources, collect_sources, extract_code, read_text
from catlr.io.files import File
from catlr.io.text import format_list
from catlr.parallel import ProgressCallback

MAX_SCORE = len(REQUIRED_FUNCTIONS)  # optional functions get feedback, but cannot cost a mark
MAX_CHECKED_FILES = 5  # per student
# The course's own template has blanks that Python rejects.
TEMPLATE_MISTAKES = UNWRITTEN_MISTAKES | {
    mistake.identifier
    for mistake in (Mistake.UNDEFINED_NAME, Mistake.SYNTAX_ERROR, Mistake.UNREADABLE_FILE)
}


@dataclass(frozen=True)
class Grade:
    """The result of one student. `checks` is empty if they have no script or notebook."""

    student: Student
    file_name: str
    checks: list[CheckResult]

    @property
    def score(self) -> int:
        return sum(check.passed for check in self.checks if check.function in REQUIRED_FUNCTIONS)

    @property
    def mistakes(self) -> set[str]:
        return {mistake for check in self.checks for mistake in check.mistakes}

    @property
    def problem(self) -> str:
        """Why nothing could be graded, or what else the teacher should look at; or ""."""
        entries = [entry for entry in self.student.entries if not entry.is_directory]
        problems = [f"{entry.file.name}: {entry.error}" for entry in entries if entry.error]
        for check in self.checks:
            if check.function == FILE_CHECK:
                problems.append(f"{self.file_name}: {' '.join(check.message.splitlines())}")
        if self.checks and not self.score and self.mistakes <= UNWRITTEN_MISTAKES:
            problems.append(f"No function of the exercise is written in {self.file_name}.")
        if not self.checks and not problems:
            names = format_list(entry.file.name for entry in entries)
            return f"No solution as .py or .ipynb among: {names}." if names else "No files."
        return " ".join(problems)


def grade_students(
    students: list[Student], limits: ResourceLimits, progress: ProgressCallback
) -> list[Grade]:
    """Grade each student's best-ranked file or, while that looks like a template, the next one.

    Raises `CatlrError` if the sandbox is unavailable.
    """
    grades = [Grade(student, "", []) for student in students]
    candidates = list(map(_rank_files, students))
    for rank in range(MAX_CHECKED_FILES):
        files = {
            index: candidates[index][rank]
            for index, grade in enumerate(grades)
            if rank < len(candidates[index]) and _measure_attempt(grade) < 3
        }
        loaders = [partial(_collect_own_sources, students[i], file) for i, file in files.items()]
        results = check_submissions(loaders, limits, progress)
        for (index, file), checks in zip(files.items(), results, strict=True):
            grade = Grade(students[index], file.name, _reassign_model_failure(checks))
            grades[index] = max(grades[index], grade, key=_measure_attempt)
    return grades


def _reassign_model_failure(checks: list[CheckResult]) -> list[CheckResult]:
    """Let `model` take a failure that only it revealed, or writing it would cost a mark."""
    for blamed in checks:
        if (
            blamed.mistakes == [Mistake.BREAKS_CALLER.identifier]
            and "\nIn model:" in blamed.message
        ):
            message = f"The cause is in {blamed.function}. {blamed.message}"
            changes = {
                blamed.function: summarize_findings(blamed.function, []),
                "model": replace(blamed, function="model", message=message),
            }
            return [changes.get(check.function, check) for check in checks]
    return checks


def _measure_attempt(grade: Grade) -> int:
    """Return 0 for no file, 1 for an untouched template, 2 for a possible one, 3 for an attempt."""
    if not grade.checks:
        return 0
    if grade.score or grade.mistakes - TEMPLATE_MISTAKES:
        return 3
    return 2 if grade.mistakes - UNWRITTEN_MISTAKES else 1


def _rank_files(student: Student) -> list[File]:
    """Return the scripts and notebooks: the whole exercise before a helper, then latest first."""

    def compute_rank(entry: Entry) -> tuple[object, ...]:
        try:
            code = extract_code(entry.file.name, read_text(entry.file))
        except CatlrError:
            code = ""
        bindings = r"(?m)^[ \t]*(?:def\s+{0}\b|{0}\s*=|from\s.*\b{0}\b)"
        count = sum(bool(re.search(bindings.format(name), code)) for name in REQUIRED_FUNCTIONS)
        numbers = [int(digits[:9]) for digits in re.findall(r"\d+", entry.file.name)]
        is_exercise = 2 * count > MAX_SCORE
        return is_exercise, entry.version, count, -code.count("NotImplementedError"), numbers

    entries = [
        entry
        for entry in student.entries
        if entry.file.suffix in SUFFIXES and not (entry.is_directory or is_support_file(entry.file))
    ]
    if len(entries) > 1:
        entries.sort(key=compute_rank, reverse=True)
    return [entry.file for entry in entries]


def _collect_own_sources(student: Student, main_file: File) -> Sources:
    directory = main_file.parts[:-1]
    # Canvas may have several versions under one name, of which the last is kept.
    modules = {
        entry.file.parts[len(directory) :]: entry.file
        for entry in sorted(student.entries, key=lambda entry: entry.version)
        if entry.file.suffix == ".py" and entry.file.parts[: len(directory)] == directory
    }

    def find_module(name: str) -> Iterator[File]:
        for parts, file in modules.items():
            if parts[0] == name or (len(parts) == 1 and file.stem == name):
                yield replace(file, name="/".join(parts))

    return collect_sources(main_file, find_module)
