"""Labelled images, and the `Dataset` that they make."""

from dataclasses import dataclass, field, replace

from catlr.datasets.dataset import Dataset, Split
from catlr.datasets.example import SPLIT_NAMES, Example
from catlr.datasets.splitting import split_examples
from catlr.errors import CatlrError
from catlr.io.batch import SkippedFile, describe_skipped_files
from catlr.io.text import format_list


@dataclass(frozen=True, eq=False)
class ImageCollection:
    """Labelled images that may still be too few for a `Dataset`."""

    name: str
    classes: tuple[str, str]
    examples: tuple[Example, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()
    skipped: tuple[SkippedFile, ...] = ()

    def swap_classes(self) -> "ImageCollection":
        """Return the same images with the other class as the positive one."""
        examples = tuple(replace(example, label=1 - example.label) for example in self.examples)
        return replace(self, classes=self.classes[::-1], examples=examples)

    def remove_conflicts(self) -> "ImageCollection":
        """Return the collection without the images that are in both classes, and with a note."""
        names = [{e.pixel_hash: e.name for e in self.examples if e.label == y} for y in (0, 1)]
        pairs = [f"{name} = {names[0][key]}" for key, name in names[1].items() if key in names[0]]
        if not pairs:
            return self
        note = f"Not used, because they are in both classes: {format_list(pairs, max_count=3)}."
        examples = tuple(e for e in self.examples if e.pixel_hash not in names[1 - e.label])
        return replace(self, examples=examples, notes=(*self.notes, note))

    def count_missing_images(self) -> tuple[int, int]:
        """Return, by label, how many more distinct images suffice for `build_dataset`."""
        examples = self.remove_conflicts().examples
        splits = split_examples(examples).splits
        trained_labels = {example.label for example in examples if splits[example] == "train"}
        missing = [int(label not in trained_labels) for label in (0, 1)]
        if "test" in splits.values():
            return missing[0], missing[1]
        # Of two images without a given split, one is held out.
        unassigned = [
            {e.pixel_hash for e in examples if e.label == y and not e.split} for y in (0, 1)
        ]
        return max(1, 2 - len(unassigned[0])), max(1, 2 - len(unassigned[1]))

    def build_dataset(self) -> Dataset:
        """Split the examples. Raises `CatlrError` if a split would have too few images."""
        usable = self.remove_conflicts()
        splits, groups, is_ordered = split_examples(usable.examples)
        train, test = (
            Split(
                tuple(example for example in usable.examples if splits[example] == name),
                groups[[splits[example] == name for example in usable.examples]],
            )
            for name in SPLIT_NAMES
        )
        if len(set(train.labels)) < 2 or not test:
            raise CatlrError(usable._describe_shortage(train))
        notes = (
            *usable.notes,
            f"The positive class is “{self.classes[1]}”, and the other is “{self.classes[0]}”.",
            _describe_split(train, test, is_ordered),
            *_describe_overlap(train, test),
        )
        return Dataset(self.name, self.classes, train, test, notes, self.skipped)

    def _describe_shortage(self, train: Split) -> str:
        if any(example.split == "test" for example in self.examples):
            need, labels = "The training split needs images of both classes.", train.labels.tolist()
        else:
            need = "Each class needs at least two different images, to train on and to test on."
            labels = [example.label for example in self.examples]
        found = " and ".join(f"{labels.count(y):,} of “{self.classes[y]}”" for y in (1, 0))
        skipped = [f"Skipped: {describe_skipped_files(self.skipped)}"] if self.skipped else []
        return " ".join([need, f"Found {found}.", *self.notes, *skipped])


def _describe_split(train: Split, test: Split, is_ordered: bool) -> str:
    image_count = len(train) + len(test)
    group_count = len({*train.groups.tolist(), *test.groups.tolist()})
    if all(example.split for example in test.examples):
        method = "as the dataset gives it"
    elif is_ordered:
        method = (
            "the last of each class by time or name order, because nearly all images of a class "
            "are alike, as from a fixed camera"
        )
    else:
        method = "held out with any near duplicates kept together"
    groups = f"{group_count:,} independent group{'s' * (group_count > 1)}"
    return (
        f"The test split is {len(test):,} of the {image_count:,} images, {method}. "
        f"The {image_count:,} images form {groups}."
    )


def _describe_overlap(train: Split, test: Split) -> list[str]:
    """Name the test images of a given split that have a near duplicate in training."""
    train_names = dict(zip(train.groups.tolist(), train.names, strict=True))
    pairs = [
        f"{example.name} ≈ {train_names[group]}"
        for example, group in zip(test.examples, test.groups.tolist(), strict=True)
        if example.split and group in train_names
    ]
    return [f"Near duplicates in both splits: {format_list(pairs, max_count=3)}."] if pairs else []
