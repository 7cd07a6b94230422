"""The tables among a dataset's files, as columns of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable

from catlr.datasets.label_table import IMAGE_WORDS, LABEL_WORDS, Column, is_header
from catlr.datasets.split_names import remove_split_word
from catlr.errors import CatlrError
from catlr.io import limits
from catlr.io.decoding import decode_text
from catlr.io.files import File

TABLE_SUFFIXES = (".csv", ".tsv")
UNREAD_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers", ".jsonl", ".parquet")
PREDICTION_HEADER = b"path,label,probability"  # what `catlr predict` writes
DELIMITERS = ",;\t|"
WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")  # pandas writes 1 as 1.0

Rows = list[list[str]]


def is_table(file: File) -> bool:
    """Accept labels.txt and train.txt, but not README.txt, nor a table of predictions."""
    if file.suffix == ".txt":
        return remove_split_word(file.stem).lower() in {"", *LABEL_WORDS}
    if file.suffix not in TABLE_SUFFIXES + UNREAD_SUFFIXES or "submission" in file.stem.lower():
        return False
    return file.read_header().splitlines()[:1] != [PREDICTION_HEADER]


def read_columns(file: File, is_image: Callable[[str], bool]) -> list[Column]:
    """Parse the table `file`. Raises `CatlrError` if it is unreadable or too large."""
    text = decode_text(file.read(limits.TABLE_SIZE))
    delimiters = [d for d in DELIMITERS + " " * (file.suffix == ".txt") if d in text] or [","]
    candidates = (_split_cells(text, delimiter) for delimiter in delimiters)
    (_, key), rows = max(
        ((_count_images(rows, is_image), rows) for rows in candidates),
        key=lambda candidate: (candidate[0][0], sum(map(len, candidate[1]))),  # images, then cells
    )
    header, rows = _separate_header([row for row in rows if row[key:]], key, is_image)
    limits.TABLE_SIZE.check(len(header) * len(rows), "Padded to one width, its rows would take")
    exists = [is_image(row[key]) for row in rows]
    columns = []
    for index, name in enumerate(header):
        cells = [row[index] if row[index:] else "" for row in rows]
        values = Counter(cell for cell, found in zip(cells, exists, strict=True) if found and cell)
        columns.append(Column(name or str(index + 1), cells, values, sum(map(is_image, {*cells}))))
    return columns


def _split_cells(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [[cell.strip() for cell in row] for row in reader if any(row)]
    except csv.Error as error:
        raise CatlrError(f"Line {reader.line_num:,} is not valid CSV: {error}.") from error
    return [[m[1] if (m := WHOLE_NUMBER.fullmatch(cell)) else cell for cell in row] for row in rows]


def _count_images(rows: Rows, is_image: Callable[[str], bool]) -> tuple[int, int]:
    """Return the most images that one column names, and the index of that column."""
    cells = {(index, cell) for row in rows for index, cell in enumerate(row)}
    counts = Counter(index for index, cell in cells if is_image(cell))
    return max(((count, index) for index, count in counts.items()), default=(0, 0))


def _separate_header(
    rows: Rows, key: int, is_image: Callable[[str], bool]
) -> tuple[list[str], Rows]:
    """Return (header, rows below it). Titles, and rows of missing images, may surround a header."""
    if not (records := [row for row in rows if is_image(row[key])] or rows[1:]):
        return [], []
    width, filled_count = max(map(len, records)), min(sum(map(bool, row)) for row in records)
    min_count = max(filled_count - 1, min(width, 2))  # a column of row numbers may have no header
    record_cells = {(index, cell) for row in records for index, cell in enumerate(row) if cell}
    candidates = [(False, -1)]
    for index, row in enumerate(rows[: rows.index(records[:3][-1])]):  # a title may match an image
        is_named = any(is_header(cell, IMAGE_WORDS | {"id"}) for cell in row)
        if is_image(row[key]) or re.search(r"\d", row[key]) or sum(map(bool, row)) < min_count:
            continue
        if is_named or record_cells.isdisjoint(enumerate(row)):
            candidates.append((is_named, index))
    index = max(candidates)[1]
    header = rows[index] if index >= 0 else []
    return header + [""] * (width - len(header)), rows[index + 1 :]
