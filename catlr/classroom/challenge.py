"""The rules of the learning-rate challenge."""

from catlr.classroom.records import Challenge, Response, RoomSnapshot
from catlr.datasets.dataset import Dataset
from catlr.training.run import train
from catlr.training.settings import Settings

STEP_COUNTS = (20, 100, 500)
# Twenty values a decade, from 0.00001 to 1, so that few students' dots coincide.
LEARNING_RATES = [float(f"{10 ** (index / 20):.2g}") for index in range(-100, 1)]


def describe_challenge(challenge: Challenge) -> str:
    """Return the challenge as a question."""
    return (
        f"Which learning rate gives the lowest training cost after {challenge.step_count} steps "
        f"on the {challenge.source} set?"
    )


def run_attempt(challenge: Challenge, dataset: Dataset, learning_rate: float) -> Response:
    """Train on `dataset`, the challenge's source, and return the rate with its final cost."""
    run = train(dataset, Settings(learning_rate=learning_rate, steps=challenge.step_count))
    cost = float(run.train_cost[-1])
    return Response(describe_challenge(challenge), str(learning_rate), cost=cost)


def list_class_runs(room: RoomSnapshot, challenge: Challenge) -> list[tuple[float, float]]:
    """Return (learning rate, cost) for every participant's every run, sorted by rate."""
    return sorted(run for key in challenge.attempt_ids for run in room.runs.get(key, ()))
