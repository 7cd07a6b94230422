"""The feature extractors, by the name that settings and model files use."""

from importlib import import_module
from typing import TYPE_CHECKING

from catlr.errors import CatlrError

if TYPE_CHECKING:
    from catlr.features.backbone import Backbone
    from catlr.features.extractor import FeatureExtractor

# Each module defines EXTRACTOR. It is imported on first use, so the names alone need no NumPy.
_MODULES = {
    "pixels": "catlr.features.pixels",
    "pretrained": "catlr.features.efficientnet",
    "dinov2": "catlr.features.dinov2",
}
EXTRACTOR_NAMES = tuple(_MODULES)


def get_extractor(name: str) -> "FeatureExtractor":
    """Return the extractor called `name`. Raises `CatlrError` if there is none."""
    if name not in _MODULES:
        raise CatlrError(f"features must be {' or '.join(EXTRACTOR_NAMES)}, not {name!r}.")
    extractor: FeatureExtractor = import_module(_MODULES[name]).EXTRACTOR
    return extractor


def list_backbones() -> list["Backbone"]:
    """Return the pretrained network of each extractor that has one."""
    return [each.backbone for each in map(get_extractor, EXTRACTOR_NAMES) if each.backbone]
