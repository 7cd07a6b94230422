"""Check each function of a submission. This runs submitted code, so only a worker calls it."""

import inspect
from dataclasses import replace
from pathlib import Path

import numpy as np

from catlr.errors import describe_error
from catlr.homework.contracts import CONTRACTS
from catlr.homework.diagnosis import GENERIC_MISTAKES, diagnose_failure
from catlr.homework.mistakes import Mistake
from catlr.homework.model_faults import describe_global_variables, find_root_cause
from catlr.homework.reshaping import check_top_level_reshapes
from catlr.homework.results import (
    FILE_CHECK,
    FUNCTION_NAMES,
    OPTIONAL_FUNCTIONS,
    CheckResult,
    Finding,
    summarize_findings,
)
from catlr.homework.submission import Function, StepCallback, Submission
from catlr.homework.trials import ContractError, StudentFunction, Trial, create_replacement


def run_checks(path: Path, start_step: StepCallback) -> list[CheckResult]:
    """Return a result for each function of the file at `path`, but no unwritten optional one."""
    try:
        submission = Submission(path, start_step)
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        finding = Finding(Mistake.UNREADABLE_FILE, describe_error(error))
        return [summarize_findings(FILE_CHECK, [finding])]

    findings = _Checker(submission, start_step).check_functions()
    if not start_step("reshapes") and (reshapes := check_top_level_reshapes(submission)):
        findings["preprocess"] = findings.get("preprocess", []) + reshapes
        findings = {name: findings[name] for name in FUNCTION_NAMES if name in findings}
    if syntax_errors := _find_script_syntax_errors(submission):
        findings[FILE_CHECK] = syntax_errors[:1]
    return [summarize_findings(name, found) for name, found in findings.items()]


class _Checker:
    """Checks the functions in order. One that fails is replaced by its oracle for its callers."""

    def __init__(self, submission: Submission, start_step: StepCallback) -> None:
        self._submission, self._start_step = submission, start_step
        self._step = ""
        self._findings: dict[str, list[Finding]] = {}
        self._bias_shape: tuple[int, ...] = ()
        self._is_optimize_in_place = False
        submission.load({})
        self._originals = dict(submission.namespace)

    def check_functions(self) -> dict[str, list[Finding]]:
        for name in FUNCTION_NAMES:
            findings = self._enter_step(name) or self._check_function(name)
            if findings is not None:
                self._findings[name] = findings
            if findings:
                self._reload()
        return self._findings

    def _enter_step(self, step: str) -> list[Finding]:
        """Start a step with a timeout of its own. Return its mistake if it was aborted before."""
        self._step = step
        return [Finding(mistake)] if (mistake := self._start_step(step)) else []

    def _check_function(self, name: str) -> list[Finding] | None:
        """Return the mistakes of the function `name`, or None if it is optional and unwritten."""
        function = self._submission.namespace.get(name)
        failure = self._submission.load_failures.get(name)
        is_optional = name in OPTIONAL_FUNCTIONS
        if failure and failure.mistake is Mistake.SYNTAX_ERROR:
            return [failure]
        if is_optional and not inspect.isfunction(function):  # `model` often names an object
            return None
        if not callable(function):
            return [failure or Finding(Mistake.MISSING_FUNCTION)]

        self._submission.failed_assertions.clear()
        student = StudentFunction(function, CONTRACTS[name], self._bias_shape)
        trials = student.run_trials()
        if name == "optimize" and not all(trial.passed for trial in trials):
            self._is_optimize_in_place = student.changes_weights()
        if all(trial.passed for trial in trials):
            # With an array as the student's own b, an assertion may reject the number passed here.
            assertions = [] if self._bias_shape else self._submission.failed_assertions[:1]
            if name == "initialize_with_zeros":
                self._bias_shape = np.shape(function(2)[1])
            return [Finding(Mistake.FAILED_ASSERTION, line) for line in assertions]
        if is_optional and _is_unattempted(name, trials[0]):
            return None

        if aborted := self._enter_step(f"{name} diagnosis"):
            return aborted
        findings = diagnose_failure(self._submission, student, trials)
        if findings[0].mistake in GENERIC_MISTAKES and (callee := self._find_faulty_callee(name)):
            evidence = f"In {name}: {findings[0].evidence}"
            self._findings[callee] = [Finding(Mistake.BREAKS_CALLER, evidence)]
            return []
        is_symptom = findings[0].mistake in {*GENERIC_MISTAKES, Mistake.UNDEFINED_NAME}
        if name == "model" and is_symptom:
            self._reload()
            student = replace(student, function=self._submission.namespace[name])
            trial = next(item for item in trials if not item.passed)
            if causes := find_root_cause(self._submission, student, trial):
                return [*causes, *(Finding(causes[0].mistake, item.evidence) for item in findings)]
        hint = describe_global_variables(self._submission, function)
        return [*findings, Finding(findings[-1].mistake, hint)]

    def _find_faulty_callee(self, name: str) -> str | None:
        """Return a function that passed, but whose replacement makes the function `name` pass."""
        for callee in [callee for callee, findings in self._findings.items() if not findings]:
            self._reload(callee)
            function = self._submission.namespace[name]
            student = StudentFunction(function, CONTRACTS[name], self._bias_shape)
            if all(trial.passed for trial in student.run_trials()):
                return callee
        return None

    def _reload(self, *extra_names: str) -> None:
        """Load the submission with oracles for the failed functions and for `extra_names`."""
        names = [name for name, findings in self._findings.items() if findings]
        self._submission.load({name: self._create_oracle(name) for name in [*names, *extra_names]})
        self._start_step(self._step)  # or the last statement would be blamed for what follows

    def _create_oracle(self, name: str) -> Function:
        mistakes = {finding.mistake for finding in self._findings[name]}
        is_usable = not mistakes & {Mistake.WRONG_PARAMETERS, Mistake.SYNTAX_ERROR}
        original = self._originals.get(name) if is_usable else None
        is_in_place = name == "optimize" and self._is_optimize_in_place
        return create_replacement(CONTRACTS[name], original, is_in_place)


def _is_unattempted(name: str, trial: Trial) -> bool:
    """Detect the exercise's own stub, and an unrelated helper that is named `preprocess`."""
    if isinstance(trial.error, ContractError):
        return name == "preprocess" and trial.error.finding.mistake is Mistake.WRONG_PARAMETERS
    return isinstance(trial.error, NotImplementedError)


def _find_script_syntax_errors(submission: Submission) -> list[Finding]:
    """Return the errors outside the functions. They stop a script, but not a notebook."""
    return [
        Finding(Mistake.SYNTAX_ERROR, block.description)
        for block in submission.invalid_blocks
        if block.cell.number is None and not block.function_names & set(FUNCTION_NAMES)
    ]
