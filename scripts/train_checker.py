"""Build data/checker.npz and data/unrelated-cats.npz, and print the cross-validated error.

python -m scripts.train_checker DATA_DIRECTORY [--fit-pooling]

It takes about 20 minutes on two cores, and 5 GB. `--fit-pooling` also rewrites the query of the
dinov2 features. That changes the meaning of every stored model, so they would need a new name.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from tqdm import tqdm

from catlr.datasets.classes import CAT_CLASSES
from catlr.features import dinov2
from catlr.features.dinov2 import EXTRACTOR, FEATURE_SCALE, Tokens
from catlr.io.images import read_image
from catlr.io.paths import DATA_DIRECTORY
from catlr.linear.data import TrainingData
from catlr.linear.logistic import Matrix, Vector
from catlr.linear.newton import fit_newton
from catlr.models.model import Model
from catlr.monitoring.detection import crop_object, detect_in_image
from catlr.parallel import map_parallel
from scripts.checker_data import FOLD_COUNT, View, iterate_hard_views, iterate_views, read_table
from scripts.checker_views import degrade_image

L2 = 400  # DINOv2's features need a strong penalty to carry over to other cameras
QUERY_ROUND_COUNT = 3
CAMERA_WEIGHT = 2  # camera frames are few, and they are what the checker is for
VIEW_WEIGHTS = {"original": 1, "wide": 1, "close": 0.4, "background": 0.4}
HARD_VIEW_WEIGHTS = {"peak": 0.2, "part": 0.25, "surroundings": 0.4}  # they depend on the query
UNRELATED_CAT_COUNT = 300


def extract_views(table: pd.DataFrame, iterate: Callable[[int], Iterator[View]]) -> pd.DataFrame:
    """Return a row for each view that `iterate` yields for an index of `table`."""

    def extract_row(index: int) -> list[tuple[int, str, int, tuple[int, int], Tokens]]:
        return [
            (index, kind, label, image.size, EXTRACTOR.run_backbone(image).astype("f2"))
            for kind, label, image in iterate(index)
        ]

    rows = tqdm(map_parallel(extract_row, table.index), total=len(table), disable=None)
    columns = ["row", "kind", "label", "image_size", "tokens"]
    views = pd.DataFrame(chain.from_iterable(rows), columns=columns)
    return add_weights(views.join(table.drop(columns="label"), on="row"))


def add_weights(views: pd.DataFrame) -> pd.DataFrame:
    weight = views.kind.map(VIEW_WEIGHTS | HARD_VIEW_WEIGHTS)
    return views.assign(weight=weight * np.where(views.camera != "", CAMERA_WEIGHT, 1))


def extract_hard_views(table: pd.DataFrame, views: pd.DataFrame, query: Vector) -> pd.DataFrame:
    originals = views.query("kind == 'original'").set_index("row")

    def iterate(index: int) -> Iterator[View]:
        width, _ = EXTRACTOR.compute_input_size(*originals.image_size[index])
        scores = originals.tokens[index][1:].astype("f4") @ query
        return iterate_hard_views(table, index, scores.reshape(-1, width // EXTRACTOR.stride))

    return extract_views(table, iterate)


def save_unrelated_cats(table: pd.DataFrame, model: Model) -> None:
    """Save the features that enrolment and corrections compare with. A third are degraded."""
    paths = table.query("label == 1 and camera == ''").path.sample(
        UNRELATED_CAT_COUNT, random_state=0
    )
    crops = [crop_object(detect_in_image(model, read_image(path))) for path in paths]
    crops[::3] = [degrade_image(crop, Random(index)) for index, crop in enumerate(crops[::3])]
    X = np.array(list(map_parallel(EXTRACTOR.extract_features, crops)), "f2").T
    np.savez_compressed(DATA_DIRECTORY / "unrelated-cats.npz", allow_pickle=False, dinov2=X)


def pool_views(views: pd.DataFrame, query: Vector) -> Matrix:
    """Return the uncentered features (1536, m)."""
    pooled = [
        dinov2.pool_tokens(tokens.astype("f4"), query.astype("f4")) for tokens in views.tokens
    ]
    return np.array(pooled).T / FEATURE_SCALE


def fit_neuron(X: Matrix, views: pd.DataFrame) -> tuple[Vector, float]:
    """Return w and b, with half of the total weight on each class."""
    weight = views.weight / views.groupby("label").weight.transform("sum") * len(views) / 2
    return fit_newton(
        TrainingData(X, views.label.to_numpy(float), sample_weight=weight.to_numpy()), L2
    )


def fit_query(views: pd.DataFrame) -> Vector:
    """Fit a neuron to the mean patch, and then repeatedly to the patches that it scores highest."""
    query = np.zeros(384)
    for _ in range(QUERY_ROUND_COUNT):
        query = fit_neuron(np.split(pool_views(views, query), 4)[1], views)[0] / FEATURE_SCALE
    return query


def compute_held_out_logits(views: pd.DataFrame) -> Vector:
    """Return each view's logit, from a query and a neuron that were fitted without its fold."""
    z = np.empty(len(views))
    for fold in range(FOLD_COUNT):
        is_held_out = (views.fold == fold).to_numpy()
        X = pool_views(views, fit_query(views[~is_held_out & views.kind.isin(VIEW_WEIGHTS)]))
        w, b = fit_neuron(X[:, ~is_held_out], views[~is_held_out])
        z[is_held_out] = w @ X[:, is_held_out] + b
    return z


def print_errors(views: pd.DataFrame, z: Vector) -> None:
    views = views.assign(is_wrong=(z > 0) != views.label)
    originals = views.query("kind == 'original'")
    subsets = {
        "Fixed cameras": originals.query("is_fixed"),
        "  day and colour": originals.query("is_fixed and not is_infrared"),
        "  infrared": originals.query("is_fixed and is_infrared"),
        "Other cats and wildlife": originals.query("camera != '' and not is_fixed"),
        "Training photos": originals.query("camera == ''"),
        "Close views": views.query("kind == 'close'"),
        "Wide views": views.query("kind == 'wide'"),
    }
    for name, subset in subsets.items():
        errors = subset.groupby("label").is_wrong
        (alarm_count, other_count), (miss_count, cat_count) = errors.agg(["sum", "size"]).to_numpy()
        print(
            f"{name}: balanced error {errors.mean().mean():.1%}; missed {miss_count} of "
            f"{cat_count} cats; {alarm_count} of {other_count} others called cats"
        )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--fit-pooling", action="store_true")
    arguments = parser.parse_args()
    table = read_table(arguments.data_directory)
    views = extract_views(table, partial(iterate_views, table))
    if arguments.fit_pooling:
        query = fit_query(views).astype("f4")
        mean = FEATURE_SCALE * pool_views(views, query).mean(axis=1)
        np.savez(dinov2.POOLING_PATH, allow_pickle=False, query=query, mean=mean.astype("f4"))
    query, mean = dinov2.load_pooling()
    views = pd.concat([views, extract_hard_views(table, views, query)], ignore_index=True)
    w, b = fit_neuron(pool_views(views, query) - mean[:, None] / FEATURE_SCALE, views)
    settings = {"method": "newton", "l2": L2, "balanced": True, "features": EXTRACTOR.name}
    model = Model(w, b, CAT_CLASSES, EXTRACTOR.name, settings=settings)
    model.save(DATA_DIRECTORY / "checker.npz")
    save_unrelated_cats(table, model)
    print("Saved the checker. Cross-validation:", flush=True)
    print_errors(views, compute_held_out_logits(views))


if __name__ == "__main__":
    main()
