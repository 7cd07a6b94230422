"""The Predict page's images and model files. On a CatlrError nothing has changed."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from catlr.datasets.example import Example
from catlr.errors import CatlrError
from catlr.features.extractor import FeatureExtractor
from catlr.io import limits
from catlr.io.batch import SkippedFile, process_files
from catlr.io.compaction import MAX_LOSSLESS_BYTES, compact_image
from catlr.io.files import File
from catlr.io.images import encode_image, read_image, resize_to_input
from catlr.models.checker import checker
from catlr.models.model import load_model
from catlr.models.prediction import is_underexposed
from catlr.sessions.blobs import read_blobs
from catlr.sessions.caches import get_session_cache
from catlr.sessions.images import (
    create_image_record,
    decode_example,
    remove_features,
    save_features,
)
from catlr.sessions.predict_state import ModelFile, UploadedImage, UploadedImageRecord
from catlr.sessions.serialization import create_blob
from catlr.sessions.state import SessionState
from catlr.sessions.upload_job import UploadJob

THUMBNAIL_SIZE = (160, 160)


def read_uploaded_image(
    name: str, data: bytes, extractors: list[FeatureExtractor]
) -> UploadedImage:
    """Decode `data`, and cache its features for `extractors`. Raises CatlrError if unreadable."""
    image = read_image(data)
    is_small = len(data) <= MAX_LOSSLESS_BYTES
    encoded = compact_image(data)[0] if is_small else encode_image(image, "JPEG", quality=90)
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


def add_images(job: UploadJob, files: list[File] | None = None) -> None:
    """Add the readable files, select the last, and record the others. Raises LimitError."""
    state, cache = job.session.predict, get_session_cache(job.session)
    files = [file for file in files or job.files if len(file.parts) == 1 or not file.is_hidden()]
    limits.IMAGE_COUNT.check(len(state.images) + len(files), "That would make")
    extractors = load_backbone_extractors(cache.predict_extractors or [checker().extractor])
    with job.schedule_reading(files) as progress:
        results = list(
            process_files(
                lambda file, data: read_uploaded_image(file.name, data, extractors), files, progress
            )
        )
    ids_by_image = {record.image: key for key, record in state.images.items()}
    for index, (file, result) in enumerate(zip(files, results, strict=True)):
        if isinstance(result, SkippedFile):
            state.skipped[file.name] = result.reason
            continue
        # A file that is uploaded again replaces its earlier entry.
        image, image_id = create_image_record(result.example), job.get_record_id(index)
        remove_images(job.session, [ids_by_image.get(image, "")])
        state.skipped.pop(file.name, None)
        thumbnail = create_blob(result.thumbnail)
        state.images[image_id] = UploadedImageRecord(image, thumbnail, result.is_underexposed)
        save_features(state.features, image_id, result.example)
        cache.uploaded_images[image_id] = result
    has_added = any(isinstance(result, UploadedImage) for result in results)
    state.selected_id = None if has_added else ""  # an earlier verdict is not the skipped file's


def add_snapshots(job: UploadJob) -> None:
    """Number the webcam frames, and add them as `add_images` does."""
    numbered = enumerate(job.files, start=len(job.session.predict.images) + 1)
    add_images(job, [replace(file, name=f"Snapshot {number}") for number, file in numbered])


def load_images(session: SessionState) -> dict[str, UploadedImage]:
    """Return the images by id, oldest first. Raises as `read_blobs`."""
    state, cache = session.predict, get_session_cache(session)
    records, loaded = sorted(state.images.items()), cache.uploaded_images
    blobs = [b for _, r in records for b in (r.image.pixels, r.image.encoded, r.thumbnail)]
    contents = read_blobs(session, [*blobs, *state.features.values()])
    for key, record in records:
        if key in loaded:  # a model on other features may have computed those since
            save_features(state.features, key, loaded[key].example)
        elif example := decode_example(key, record.image, 0, state.features, contents):
            loaded[key] = UploadedImage(example, contents[record.thumbnail], record.is_underexposed)
        else:
            state.skipped[record.image.name] = "Its saved copy is damaged."
            remove_images(session, [key])
    cache.uploaded_images = {key: loaded[key] for key, _ in records if key in loaded}
    return dict(cache.uploaded_images)


def remove_images(session: SessionState, image_ids: list[str]) -> None:
    """Remove the images with `image_ids`, and their features."""
    for image_id in image_ids:
        session.predict.images.pop(image_id, None)
    remove_features(session.predict.features, image_ids)


def load_model_file(job: UploadJob) -> None:
    """Add the first file to the model files, and select it. Raises CatlrError if it is none."""
    file, state = job.files[0], job.session.predict
    try:
        load_model(data := file.read(limits.MODEL_SIZE))
    except CatlrError as error:
        raise CatlrError(f"{file.name}: {error}") from error
    added = ModelFile(file.name, create_blob(data))
    state.model_files = {key: old for key, old in state.model_files.items() if old != added}
    state.model_files[job.id], state.model_choice = added, "loaded"


def load_backbone_extractors(extractors: Iterable[FeatureExtractor]) -> list[FeatureExtractor]:
    """Return those of `extractors` whose backbone is available.

    Other features are computed later, from the stored copy: an upload never waits for a download.
    """
    available = []
    for extractor in extractors:
        with suppress(CatlrError):
            if extractor.backbone and extractor.backbone.get_weights_path().exists():
                extractor.load()
                available.append(extractor)
    return available
