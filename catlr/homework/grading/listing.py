"""List an export's files, through nested ZIPs, without extracting anything to disk."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from catlr.errors import CatlrError, LimitError
from catlr.homework.discovery import LIBRARY_DIRECTORY
from catlr.io.archives import list_zip
from catlr.io.files import File, make_unreadable_file, split_path, wrap_bytes, wrap_path
from catlr.io.limits import Limit

EXPORT_SIZE = Limit("CATLR_MAX_EXPORT_MB", 2000, "MB")  # with every ZIP expanded
EXPORT_FILE_COUNT = Limit("CATLR_MAX_EXPORT_FILES", 100_000, "files", scale=1)
MAX_ZIP_DEPTH = 3  # below the export itself
TIME_RESOLUTION = 2  # seconds, as in a ZIP


@dataclass(frozen=True)
class Entry:
    """A file, a directory or an unreadable ZIP. A readable ZIP is a directory of the same name."""

    file: File
    version: float = 0  # a later upload or modification has a greater one
    is_directory: bool = False
    error: str = ""


class ExportLister:
    """Counts what it lists, and raises `LimitError` as soon as the export exceeds a limit."""

    def __init__(self) -> None:
        self._size = self._file_count = 0

    def list_export(self, path: Path, excluded_directory: Path) -> list[Entry]:
        """Return the visible entries of a directory or a ZIP. Raises `CatlrError`."""
        if path.is_dir():
            entries = _walk_directory(path, excluded_directory.resolve())
        elif path.is_file():
            entries = _list_members(wrap_path(path, path.name))
        else:
            raise CatlrError(f"There is no file or directory {path}.")
        return self._expand_zips(entries, depth=1)

    def _expand_zips(self, entries: Iterator[Entry], depth: int) -> list[Entry]:
        visible = [self._count_entry(entry) for entry in entries if not entry.file.is_hidden()]
        expanded = []
        for entry in visible:
            if entry.is_directory or entry.file.suffix != ".zip":
                expanded.append(entry)
                continue
            name = entry.file.name
            if depth > MAX_ZIP_DEPTH:
                raise LimitError(f"{name} is nested over the limit of {MAX_ZIP_DEPTH} ZIPs deep.")
            try:
                members = _list_members(wrap_bytes(name, entry.file.read(EXPORT_SIZE)), f"{name}/")
                expanded += [replace(entry, is_directory=True)]
                expanded += self._expand_zips(members, depth + 1)
            except LimitError:
                raise
            except CatlrError as error:
                expanded.append(replace(entry, error=str(error)))
        return expanded

    def _count_entry(self, entry: Entry) -> Entry:
        self._size += entry.file.size
        self._file_count += 1
        EXPORT_SIZE.check(self._size, f"With {entry.file.name}, the export expands to")
        EXPORT_FILE_COUNT.check(self._file_count, "The export has at least")
        return entry


def _walk_directory(root: Path, excluded_directory: Path) -> Iterator[Entry]:
    """Follow no link: a student's could lead to a classmate's file."""
    for parent, directory_names, file_names in os.walk(root):
        directory_names[:] = [
            name
            for name in directory_names
            if name != LIBRARY_DIRECTORY and Path(parent, name).resolve() != excluded_directory
            if not name.startswith(".")
        ]
        for path in (Path(parent, name) for name in sorted(directory_names + file_names)):
            name = path.relative_to(root).as_posix()
            link = make_unreadable_file(name, "it is a symbolic link")
            file = link if path.is_symlink() else wrap_path(path, name)
            yield Entry(file, path.lstat().st_mtime // TIME_RESOLUTION, path.is_dir())


def _list_members(archive: File, prefix: str = "") -> Iterator[Entry]:
    files = list_zip(archive.open())  # it has neither dates nor empty directories
    with archive.open() as stream:
        try:
            members = zipfile.ZipFile(stream, metadata_encoding="utf-8").infolist()
        except UnicodeDecodeError:
            members = zipfile.ZipFile(stream).infolist()
    versions = {}
    for member in members:
        name = member.filename.replace("\\", "/")
        if name.endswith("/") and split_path(name):
            yield Entry(wrap_bytes(prefix + name.rstrip("/"), b""), is_directory=True)
        with suppress(ValueError, OverflowError):  # some programs write a date of zeros
            versions[name] = datetime(*member.date_time).timestamp() // TIME_RESOLUTION
    for file in files:
        yield Entry(replace(file, name=prefix + file.name), versions.get(file.name, 0))
