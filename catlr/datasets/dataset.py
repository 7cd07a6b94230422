"""Two classes of images, divided into a training split and a test split."""

from dataclasses import dataclass, field

import numpy as np

from catlr.cache import Cache
from catlr.datasets.example import Example
from catlr.datasets.grouping import Indices
from catlr.io.batch import SkippedFile
from catlr.io.images import Pixels
from catlr.linear.logistic import Vector


@dataclass(frozen=True, eq=False)
class Split:
    """The m examples of one split."""

    examples: tuple[Example, ...] = field(repr=False)
    # (m,), or empty if unknown. Near duplicates have one id, which holds across both splits.
    groups: Indices = field(default_factory=lambda: np.empty(0, np.intp), repr=False)

    def __len__(self) -> int:
        return len(self.examples)

    def find_first_positive(self) -> int:
        """Return the index of the first example with label 1, or 0 if there is none."""
        return int(self.labels.argmax())

    @property
    def names(self) -> list[str]:
        return [example.name for example in self.examples]

    @property
    def labels(self) -> Vector:
        return np.array([example.label for example in self.examples], dtype=float)  # (m,)

    @property
    def pixels(self) -> Pixels:
        return np.stack([example.pixels for example in self.examples])  # (m, 64, 64, 3)


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `load_dataset` returns. `notes` states how it was read; `skipped` lists unused files."""

    name: str
    classes: tuple[str, str]  # the names of labels 0 and 1
    train: Split
    test: Split
    notes: tuple[str, ...] = ()
    skipped: tuple[SkippedFile, ...] = ()
    # Feature matrices are cached here, so that they are freed with the dataset.
    matrix_cache: Cache = field(default_factory=lambda: Cache(2), init=False, repr=False)
