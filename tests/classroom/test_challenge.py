from dataclasses import replace

import numpy as np
import pytest

from catlr import classroom
from catlr.classroom import challenge as rules
from catlr.classroom.records import Challenge, Response


def test_attempt_cost_matches_plain_gradient_descent(starter_dataset):
    X = np.stack([example.pixels.ravel() for example in starter_dataset.train.examples]).T / 255
    y = np.array([example.label for example in starter_dataset.train.examples])
    w, b = np.zeros(len(X)), 0.0
    for _ in range(20):
        residual = 1 / (1 + np.exp(-(w @ X + b))) - y
        w, b = w - 0.002 * X @ residual / len(y), b - 0.002 * residual.mean()
    z = w @ X + b
    response = rules.run_attempt(Challenge(1, "starter", 20), starter_dataset, 0.002)
    assert response.cost == pytest.approx(np.mean(np.logaddexp(0, z) - y * z), rel=1e-5)


@pytest.mark.parametrize("step_count", rules.STEP_COUNTS)
def test_neither_end_of_the_slider_wins(starter_dataset, step_count):
    challenge = Challenge(1, "starter", step_count)
    costs = [
        rules.run_attempt(challenge, starter_dataset, rate).cost
        for rate in rules.LEARNING_RATES[::10]
    ]
    assert np.isfinite(costs).all()
    assert min(costs) < min(costs[0], costs[-1])


def test_every_run_of_the_current_challenge_is_a_dot(room, starter_dataset):
    first, second = Challenge(1, "starter", 20), Challenge(2, "starter", 20)
    response = rules.run_attempt(second, starter_dataset, 0.001)
    for challenge, run_count in ((first, 1), (second, 2), (second, 1)):
        classroom.set_challenge(room.host_token, challenge)
        attempt_ids = challenge.attempt_ids[:run_count]
        classroom.save_responses(room.join(), dict.fromkeys(attempt_ids, response))
    assert rules.list_class_runs(room.read_snapshot(), second) == [(0.001, response.cost)] * 3


def test_run_is_stored_only_while_its_challenge_is_open(room):
    challenge, token = Challenge(1, "starter", 20), room.join()
    first_id, second_id, _ = challenge.attempt_ids
    run, vote = Response("Which rate?", "0.001", cost=0.5), Response("Which?", "A", True)
    classroom.set_challenge(room.host_token, challenge)
    classroom.save_responses(token, {first_id: run})
    for later_challenge in (replace(challenge, is_open=False), replace(challenge, number=2)):
        classroom.set_challenge(room.host_token, later_challenge)
        stored = classroom.save_responses(token, {second_id: run, "q1": vote})
        assert stored == {first_id: run, "q1": vote}
    assert rules.list_class_runs(room.read_snapshot(), challenge) == [(0.001, 0.5)]
