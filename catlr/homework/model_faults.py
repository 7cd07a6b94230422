"""Faults in `model` whose symptom is an error deep inside a correct function."""

import dis
import inspect
from contextlib import suppress
from typing import Any

import numpy as np

from catlr.homework.mistakes import Mistake
from catlr.homework.results import Finding
from catlr.homework.submission import Function, Submission
from catlr.homework.trials import StudentFunction, Trial


def find_root_cause(
    submission: Submission, student: StudentFunction, trial: Trial
) -> list[Finding]:
    """Return the finding that explains why `model` failed `trial`, or an empty list."""
    if hint := describe_global_variables(submission, student.function):
        return [Finding(Mistake.GLOBAL_VARIABLE, hint)]

    shapes = []

    def record_shape(*args: Any, **kwargs: Any) -> None:
        shapes.append(np.shape([*args, *kwargs.values()][0]))
        raise StopIteration

    optimize = submission.namespace.get("optimize")
    submission.namespace["optimize"] = record_shape
    with suppress(BaseException):
        student.call(trial.arguments)
    submission.namespace["optimize"] = optimize
    n, m = trial.arguments["X_train"].shape
    if shapes and len(shapes[0]) == 2 and shapes[0][0] != n and shapes[0][1] == 1:
        evidence = f"With X_train of shape {n, m}, optimize receives w of shape {shapes[0]}."
        return [Finding(Mistake.WEIGHT_COUNT, evidence)]
    return []


def describe_global_variables(submission: Submission, function: Function) -> str:
    """Return a hint about the global data that `function` reads, or "". Constants do not count."""
    if not inspect.isfunction(function):
        return ""

    def is_data(name: str) -> bool:
        value = function.__globals__.get(name)  # None if its assignment failed
        is_variable = isinstance(value, int | None) and name.islower()
        return is_variable or isinstance(value, np.ndarray)

    instructions = dis.get_instructions(function)
    loaded = {item.argval for item in instructions if item.opname == "LOAD_GLOBAL"}
    names = sorted(filter(is_data, loaded & submission.variable_names))
    hint = "The function reads {} from outside itself. Should that come from its parameters?"
    return hint.format(", ".join(names)) if names else ""
