"""The division of images into a training split and a test split, with near duplicates together."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catlr.datasets.example import Example, SplitName
from catlr.datasets.grouping import Indices, find_groups

TEST_FRACTION = 0.2
SPLIT_SEED = 0

Stratum = tuple[int, bool]  # the label, and whether the images are webcam captures
Group = list[Example]


class Partition(NamedTuple):
    splits: dict[Example, SplitName]
    groups: Indices  # the result of `find_groups`
    is_ordered: bool  # a group was too large to keep whole, so the last images are the test split


def split_examples(examples: Sequence[Example]) -> Partition:
    """Keep the given splits, and hold out about a fifth of each class's other images.

    Near duplicates stay in one split. That is impossible if they are nearly all of a class, as
    from a fixed camera: their group is then divided by time, or else by name.
    """
    group_ids = find_groups(examples)
    ids = dict(zip(examples, group_ids.tolist(), strict=True))
    oversized_ids = _find_oversized_groups([e for e in examples if not e.split], ids)
    groups: dict[int | str, Group] = defaultdict(list)
    for example in sorted(examples, key=lambda e: e.pixel_hash):  # so that names have no effect
        key = example.pixel_hash if ids[example] in oversized_ids else ids[example]
        groups[key].append(example)

    splits: dict[Example, SplitName] = {}
    strata: dict[Stratum, list[Group]] = defaultdict(list)
    for group in groups.values():
        if given := {example.split for example in group if example.split}:
            splits |= {example: example.split or max(given) for example in group}  # prefers train
        else:
            splits |= dict.fromkeys(group, "train")
            strata[_get_stratum(group[0])].append(group)
    candidates = []
    for (_, is_captured), members in sorted(strata.items()):
        if is_captured or oversized_ids:
            members.sort(key=lambda group: max(map(_get_order_key, group)))
        else:
            np.random.default_rng(SPLIT_SEED).shuffle(members)
        candidates += members[::-1]
    for group in _select_test_groups(candidates):
        splits |= dict.fromkeys(group, "test")
    return Partition(splits, group_ids, bool(oversized_ids))


def _find_oversized_groups(examples: list[Example], ids: dict[Example, int]) -> set[int]:
    """Return the groups that leave too few other images of a class to test on."""
    oversized_ids = set()
    for label in (0, 1):
        sizes = Counter({e.pixel_hash: ids[e] for e in examples if e.label == label}.values())
        max_size = max(1, (1 - TEST_FRACTION) * sizes.total())
        oversized_ids |= {group_id for group_id, size in sizes.items() if size > max_size}
    return oversized_ids


def _select_test_groups(candidates: list[Group]) -> list[Group]:
    """Take the first groups that bring the strata nearer to `TEST_FRACTION`, and empty none."""
    remaining = _count_distinct_images([example for group in candidates for example in group])
    targets = {key: max(1, round(TEST_FRACTION * count)) for key, count in remaining.items()}
    selected: list[Group] = []
    taken: Counter[Stratum] = Counter()

    def select_group(group: Group, size: Counter[Stratum]) -> None:
        if all(count < remaining[key] for key, count in size.items()):
            selected.append(group)
            taken.update(size)
            remaining.subtract(size)

    for group in candidates:
        if taken[stratum := _get_stratum(group[0])] < targets[stratum]:
            size = _count_distinct_images(group)
            deficits = [(targets[key] - taken[key], count) for key, count in size.items()]
            if sum(abs(deficit - count) - abs(deficit) for deficit, count in deficits) < 0:
                select_group(group, size)
    if not all(taken[key] for key in targets):  # every group exceeds its target: take the smallest
        for group in sorted(candidates, key=len):
            size = _count_distinct_images(group)
            if not all(taken[key] for key in size):
                select_group(group, size)
    return selected


def _count_distinct_images(group: Group) -> Counter[Stratum]:
    return Counter({example.pixel_hash: _get_stratum(example) for example in group}.values())


def _get_stratum(example: Example) -> Stratum:
    return example.label, example.capture_time is not None


def _get_order_key(example: Example) -> tuple[float, str]:
    """Return the time, then the name with its numbers padded, so that 9.jpg precedes 10.jpg."""
    return example.capture_time or 0, re.sub(r"\d+", lambda match: match[0].zfill(20), example.name)
