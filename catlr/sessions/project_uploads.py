"""Uploads to a project. Each is atomic: on a CatlrError nothing has changed."""

from collections.abc import Sequence

from catlr.datasets import course
from catlr.datasets.example import Example, read_example
from catlr.datasets.loading import NO_OPTIONS, load_collection, read_examples
from catlr.io import limits
from catlr.io.archives import list_archive, remove_archive_suffix
from catlr.io.batch import SkippedFile
from catlr.io.files import describe_ignored_files, partition_images
from catlr.sessions.blobs import reserve_blob_memory
from catlr.sessions.caches import get_session_cache
from catlr.sessions.images import create_image_record
from catlr.sessions.project_data import check_project_size
from catlr.sessions.project_state import DEFAULT_NAME, ImageRecord, Project, Report
from catlr.sessions.projects import ensure_project, find_unused_name, select_for_training
from catlr.sessions.serialization import create_blob
from catlr.sessions.upload_job import UploadJob


def add_files(job: UploadJob) -> None:
    """Add the images among the files to the upload's class, and report those that are skipped."""
    image_files, other_files = partition_images(job.files)
    images = _get_other_images(job)
    limits.IMAGE_COUNT.check(len(images) + len(image_files), "That would make")
    with job.schedule_reading(image_files) as progress:
        examples, skipped = read_examples(dict.fromkeys(image_files, (0, None)), progress)
    class_images = (old for old in images.values() if old.class_id == job.upload.class_id)
    existing = {(old.name, (old.encoded or old.pixels).key) for old in class_images}
    repeats = [new for new in examples if (new.name, new.content_hash) in existing]
    skipped += tuple(SkippedFile(new.name, "It is in this class already.") for new in repeats)
    project = _add_examples(job, [new for new in examples if new not in repeats])
    _add_report(job, project, Report(describe_ignored_files(other_files), skipped))


def add_frames(job: UploadJob) -> None:
    """Add webcam frames to the upload's class."""
    numbered_files = enumerate(job.files, start=len(_get_other_images(job)) + 1)
    examples = [
        read_example(f"webcam {number}.jpg", file.read(), 0, None, job.upload.time + number / 1e6)
        for number, file in numbered_files
    ]
    _add_examples(job, examples)


def add_correction(job: UploadJob) -> None:
    """Add a sighting's crop to the training images of the upload's class."""
    name = f"sighting {job.upload.time:.0f}.jpg"
    _add_examples(job, [read_example(name, job.contents, 0, "train")])


def set_trial_image(job: UploadJob) -> None:
    """Keep the first file to try the model on."""
    data = read_example(job.files[0].name, job.files[0].read(), label=0).encoded or b""
    reserve_blob_memory(job.session, len(data))
    ensure_project(job.session, job.upload.project_id).trial_image = create_blob(data)


def load_archive(job: UploadJob) -> None:
    """Read one archive, or the files of a dataset, into the upload's project if that is empty.

    Otherwise it becomes a new project. Either is then selected.
    """
    session, files, name = job.session, job.files, DEFAULT_NAME
    for file in files:
        limits.ARCHIVE_SIZE.check(file.size, f"“{file.name}” is")
    if len(files) == 1 and files[0].suffix not in course.SUFFIXES:
        files, name = list_archive(files[0]), remove_archive_suffix(files[0].name)
    options = get_session_cache(session).reading_options.get(job.id, NO_OPTIONS)
    with job.schedule_reading(files) as progress:
        collection = load_collection(files, name, progress, limits.IMAGE_COUNT, options=options)
    images = {
        job.get_record_id(index): create_image_record(example, 1 if example.label else 0)
        for index, example in enumerate(collection.examples)
    }
    check_project_size(images.values())

    project_id = job.id if _get_other_images(job) else job.upload.project_id
    project = ensure_project(session, project_id)
    if project.name.startswith(DEFAULT_NAME) and name != DEFAULT_NAME:
        project.name = find_unused_name(session, name)
    project.class_names = {str(label): name for label, name in enumerate(collection.classes)}
    project.positive_class_id, project.images = 1, images
    _add_report(job, project, Report(collection.notes, collection.skipped))
    select_for_training(session, project_id)


def _get_other_images(job: UploadJob) -> dict[str, ImageRecord]:
    """Return the project's images, without any that another tab has added from this upload."""
    project = job.session.projects.get(job.upload.project_id) or Project()
    return {key: image for key, image in project.images.items() if not key.startswith(job.id)}


def _add_examples(job: UploadJob, examples: Sequence[Example]) -> Project:
    images = {
        job.get_record_id(index): create_image_record(example, job.upload.class_id)
        for index, example in enumerate(examples)
    }
    check_project_size((_get_other_images(job) | images).values())
    project = ensure_project(job.session, job.upload.project_id)
    project.images |= images
    return project


def _add_report(job: UploadJob, project: Project, report: Report) -> None:
    if report != Report():
        project.reports[job.id] = report
