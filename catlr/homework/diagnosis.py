"""Name the mistakes behind a failed trial. Only behaviour counts: no source text is examined."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from catlr.homework.contracts import Size, is_match
from catlr.homework.evidence import describe_arguments, describe_difference, describe_size
from catlr.homework.mistakes import Mistake
from catlr.homework.oracles import run_gradient_descent, train_and_predict
from catlr.homework.probes import compare_with_finite_difference, probe_updates
from catlr.homework.results import Finding
from catlr.homework.submission import Submission
from catlr.homework.tracing import trace_shapes
from catlr.homework.trials import ContractError, StudentFunction, Trial
from catlr.homework.variants import find_variant_mistakes
from catlr.linear.logistic import Matrix

GENERIC_MISTAKES = {
    Mistake.WRONG_VALUE,
    Mistake.WRONG_SHAPE,
    Mistake.EXCEPTION,
    Mistake.MISALIGNED_PRODUCT,
    Mistake.SCALAR_OPERATION,
}
ERROR_TYPES: dict[type[BaseException], Mistake] = {
    NotImplementedError: Mistake.UNFINISHED,
    NameError: Mistake.UNDEFINED_NAME,
    SystemExit: Mistake.EXIT,
}
ERROR_MESSAGES = {
    "not aligned": Mistake.MISALIGNED_PRODUCT,
    "mismatch in its core dimension": Mistake.MISALIGNED_PRODUCT,
    "converted to Python scalars": Mistake.SCALAR_OPERATION,
    "truth value of an array": Mistake.SCALAR_OPERATION,
    "'bitwise_xor'": Mistake.POWER_OPERATOR,
    "for ^:": Mistake.POWER_OPERATOR,
    "'numpy.ndarray' object is not callable": Mistake.MISSING_OPERATOR,
    "'float' object is not callable": Mistake.MISSING_OPERATOR,
    "'1' as a data type": Mistake.SHAPE_ARGUMENT,
    "NoneType": Mistake.UNFINISHED,  # templates leave None or ... where the code belongs
    "'ellipsis'": Mistake.UNFINISHED,
}


def diagnose_failure(
    submission: Submission, student: StudentFunction, trials: list[Trial]
) -> list[Finding]:
    """Return at least one finding for `trials`, of which at least one has failed."""
    trial = next(trial for trial in trials if not trial.passed)
    if isinstance(trial.error, ContractError):
        return [trial.error.finding]
    if trial.error:
        findings = [Finding(_classify_error(trial.error), submission.describe_error(trial.error))]
    else:
        findings = _diagnose_outputs(student, trial, trials)

    named = [finding for finding in findings if finding.mistake not in GENERIC_MISTAKES]
    generic = [finding for finding in findings if finding.mistake in GENERIC_MISTAKES]
    if not generic:
        return named
    if "learning_rate" in trial.arguments and (probed := probe_updates(student, trial.arguments)):
        return probed
    if traced := trace_shapes(student, trial.arguments):
        return [traced, Finding(traced.mistake, generic[0].evidence), *named]
    if named:
        return named + [finding for finding in generic if finding.mistake is Mistake.WRONG_SHAPE]
    if generic[0].mistake is not Mistake.WRONG_VALUE:
        return generic[:1]
    return [_report_smallest_failure(student, trial)]


def _classify_error(error: BaseException) -> Mistake:
    matches = [mistake for kind, mistake in ERROR_TYPES.items() if isinstance(error, kind)]
    matches += [mistake for text, mistake in ERROR_MESSAGES.items() if text in str(error)]
    return matches[0] if matches else Mistake.EXCEPTION


def _diagnose_outputs(student: StudentFunction, trial: Trial, trials: list[Trial]) -> list[Finding]:
    completed = [other for other in trials if other.error is None]
    wrong_outputs = trial.find_wrong_outputs()
    if "learning_rate" in trial.arguments:
        wrong_outputs = wrong_outputs[:1]  # the later outputs are computed from the earlier ones
    findings: list[Finding] = []
    for output in wrong_outputs:
        if trial.actual[output].shape != trial.expected[output].shape:
            mistake = _classify_shape(trial, output)
            findings += _create_findings([mistake], trial, output)
            if mistake not in (Mistake.RANK_ONE_ARRAY, Mistake.TRANSPOSED):
                continue
        # The values of an array with one of those shapes may have a mistake of their own.
        aligned = [_align_output(other, output) for other in [trial, *completed]]
        if output in aligned[0].find_wrong_outputs():
            suspects = [finding.mistake for finding in findings]
            mistakes = _classify_values(student, output, aligned, suspects)
            findings += _create_findings(mistakes or [Mistake.WRONG_VALUE], aligned[0], output)
    return findings


def _create_findings(mistakes: list[Mistake], trial: Trial, output: str) -> list[Finding]:
    evidence = f"{describe_size(trial.arguments)}, {describe_difference(trial, output)}"
    return [Finding(mistake, evidence) for mistake in mistakes]


def _align_output(trial: Trial, output: str) -> Trial:
    """Give `output` its expected shape, if it is transposed or has lost an axis."""
    actual, shape = trial.actual[output], trial.expected[output].shape
    if actual.shape == shape or actual.size != np.prod(shape):
        return trial
    return replace(trial, actual=trial.actual | {output: actual.T.reshape(shape)})


def _classify_shape(trial: Trial, output: str) -> Mistake:
    actual, expected = trial.actual[output], trial.expected[output]
    example_count = np.size(trial.arguments.get("Y", []))
    if output == "costs" and actual.ndim == 1:
        return Mistake.COST_SCHEDULE
    if output in ("db", "cost") and actual.size == example_count:
        return Mistake.DB_NOT_SUMMED if output == "db" else Mistake.COST_NOT_SUMMED
    if output == "Y_prediction_train" and actual.shape == trial.arguments["Y_test"].shape:
        return Mistake.SWAPPED_SETS
    if output == "Y_prediction_test" and actual.shape == trial.arguments["Y_train"].shape:
        return Mistake.SWAPPED_SETS
    if expected.ndim == 2 and 1 in expected.shape and actual.shape == (expected.size,):
        return Mistake.RANK_ONE_ARRAY
    return Mistake.TRANSPOSED if actual.shape == expected.shape[::-1] else Mistake.WRONG_SHAPE


def _classify_values(
    student: StudentFunction, output: str, trials: list[Trial], suspects: list[Mistake]
) -> list[Mistake]:
    """Return the mistakes that explain the values of `output`, whose shape is right."""
    trial = trials[0]
    if "dim" in trial.arguments:
        return [Mistake.NONZERO_START]
    if "images" in trial.arguments:
        return _classify_pixels(trial.actual[output], trial.expected[output])
    if output.startswith("Y_prediction"):
        predictions = np.concatenate([other.actual[output].ravel() for other in trials])
        if not np.isin(predictions, (0, 1)).all():
            return [Mistake.NOT_THRESHOLDED]
        if np.ptp(predictions) == 0:
            return [Mistake.CONSTANT_PREDICTION]
    if output == "w" and "X_test" in trial.arguments and _is_trained_on_test_set(trial):
        return [Mistake.SWAPPED_SETS]
    if output == "costs" and _is_cost_history(trial):
        return [Mistake.COST_SCHEDULE]
    if output in ("dw", "db") and "learning_rate" in trial.arguments:
        return []  # the variants of these outputs are those of `propagate`
    mistakes = find_variant_mistakes(student.contract, output, trials, suspects)
    if output == "db" and Mistake.MISSING_MEAN in mistakes:
        # The sum of the m x m broadcast of A - Y is also m times too large.
        traced = trace_shapes(student, trial.arguments)
        if traced and traced.mistake is Mistake.SQUARE_BROADCAST:
            return []
    return mistakes


def _is_cost_history(trial: Trial) -> bool:
    """Return whether each of the costs is right for some iteration."""
    arguments = {name.removesuffix("_train"): value for name, value in trial.arguments.items()}
    X, Y = arguments["X"], arguments["Y"]
    parameters: dict[str, Any] = {"w": np.zeros((len(X), 1)), "b": 0.0} | arguments
    history = []
    for _ in range(trial.arguments["num_iterations"] + 1):
        parameters, _, costs = run_gradient_descent(
            parameters["w"], parameters["b"], X, Y, 1, trial.arguments["learning_rate"]
        )
        history += costs
    return all(np.isclose(cost, history, rtol=1e-4).any() for cost in trial.actual["costs"])


def _is_trained_on_test_set(trial: Trial) -> bool:
    arguments = trial.arguments
    swapped = arguments | {"X_train": arguments["X_test"], "Y_train": arguments["Y_test"]}
    return is_match("w", trial.actual["w"], train_and_predict(**swapped)["w"])


def _classify_pixels(actual: Matrix, expected: Matrix) -> list[Mistake]:
    """Compare the scale of X, then its order. Sorting separates the two."""
    scale = actual.sum() / expected.sum()
    rescaled = actual / scale
    if not is_match("X", np.sort(rescaled, axis=None), np.sort(expected, axis=None)):
        is_monotonic = (np.diff(actual.ravel()[expected.argsort(axis=None)]) >= 0).all()
        return [Mistake.WRONG_SCALING] if is_monotonic else []
    mistakes = []
    if not is_match("X", np.sort(rescaled, axis=0), np.sort(expected, axis=0)):
        mistakes.append(Mistake.MIXED_IMAGES)
    elif not is_match("X", rescaled, expected):
        mistakes.append(Mistake.PIXEL_ORDER)
    if np.isclose(scale, 255):
        mistakes.append(Mistake.MISSING_SCALING)
    elif not np.isclose(scale, 1):
        mistakes.append(Mistake.WRONG_SCALING)
    return mistakes


def _report_smallest_failure(student: StudentFunction, failure: Trial) -> Finding:
    """Search small inputs in order of size for one on which the same output has wrong values."""
    output = failure.find_wrong_outputs()[0]
    is_iterative = "num_iterations" in failure.arguments
    sizes = product((1, 2, 3), (1, 2, 3), (1, 2, 101) if is_iterative else (1,))
    for size, seed in product(sorted(sizes, key=np.prod), range(3 if is_iterative else 20)):
        trial = student.run_trial(student.contract.generate_arguments(Size(*size), seed))
        is_wrong = output in trial.find_wrong_outputs()
        if is_wrong and trial.actual[output].shape == trial.expected[output].shape:
            failure = trial
            break
    lines = [
        f"The smallest failing input found is {describe_arguments(failure.arguments)}.",
        describe_difference(failure, output),
    ]
    if output in ("dw", "db") and "cost" in failure.actual:
        lines.append(compare_with_finite_difference(student, failure, output))
    return Finding(Mistake.WRONG_VALUE, "\n".join(filter(None, lines)))
