"""The words by which a directory, a file or a table cell names a split."""

import re
from functools import lru_cache
from typing import Literal

from catlr.datasets.classes import split_words

Role = Literal["train", "test", "validation"]

ROLE_PATTERNS: dict[Role, str] = {
    "train": "train|training",
    "test": "test|testing",
    "validation": "val|valid|validate|validation|eval|evaluation|dev|holdout",
}
ENDING_PATTERN = "(sets?|data|dataset|images?|imgs?)?"  # as in "testset"


def find_role(name: str) -> Role | None:
    """Return "train" for "seg_train" or "TrainingSet". None unless `name` has exactly one role."""
    roles = {role for word in split_words(name) if (role := _match_role(word))}
    return roles.pop() if len(roles) == 1 else None


def remove_split_word(name: str) -> str:
    """Return "cats" for "cats_train"."""
    return " ".join(word for word in split_words(name) if not _match_role(word))


@lru_cache(maxsize=1024)
def _match_role(word: str) -> Role | None:
    for role, pattern in ROLE_PATTERNS.items():
        if re.fullmatch(f"({pattern}){ENDING_PATTERN}", word.lower()):
            return role
    return None
