"""Comparisons of thumbnails: what moves, and whether a region has changed."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from catlr.io.images import Pixels
from catlr.monitoring.boxes import Box, find_clusters
from catlr.monitoring.config import CONFIG
from catlr.monitoring.frames import Frame

Grid = NDArray[np.float32]  # (rows, columns)


class MotionDetector:
    """Compares each frame with a running estimate of the empty scene."""

    def __init__(self) -> None:
        self._background, self._offset = np.zeros((0, 0), np.float32), 0.0

    def find_regions(self, frame: Frame) -> list[Box] | None:
        """Return the regions that differ from the background, or None if the whole scene is new."""
        grey = frame.thumbnail + np.float32(1)  # positive, for the division below
        elapsed, self._offset = frame.offset - self._offset, frame.offset
        background, self._background = self._background, grey
        if grey.shape != background.shape:
            return None

        # Exposure control scales the whole frame, so remove that factor before comparing.
        gain = np.median(grey[::4, ::4] / background[::4, ::4])
        background = np.clip(background * gain, 1, 256)
        difference = grey - background
        is_changed = np.abs(difference) > CONFIG.min_difference
        if is_changed.mean() > CONFIG.max_changed_fraction:
            return None

        # A bounded step follows the median of recent frames, so a moving object leaves no trail.
        max_step = CONFIG.min_difference * elapsed
        self._background = background + difference.clip(-max_step, max_step)
        side = CONFIG.min_object_side
        return find_clusters(_compute_density(is_changed, side) > 0.5, max_gap=side)


def has_changed(thumbnail: Pixels, earlier_thumbnail: Pixels, box: Box) -> bool:
    """Return whether any block of `box` differs between the two, apart from its lighting.

    A lamp or infrared light changes each surface by another factor, but keeps the edges in place.
    """
    if thumbnail.shape != earlier_thumbnail.shape:
        return True
    now, before = _cut_blocks(thumbnail, box), _cut_blocks(earlier_thumbnail, box)
    contrasts = np.array([now.std(axis=1), before.std(axis=1)])
    correlations = (now * before).mean(axis=1) / (contrasts.prod(axis=0) + 1e-6)
    has_edges = contrasts.max(axis=0) > CONFIG.min_difference
    return bool(np.any(has_edges & (correlations < CONFIG.min_correlation)))


def _cut_blocks(thumbnail: Pixels, box: Box) -> Grid:
    """Return (blocks, pixels): the half-overlapping squares around `box`, each minus its mean."""
    step, (rows, columns) = CONFIG.min_object_side, thumbnail.shape
    left, top, right, bottom = (np.array([columns, rows] * 2) * box).astype(int)
    region = np.pad(thumbnail, step, mode="edge")[top : bottom + 2 * step, left : right + 2 * step]
    windows = np.lib.stride_tricks.sliding_window_view(region, (2 * step, 2 * step))
    blocks = windows[::step, ::step].reshape(-1, 4 * step * step).astype(np.float32)
    return np.asarray(blocks - blocks.mean(axis=1, keepdims=True))


def _compute_density(mask: NDArray[np.bool_], side: int) -> Grid:
    """Return the fraction of each pixel's `side`×`side` neighborhood that is in `mask`."""
    (rows, columns), padded = mask.shape, np.pad(mask.view(np.uint8), side // 2)
    column_sums = reduce(np.add, (padded[i : i + rows] for i in range(side)))
    sums = reduce(np.add, (column_sums[:, i : i + columns] for i in range(side)))
    return np.asarray(sums / np.float32(side * side))
