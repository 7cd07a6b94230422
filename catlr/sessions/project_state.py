"""A project of My pictures: two classes of images, their settings and their model."""

import re
from dataclasses import dataclass, field
from typing import Literal

from catlr.datasets.classes import CAT_CLASSES
from catlr.datasets.example import SplitName
from catlr.io.batch import SkippedFile
from catlr.sessions.serialization import Blob, compute_hash
from catlr.training.settings import Settings

DEFAULT_NAME = "My pictures"

ClassId = Literal[0, 1]  # a class's label before any swap


@dataclass(frozen=True)
class ImageRecord:
    name: str
    pixels: Blob  # uint8, (64, 64, 3)
    encoded: Blob | None  # a JPEG or PNG file; None if `pixels` is all there is
    size: int = 0  # of `encoded`, if known
    class_id: ClassId = 0
    split: SplitName | None = None
    capture_time: float | None = None
    original_hash: str | None = None

    def __post_init__(self) -> None:
        if self.original_hash and not re.fullmatch("[0-9a-f]{64}", self.original_hash):
            raise ValueError(f"original_hash must be a SHA-256, not {self.original_hash!r}")


@dataclass(frozen=True)
class Report:
    """What one upload left out."""

    notes: tuple[str, ...] = ()
    skipped: tuple[SkippedFile, ...] = ()


@dataclass(frozen=True)
class TrainedModel:
    """A project's model, with all that My pictures shows of it, so that no image is needed."""

    fingerprint: str  # of the project that it was trained on
    file: Blob
    train_count: int
    test_count: int
    correct_count: int  # of the test images
    test_image_id: str
    notes: tuple[str, ...]  # on the dataset


@dataclass
class Project:
    """`images` and `features` are complete only after `blobs.require_records`."""

    name: str = DEFAULT_NAME
    created_time: float = 0  # Unix time
    class_names: dict[str, str] = field(default_factory=dict)  # by class id, once renamed
    positive_class_id: ClassId = 1
    settings: Settings = field(default_factory=lambda: Settings(features="pretrained"))
    threshold: float = 0.5
    images: dict[str, ImageRecord] = field(default_factory=dict)  # ids sort oldest first
    features: dict[str, Blob] = field(default_factory=dict)  # by "<image id>/<extractor>"
    reports: dict[str, Report] = field(default_factory=dict)  # by upload id; until dismissed
    model: TrainedModel | None = None
    trial_image: Blob | None = None  # on which My pictures tries the model

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise ValueError(f"threshold must be between 0 and 1, not {self.threshold}")

    @property
    def class_ids(self) -> tuple[ClassId, ClassId]:
        """The ids of the classes with labels 0 and 1."""
        return (0, 1) if self.positive_class_id else (1, 0)

    @property
    def classes(self) -> tuple[str, str]:
        """The names of the classes with labels 0 and 1."""
        negative, positive = map(self.get_class_name, self.class_ids)
        return negative, positive

    def get_class_name(self, class_id: ClassId) -> str:
        return self.class_names.get(str(class_id), CAT_CLASSES[class_id])

    def list_image_ids(self, class_id: ClassId) -> list[str]:
        """Return the ids of one class's images, oldest first."""
        return sorted(key for key, image in self.images.items() if image.class_id == class_id)

    def compute_fingerprint(self) -> str:
        """Return a hash of everything that determines the model."""
        images = [self.list_image_ids(class_id) for class_id in self.class_ids]
        return compute_hash(ascii((images, self.classes, self.settings, self.threshold)).encode())
