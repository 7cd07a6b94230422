"""Rebuilding of the models from the labels, whenever these change."""

import io
import time
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
from PIL import Image

from catlr.errors import CatlrError, describe_error
from catlr.io.atomic import write_atomically
from catlr.linear.logistic import Matrix
from catlr.models.checker import checker
from catlr.monitoring import layout
from catlr.monitoring.boxes import Box
from catlr.monitoring.correction import fit_correction
from catlr.monitoring.detection import select_view
from catlr.monitoring.frames import wrap_image
from catlr.monitoring.identification import UNKNOWN, enroll_cats, extract_crop_features
from catlr.monitoring.journal import read_signature
from catlr.monitoring.labels import NOT_CAT, read_labels
from catlr.review.visits import Visit, VisitIndex

POLL_INTERVAL = 0.5  # seconds
# New visits in the first round, at up to 8 crops each; later rounds are larger. The models
# are written after every round, so labelling hundreds of visits also takes effect within seconds.
FIRST_ROUND_SIZE = 2

Example = tuple[str, Visit, Path]  # (label, visit, the file that its crops come from)


class Trainer:
    """Keeps the models in an output directory equal to what its labels imply."""

    def __init__(self, index: VisitIndex) -> None:
        self.error: str | None = None  # of the latest attempt
        self._index, self._directory = index, index.directory
        self._features: dict[Path, Matrix] = {}  # by the file that the crops come from
        self._examples: list[tuple[str, Path]] | None = None  # that the models were built from
        self._signature: tuple[object, object] | None = None

    def is_current(self) -> bool:
        """Return whether the latest labels have been processed."""
        return self._signature is not None and self._signature[0] == self._read_signature()[0]

    def run_loop(self) -> None:
        """Call `update_models` until the process ends."""
        while True:
            self.update_models()
            time.sleep(POLL_INTERVAL)

    def update_models(self) -> None:
        """Retrain if the labels have changed, or a labelled visit has ended. Sets `error`."""
        from threadpoolctl import threadpool_limits  # its import sets an environment variable

        if (signature := self._read_signature()) == self._signature:
            return
        try:
            examples = self._list_examples()
            if (key := [(label, path) for label, _, path in examples]) != self._examples:
                self._examples = None
                for available in self._extract_in_rounds(examples):
                    if signature[0] != self._read_signature()[0]:
                        return  # the next call starts again, with the features so far
                    with threadpool_limits(1, "blas"):  # beside a busy watch, threads are slower
                        self._write_models(available)
                self._examples = key
            self.error = None
        except (CatlrError, OSError) as error:
            self.error = describe_error(error)
        self._signature = signature

    def _read_signature(self) -> tuple[object, object]:
        labels_path, log_path = (
            self._directory / layout.LABELS_PATH,
            self._directory / layout.LOG_PATH,
        )
        return read_signature(labels_path), read_signature(log_path)

    def _list_examples(self) -> list[Example]:
        examples = []
        with self._index.lock:
            self._index.refresh_index()
            for visit_id, label in read_labels(self._directory).by_visit.items():
                if visit := self._index.visits.get(visit_id):
                    path = self._directory / (visit.stem + layout.CROPS_SUFFIX)
                    path = path if path.exists() else self._directory / visit.snapshot_name
                    examples.append((label, visit, path))
        return examples

    def _extract_in_rounds(self, examples: list[Example]) -> Iterator[list[Example]]:
        """Yield ever more of `examples`, and finally all, each with its features loaded."""
        pending = defaultdict(list)
        for label, visit, path in examples:
            if path not in self._features:
                try:
                    self._features[path] = np.load(self._build_cache_path(path))
                except (OSError, ValueError, EOFError):
                    pending[label].append((visit, path))
        queue = list(filter(None, chain.from_iterable(zip_longest(*pending.values()))))
        round_size = max(FIRST_ROUND_SIZE, len(pending))  # each label is in the first round
        while True:
            for visit, path in queue[:round_size]:
                self._extract_features(visit, path)
            yield [example for example in examples if example[2] in self._features]
            if not (queue := queue[round_size:]):
                return
            round_size = min(2 * round_size, 4 * FIRST_ROUND_SIZE)

    def _extract_features(self, visit: Visit, path: Path) -> None:
        if crops := _read_crops(visit, path):
            self._features[path], file = extract_crop_features(crops), io.BytesIO()
            np.save(file, self._features[path])
            self._build_cache_path(path).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._build_cache_path(path), file.getvalue())

    def _build_cache_path(self, path: Path) -> Path:
        recipe = f"{checker().features} {checker().extractor.revision}"
        name = f"{path.name}.{zlib.crc32(recipe.encode()):08x}.npy"
        return self._directory / layout.FEATURES_PATH / name

    def _write_models(self, examples: list[Example]) -> None:
        blocks = defaultdict(list)
        for label, _, path in examples:
            blocks[label].append(self._features[path])
        cats = {label: np.hstack(blocks[label]) for label in sorted(blocks)}
        correction = None
        if (false_alarms := cats.pop(NOT_CAT, None)) is not None:
            cat_features = np.hstack([false_alarms[:, :0], *cats.values()])
            correction = fit_correction(false_alarms, cat_features).serialize()
        self._replace_file(layout.CHECKER_PATH, correction)
        strangers = cats.pop(UNKNOWN, None)
        identifier = enroll_cats(cats, strangers).serialize() if cats else None
        self._replace_file(layout.IDENTIFIER_PATH, identifier)

    def _replace_file(self, relative_path: Path, data: bytes | None) -> None:
        path = self._directory / relative_path
        if data is None:
            path.unlink(missing_ok=True)
        elif not path.exists() or path.read_bytes() != data:
            write_atomically(path, data)


def _read_crops(visit: Visit, path: Path) -> list[Image.Image]:
    """Return the crops in `path`, a ZIP or a snapshot. Retention may have deleted it."""
    with suppress(OSError, zipfile.BadZipFile):
        if path.suffix != layout.CROPS_SUFFIX:
            with Image.open(path) as snapshot:
                frame = wrap_image(snapshot.convert("RGB"), 0, 0)
            return [frame.crop_image(select_view(frame, Box(*visit.box)))]
        with zipfile.ZipFile(path) as archive:
            return [Image.open(archive.open(name)).convert("RGB") for name in archive.namelist()]
    return []
