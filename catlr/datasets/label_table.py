"""What each column of a table could hold: the images, their classes or their splits."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from catlr.datasets.classes import normalize_class_name, split_words
from catlr.datasets.readings import NO_COLUMN, ReadingOptions
from catlr.datasets.split_names import Role, find_role
from catlr.errors import CatlrError
from catlr.io.files import File
from catlr.io.formats import IMAGE_SUFFIXES

IMAGE_WORDS = {"file", "filename", "fname", "path", "filepath", "image", "img", "photo", "picture"}
LABEL_WORDS = {"label", "labels", "class", "classes", "classname", "category", "target", "y"}
SPLIT_WORDS = {"split", "partition"}
FILLER_WORDS = {"name", "id", "is", "in", "set", "data", "image", "true"}  # as in "class name"
TRUE_WORDS = {"1", "true", "yes", "y", "x"}
FLAG_WORDS = {"0", "false", "no", "n", *TRUE_WORDS}
MAJORITY = 0.7  # the fraction of a column that decides what it holds, in spite of typos
MIN_ONE_HOT_FRACTION = 0.8  # of the rows; the others have no class or both
MAX_NUMBERED_CLASS_COUNT = 10


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # its header, or else its number
    cells: list[str]
    values: Counter[str]  # the filled cells of the rows whose image exists
    image_count: int = 0  # the distinct cells that name an image

    @cached_property
    def is_numeric(self) -> bool:
        return all(re.fullmatch(r"-?[\d., ]+", value) for value in self.values)

    @cached_property
    def flag_role(self) -> Role | None:
        """The split that a header such as is_test names."""
        words = {word.lower() for word in split_words(self.name)} - FILLER_WORDS - SPLIT_WORDS
        return find_role(words.pop()) if len(words) == 1 else None

    @cached_property
    def roles(self) -> dict[str, Role | None]:
        """The split that each value names, if any."""
        if not (role := self.flag_role):
            return {value: find_role(value) for value in self.values}
        roles = dict.fromkeys(FLAG_WORDS | {""}, "test" if role == "train" else "train")
        true_count = sum(n for value, n in self.values.items() if value.lower() in TRUE_WORDS)
        is_most = role == "validation" and true_count > MAJORITY * len(self.cells)
        roles |= dict.fromkeys(TRUE_WORDS, "" if is_most else role)  # then "valid" means correct
        return {value: find_role(roles.get(value.lower(), value)) for value in [*self.values, ""]}

    def has_header(self, words: set[str]) -> bool:
        return is_header(self.name, words)

    def is_row_counter(self) -> bool:
        numbers = [int(cell) for cell in self.cells if re.fullmatch(r"\d{1,9}", cell)]
        return self.is_numeric and numbers == sorted(numbers) and numbers[:1] in ([0], [1])

    def is_categorical(self) -> bool:
        """Return whether the values could be classes, and not measurements or free text."""
        count, is_named = (
            len({value.lower() for value in self.values}),
            self.has_header(LABEL_WORDS),
        )
        if self.is_numeric and count > MAX_NUMBERED_CLASS_COUNT:
            return False
        return count > 0 if is_named else 2 <= count <= max(3, self.values.total() / 2)

    def is_split(self) -> bool:
        """Return whether the header or most values say so, even if other values are invalid."""
        if not self.values or self.flag_role or self.has_header(SPLIT_WORDS):
            return bool(self.values)
        roles = Counter(filter(None, map(self.roles.get, self.values.elements())))
        min_count = 1 if self.has_header({"set", "subset", "usage"}) else 2
        return len(roles) >= min_count and roles.total() >= MAJORITY * self.values.total()


class Table(NamedTuple):
    file: File
    image_columns: list[Column]  # the candidates for each purpose
    split_columns: list[Column]
    label_columns: list[Column]


def is_header(text: str, words: set[str]) -> bool:
    """Return whether `text` has one of `words` and only fillers besides: not "label_source"."""
    found = {word.lower() for word in split_words(text)}
    return bool(found & words) and found <= words | FILLER_WORDS


def classify_columns(file: File, columns: list[Column], options: ReadingOptions) -> Table:
    """Return the candidates that `options` leave. Raises `CatlrError` if none is safe to use."""
    images, splits, labels = (
        [c for c in columns if name and normalize_class_name(name) == normalize_class_name(c.name)]
        for name in (options.image_column, options.split_column, options.label_column)
    )
    images = images or _find_image_columns([c for c in columns if c not in labels + splits])
    others = [column for column in columns if column not in images + labels + splits]
    flags = [
        column
        for column in others
        if column.values and not column.has_header(LABEL_WORDS)
        if set(map(str.lower, column.values)) <= FLAG_WORDS
    ]
    classes = [column for column in flags if not column.flag_role]
    # If no row contradicts it, is_train beside is_bus marks the images of trains.
    if one_hot := _decode_one_hot(classes, MIN_ONE_HOT_FRACTION) or _decode_one_hot(flags, 1):
        others = [one_hot, *(c for c in others if c.name not in one_hot.name.split("+"))]
        labels += [one_hot] * (one_hot.name == options.label_column)
    candidates = [column for column in others if column.is_split()]
    if not options.label_column:
        labels = [c for c in others if c not in candidates and c.is_categorical()]
    return Table(file, images, splits or candidates * (options.split_column != NO_COLUMN), labels)


def _find_image_columns(columns: list[Column]) -> list[Column]:
    """Return the columns that name the images equally well. A number can match by chance."""
    min_count = max(1, MAJORITY * max((column.image_count for column in columns), default=0))
    suffixes = tuple(IMAGE_SUFFIXES)
    has_rival = any(c.image_count >= min_count and not c.is_row_counter() for c in columns)

    def rate_column(c: Column) -> tuple[bool, ...]:
        is_matching, is_named = c.image_count >= min_count, c.has_header(IMAGE_WORDS)
        suffix_count = sum(cell.lower().endswith(suffixes) for cell in c.cells)
        has_names = suffix_count > len(c.cells) / 2 or (is_matching and not c.is_numeric)
        is_id = is_matching and c.has_header({"id"}) and not (has_rival and c.is_row_counter())
        return has_names or is_named, c.image_count > 0, has_names, is_matching, is_named, is_id

    ratings = {column: rate_column(column) for column in columns}
    best = max(ratings.values(), default=())
    by_stems = {  # of a path and its file name, keep the path
        tuple(re.sub(r"^.*[/\\]|\.\w+$", "", cell) for cell in column.cells): column
        for column in sorted(columns, key=lambda column: sum(map(len, column.cells)))
        if ratings[column] == best and any(best)
    }
    candidates = sorted(by_stems.values(), key=columns.index)
    if len(candidates) == 1 and not best[0] and not best[-1]:
        [column] = candidates
        if column.is_row_counter() and column.image_count < len(set(column.cells)):
            raise CatlrError(f"If “{column.name}” is no row count, name it with --image-column.")
    return candidates


def _decode_one_hot(columns: list[Column], min_fraction: float) -> Column | None:
    """Return a column with the header of each row's only true cell, if enough rows have one."""
    names = []
    for cells in zip(*(column.cells for column in columns), strict=True):
        true = [
            c.name for c, cell in zip(columns, cells, strict=True) if cell.lower() in TRUE_WORDS
        ]
        names.append(true[0] if len(true) == 1 else "")
    values = Counter(filter(None, names))
    if len(values) < 2 or values.total() < min_fraction * len(names):
        return None
    return Column("+".join(column.name for column in columns), names, values)
