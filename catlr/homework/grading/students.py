"""Group an export's files by student, following Moodle's or Canvas's naming."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from catlr.errors import CatlrError
from catlr.homework.discovery import SUFFIXES, is_support_file
from catlr.homework.grading.listing import Entry, ExportLister

# The name of a directory, or with `rest` of a file.
MOODLE_NAME = re.compile(r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<rest>.*)")
CANVAS_NAME = re.compile(
    r"(?P<name>.+?)_(?P<late>(?i:late)_)?(?P<id>\d+)_"
    r"(?:(?P<upload>\d+)_(?P<rest>.+)|(?:text|link)\.html)"
)
CANVAS_RESUBMISSION = re.compile(r"-\d+(?=\.\w+$)")  # Canvas renames a second helpers.py


@dataclass
class Student:
    """One student's uploads. Their names are relative to the student's own directory."""

    id: str
    name: str
    is_late: bool | None = None  # only Canvas tells
    entries: list[Entry] = field(default_factory=list)


@dataclass(frozen=True)
class Export:
    """A class. `ignored_names` are the top-level files that belong to no student."""

    platform: str  # "moodle", "canvas" or ""
    students: list[Student]
    ignored_names: list[str]


def read_export(path: Path, output_directory: Path) -> Export:
    """Return the students in a directory or a ZIP, in name order.

    Raises:
        CatlrError: The export is unreadable, exceeds a limit, or has no student.
    """
    groups = _group_by_top_level(ExportLister().list_export(path, output_directory))
    while len(groups) == 1 and _is_wrapper(*next(iter(groups.items())), path.stem):
        groups = _group_by_top_level([*_strip_top_level(next(iter(groups.values())))])
    platform = _detect_platform(list(groups))
    has_directories = any(_is_directory(entries) for entries in groups.values())

    students: dict[str, Student] = {}
    ignored_names = []
    for name, entries in groups.items():
        if student := _identify_student(platform, name, entries, has_directories):
            known = students.setdefault(student.id, replace(student, entries=[]))
            known.entries += student.entries
            known.is_late = known.is_late or student.is_late
        else:
            ignored_names.append(name)
    if not students:
        raise CatlrError(f"There is no student's work in {path}.")
    ordered = sorted(students.values(), key=lambda student: (student.name.casefold(), student.id))
    return Export(platform, ordered, ignored_names)


def _identify_student(
    platform: str, name: str, entries: list[Entry], has_directories: bool
) -> Student | None:
    """Return the owner of the top-level file or directory `name`, with `entries` renamed."""
    if not platform:
        if _is_directory(entries):
            name = re.sub(r"(?i)\.zip$", "", name)
            return Student(name, name, entries=[*_strip_top_level(entries)])
        file = entries[0].file
        is_work = file.suffix in (*SUFFIXES, ".zip", ".rar", ".7z") or not has_directories
        is_work = is_work and not is_support_file(file)
        return Student(file.stem, file.stem, entries=entries) if is_work else None
    if platform == "moodle" and (match := MOODLE_NAME.fullmatch(name)):
        return Student(
            match["id"], match["name"], None, [*_strip_top_level(entries, match["rest"])]
        )
    if platform == "canvas" and (match := CANVAS_NAME.fullmatch(name)):
        own_name = CANVAS_RESUBMISSION.sub("", match["rest"] or "text.html")
        renamed = _strip_top_level(entries, own_name)
        uploads = [replace(entry, version=int(match["upload"] or 0)) for entry in renamed]
        return Student(match["id"], match["name"], bool(match["late"]), uploads)
    return None


def _detect_platform(names: list[str]) -> str:
    if any(map(MOODLE_NAME.fullmatch, names)):
        return "moodle"
    # Names such as ann_2024_01_neuron.py also match, but their number is not one student's own.
    owners = [(match["name"], match["id"]) for match in map(CANVAS_NAME.fullmatch, names) if match]
    has_own_ids = len(set(owners)) == len({student_id for _, student_id in owners})
    return "canvas" if owners and 2 * len(owners) >= len(names) and has_own_ids else ""


def _is_wrapper(name: str, entries: list[Entry], export_name: str) -> bool:
    """Return whether the only top-level directory holds the class, and is not one student's."""
    children = _group_by_top_level([*_strip_top_level(entries)])
    if not _is_directory(entries) or not children or _detect_platform([name]):
        return False
    has_code = any(child.lower().endswith(SUFFIXES) for child in children)
    is_class = len(children) > 1 and not has_code
    return is_class or name == export_name or bool(_detect_platform(list(children)))


def _is_directory(entries: list[Entry]) -> bool:
    return any(entry.is_directory or len(entry.file.parts) > 1 for entry in entries)


def _group_by_top_level(entries: list[Entry]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.file.parts[0], []).append(entry)
    return groups


def _strip_top_level(entries: list[Entry], replacement: str = "") -> Iterator[Entry]:
    for entry in entries:
        if name := "/".join(filter(None, [replacement, *entry.file.parts[1:]])):
            yield replace(entry, file=replace(entry.file, name=name))
