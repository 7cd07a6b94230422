"""The cat checker: the trained model that ships with catlr."""

from functools import cache

from catlr.io.paths import DATA_DIRECTORY
from catlr.models.model import Model, load_model


@cache
def checker() -> Model:
    """Return the cat checker, one neuron on DINOv2's features."""
    return load_model(DATA_DIRECTORY / "checker.npz")
