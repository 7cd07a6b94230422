"""A project's images as a dataset, loaded from the browser when a page needs them."""

from collections.abc import Collection

from catlr.datasets.collection import ImageCollection
from catlr.datasets.example import BASE_EXAMPLE_BYTES
from catlr.datasets.splitting import TEST_FRACTION
from catlr.errors import CatlrError
from catlr.features.registry import EXTRACTOR_NAMES, get_extractor
from catlr.io import limits
from catlr.io.batch import SkippedFile
from catlr.io.images import INPUT_SIZE
from catlr.linear.data import MAX_GRAM_SIZE
from catlr.sessions.blobs import read_blobs, require_records, reserve_blob_memory
from catlr.sessions.caches import DatasetCache, ProjectData, get_session_cache
from catlr.sessions.images import FLOAT_BYTES, decode_example, remove_features, save_features
from catlr.sessions.memory import reserve_memory
from catlr.sessions.project_state import ImageRecord, Project
from catlr.sessions.state import SessionState


def load_project_data(session: SessionState, project_id: str) -> ProjectData:
    """Return a project's images and their dataset, built again only if they have changed.

    Raises NotLoadedError while they are arriving, and LimitError if they exceed a limit.
    """
    require_records(session, project_id)
    project, cache = session.projects.get(project_id) or Project(), get_session_cache(session)
    key = project_id, project.name, project.classes, project.class_ids, dict(project.images)
    if (data := cache.project_data) and data.key == key:
        return data
    check_project_size(project.images.values())
    blobs = (blob for image in project.images.values() for blob in (image.pixels, image.encoded))
    contents = read_blobs(session, [*blobs, *project.features.values()])
    # Reserving it as blobs first makes room, by dropping those that this page does not use.
    reserve_memory(session, "matrices", 0)
    reserve_blob_memory(session, matrix_bytes := _estimate_matrix_bytes(project.images.values()))
    reserve_blob_memory(session)
    reserve_memory(session, "matrices", matrix_bytes)

    examples, image_ids, skipped = {}, {}, []
    for image_id, image in sorted(project.images.items()):
        label = project.class_ids.index(image.class_id)
        # An unchanged example is reused, with the hashes and features that it has cached.
        example = cache.examples.get((image_id, image, label)) or decode_example(
            image_id, image, label, project.features, contents
        )
        if example:
            examples[image_id, image, label], image_ids[example] = example, image_id
        else:
            skipped.append(SkippedFile(image.name, "Its saved copy is damaged."))
    collection = ImageCollection(project.name, project.classes, tuple(image_ids), (), (*skipped,))
    try:
        dataset_cache = DatasetCache(collection.build_dataset())
    except CatlrError:  # too few images so far, which is not an error here
        dataset_cache = None
    cache.examples, cache.job, cache.stopped_run = examples, None, None
    cache.project_data = ProjectData(key, collection, image_ids, dataset_cache)
    return cache.project_data


def save_project_features(session: SessionState, project_id: str) -> None:
    """Save the features that have been computed, so that no later session computes them again."""
    image_ids = load_project_data(session, project_id).image_ids
    if project := session.projects.get(project_id):
        for example, image_id in image_ids.items():
            save_features(project.features, image_id, example)
        # Another tab may have removed an image while this one computed its features.
        owner_ids = {key.partition("/")[0] for key in project.features}
        remove_features(project.features, owner_ids - project.images.keys())


def check_project_size(images: Collection[ImageRecord]) -> None:
    """Raise LimitError if one visitor could not train on `images`."""
    limits.IMAGE_COUNT.check(len(images), "That would make")
    blob_bytes = sum(BASE_EXAMPLE_BYTES + image.size for image in images)
    limits.VISITOR_MEMORY.check(
        blob_bytes + _estimate_matrix_bytes(images), "The project would take"
    )


def _estimate_matrix_bytes(images: Collection[ImageRecord]) -> int:
    training_fractions = {"train": 1, "test": 0, None: 1 - TEST_FRACTION}
    m = sum(training_fractions[image.split] for image in images)
    extractors = map(get_extractor, EXTRACTOR_NAMES)
    feature_count = max(each.feature_count for each in extractors if each.requires_backbone)
    column_bytes = INPUT_SIZE + FLOAT_BYTES * feature_count  # pixels stay uint8
    gram_size = m * (m + len(images)) if m <= MAX_GRAM_SIZE else 0  # two m × m, one m × m_test
    return len(images) * column_bytes + int(FLOAT_BYTES * gram_size)
