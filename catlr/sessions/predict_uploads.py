"""Operations on the Predict page's images and model file. On a CatlrError nothing has changed."""

from contextlib import suppress
from dataclasses import replace

from catlr.datasets.example import Example
from catlr.errors import CatlrError
from catlr.features.extractor import FeatureExtractor
from catlr.io import limits
from catlr.io.batch import SkippedFile, process_files
from catlr.io.files import File
from catlr.io.images import encode_image, read_image, resize_to_input
from catlr.models.checker import checker
from catlr.models.model import load_model
from catlr.models.prediction import is_underexposed
from catlr.sessions.own_images import ReadScheduler, schedule_immediately
from catlr.sessions.predict_state import UploadedImage
from catlr.sessions.quota import reserve_state_memory
from catlr.sessions.state import SessionState

THUMBNAIL_SIZE = (160, 160)


def read_uploaded_image(
    name: str, data: bytes, extractors: list[FeatureExtractor]
) -> UploadedImage:
    """Decode `data`, and cache its features for `extractors`. Raises CatlrError if unreadable."""
    image = read_image(data)
    encoded = encode_image(image, "JPEG", quality=90)
    example = Example(name, 0, resize_to_input(image), encoded)
    thumbnail = image.copy()
    thumbnail.thumbnail(THUMBNAIL_SIZE)
    upload = UploadedImage(example, encode_image(thumbnail, "JPEG"), is_underexposed(image))
    for extractor in extractors:
        if extractor is checker().extractor:
            x, upload.checker_attribution_map = extractor.compute_attribution_map(
                image, checker().w
            )
        else:
            x = extractor.extract_features(image)
        example.feature_cache[extractor.name] = x
    return upload


def start_selection(session: SessionState) -> None:
    """Stop showing the results of the previous selection of files."""
    state = session.predict
    state.earlier_skipped += state.skipped
    state.skipped, state.selected_index = [], None


def add_images(
    session: SessionState, files: list[File], schedule: ReadScheduler = schedule_immediately
) -> None:
    """Append the readable `files`, select the last, and record the others. Raises LimitError."""
    state = session.predict
    files = [file for file in files if len(file.parts) == 1 or not file.is_hidden()]
    limits.IMAGE_COUNT.check(len(state.images) + len(files), "That would make")
    extractors = load_backbone_extractors()
    with schedule(len(files)) as progress:
        results = list(
            process_files(
                lambda file, data: read_uploaded_image(file.name, data, extractors), files, progress
            )
        )
    added = [result for result in results if isinstance(result, UploadedImage)]
    reserve_state_memory(session, sum(new.example.nbytes + len(new.thumbnail) for new in added))

    # A file that is uploaded again replaces its earlier entry.
    names = {file.name for file in files}
    state.earlier_skipped = [old for old in state.earlier_skipped if old.name not in names]
    state.skipped += [result for result in results if isinstance(result, SkippedFile)]
    keys = {(new.example.name, new.example.encoded) for new in added}
    kept = [old for old in state.images if (old.example.name, old.example.encoded) not in keys]
    state.images = kept + added
    if added:
        state.selected_index = len(state.images) - 1


def add_snapshots(session: SessionState, files: list[File], schedule: ReadScheduler) -> None:
    """Number the webcam frames `files`, and add them as `add_images` does."""
    numbered = enumerate(files, start=len(session.predict.images) + 1)
    named_files = [replace(file, name=f"Snapshot {number}") for number, file in numbered]
    add_images(session, named_files, schedule)


def clear_images(session: SessionState) -> None:
    """Remove every image, and the record of skipped files."""
    state = session.predict
    state.images, state.skipped, state.earlier_skipped, state.selected_index = [], [], [], None
    reserve_state_memory(session)


def load_model_file(session: SessionState, files: list[File], schedule: ReadScheduler) -> None:
    """Load the first of `files` as the session's model. Raises CatlrError if it is not one."""
    file = files[0]
    try:
        model = load_model(file.read(limits.MODEL_SIZE))
    except CatlrError as error:
        raise CatlrError(f"{file.name}: {error}") from error
    session.predict.loaded_model, session.predict.loaded_model_name = model, file.name


def load_backbone_extractors() -> list[FeatureExtractor]:
    """Return the checker's extractor, or none if its backbone is unavailable.

    Other features are computed later, from the stored JPEG.
    """
    with suppress(CatlrError):
        extractor = checker().extractor
        if extractor.backbone and extractor.backbone.get_weights_path().exists():
            extractor.load()  # an upload never waits for the first download
            return [extractor]
    return []
