"""Every reading of a dataset is listed. One is taken only if it has no rival of its rank."""

from dataclasses import replace

from catlr.datasets.classes import normalize_class_name
from catlr.datasets.label_table import FLAG_WORDS, Table, classify_columns
from catlr.datasets.layout import Layout, build_layout
from catlr.datasets.path_labels import list_path_readings
from catlr.datasets.readings import (
    DIRECTORIES,
    LAYOUT_HINT,
    MAX_LISTED_COUNT,
    NO_COLUMN,
    AmbiguousDatasetError,
    Rank,
    Reading,
    ReadingOptions,
    SingleClassError,
)
from catlr.datasets.table_files import UNREAD_SUFFIXES, is_table, read_columns
from catlr.datasets.table_labels import ImageIndex, list_table_readings
from catlr.errors import CatlrError, LayoutError
from catlr.io.files import File
from catlr.io.text import format_list


def infer_layout(images: list[File], others: list[File], options: ReadingOptions) -> Layout:
    """Return the class and split of `images`. `others` are the files that are not images.

    Raises:
        AmbiguousDatasetError: `options` leave several readings, or more than two classes.
        LayoutError: No reading has two classes, or none fits `options`.
    """
    if not images:
        raise LayoutError(f"No images were found. {LAYOUT_HINT}")
    path_readings, files = list_path_readings(images), list(filter(is_table, others))
    index = ImageIndex(images if files else [], path_readings[0].roles)
    tables, causes = _read_tables(files, index, options)
    readings, is_table_used = [], bool(options.label_column)
    for choice in _list_column_choices(tables, options, causes):
        candidates, roles, split_source = list_table_readings(tables, index, choice, causes)
        is_table_used |= bool(candidates or set(roles.values()) - {"train"})
        if options.label_column in (None, NO_COLUMN):
            candidates += path_readings
        for reading in _select_readings(candidates, choice):
            column = reading.options.label_column
            needs_classes = len(reading.class_sizes) > (2 if column else 1)
            classes = tuple(reading.class_sizes)[:2] if needs_classes else choice.classes
            column = column or (NO_COLUMN if files else None)
            selection = replace(choice, label_column=column, classes=classes)
            reading = replace(reading, options=selection, roles={**index.roles, **roles})
            readings.append(replace(reading, split_source=split_source or "the paths"))
    if not is_table_used or not readings[0].class_names:
        causes += [f"{f.name} must be saved as CSV." for f in files if f.suffix in UNREAD_SUFFIXES]
        causes += [
            f"No row of {table.file.name} names an image and its class."
            for table in tables
            if table.image_columns or readings[0].source != DIRECTORIES
        ]
    used_files = tuple(table.file for table in tables if table.image_columns)
    return build_layout(images, _get_only_reading(readings, causes, images), used_files)


def _get_only_reading(readings: list[Reading], causes: list[str], images: list[File]) -> Reading:
    """Raises `LayoutError` unless there is one, with two classes, and no `causes` for refusal."""
    reading, class_count = readings[0], len(readings[0].class_sizes)
    if len(readings) > 1:
        disagreement = _describe_disagreement(readings)
        causes.append(f"The dataset can be read in {len(readings):,} ways.{disagreement}")
    elif class_count > 2:
        causes.append(f"Two classes are needed, but found {class_count:,}.")
    elif class_count < 2:
        if causes or any(reading.roles.values()) or 0 < len(reading.class_names) < len(images):
            found = f"Two classes are needed, but found {reading.describe_classes()}."
            raise LayoutError(" ".join([*causes, found, LAYOUT_HINT]))
        raise SingleClassError(next(iter(reading.class_sizes), None), images)
    if causes:
        raise AmbiguousDatasetError(" ".join(causes), readings)
    return reading


def _read_tables(
    files: list[File], index: ImageIndex, options: ReadingOptions
) -> tuple[list[Table], list[str]]:
    """Return the tables, and why the other `files` cannot be used. Check the named columns."""
    tables, causes, headers = [], [], []
    for file in (file for file in files if file.suffix not in UNREAD_SUFFIXES):
        try:
            columns = read_columns(file, index.has_image)
            tables.append(classify_columns(file, columns, options))
            headers += [column.name for column in columns + tables[-1].label_columns]
        except CatlrError as error:
            causes += [] if options.label_column else [f"{file.name}: {error}"]
    for name in filter(None, (options.label_column, options.image_column, options.split_column)):
        if normalize_class_name(name) not in map(normalize_class_name, [*headers, NO_COLUMN]):
            found = format_list(f"“{header}”" for header in dict.fromkeys(headers))
            raise LayoutError(f"No table has a column “{name}”. Found {found or 'none'}.")
    return tables, causes


def _list_column_choices(
    tables: list[Table], options: ReadingOptions, causes: list[str]
) -> list[ReadingOptions]:
    """Return `options` with each image and split column to choose. Add invalid ones to `causes`."""
    images = [c.name for t in tables for c in t.image_columns if len(t.image_columns) > 1]
    splits = [c.name for t in tables for c in t.split_columns if len(t.split_columns) > 1]
    for column in (column for table in tables for column in table.split_columns):
        if invalid := [value for value in column.values if not column.roles[value]]:
            causes.append(f"“{invalid[0]}” in the column “{column.name}” is not a split.")
            splits = [*(name for name in splits if name != column.name), NO_COLUMN]
    choices = [replace(options, image_column=name) for name in dict.fromkeys(images)] or [options]
    combined = [replace(c, split_column=name) for c in choices for name in dict.fromkeys(splits)]
    return (combined or choices)[:MAX_LISTED_COUNT]


def _select_readings(readings: list[Reading], options: ReadingOptions) -> list[Reading]:
    """Return the readings of the highest rank that fit `options`, one for each way to divide."""
    if options.classes:
        keys = set(map(normalize_class_name, options.classes))
        matches = [_keep_classes(r, keys) for r in readings if keys <= r.class_keys]
        if not matches:
            raise LayoutError(
                f"No reading has the classes “{options.classes[0]}” and “{options.classes[1]}”. "
                f"Found {format_list(reading.describe_classes() for reading in readings)}."
            )
        by_column = {reading.options.label_column: reading for reading in matches[::-1]}
        readings = list(by_column.values())[::-1]  # of the paths' readings, only the outermost
    named_keys = {key for r in readings if r.rank == Rank.NAMED for key in r.class_keys}
    if named_keys:  # directories that are clearly classes must agree with a label column
        readings = [
            replace(r, rank=Rank.NAMED) if _are_class_directories(r, named_keys) else r
            for r in readings
        ]
    if not readings:
        raise LayoutError(f"No row names an image and has a value in “{options.label_column}”.")
    top_rank = max(reading.rank for reading in readings)
    selected: list[Reading] = []
    for reading in sorted(readings, key=lambda reading: -reading.rank):
        twin = next((other for other in selected if _are_equivalent(reading, other)), None)
        if twin and reading.rank != Rank.INCIDENTAL:
            selected[selected.index(twin)] = max(twin, reading, key=_rate_class_names)
        elif not twin and reading.rank == top_rank:
            selected.append(reading)
    return selected


def _keep_classes(reading: Reading, keys: set[str]) -> Reading:
    kept = {name for name in reading.class_sizes if normalize_class_name(name) in keys}
    class_names = {file: name for file, name in reading.class_names.items() if name in kept}
    others = (file.name for file in reading.class_names if file not in class_names)
    reasons = {**reading.skip_reasons, **dict.fromkeys(others, "It is in neither chosen class.")}
    return replace(reading, class_names=class_names, skip_reasons=reasons)


def _are_class_directories(reading: Reading, label_keys: set[str]) -> bool:
    is_plausible = reading.source == DIRECTORIES and reading.rank == Rank.PLAUSIBLE
    return is_plausible and (reading.has_evident_positive or bool(reading.class_keys & label_keys))


def _are_equivalent(first: Reading, second: Reading) -> bool:
    """Return whether they divide their common images alike, as a class's name and number do."""
    pairs = set()
    for file, name in first.class_names.items():
        if file in second.class_names:
            pairs.add((name, second.class_names[file]))
        if len(pairs) > len(first.class_sizes):
            return False
    keys = [(normalize_class_name(a), normalize_class_name(b)) for a, b in pairs]
    # Both may have "cat" and "dog", with the images swapped.
    is_swapped = any(a != b and a in second.class_keys for a, b in keys)
    return len(pairs) == len(dict(keys)) == len({b for _, b in keys}) > 0 and not is_swapped


def _rate_class_names(reading: Reading) -> tuple[int, ...]:
    """Of equivalent readings, prefer words to 0 and 1, then a header, then more images."""
    has_words = not reading.class_keys <= FLAG_WORDS
    return has_words, reading.rank, len(reading.class_names), reading.has_evident_positive


def _describe_disagreement(readings: list[Reading]) -> str:
    first, second = (reading.class_names for reading in readings[:2])
    names = [file.name for file, name in first.items() if second.get(file, name) != name]
    has_same_classes = readings[0].class_sizes.keys() == readings[1].class_sizes.keys()
    return f" They disagree on {format_list(names, 3)}." if names and has_same_classes else ""
