"""Operations on a session's own images. Each is atomic: on a CatlrError nothing has changed."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

from catlr.datasets import course
from catlr.datasets.classes import normalize_class_name
from catlr.datasets.collection import TEST_FRACTION, ImageCollection
from catlr.datasets.example import BASE_EXAMPLE_BYTES, Example, SplitName, read_example
from catlr.datasets.loading import load_collection, read_examples
from catlr.errors import CatlrError
from catlr.features.registry import EXTRACTOR_NAMES, get_extractor
from catlr.io import limits
from catlr.io.archives import list_archive, remove_archive_suffix
from catlr.io.batch import SkippedFile
from catlr.io.compaction import MAX_LOSSLESS_BYTES
from catlr.io.files import File, describe_ignored_files, partition_images
from catlr.linear.data import MAX_GRAM_SIZE
from catlr.parallel import ProgressCallback, ignore_progress
from catlr.sessions.caches import DatasetCache, get_session_cache
from catlr.sessions.memory import borrow_memory, reserve_memory
from catlr.sessions.quota import reserve_state_memory
from catlr.sessions.state import OWN_DATASET_NAME, OWN_SOURCE, SessionState
from catlr.training.settings import Settings

# Given a file count, returns the context in which to read them, which yields a progress callback.
ReadScheduler = Callable[[int], AbstractContextManager[ProgressCallback]]

FLOAT_BYTES = 8
DEFAULT_FEATURES = "pretrained"  # on real photos, pixels are little better than a coin toss


def schedule_immediately(file_count: int) -> AbstractContextManager[ProgressCallback]:
    """The default ReadScheduler: no queue and no progress report."""
    return nullcontext(ignore_progress)


def set_collection(session: SessionState, collection: ImageCollection) -> None:
    """Replace the session's images and, if they suffice for training, select them as its dataset.

    Raises LimitError if `collection` exceeds the image count limit or the memory quota.
    """
    limits.IMAGE_COUNT.check(len(collection.examples), "That would make")
    reserve_memory(session, "images", estimate_memory(collection.examples))
    session.collection = collection
    cache = get_session_cache(session)
    cache.job = cache.stopped_run = None
    try:
        cache.own_dataset = DatasetCache(collection.build_dataset())
    except CatlrError:  # too few images so far, which is not an error here
        cache.own_dataset = None
    else:
        select_own_dataset(session)


def select_own_dataset(session: SessionState) -> None:
    """Switch to the session's own images, with the settings of `get_own_settings`."""
    session.settings = get_own_settings(session)
    session.source = OWN_SOURCE


def get_own_settings(session: SessionState) -> Settings:
    """Return the settings for the session's own images: DEFAULT_FEATURES until it selects them."""
    if session.uses_own_images:
        return session.settings
    return replace(session.settings, features=DEFAULT_FEATURES)


def estimate_memory(examples: Sequence[Example]) -> int:
    """Return the bytes needed for `examples`, and for the matrices that training builds."""
    training_fractions = {"train": 1, "test": 0, None: 1 - TEST_FRACTION}
    m = sum(training_fractions[example.split] for example in examples)
    pixel_count, *network_counts = (get_extractor(name).feature_count for name in EXTRACTOR_NAMES)
    column_bytes = pixel_count + FLOAT_BYTES * max(network_counts)  # pixels stay uint8
    gram_size = m * (m + len(examples)) if m <= MAX_GRAM_SIZE else 0  # two m × m, one m × m_test
    return sum(example.nbytes + column_bytes for example in examples) + int(FLOAT_BYTES * gram_size)


def add_files(
    session: SessionState,
    files: list[File],
    schedule: ReadScheduler = schedule_immediately,
    *,
    label: int,
) -> None:
    """Add the images among `files` to class `label`, recording those that are skipped.

    Raises LimitError.
    """
    collection = session.collection
    image_files, other_files = partition_images(files)
    limits.IMAGE_COUNT.check(len(collection.examples) + len(image_files), "That would make")
    with _prepare_reading(session, files, schedule) as progress:
        examples, skipped = read_examples(dict.fromkeys(image_files, (label, None)), progress)

    existing = {(old.name, old.content_hash) for old in collection.examples if old.label == label}
    repeats = [new for new in examples if (new.name, new.content_hash) in existing]
    skipped += tuple(SkippedFile(new.name, "It is in this class already.") for new in repeats)
    changed = replace(
        collection,
        examples=(*collection.examples, *(new for new in examples if new not in repeats)),
        notes=(*collection.notes, *describe_ignored_files(other_files)),
        skipped=(*collection.skipped, *skipped),
    )
    set_collection(session, changed)


def add_frames(
    session: SessionState,
    files: list[File],
    schedule: ReadScheduler = schedule_immediately,
    *,
    label: int,
) -> None:
    """Add the webcam frames `files` to class `label`. Raises CatlrError if one is unreadable."""
    collection = session.collection
    now = time.time()
    added = [
        read_example(f"webcam {number}.jpg", file.read(), label, capture_time=now + number / 1e6)
        for number, file in enumerate(files, start=len(collection.examples) + 1)
    ]
    set_collection(session, replace(collection, examples=(*collection.examples, *added)))


def clear_report(session: SessionState) -> None:
    """Forget the notes and the skipped files of earlier additions."""
    if session.collection.notes or session.collection.skipped:
        set_collection(session, replace(session.collection, notes=(), skipped=()))


def set_trial_image(session: SessionState, files: list[File], schedule: ReadScheduler) -> None:
    """Keep the first of `files` to try the model on. Raises CatlrError if it is unreadable."""
    data = read_example(files[0].name, files[0].read(), label=0).encoded or b""
    reserve_state_memory(session, len(data))
    session.trial_image = data


def add_image(
    session: SessionState, name: str, data: bytes, label: int, split: SplitName | None = None
) -> None:
    """Add the image file `data` to class `label`. Raises CatlrError if it is unreadable."""
    collection = session.collection
    examples = (*collection.examples, read_example(name, data, label, split))
    set_collection(session, replace(collection, examples=examples))


def load_archive(
    session: SessionState, uploads: list[File], schedule: ReadScheduler = schedule_immediately
) -> None:
    """Replace the images with those in `uploads`: one archive, or the files of a dataset.

    Raises CatlrError if they do not define two classes, or exceed a limit.
    """
    files, name = uploads, OWN_DATASET_NAME
    if len(uploads) == 1 and uploads[0].suffix not in course.SUFFIXES:
        limits.ARCHIVE_SIZE.check(uploads[0].size, "The file is")
        files, name = list_archive(uploads[0]), remove_archive_suffix(uploads[0].name)
    with _prepare_reading(session, files, schedule) as progress:
        collection = load_collection(files, name, progress, count_limit=limits.IMAGE_COUNT)
    set_collection(session, collection)


def remove_examples(session: SessionState, examples: Sequence[Example]) -> None:
    """Remove every image that has the label and content hash of one of `examples`."""
    removed = {(example.label, example.content_hash) for example in examples}
    remaining = tuple(
        example
        for example in session.collection.examples
        if (example.label, example.content_hash) not in removed
    )
    set_collection(session, replace(session.collection, examples=remaining))


def rename_class(session: SessionState, label: int, name: str) -> None:
    """Rename class `label`. Raises CatlrError if `name` is empty or names the other class."""
    name = " ".join(name.split())
    other_name = session.collection.classes[1 - label]
    if normalize_class_name(name) in ("", normalize_class_name(other_name)):
        raise CatlrError("The two classes need different names.")
    classes = (other_name, name) if label else (name, other_name)
    set_collection(session, replace(session.collection, classes=classes))


def swap_classes(session: SessionState) -> None:
    """Make the other class the positive one."""
    set_collection(session, session.collection.swap_classes())


@contextmanager
def _prepare_reading(
    session: SessionState, files: list[File], schedule: ReadScheduler
) -> Iterator[ProgressCallback]:
    """Reserve memory for the examples read from `files`, then schedule."""
    example_bytes = sum(
        min(file.size, MAX_LOSSLESS_BYTES) + BASE_EXAMPLE_BYTES
        for file in files[: limits.IMAGE_COUNT.value]
    )
    with (
        borrow_memory(session, "reading", example_bytes),
        schedule(len(files)) as progress,
    ):
        yield progress
