"""The readings that a dataset's tables give, once their rows are matched with the images."""

import posixpath
from collections import defaultdict
from functools import cache

from catlr.datasets.classes import normalize_class_name
from catlr.datasets.label_table import LABEL_WORDS, Column, Table
from catlr.datasets.path_labels import MAX_DEPTH, Roles
from catlr.datasets.readings import NO_COLUMN, Rank, Reading, ReadingOptions, unify_spellings
from catlr.datasets.split_names import Role, find_role
from catlr.io.files import File, split_path
from catlr.io.text import format_list


class ImageIndex:
    """Finds images by the end of their path, in any letter case, with or without the suffix."""

    def __init__(self, images: list[File], roles: Roles) -> None:
        self.roles, self._split_reference = roles, cache(_split_reference)
        self._files: dict[tuple[str, ...], list[File]] = defaultdict(list)
        self._directories: set[str] = set()
        for file in images:
            *directories, name = _split_reference(file.name)
            self._directories.update(directories)
            for last_part in {name, posixpath.splitext(name)[0]}:
                for start in range(len(directories) + 1):
                    self._files[*directories[start:], last_part].append(file)
        for *directories, stem in list(self._files):
            if stem.isdigit():  # a spreadsheet saves the id 007 as 7
                key = (*directories, stem.lstrip("0") or "0")
                self._files.setdefault(key, self._files[*directories, stem])

    def has_image(self, reference: str) -> bool:
        """Return whether some image has the file name that `reference` ends in."""
        return self._split_reference(reference)[-1:] in self._files

    def find_images(
        self, reference: str, table: File, role: Role | None, row: set[str]
    ) -> list[File]:
        """Return the best matches: near `table`, in the split `role`, in a directory in `row`."""
        parts = self._split_reference(reference)
        start = next((i for i in range(len(parts)) if parts[i:] in self._files), 0)
        files = self._files.get(parts[start:], [])
        if start and parts[start - 1] in self._directories:  # b/1.jpg is not a/1.jpg
            files = [file for file in files if parts[start - 1] in _split_reference(file.name)]
        if len(files) < 2:
            return files
        scores = [
            (
                len(posixpath.commonprefix([file.parts, table.parts])),
                self.roles.get(file) == role,
                len(row.intersection(file.parts[:-1])),
            )
            for file in files
        ]
        best = max(scores)
        return [file for file, score in zip(files, scores, strict=True) if score == best]


def list_table_readings(
    tables: list[Table], index: ImageIndex, options: ReadingOptions, causes: list[str]
) -> tuple[list[Reading], dict[File, Role], str]:
    """Return a reading for each label column, the splits that `tables` give, and their source.

    Columns of several tables are joined if they have one header, or headers such as "label".
    A row that fits several images adds to `causes`, unless `options` have chosen the column.
    """
    roles: dict[File, Role] = {}
    split_sources: dict[str, None] = {}
    reasons: dict[str, str] = {}
    joined: dict[str | int, list[tuple[Table, Column, list[File | None]]]] = defaultdict(list)
    for table in tables:
        references = _get_column(table.image_columns, options.image_column)
        splits = _get_column(table.split_columns, options.split_column)
        if not references:
            continue
        table_role, files = find_role(table.file.stem), list[File | None]()
        for row_index, reference in enumerate(references.cells):
            role = (splits and splits.roles.get(splits.cells[row_index])) or table_role
            row = {column.cells[row_index] for column in table.label_columns}
            matches = index.find_images(reference, table.file, role, row)
            files.append(file := matches[0] if len(matches) == 1 else None)
            if file and role:
                split_sources[f"the column “{splits.name}”" if splits else table.file.name] = None
                if roles.setdefault(file, role) != role:
                    reasons[file.name] = f"It is listed as both {roles[file]} and {role}."
            elif len(matches) > 1:
                names = format_list((file.name for file in matches), max_count=3)
                reasons[reference] = f"“{reference}” in {table.file.name} could be any of {names}."
                causes += [] if causes or options.label_column else [reasons[reference]]
            elif reference and not file:
                reasons[reference] = f"It is in {table.file.name}, but missing."
        named = [column for column in table.label_columns if column.has_header(LABEL_WORDS)]
        for column in table.label_columns:
            key = named.index(column) if column in named else normalize_class_name(column.name)
            joined[key].append((table, column, files))
    readings = [_build_reading(columns, reasons.copy()) for columns in joined.values()]
    return [r for r in readings if r.class_names], roles, format_list(split_sources)


def _get_column(candidates: list[Column], name: str | None) -> Column | None:
    candidates = [] if name == NO_COLUMN else candidates
    return min(candidates, key=lambda column: column.name != name, default=None)


def _build_reading(
    columns: list[tuple[Table, Column, list[File | None]]], reasons: dict[str, str]
) -> Reading:
    names: dict[File, str] = {}
    for _, column, files in columns:
        for file, name in zip(files, column.cells, strict=True):
            if not file or not name or (first := names.setdefault(file, name)) == name:
                continue
            if normalize_class_name(first) != normalize_class_name(name):
                reasons[file.name] = f"It is listed as both {first} and {name}."
    class_names = unify_spellings({f: name for f, name in names.items() if f.name not in reasons})
    header, tables = columns[0][1].name, format_list(table.file.name for table, _, _ in columns)
    rank = Rank.NAMED if columns[0][1].has_header(LABEL_WORDS) else Rank.PLAUSIBLE
    source = f"the column “{header}” of {tables}"
    return Reading(source, class_names, rank, ReadingOptions(header), skip_reasons=reasons)


def _split_reference(reference: str) -> tuple[str, ...]:
    return split_path(reference.replace("\\", "/").lower())[-MAX_DEPTH:]
