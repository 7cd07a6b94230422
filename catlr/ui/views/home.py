"""The sections of the home page. They load no dataset and no pretrained network."""

from functools import cache
from typing import Any

import numpy as np
import streamlit as st
from PIL import Image

from catlr.io.paths import DATA_DIRECTORY
from catlr.linear.logistic import Vector, compute_logits, sigmoid
from catlr.models.checker import checker
from catlr.models.prediction import classify_probability, format_label
from catlr.ui import drawing, text
from catlr.ui.navigation import LOGO_PATH, get_page
from catlr.ui.widgets.components import mount_component

SAMPLE_PATH = DATA_DIRECTORY / "samples" / "cat.jpg"
GRID_SIZE = (18, 12)  # columns and rows of the blocks that cover the sample
FEATURE_COLUMN_COUNT = 32
LINKS = {
    "lesson": ("Learn it", "From one pixel to a cat checker, a step at a time."),
    "train": ("Train it", "Move a slider, and watch the neuron learn."),
    "predict": ("Check a photo", "Ask the cat checker about a photo or a camera."),
}


def load_sample_features() -> Vector:
    """Return the checker's input for SAMPLE_PATH, from scripts/extract_sample_features.py."""
    with np.load(DATA_DIRECTORY / "cat-features.npz") as file:
        return np.asarray(file[checker().features])


def render_hero() -> None:
    """Show the name, and the checker's path from the sample image to its prediction."""
    mount_component("home", "home", _build_hero_data())


def render_links() -> None:
    """Show a card for each of LINKS."""
    for column, (name, (label, description)) in zip(st.columns(3), LINKS.items(), strict=True):
        with column.container(border=True, key=f"home-link-{name}", gap=None, height="stretch"):
            st.page_link(get_page(name), label=label)
            st.markdown(description)


@cache
def _build_hero_data() -> dict[str, Any]:
    model, x = checker(), load_sample_features()
    logit = compute_logits(model.w, model.b, x)
    probability = float(sigmoid(logit))
    with Image.open(SAMPLE_PATH) as image:
        blocks = image.resize(GRID_SIZE, Image.Resampling.BOX)
    return {
        "logo": drawing.build_data_url(LOGO_PATH.read_bytes(), "svg+xml"),
        "photo": drawing.build_data_url(SAMPLE_PATH.read_bytes()),
        "colors": np.asarray(blocks).tolist(),
        "brightness": np.asarray(blocks.convert("L")).tolist(),
        "features": drawing.encode_png_url(_draw_features(x)),
        "featureCount": f"{len(x):,}",
        "logit": f"{logit:.3g}",
        "probability": text.format_probability(probability),
        "label": format_label(classify_probability(probability, model.threshold), model.classes),
    }


def _draw_features(x: Vector) -> Image.Image:
    """Return one pixel for each value of `x`, more opaque for a larger value."""
    low, high = np.quantile(x, [0.2, 0.98])
    opacity = ((x - low) / (high - low)).clip(0, 1).reshape(-1, FEATURE_COLUMN_COUNT)
    image = Image.new("RGB", opacity.shape[::-1], drawing.BLUE)
    image.putalpha(Image.fromarray((255 * opacity).astype(np.uint8)))
    return image
