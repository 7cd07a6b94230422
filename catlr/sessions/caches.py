"""Runtime objects that are derived from a session's state, and are never serialized."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from catlr.cache import Cache
from catlr.datasets.collection import ImageCollection
from catlr.datasets.dataset import Dataset
from catlr.datasets.example import Example
from catlr.datasets.readings import AmbiguousDatasetError, ReadingOptions
from catlr.features.extractor import FeatureExtractor
from catlr.sessions.predict_state import UploadedImage
from catlr.sessions.state import SessionState
from catlr.sessions.training_job import TrainingJob
from catlr.training.run import Run


@dataclass(frozen=True, eq=False)
class DatasetCache:
    """A dataset and the results computed from it. Sessions share only a built-in dataset's."""

    dataset: Dataset
    jobs: Cache = field(default_factory=lambda: Cache(12))  # by Settings
    minima: Cache = field(default_factory=lambda: Cache(64))  # by (features, l2)
    results: Cache = field(default_factory=lambda: Cache(24))  # by a key that the caller chooses

    @cached_property
    def content_hash(self) -> str:
        """A hex digest of the class names, and of each split's images and labels."""
        splits = [
            [(example.content_hash, example.label) for example in split.examples]
            for split in (self.dataset.train, self.dataset.test)
        ]
        return hashlib.sha256(repr((self.dataset.classes, splits)).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class ProjectData:
    """A project's images, as they were when `key` was computed."""

    key: object
    collection: ImageCollection
    image_ids: dict[Example, str]
    dataset_cache: DatasetCache | None  # None: too few images to train on


@dataclass(eq=False)
class SessionCache:
    """One session's runtime objects. None may reference the session, or neither is freed."""

    # A scope is a project's id, for its images, or "" for all other records.
    requested_scopes: set[str] = field(default_factory=set)
    loaded_scopes: set[str] = field(default_factory=set)
    blobs: dict[str, bytes] = field(default_factory=dict)
    unsaved_keys: set[str] = field(default_factory=set)  # of blobs that the browser may lack
    used_keys: set[str] = field(default_factory=set)  # of blobs that the current page has read
    incoming: dict[str, bytearray] = field(default_factory=dict)  # requested blobs, so far
    limit_message: str = ""  # why the latest blobs were refused

    examples: dict[Any, Example] = field(default_factory=dict)  # those of `project_data`
    project_data: ProjectData | None = None  # of the project that was used last
    uploaded_images: dict[str, UploadedImage] = field(default_factory=dict)  # Predict's, by id
    predict_extractors: list[FeatureExtractor] = field(default_factory=list)  # of its models
    # By upload id: the readings that an ambiguous dataset has, and the choice among them so far.
    ambiguities: dict[str, AmbiguousDatasetError] = field(default_factory=dict)
    reading_options: dict[str, ReadingOptions] = field(default_factory=dict)
    job: TrainingJob | None = None  # held here, so that eviction from `jobs` cannot lose it
    stopped_run: Run | None = None  # the state of `job` when the visitor stopped it
    objects: dict[str, Any] = field(default_factory=dict)  # by a name that a feature chooses

    def count_blob_bytes(self) -> int:
        return sum(map(len, [*self.blobs.values(), *self.incoming.values()]))

    def retain_blobs(self, keys: set[str]) -> None:
        """Drop every blob but those in `keys`."""
        for key in self.blobs.keys() - keys:
            self.blobs.pop(key, None)
        self.unsaved_keys &= keys


_session_caches: WeakKeyDictionary[SessionState, SessionCache] = WeakKeyDictionary()


def get_session_cache(session: SessionState) -> SessionCache:
    """Return the cache of `session`, which starts empty and is freed with the session."""
    return _session_caches.get(session) or _session_caches.setdefault(session, SessionCache())
