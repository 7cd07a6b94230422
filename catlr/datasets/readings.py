"""A reading is one way to derive each image's class and split from a dataset's files."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from catlr.datasets.classes import has_evident_positive, normalize_class_name
from catlr.datasets.split_names import Role
from catlr.errors import CatlrError, LayoutError
from catlr.io.files import File
from catlr.io.text import format_list

NO_COLUMN = "none"  # as a label column or a split column: use none
DIRECTORIES, FILE_NAMES = "the directory names", "the file names"
MAX_LISTED_COUNT = 8  # readings in a message, or on a page
LAYOUT_HINT = (
    "Give a directory for each class, file names like cat_1.jpg and dog_1.jpg, "
    "or a CSV file with a column of file names and a column of labels."
)


class Rank(IntEnum):
    INCIDENTAL = 0  # such as years: the classes only on request, or if there is nothing else
    PLAUSIBLE = 1
    NAMED = 2  # by a header such as "label"


@dataclass(frozen=True)
class ReadingOptions:
    """The choice among readings; see `load_dataset`. None leaves a part to inference."""

    label_column: str | None = None
    image_column: str | None = None
    split_column: str | None = None
    classes: Sequence[str] | None = None

    def __post_init__(self) -> None:
        names = [self.classes] if isinstance(self.classes, str) else self.classes
        if names is not None and not len(names) == len(set(map(normalize_class_name, names))) == 2:
            raise CatlrError(f"classes must be two different names, not {self.classes!r}.")

    def format_arguments(self) -> str:
        """Return the options as they are typed on the command line."""
        words = []
        for name, value in vars(self).items():
            if value is not None:
                words += [f"--{name.replace('_', '-')}", *(value if name == "classes" else [value])]
        return " ".join(word if re.fullmatch(r"[\w.-]+", word) else f'"{word}"' for word in words)


@dataclass(frozen=True, eq=False)
class Reading:
    source: str  # of the labels, as a phrase
    class_names: dict[File, str]  # from `unify_spellings`
    rank: Rank
    options: ReadingOptions = field(default_factory=ReadingOptions)  # those that select it
    roles: Mapping[File, Role | None] = field(default_factory=dict)
    split_source: str = "the paths"
    skip_reasons: Mapping[str, str] = field(default_factory=dict)  # by file name

    @cached_property
    def class_sizes(self) -> dict[str, int]:
        """The number of images by class name, the largest class first."""
        return dict(Counter(self.class_names.values()).most_common())

    @cached_property
    def class_keys(self) -> set[str]:
        return set(map(normalize_class_name, self.class_sizes))

    @property
    def has_evident_positive(self) -> bool:
        return len(self.class_sizes) == 2 and has_evident_positive(*self.class_sizes)

    def count_members(self, class_names: dict[File, str]) -> int:
        """Return how many of `class_names` are classes of this reading."""
        sizes = Counter(class_names.values())
        return sum(sizes[name] for name in sizes if normalize_class_name(name) in self.class_keys)

    def describe_classes(self) -> str:
        """Give each class's size, or its only image, whose label is probably a typo."""
        files = {name: file.name for file, name in self.class_names.items()}
        sizes = (f"“{k}” ({n if n > 1 else files[k]})" for k, n in self.class_sizes.items())
        return f"{format_list(sizes) or 'no class'} in {self.source}"


class AmbiguousDatasetError(LayoutError):
    """The user must choose among `readings`, or two of a reading's classes. `cause` says why."""

    def __init__(self, cause: str, readings: list[Reading]) -> None:
        choices = [f"{r.options.format_arguments()} for {r.describe_classes()}" for r in readings]
        super().__init__(f"{cause} Give {'; or '.join(choices[:MAX_LISTED_COUNT])}.")
        self.cause, self.readings = cause, readings


class SingleClassError(LayoutError):
    """All `images` are in one class: too few to train on, but a model can be scored on them."""

    def __init__(self, class_name: str | None, images: list[File]) -> None:
        found = f"found “{class_name}”" if class_name else "the paths name none"
        super().__init__(f"Two classes are needed, but {found}. {LAYOUT_HINT}")
        self.class_name, self.images = class_name, images


def unify_spellings(class_names: Mapping[File, str]) -> dict[File, str]:
    """Replace "cat" and "Cat" by whichever of them is commoner."""
    keys = {name: normalize_class_name(name) for name in set(class_names.values())}
    spellings: dict[str, str] = {}
    for name, _ in Counter(class_names.values()).most_common():
        spellings.setdefault(keys[name], name.strip())
    return {file: spellings[keys[name]] for file, name in class_names.items()}
