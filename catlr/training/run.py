"""Training by gradient descent, from `Settings` to a `Run`."""

from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from catlr.datasets.dataset import Dataset
from catlr.linear.gradient_descent import Status, Trajectory, iterate_gradient_descent
from catlr.linear.learning_rate import compute_automatic_rate
from catlr.linear.logistic import Matrix, Vector
from catlr.models.model import Model
from catlr.training.matrices import FeatureMatrices, get_feature_matrices
from catlr.training.settings import Settings

RANDOM_START_STD = 0.01


@dataclass(frozen=True, eq=False)
class History:
    """The curves of a run. Index i is the state after i updates."""

    settings: Settings
    learning_rate: float  # the rate used, also when `settings` leaves it automatic
    status: Status
    train_cost: Vector = field(repr=False)
    test_cost: Vector = field(repr=False)
    train_accuracy: Vector = field(repr=False)
    test_accuracy: Vector = field(repr=False)

    @property
    def steps(self) -> int:
        return len(self.train_cost) - 1


@dataclass(frozen=True, eq=False)
class Run(History):
    """A history, with access to the model at any of its steps."""

    data: FeatureMatrices = field(repr=False)
    trajectory: Trajectory = field(repr=False)

    @cached_property
    def model(self) -> Model:
        return self.model_at(self.steps)

    @property
    def checkpoints(self) -> list[int]:
        """The steps whose weights `get_checkpoint_weights` returns."""
        return list(self.trajectory.checkpoints)

    def model_at(self, step: int) -> Model:
        """Return the model after `step` updates. Raises `IndexError` outside 0 to `steps`."""
        if not 0 <= step <= self.steps:
            raise IndexError(f"This run has steps 0 to {self.steps}, not {step}.")
        w, b = self.trajectory.compute_parameters(step)
        settings = replace(self.settings, learning_rate=self.learning_rate, steps=step)
        record = {"method": "gradient descent", **asdict(settings)}
        return self.data.build_model(w, b, record)

    def get_checkpoint_weights(self) -> Matrix:
        """Return the weights at each checkpoint, one per row."""
        return self.trajectory.get_checkpoint_weights()

    def get_history(self) -> History:
        """Return the curves alone, which reference no matrix."""
        return History(**{item.name: getattr(self, item.name) for item in fields(History)})


def train(dataset: Dataset, settings: Settings | None = None) -> Run:
    """Learn w and b from `dataset` by gradient descent, by default with `Settings()`.

    Raises:
        CatlrError: The features need the backbone, and it is unavailable.
    """
    settings = settings or Settings()
    return run_training(get_feature_matrices(dataset, settings.features), settings)


def run_training(data: FeatureMatrices, settings: Settings) -> Run:
    """Return the complete run on `data`."""
    return deque(iterate_training(data, settings), maxlen=1).pop()


def iterate_training(data: FeatureMatrices, settings: Settings) -> Iterator[Run]:
    """Yield the run so far after each block of steps. To stop early, keep the latest."""
    rate = settings.learning_rate or compute_automatic_rate(data, settings.l2)
    initial_w = None
    if settings.start == "random":
        initial_w = np.random.default_rng(settings.seed).normal(0, RANDOM_START_STD, len(data.X))
    for trajectory in iterate_gradient_descent(data, rate, settings.steps, settings.l2, initial_w):
        train_cost, train_accuracy, test_cost, test_accuracy = trajectory.curves
        yield Run(
            settings=settings,
            learning_rate=rate,
            status=trajectory.status,
            train_cost=train_cost,
            test_cost=test_cost,
            train_accuracy=train_accuracy,
            test_accuracy=test_accuracy,
            data=data,
            trajectory=trajectory,
        )
