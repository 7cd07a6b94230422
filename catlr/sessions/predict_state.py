"""A visitor's state on the Predict page."""

from dataclasses import dataclass, field
from typing import Literal

from catlr.datasets.example import Example
from catlr.io.batch import SkippedFile
from catlr.linear.logistic import Matrix
from catlr.sessions.project_state import ImageRecord
from catlr.sessions.serialization import Blob

ImageSource = Literal["Upload", "Snapshot", "Live"]


@dataclass(eq=False)
class UploadedImage:
    """What any model needs of an image. The file itself is not kept."""

    example: Example  # its pixels and cached features are those of the file, not of `encoded`
    thumbnail: bytes  # JPEG
    is_underexposed: bool
    # Computed with the features, which saves a second run of the backbone. It is not saved.
    checker_attribution_map: Matrix | None = field(default=None, init=False)


@dataclass(frozen=True)
class UploadedImageRecord:
    image: ImageRecord
    thumbnail: Blob
    is_underexposed: bool


@dataclass(frozen=True)
class ModelFile:
    name: str
    contents: Blob


@dataclass
class PredictState:
    UNSAVED_FIELDS = ("model_choice", "compares_with_pixels", "image_source", "selected_id")

    # "checker", "trained", "loaded" or a project's id. If empty, it follows the selected dataset.
    model_choice: str = ""
    compares_with_pixels: bool = False
    image_source: ImageSource = "Upload"
    selected_id: str | None = None  # of an image; None: the newest

    model_files: dict[str, ModelFile] = field(default_factory=dict)  # ids sort oldest first
    images: dict[str, UploadedImageRecord] = field(default_factory=dict)  # likewise
    features: dict[str, Blob] = field(default_factory=dict)  # by "<image id>/<extractor>"
    skipped: dict[str, str] = field(default_factory=dict)  # the reason, by file name

    def list_skipped_files(self) -> list[SkippedFile]:
        return [SkippedFile(*item) for item in self.skipped.items()]
