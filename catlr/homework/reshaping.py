"""Find the reshape that mixes images where the course has its reshape: outside any function."""

import ast
from typing import Any

import numpy as np

from catlr.homework import stubs
from catlr.homework.mistakes import Mistake
from catlr.homework.parsing import Statement
from catlr.homework.results import FUNCTION_NAMES, Finding
from catlr.homework.slicing import find_bound_names, select_dependencies
from catlr.homework.submission import Submission

COURSE_IMAGE_COUNTS = (209, 50)  # students write these numbers into their shapes
COMPARED_ENTRY_COUNT = 1000


def check_top_level_reshapes(submission: Submission) -> list[Finding]:
    """Run the top-level reshapes on placeholder images, and return those that mix them.

    A reshape is forgiven if another one unrolls the same images correctly: that is a comparison.
    """
    items = [item for item in submission.items if isinstance(item, Statement)]
    items = [item for item in items if not _find_identifiers(item) & {"model", "optimize"}]
    reshapes = {
        name: item
        for item in items
        if isinstance(item.node, ast.Assign) and "reshape" in _find_identifiers(item)
        for name in sorted(find_bound_names(item) - set(FUNCTION_NAMES))
    }
    if not reshapes:
        return []
    token = stubs.image_counts.set(COURSE_IMAGE_COUNTS)
    submission.load({}, select_dependencies([*items], reshapes))
    train_images, _, test_images, *_ = stubs.load_dataset()
    stubs.image_counts.reset(token)

    findings = []
    for images in train_images, test_images:
        rows = images.reshape(len(images), -1)
        values = {name: submission.namespace.get(name) for name in reshapes}
        if not any(_is_scaled_copy(value, rows) for value in values.values()):
            findings += [
                Finding(Mistake.MIXED_IMAGES, item.cell.quote_line(item.node.lineno))
                for name, item in reshapes.items()
                if _is_scaled_copy(values[name], images.reshape(-1, len(images)))
            ]
    return findings


def _find_identifiers(item: Statement) -> set[str]:
    nodes = ast.walk(item.node)
    return {getattr(node, "id", None) or getattr(node, "attr", "") for node in nodes}


def _is_scaled_copy(value: Any, expected: Any) -> bool:
    """Return whether `value` or its transpose is `expected`, up to a scale and an offset."""
    if not isinstance(value, np.ndarray) or expected.shape not in (value.shape, value.T.shape):
        return False
    aligned = value if value.shape == expected.shape else value.T
    entries = [array.flat[:COMPARED_ENTRY_COUNT].astype(float) for array in (aligned, expected)]
    return bool(np.corrcoef(entries)[0, 1] > 0.9)
