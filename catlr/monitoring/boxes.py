"""Rectangles in fractions of the frame, so that no stage depends on the resolution."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from catlr.errors import CatlrError

MIN_ZONE_SIDE = 0.02


class Box(NamedTuple):
    """A rectangle from its top left corner (x0, y0) to its bottom right corner (x1, y1)."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def center(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def compute_coverage(self, other: "Box") -> float:
        """Return the fraction of this box that lies inside `other`."""
        width = min(self.x1, other.x1) - max(self.x0, other.x0)
        height = min(self.y1, other.y1) - max(self.y0, other.y0)
        return max(width, 0) * max(height, 0) / self.area

    def compute_overlap(self, other: "Box") -> float:
        """Return the fraction of the smaller box that lies inside the larger one."""
        return max(self.compute_coverage(other), other.compute_coverage(self))

    def extend_to(self, other: "Box") -> "Box":
        """Return the smallest box that contains both."""
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def resize_to(self, width: float, height: float) -> "Box":
        """Return a box of that size around the same center, shifted and clipped to the frame."""
        width, height = min(width, 1), min(height, 1)
        x, y = self.center
        x0 = min(max(x - width / 2, 0), 1 - width)
        y0 = min(max(y - height / 2, 0), 1 - height)
        return Box(x0, y0, x0 + width, y0 + height)

    def select_part(self, part: "Box") -> "Box":
        """Convert `part` from fractions of this box to fractions of the frame."""
        x0, x1 = (self.x0 + x * self.width for x in (part.x0, part.x1))
        y0, y1 = (self.y0 + y * self.height for y in (part.y0, part.y1))
        return Box(x0, y0, x1, y1)


WHOLE_FRAME = Box(0, 0, 1, 1)


def build_zone(coordinates: object) -> Box:
    """Return the zone for a sequence of four numbers. Raises `CatlrError` if it is invalid."""
    try:
        zone = Box(*map(float, coordinates))  # type: ignore[call-overload]
    except (TypeError, ValueError):
        zone = Box(0, 0, 0, 0)
    if not all(0 <= value <= 1 for value in zone) or min(zone.width, zone.height) < MIN_ZONE_SIDE:
        raise CatlrError(
            "A zone is X0,Y0,X1,Y1: its top left and bottom right corners, as fractions of the "
            f"frame from 0 to 1, at least {MIN_ZONE_SIDE} apart. The left half is 0,0,0.5,1."
        )
    return zone


def find_clusters(mask: NDArray[np.bool_], max_gap: int) -> list[Box]:
    """Return a box around each cluster in `mask`. Over `max_gap` empty cells separate two."""
    rows, columns = mask.shape
    return [
        Box(left / columns, top / rows, right / columns, bottom / rows)
        for left, top, right, bottom in _split_mask(mask, max_gap)
    ]


def _split_mask(
    mask: NDArray[np.bool_], max_gap: int, left: int = 0, top: int = 0
) -> Iterator[tuple[int, int, int, int]]:
    """Yield (left, top, right, bottom) of each cluster, by cutting at empty rows and columns."""
    if not mask.any():
        return
    row_runs, column_runs = (_find_runs(mask, axis, max_gap) for axis in (1, 0))
    for y0, y1 in row_runs:
        for x0, x1 in column_runs:
            if len(row_runs) == len(column_runs) == 1:
                yield left + x0, top + y0, left + x1, top + y1
            else:
                yield from _split_mask(mask[y0:y1, x0:x1], max_gap, left + x0, top + y0)


def _find_runs(mask: NDArray[np.bool_], axis: int, max_gap: int) -> list[tuple[int, int]]:
    """Return (start, stop) of each run of occupied rows or columns, joined across short gaps."""
    indices = np.flatnonzero(mask.any(axis))
    cuts = [0, *(np.flatnonzero(np.diff(indices) > max_gap + 1) + 1), len(indices)]
    return [(int(indices[start]), int(indices[stop - 1]) + 1) for start, stop in pairwise(cuts)]
