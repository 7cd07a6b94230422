"""A project's model, which is stored with it and trained again only after a change."""

from catlr import CatlrError, Model, load_model
from catlr.errors import LimitError
from catlr.io.batch import describe_skipped_files
from catlr.sessions.blobs import read_blob, require_records
from catlr.sessions.project_data import load_project_data, save_project_features
from catlr.sessions.project_state import TrainedModel
from catlr.sessions.serialization import create_blob
from catlr.sessions.training_job import TrainingJob
from catlr.training.matrices import get_feature_matrices
from catlr.ui.scheduler import acquire_compute_lock, show_progress
from catlr.ui.session import get_session
from catlr.ui.training import RunResult, complete_job


def load_stored_model(project_id: str) -> Model | None:
    """Return a project's model if it is up to date. That needs none of its images' blobs."""
    session = get_session()
    require_records(session, project_id)
    project = session.projects.get(project_id)
    if (
        not project
        or not project.model
        or project.model.fingerprint != project.compute_fingerprint()
    ):
        return None
    try:
        return load_model(read_blob(session, project.model.file))
    except LimitError:
        raise
    except CatlrError:  # the saved file is damaged, so it is trained again
        return None


def train_project(project_id: str) -> Model | None:
    """Train a project's model, and store it. Return None if it has too few images.

    Raises DownloadError if its features need a backbone, and that is unavailable.
    """
    session = get_session()
    data, project = load_project_data(session, project_id), session.projects.get(project_id)
    if not project or not data.dataset_cache:
        return None
    dataset, settings = data.dataset_cache.dataset, project.settings
    fingerprint = project.compute_fingerprint()
    with acquire_compute_lock(), show_progress("Computing features") as progress:
        matrices = get_feature_matrices(dataset, settings.features, progress)
    save_project_features(session, project_id)
    job = data.dataset_cache.jobs.get_or_compute(settings, lambda: TrainingJob(matrices, settings))
    result = RunResult(complete_job(job), project.threshold)
    project.model = TrainedModel(
        fingerprint,
        create_blob(result.model.serialize()),
        train_count=len(dataset.train),
        test_count=len(dataset.test),
        correct_count=len(dataset.test) - len(result.test.error_indices),
        test_image_id=data.image_ids[dataset.test.examples[0]],
        notes=(
            *result.test.notes,
            *dataset.notes,
            *filter(None, [describe_skipped_files(dataset.skipped)]),
        ),
    )
    return result.model
