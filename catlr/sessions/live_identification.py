"""Which cat, in Live: a project's two classes are enrolled as cats."""

from functools import partial

import numpy as np

from catlr.datasets.classes import is_not_cat
from catlr.datasets.example import Example
from catlr.linear.logistic import Vector
from catlr.monitoring.identification import (
    UNKNOWN,
    Identifier,
    enroll_cats,
    extract_cat_features,
)
from catlr.parallel import ProgressCallback, map_parallel
from catlr.sessions.caches import ProjectData

CatFeatures = dict[str, Vector | None]  # by `content_hash`; None for an image without a cat


def enroll_project(
    data: ProjectData, features: CatFeatures, progress: ProgressCallback
) -> Identifier | None:
    """Return None if no class shows a cat. `features` keeps the slow part for the next call."""
    classes, examples = data.collection.classes, data.collection.examples
    names = {y: name for y, name in enumerate(classes) if not is_not_cat(name)}
    names = {y: name for y, name in names.items() if name.casefold() != UNKNOWN}
    cats = [example for example in examples if example.label in names]
    rows: dict[str, list[Vector]] = {}
    results = map_parallel(partial(_get_features, features), cats, progress)
    for x, example in zip(results, cats, strict=True):
        if x is not None:
            rows.setdefault(names[example.label], []).append(x)
    return enroll_cats({name: np.array(rows[name]).T for name in sorted(rows)}) if rows else None


def _get_features(features: CatFeatures, example: Example) -> Vector | None:
    if example.content_hash not in features:
        features[example.content_hash] = extract_cat_features(example.load_image())
    return features[example.content_hash]
