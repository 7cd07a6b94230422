"""The label and the split of each image, once a reading has been chosen."""

from dataclasses import dataclass

from catlr.datasets.classes import order_classes
from catlr.datasets.example import SplitName
from catlr.datasets.readings import Reading
from catlr.io.batch import SkippedFile
from catlr.io.files import File

Assignments = dict[File, tuple[int, SplitName | None]]  # label and split


@dataclass(frozen=True)
class Layout:
    classes: tuple[str, str]  # the names of labels 0 and 1
    assignments: Assignments
    description: str  # a sentence that says where they came from
    skipped: tuple[SkippedFile, ...] = ()
    tables: tuple[File, ...] = ()  # the files that were used, besides the images


def build_layout(images: list[File], reading: Reading, tables: tuple[File, ...]) -> Layout:
    """Choose the positive class and the test split of a `reading` that has two classes."""
    classes = order_classes(reading.class_sizes)
    roles = {reading.roles.get(file) for file in reading.class_names}
    test_role = next((role for role in ("test", "validation") if role in roles), None)
    assignments: Assignments = {}
    reasons = dict(reading.skip_reasons)
    for file in images:
        role = reading.roles.get(file)
        if file not in reading.class_names:
            reasons.setdefault(file.name, f"It has no label in {reading.source}.")
        elif role == "validation" != test_role:
            reasons[file.name] = "It is a validation image, and the dataset has a test split too."
        else:
            split: SplitName = "test" if role == test_role else "train"
            assignments[file] = (
                classes.index(reading.class_names[file]),
                split if test_role else None,
            )
    split_source = f", and the split from {reading.split_source}" if test_role else ""
    description = f"The labels come from {reading.source}{split_source}."
    skipped = tuple(SkippedFile(*item) for item in reasons.items())
    return Layout(classes, assignments, description, skipped, tables)
