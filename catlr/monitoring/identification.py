"""Which cat: one neuron for each name. A cat for which none fires is unknown."""

import io
import math
import os
import zipfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from catlr.errors import CatlrError
from catlr.features.registry import get_extractor
from catlr.io import limits
from catlr.io.archives import list_zip
from catlr.io.files import wrap_path
from catlr.io.paths import DATA_DIRECTORY
from catlr.linear.data import TrainingData
from catlr.linear.logistic import Matrix, Vector
from catlr.linear.newton import fit_newton
from catlr.models.checker import checker
from catlr.models.model import Model, load_model
from catlr.models.prediction import compute_threshold_logit
from catlr.monitoring.detection import crop_object, detect_in_image
from catlr.parallel import map_parallel

UNKNOWN = "unknown"
MAX_CAT_COUNT = 10
FORMAT, VERSION = "catlr-cats", "1"  # the file is a ZIP of model files, FORMAT/VERSION/INDEX.npz
CLASS_TOKEN_SIZE = 384  # the first features tell cats apart as well as all of them, and fit faster
L2 = 100.0
FOLD_COUNT = 4
MISS_RATE = 0.03  # the fraction of a cat's held-out images that its threshold rejects
MAX_IMAGE_COUNT = 200  # of each cat; more are thinned out evenly


@dataclass(frozen=True, eq=False)
class Crop:
    """An image of one cat, whose features are extracted at most once."""

    image: Image.Image
    _features: dict[str, Vector] = field(default_factory=dict)

    def get_features(self, extractor_name: str) -> Vector:
        if extractor_name not in self._features:
            extractor = get_extractor(extractor_name)
            self._features[extractor_name] = extractor.extract_features(self.image)
        return self._features[extractor_name]


@dataclass(frozen=True, eq=False)
class Identifier:
    models: tuple[Model, ...]  # the positive class of each is a name, above a logit of 0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(model.classes[1] for model in self.models)

    def identify(self, crops: Sequence[Crop]) -> str:
        """Return the name with the highest mean logit over `crops`, or `UNKNOWN`."""
        z = [
            np.mean([model.w @ crop.get_features(model.features) for crop in crops]) + model.b
            for model in self.models
        ]
        return self.names[np.argmax(z)] if max(z) >= 0 else UNKNOWN

    def serialize(self) -> bytes:
        """Return the contents of the file that `load_identifier` opens."""
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for index, model in enumerate(self.models):
                entry = zipfile.ZipInfo(f"{FORMAT}/{VERSION}/{index}.npz")
                archive.writestr(entry, model.serialize())
        return file.getvalue()


def convert_model(model: Model) -> Identifier:
    """Return the identifier that gives every cat one of the two classes of `model`."""
    b = model.b - compute_threshold_logit(model)
    opposite = Model(-model.w, -b, model.classes[::-1], model.features)
    return Identifier((opposite, Model(model.w, b, model.classes, model.features)))


def load_identifier(path: str | os.PathLike[str]) -> Identifier:
    """Open a file of enrolled cats, or a two-class model. Raises `CatlrError` if it is neither."""
    data, entries = wrap_path(Path(path), "").read(limits.MODEL_SIZE), []
    with suppress(CatlrError):  # `load_model` gives the cause
        entries = [each for each in list_zip(io.BytesIO(data)) if each.parts[:1] == (FORMAT,)]
    if not entries:
        return convert_model(load_model(data))
    if len(entries) > MAX_CAT_COUNT or any(entry.parts[1:2] != (VERSION,) for entry in entries):
        raise CatlrError("The cats were enrolled by a newer catlr. Update catlr.")
    return Identifier(tuple(load_model(entry.read(limits.MODEL_SIZE)) for entry in entries))


def extract_crop_features(images: Sequence[Image.Image]) -> Matrix:
    """Return the checker's features (n, m). Raises `CatlrError` if the backbone is unavailable."""
    extractor = checker().extractor
    rows = np.array(list(map_parallel(extractor.extract_features, images)))
    return rows.reshape(-1, extractor.feature_count).T


def extract_cat_features(image: Image.Image) -> Vector | None:
    """Return the features of a crop around the cat in a photo, or None if there is none."""
    detection = detect_in_image(checker(), image)
    if detection.score <= 0:
        return None
    return checker().extractor.extract_features(crop_object(detection))


@cache
def load_unrelated_cats() -> Matrix:
    """Return the features (n, m) of crops of a few hundred cats, from the checker's photos."""
    with np.load(DATA_DIRECTORY / "unrelated-cats.npz") as file:
        return np.asarray(file[checker().features], float)


def check_names(names: Collection[str]) -> None:
    """Raise `CatlrError` if there are no cats, or too many, or one is called `UNKNOWN`."""
    if not 1 <= len(names) <= MAX_CAT_COUNT:
        raise CatlrError(f"From 1 to {MAX_CAT_COUNT} cats can be enrolled, not {len(names)}.")
    if UNKNOWN in map(str.casefold, names):
        raise CatlrError(f"No cat can be called {UNKNOWN}: that is the label of a stranger.")


def enroll_cats(
    features_by_name: Mapping[str, Matrix], strangers: Matrix | None = None
) -> Identifier:
    """Fit a neuron for each cat, against the others and against unrelated cats.

    Args:
        features_by_name: (n, m) for each, from `extract_crop_features`. Similar images, such as
            the crops of one visit, must be adjacent, so that they are held out together.
        strangers: The same for cats that are known to be none of them.

    Raises:
        CatlrError: `check_names` refuses the names.
    """
    from threadpoolctl import threadpool_limits  # its import sets an environment variable

    check_names(features_by_name)
    cats = dict(features_by_name) | ({} if strangers is None else {UNKNOWN: strangers})
    cats = {name: X[:, :: math.ceil(X.shape[1] / MAX_IMAGE_COUNT)] for name, X in cats.items()}
    with threadpool_limits(1, "blas"):  # on a busy machine, threads make these small fits slower
        return Identifier(tuple(_enroll_cat(name, cats) for name in features_by_name))


def _enroll_cat(name: str, cats: Mapping[str, Matrix]) -> Model:
    others = np.hstack([load_unrelated_cats(), *(cats[each] for each in cats if each != name)])
    w, b = _fit_neuron(cats[name], others)
    return Model(w, b - _choose_threshold(cats[name], others), (UNKNOWN, name), checker().features)


def _fit_neuron(positives: Matrix, negatives: Matrix) -> tuple[Vector, float]:
    X = np.hstack([positives, negatives])
    y = np.repeat([1.0, 0.0], [positives.shape[1], negatives.shape[1]])
    w, b = fit_newton(TrainingData(X[:CLASS_TOKEN_SIZE], y).balance_classes(), L2)
    return np.pad(w, (0, len(X) - len(w))), b


def _choose_threshold(positives: Matrix, negatives: Matrix) -> float:
    """Return the logit that most held-out images of the cat reach.

    0 would be too low: a stranger on the same camera resembles the cat more than photos do.
    """
    logits: list[float] = []
    indices = np.arange(positives.shape[1])
    for fold in np.array_split(indices, min(FOLD_COUNT, len(indices))):
        if len(fold) < len(indices):
            w, b = _fit_neuron(np.delete(positives, fold, axis=1), negatives)
            logits += list(w @ positives[:, fold] + b)
    return float(np.quantile(logits or [0], MISS_RATE))
