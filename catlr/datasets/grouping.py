"""Groups of near duplicates: video frames, bursts and re-saved copies of one picture."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

import numpy as np
from numpy.typing import NDArray

from catlr.datasets.example import Example
from catlr.io.images import INPUT_SIDE

Indices = NDArray[np.intp]
Thumbnails = NDArray[np.float32]

MIN_CORRELATION = 0.95  # between the grayscale thumbnails of near duplicates
THUMBNAIL_SIDE = 16
LUMA_WEIGHTS = (299, 587, 114)
MAX_EXHAUSTIVE_COUNT = 2000  # up to this many images, every pair is compared
TREE_COUNT, LEAF_SIZE = 8, 200  # of the approximate search among more
BATCH_SIZE = 64


def find_groups(examples: Sequence[Example]) -> Indices:
    """Return a group id for each example, (m,). A chain of near duplicates is one group.

    The result depends on the pixels only, not on the names or the order of `examples`.
    """
    from threadpoolctl import threadpool_limits  # its import sets an environment variable

    distinct = {example.pixel_hash: example for example in examples}
    indices = {key: index for index, key in enumerate(sorted(distinct))}
    parents = np.arange(len(indices))  # a union-find forest
    # Threads slow many small matrix products down, tenfold on a busy machine.
    with threadpool_limits(1, "blas") if len(indices) > MAX_EXHAUSTIVE_COUNT else nullcontext():
        thumbnails = compute_thumbnails([distinct[key] for key in indices])
        for block in _iterate_blocks(thumbnails):
            vectors, roots = thumbnails[block], _find_roots(parents, block)
            is_new = (vectors @ vectors.T > MIN_CORRELATION) & (roots[:, None] < roots)
            first, second = np.divmod(np.flatnonzero(is_new), len(block))
            _merge_groups(parents, roots[first], roots[second])
    return _find_roots(parents, np.array([indices[e.pixel_hash] for e in examples], np.intp))


def compute_thumbnails(examples: Sequence[Example]) -> Thumbnails:
    """Return one row (256,) per example, such that a dot product of rows is their correlation."""
    factor = INPUT_SIDE // THUMBNAIL_SIDE
    weights = np.tile(np.array(LUMA_WEIGHTS, np.float32), factor)
    thumbnails = np.empty((len(examples), THUMBNAIL_SIDE**2), np.float32)
    for start in range(0, len(examples), BATCH_SIZE):
        pixels = np.array([example.pixels for example in examples[start : start + BATCH_SIZE]])
        rows = pixels.reshape(-1, factor, 3 * INPUT_SIDE).sum(axis=1, dtype=np.uint16)
        gray = (rows.reshape(-1, len(weights)) @ weights).reshape(len(pixels), -1)
        gray -= gray[:, :1].copy()  # exact, so that a uniform image becomes 0 and matches nothing
        gray -= gray.mean(axis=1, keepdims=True)
        norms = np.linalg.norm(gray, axis=1, keepdims=True)
        thumbnails[start : start + BATCH_SIZE] = gray / np.maximum(norms, 1)
    return thumbnails


def _iterate_blocks(thumbnails: Thumbnails) -> Iterator[Indices]:
    """Yield the sets of rows within which to compare every pair.

    They are the leaves of random projection trees: each level halves the rows at the median of
    one direction, which rarely separates similar rows, and hardly ever in every tree.
    """
    count = len(thumbnails)
    if count <= MAX_EXHAUSTIVE_COUNT:
        yield np.arange(count)
        return
    generator, depth = np.random.default_rng(0), math.ceil(math.log2(count / LEAF_SIZE))
    for _ in range(TREE_COUNT):
        first, second = thumbnails[generator.integers(count, size=(2, depth))]
        blocks = [np.arange(count)]
        for projection in (first - second) @ thumbnails.T:  # directions in which the images vary
            ordered = (block[projection[block].argsort()] for block in blocks)
            blocks = [half for block in ordered for half in np.array_split(block, 2)]
        yield from blocks


def _find_roots(parents: Indices, nodes: Indices) -> Indices:
    roots = parents[nodes]
    while (parents[roots] != roots).any():
        parents[nodes] = roots = parents[roots]
    return roots


def _merge_groups(parents: Indices, first: Indices, second: Indices) -> None:
    """Join the roots first[i] and second[i] for every i. The lowest index becomes the root."""
    while (is_separate := first != second).any():
        first, second = first[is_separate], second[is_separate]
        np.minimum.at(parents, np.maximum(first, second), np.minimum(first, second))
        first, second = _find_roots(parents, first), _find_roots(parents, second)
