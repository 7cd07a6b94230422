"""The checker's training images, their altered views, and the folds that hold out whole cameras."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from PIL import Image

from catlr import read_image
from scripts import checker_views as views

FOLD_COUNT = 5
BACKGROUND_GROUPS = ("indoor", "empty")
WIDE_VIEW_FRACTION = 0.25

View = tuple[str, int, Image.Image]  # kind, label and image


def read_table(data_directory: Path) -> pd.DataFrame:
    """Return path, label, group, camera, is_fixed, is_infrared and fold for each image."""
    photos = pd.read_csv(data_directory / "photos.csv").query("path.str.startswith('train/')")
    photos = photos.assign(path="photos/" + photos.path, camera="", is_infrared=0, is_fixed=False)
    photos["fold"] = photos.sample(frac=1, random_state=0).groupby("group").cumcount() % FOLD_COUNT
    frames = pd.read_csv(data_directory / "camera/frames.csv")
    frames["path"] = "camera/" + frames.path
    frames["is_fixed"] = ~frames.notes.str.contains("not a fixed camera|hand-held")
    frames["fold"] = frames.repository.map(assign_folds(frames))
    table = pd.concat([photos, frames], ignore_index=True)
    table["label"] = table.path.str.contains("/cat/").astype(int)
    table["is_infrared"] = table.is_infrared == 1
    table["path"] = [data_directory / path for path in table.path]
    return table[["path", "label", "group", "camera", "is_fixed", "is_infrared", "fold"]]


def assign_folds(frames: pd.DataFrame) -> dict[str, int]:
    """Deal the sources to the folds, those with most cats first, so that none spans two folds."""
    sizes = frames.groupby("repository").group.agg([lambda group: sum(group == "cat"), "size"])
    ordered = sizes.sort_values(list(sizes.columns), ascending=False, kind="stable").index
    return {source: index % FOLD_COUNT for index, source in enumerate(ordered)}


def iterate_views(table: pd.DataFrame, index: int) -> Iterator[View]:
    """Yield the views of row `index`. They are always the same."""
    row, rng = table.loc[index], Random(index)
    image = read_image(row.path)
    yield "original", row.label, image
    yield "close", row.label, views.draw_close_view(image, rng)
    if not row.label and rng.random() < 0.5:
        yield "background", 0, views.draw_background_view(image, rng)
    if rng.random() < WIDE_VIEW_FRACTION and row.group != "cat_scene":  # its cat may be small
        backgrounds = table.path[
            (table.group == rng.choice(BACKGROUND_GROUPS)) & (table.fold == row.fold)
        ]
        yield (
            "wide",
            row.label,
            views.draw_wide_view(image, read_image(rng.choice(list(backgrounds))), rng),
        )


def iterate_hard_views(table: pd.DataFrame, index: int, scores: np.ndarray) -> Iterator[View]:
    """Yield the views that mislead on video. `scores` (rows, columns) are high on a cat."""
    row, rng = table.loc[index], Random(-index - 1)
    image = read_image(row.path)
    if rng.random() < 0.6:
        yield "peak", row.label, views.draw_peak_view(image, scores, rng)
    if row.label:
        is_cat = scores > scores.min() + 0.4 * np.ptp(scores)
        for _ in range(2):
            if view := views.draw_surroundings_view(image, is_cat, rng):
                yield "surroundings", 0, view
    elif row.group not in (*BACKGROUND_GROUPS, "object") and not row.is_fixed:
        yield "part", 0, views.draw_part_view(image, rng)
