"""The model file: a versioned NumPy .npz without pickle."""

import io
import json
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catlr.errors import CatlrError, LimitError
from catlr.features.registry import EXTRACTOR_NAMES, get_extractor
from catlr.io import limits
from catlr.io.archives import list_zip
from catlr.io.files import File

FORMAT = "catlr model"
VERSION = 1
ARRAYS = (
    *("format", "version", "w", "b", "classes", "features", "backbone", "threshold", "settings"),
    "training_hashes",  # optional, so every reader of version 1 opens files with it or without
)
MAX_64_BIT_HASH_COUNT = 100_000  # 800 kB; more are cut to 32 bits, to fit limits.MODEL_SIZE

FOREIGN_ENTRIES = {  # a file in the ZIP, and what it identifies
    "model.weights.h5": "a Keras model",
    "keras_model.h5": "a Keras model from Teachable Machine",
    "data.pkl": "a PyTorch model",
}

ModelFields = dict[str, Any]  # the attributes of a `Model`


def serialize_fields(fields: ModelFields) -> bytes:
    """Return the contents of a model file."""
    file, hashes = io.BytesIO(), fields["training_hashes"]
    if len(hashes) > MAX_64_BIT_HASH_COUNT:
        hashes = hashes.astype(np.uint32)
    np.savez(
        file,
        allow_pickle=False,
        format=FORMAT,
        version=VERSION,
        w=fields["w"],
        b=float(fields["b"]),
        classes=fields["classes"],
        features=fields["features"],
        backbone=get_extractor(fields["features"]).revision,
        threshold=float(fields["threshold"]),
        settings=json.dumps(fields["settings"], default=lambda number: number.item()),
        **({"training_hashes": hashes} if len(hashes) else {}),
    )
    return file.getvalue()


def read_fields(file: File) -> ModelFields:
    """Parse a model file. Raises `CatlrError` if it is corrupt, too large or too new."""
    if format_name := _identify_foreign_format(file):  # before its size, which is not the problem
        raise CatlrError(
            f"This is {format_name}, not a catlr model file. catlr opens only the .npz files "
            "that Train and `catlr train --out` write."
        )
    data = file.read(limits.MODEL_SIZE)
    try:
        arrays = _read_arrays(data)
    except LimitError:
        raise
    except Exception as error:  # NumPy raises many exception types on a corrupt array
        raise CatlrError("This is not a catlr model file, or it is damaged.") from error
    if str(arrays.get("format")) != FORMAT:
        raise CatlrError("This is not a catlr model file.")
    try:
        return _parse_fields(arrays)
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise CatlrError("The model file is damaged: a part is missing or malformed.") from error


def _identify_foreign_format(file: File) -> str | None:
    header = file.read_header()
    if header.startswith(b"\x89HDF"):
        return "a Keras model or another HDF5 file"
    if header.startswith(b"PK"):
        with suppress(CatlrError), file.open() as stream:
            names = {entry.parts[-1] for entry in list_zip(stream) if entry.parts}
            return next((FOREIGN_ENTRIES[name] for name in FOREIGN_ENTRIES if name in names), None)
    return None


def _read_arrays(data: bytes) -> dict[str, NDArray[Any]]:
    files = {file.name.removesuffix(".npy"): file for file in list_zip(io.BytesIO(data))}
    # Reading each entry to its end verifies its CRC, which np.load on the archive may skip.
    entries = {name: files[name].read(limits.MODEL_SIZE) for name in ARRAYS if name in files}
    return {name: np.lib.format.read_array(io.BytesIO(entry)) for name, entry in entries.items()}


def _parse_fields(arrays: dict[str, NDArray[Any]]) -> ModelFields:
    if (version := arrays["version"].item()) > VERSION:
        raise CatlrError(
            f"The model file has format {version}, newer than this catlr's {VERSION}. Update catlr."
        )
    features, w, b = arrays["features"].item(), arrays["w"], float(arrays["b"].item())
    threshold, settings = float(arrays["threshold"].item()), json.loads(arrays["settings"].item())
    hashes = arrays.get("training_hashes", np.empty(0, np.uint64))
    if not (
        features in EXTRACTOR_NAMES
        and w.shape == (get_extractor(features).feature_count,)
        and w.dtype.kind == "f"
        and np.isfinite(np.append(w, b)).all()
        and arrays["classes"].shape == (2,)
        and arrays["classes"].dtype.kind == "U"
        and 0 <= threshold <= 1
        and isinstance(settings, dict)
        and hashes.ndim == 1
        and hashes.dtype in (np.uint32, np.uint64)
    ):
        raise ValueError("a field is out of range")
    if arrays["backbone"].item() != get_extractor(features).revision:
        raise CatlrError("The model was trained on another pretrained network than this catlr's.")
    return {
        "w": w.astype(float),
        "b": b,
        "classes": tuple(arrays["classes"].tolist()),
        "features": features,
        "threshold": threshold,
        "settings": settings,
        "training_hashes": hashes,
    }
