"""What a check reports. The worker process and the command share these names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from catlr.homework.mistakes import Mistake

REQUIRED_FUNCTIONS = ("sigmoid", "initialize_with_zeros", "propagate", "optimize", "predict")
OPTIONAL_FUNCTIONS = ("preprocess", "model")
FUNCTION_NAMES = REQUIRED_FUNCTIONS + OPTIONAL_FUNCTIONS  # each after those that it may call
UNWRITTEN_MISTAKES = {Mistake.UNFINISHED.identifier, Mistake.MISSING_FUNCTION.identifier}
FILE_CHECK = "(file)"  # the `function` of a failure that belongs to no function


class Finding(NamedTuple):
    """A mistake, and the evidence for it in this submission."""

    mistake: Mistake
    evidence: str = ""


@dataclass(frozen=True)
class CheckResult:
    """The outcome for one function. `mistakes` holds values of `Mistake.identifier`."""

    function: str
    passed: bool
    message: str
    mistakes: list[str]


@dataclass(frozen=True)
class SubmissionResult:
    """The outcome for one file. An optional function that is not written has no check."""

    path: str
    checks: list[CheckResult]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def mistakes(self) -> set[str]:
        return {mistake for check in self.checks for mistake in check.mistakes}


def parse_checks(rows: Any) -> list[CheckResult]:
    """Return the results in a worker's message. Raises `LookupError`, `TypeError`, `ValueError`."""
    checks = {
        row["function"]: CheckResult(
            row["function"],
            row["passed"] is True,
            str(row["message"]).encode(errors="replace").decode(),  # without lone surrogates
            [Mistake[str(name).upper()].identifier for name in row["mistakes"]],
        )
        for row in rows
    }
    is_complete = checks.keys() >= set(REQUIRED_FUNCTIONS) or FILE_CHECK in checks
    if not is_complete or checks.keys() - {*FUNCTION_NAMES, FILE_CHECK}:
        raise ValueError(f"The functions {list(checks)} are not those of the exercise.")
    return list(checks.values())


def summarize_findings(function: str, findings: Sequence[Finding]) -> CheckResult:
    """Return a result that explains each mistake once. It has passed if `findings` is empty."""
    groups: dict[Mistake, list[str]] = {}
    for mistake, evidence in findings:
        groups.setdefault(mistake, [mistake.value]).append(evidence)
    lines = [line for group in groups.values() for line in group if line]
    # Evidence that several mistakes share appears once, after the last of them.
    message = "\n".join(line for index, line in enumerate(lines) if line not in lines[index + 1 :])
    identifiers = [mistake.identifier for mistake in groups]
    return CheckResult(function, not findings, message or "Correct.", identifiers)
