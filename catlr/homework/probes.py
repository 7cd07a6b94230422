"""Recognize a mistake by experiment: change one argument, and see how the result responds."""

import numpy as np

from catlr.homework.contracts import Arguments, is_match
from catlr.homework.mistakes import Mistake
from catlr.homework.results import Finding
from catlr.homework.trials import StudentFunction, Trial

LEARNING_RATES = (0.1, 0.3)
FINITE_DIFFERENCE_STEP = 1e-3


def probe_updates(student: StudentFunction, arguments: Arguments) -> list[Finding]:
    """Return the mistakes that short runs reveal in the updates of `optimize` or `model`."""

    def run_trial(iteration_count: int, learning_rate: float) -> Trial:
        changes = {"num_iterations": iteration_count, "learning_rate": learning_rate}
        return student.run_trial(arguments | changes)

    slow, fast = (run_trial(1, learning_rate) for learning_rate in LEARNING_RATES)
    if slow.error or fast.error:
        return []
    shape, expected_shape = slow.actual["w"].shape, slow.expected["w"].shape
    if shape == (expected_shape[0],) * 2:
        evidence = f"After one update, w should have shape {expected_shape}, but has {shape}."
        return [Finding(Mistake.SQUARE_BROADCAST, evidence)]
    if shape != expected_shape or slow.actual["b"].shape != ():
        return []

    findings = [*_inspect_step("w", slow, fast), *_inspect_step("b", slow, fast)]
    longer = run_trial(3, LEARNING_RATES[0])
    is_updated = not np.allclose(slow.actual["w"], arguments.get("w", 0))
    if is_updated and not longer.error and is_match("w", longer.actual["w"], slow.actual["w"]):
        evidence = "w is the same with num_iterations = 1 and with num_iterations = 3."
        findings.append(Finding(Mistake.ITERATION_COUNT, evidence))
        if not _is_single_step(slow):  # the direction of many steps says nothing about their sign
            findings = [item for item in findings if item.mistake is not Mistake.GRADIENT_ASCENT]
            if is_match("w", slow.actual["w"], fast.actual["w"]):
                evidence += f" It is also the same with each learning_rate in {LEARNING_RATES}."
                return [Finding(Mistake.IGNORED_ARGUMENTS, evidence)]
    return findings


def _is_single_step(trial: Trial) -> bool:
    """Return whether w has moved along its first gradient, in either direction."""
    start = trial.arguments.get("w", 0)
    step, expected_step = trial.actual["w"] - start, trial.expected["w"] - start
    factor = np.vdot(step, expected_step) / np.vdot(expected_step, expected_step)
    return bool(np.allclose(step, factor * expected_step))


def _inspect_step(name: str, slow: Trial, fast: Trial) -> list[Finding]:
    """Compare one step of the parameter `name` at two learning rates with the expected step."""
    start = slow.arguments.get(name, 0)
    slow_step, fast_step = slow.actual[name] - start, fast.actual[name] - start
    expected_step = slow.expected[name] - start
    index = np.abs(expected_step).argmax()
    label = f"w[{index}, 0]" if name == "w" else name
    evidence = (
        f"With num_iterations = 1 and learning_rate = {LEARNING_RATES[0]}, {label} should change "
        f"by {expected_step.flat[index]:.4g}, but changes by {slow_step.flat[index]:.4g}."
    )
    if np.allclose(slow_step, 0):
        return [Finding(Mistake.NOT_UPDATED, evidence)]

    ignores_rate = np.allclose(slow_step, fast_step)
    follows_rate = np.allclose(slow_step / LEARNING_RATES[0], fast_step / LEARNING_RATES[1])
    factor = slow_step.flat[index] / expected_step.flat[index]
    is_uphill = factor < 0 and np.allclose(slow_step, factor * expected_step)
    findings = []
    if is_uphill and (ignores_rate or follows_rate):
        findings.append(Finding(Mistake.GRADIENT_ASCENT, evidence))
    if ignores_rate:
        comparison = f"It changes by the same amount with learning_rate = {LEARNING_RATES[1]}."
        findings += [
            Finding(Mistake.IGNORED_LEARNING_RATE, line) for line in (evidence, comparison)
        ]
    return findings


def compare_with_finite_difference(student: StudentFunction, trial: Trial, output: str) -> str:
    """Return a sentence that sets the gradient `output` of `propagate` against its own cost.

    Returns "" if that cost is wrong too, since its slope then says nothing.
    """
    if "cost" in trial.find_wrong_outputs():
        return ""
    name = output.removeprefix("d")
    value = trial.arguments[name]
    index = np.abs(trial.actual[output] - trial.expected[output]).argmax()
    offset = FINITE_DIFFERENCE_STEP * (np.arange(np.size(value)) == index).reshape(np.shape(value))
    above, below = (
        student.run_trial(trial.arguments | {name: value + sign * offset}) for sign in (1, -1)
    )
    if above.error or below.error:
        return ""
    slope = (above.actual["cost"] - below.actual["cost"]) / (2 * FINITE_DIFFERENCE_STEP)
    label = f"w[{index}, 0]" if name == "w" else name
    return (
        f"Your cost is right. Measured by a small change to {label}, its slope is {slope:.4g}, "
        f"but your d{label} is {trial.actual[output].flat[index]:.4g}."
    )
