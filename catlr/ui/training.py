"""Training on the current session's dataset, through the scheduler and the caches."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from catlr import Model, Run, Settings
from catlr.features.registry import get_extractor
from catlr.linear.logistic import Matrix, predict_labels, sigmoid
from catlr.linear.metrics import compute_accuracy
from catlr.sessions.project_data import save_project_features
from catlr.sessions.training_job import TrainingJob
from catlr.training.evaluation import Evaluation, evaluate_features, evaluate_test_split
from catlr.training.matrices import FeatureMatrices, get_feature_matrices
from catlr.ui.scheduler import acquire_compute_lock, show_progress
from catlr.ui.session import get_cache, get_dataset, get_dataset_cache, get_session, update_settings

SLICE_SECONDS = 0.6  # of training between page updates
HEAVY_IMAGE_COUNT = 1000  # from this size, even the first slice may be slow


@dataclass(frozen=True)
class RunResult:
    """A run's final model and evaluations at `threshold`: the source of every figure on Train."""

    run: Run
    threshold: float

    @property
    def has_default_threshold(self) -> bool:
        return self.threshold == Model.threshold

    @cached_property
    def model(self) -> Model:
        return replace(self.run.model, threshold=self.threshold)

    @cached_property
    def train(self) -> Evaluation:
        return evaluate_features(self.model, self.run.data.X, self.run.data.y)

    @cached_property
    def test(self) -> Evaluation:
        return evaluate_test_split(self.model, self.run.data)

    def compute_accuracy_curves(self) -> Matrix:
        """Return the training and the test accuracy at each step, shape (2, steps + 1).

        A run records them at the default threshold. At another, each checkpoint's value is
        repeated until the next checkpoint.
        """
        run, data = self.run, self.run.data
        if self.has_default_threshold:
            return np.array([run.train_accuracy, run.test_accuracy])
        steps = sorted({*run.checkpoints, run.steps})
        weights, biases = zip(*map(run.trajectory.compute_parameters, steps), strict=True)
        W, b = np.array(weights), np.array(biases)[:, None]  # (k, n), (k, 1)
        accuracies = [
            compute_accuracy(predict_labels(sigmoid(W @ X + b), self.threshold), y)
            for X, y in ((data.X, data.y), (data.X_test, data.y_test))
        ]
        return np.repeat(accuracies, np.diff([*steps, run.steps + 1]), axis=1)


def get_matrices(features: str = "pixels") -> FeatureMatrices:
    """Return the selected dataset's matrices for the extractor named `features`."""
    dataset = get_dataset()
    if not get_extractor(features).requires_backbone or features in dataset.matrix_cache:
        return get_feature_matrices(dataset, features)
    with acquire_compute_lock(), show_progress("Computing features") as progress:
        matrices = get_feature_matrices(dataset, features, progress)
    if (session := get_session()).uses_own_images:
        save_project_features(session, session.project_id)
    return matrices


def get_shared_job(settings: Settings) -> TrainingJob:
    """Return the job for `settings`, shared by all sessions that use the selected dataset."""
    data = get_matrices(settings.features)
    return get_dataset_cache().jobs.get_or_compute(settings, lambda: TrainingJob(data, settings))


def advance_job(job: TrainingJob) -> Run:
    """Train for one time slice, and return the run so far."""
    is_slow = job.cpu_seconds >= SLICE_SECONDS or len(job.data.y) >= HEAVY_IMAGE_COUNT
    with acquire_compute_lock(is_slow and not job.is_done):
        return job.advance(SLICE_SECONDS)


def complete_job(job: TrainingJob) -> Run:
    """Train to the end with a progress bar, and return the final run."""
    with show_progress("Training") as progress:
        run = advance_job(job)
        while not job.is_done:
            progress(run.steps, job.settings.steps)
            run = advance_job(job)
    return job.advance(0)  # another session may have run the last slice


def get_session_job(settings: Settings) -> TrainingJob:
    """Return the session's job, replacing it if `settings` or the dataset changed."""
    cache = get_cache()
    job, stopped_run = cache.job, cache.stopped_run
    current = job and replace(job.settings, steps=(stopped_run or job.settings).steps)
    if not job or current != settings or job.data is not get_matrices(settings.features):
        job = get_shared_job(settings)
        cache.job, cache.stopped_run = job, None
    return job


def stop_run(run: Run) -> None:
    """Keep the unfinished `run`. The settings, and so the link, then describe exactly that run."""
    get_cache().stopped_run = run
    update_settings(steps=run.steps)


def resume_run(run: Run) -> None:
    """Undo `stop_run`."""
    get_cache().stopped_run = None
    update_settings(steps=run.settings.steps)


def get_session_run(features: str) -> Run:
    """Return the run that Train shows or, for other `features`, the same settings on those."""
    settings = get_session().settings
    if features != settings.features:
        return complete_job(get_shared_job(replace(settings, features=features)))
    job = get_session_job(settings)
    return get_cache().stopped_run or complete_job(job)


def get_session_model(run: Run) -> Model:
    """Return the model of `run` with the session's threshold."""
    return RunResult(run, get_session().threshold).model
