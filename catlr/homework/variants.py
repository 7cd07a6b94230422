"""Recognize a mistake by its values: make the same mistake in the oracle, and compare."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from catlr.homework.contracts import Arguments, Contract, is_match
from catlr.homework.mistakes import Mistake
from catlr.homework.oracles import compute_logit_row
from catlr.homework.trials import Trial
from catlr.linear.logistic import Matrix, compute_loss, sigmoid

MAX_COMBINED_MISTAKES = 3


@dataclass(frozen=True)
class Variant:
    """A mistake, as a change to the oracle's arguments, to one of its outputs, or to both.

    Both callbacks take the arguments as keywords; `change_output` takes the output first.
    """

    mistake: Mistake
    change_arguments: Callable[..., Arguments] = lambda **_: {}
    change_output: Callable[..., Any] = lambda value, **_: value


def find_variant_mistakes(
    contract: Contract, output: str, trials: Sequence[Trial], suspects: Sequence[Mistake]
) -> list[Mistake]:
    """Return the fewest mistakes that reproduce `output` in all of `trials`, or an empty list.

    Between explanations of equal length, one that has more of `suspects` wins.
    """
    variants = VARIANTS.get(output, [])
    for count in range(1, MAX_COMBINED_MISTAKES + 1):
        candidates = sorted(
            combinations(variants, count),
            key=lambda candidate: sum(variant.mistake not in suspects for variant in candidate),
        )
        for candidate in candidates:
            mistakes = [variant.mistake for variant in candidate]
            if len(set(mistakes)) == count and all(
                _is_reproduced(contract, output, trial, candidate) for trial in trials
            ):
                return mistakes
    return []


def _is_reproduced(
    contract: Contract, output: str, trial: Trial, variants: Sequence[Variant]
) -> bool:
    arguments = trial.arguments
    for variant in variants:
        arguments = arguments | variant.change_arguments(**arguments)
    value = contract.compute_expected(arguments)[output]
    for variant in variants:
        value = variant.change_output(value, **arguments)
    return is_match(output, trial.actual[output], np.asarray(value))


def _vary_output(mistake: Mistake, *changes: Callable[..., Any]) -> Iterator[Variant]:
    return (Variant(mistake, change_output=change) for change in changes)


def _vary_arguments(mistake: Mistake, *changes: Callable[..., Arguments]) -> Iterator[Variant]:
    return (Variant(mistake, change_arguments=change) for change in changes)


def _weight_cost_terms(weigh: Callable[[int], tuple[float, float]]) -> Callable[..., Any]:
    """Return a cost whose terms for y = 1 and y = 0 have the weights `weigh(m)`."""

    def compute_weighted_cost(_: Matrix, w: Matrix, b: float, X: Matrix, Y: Matrix) -> Any:
        return np.mean(compute_loss(compute_logit_row(w, b, X), Y) * np.where(Y, *weigh(Y.size)))

    return compute_weighted_cost


def _replace_second_term(term: Callable[[Matrix, Matrix], Any]) -> Callable[..., Any]:
    """Return a cost with `term(A, Y)` for (1 - Y) log(1 - A)."""

    def compute_cost(_: Matrix, w: Matrix, b: float, X: Matrix, Y: Matrix) -> Any:
        A = sigmoid(compute_logit_row(w, b, X))
        return -np.mean(Y * np.log(A) + term(A, Y))

    return compute_cost


def _compute_residuals(w: Matrix, b: float, X: Matrix, Y: Matrix) -> Any:
    return (sigmoid(compute_logit_row(w, b, X)) - Y).ravel()


def _compute_linear_residuals(w: Matrix, b: float, X: Matrix, Y: Matrix) -> Matrix:
    return compute_logit_row(w, b, X) - Y


_BIAS = [
    *_vary_arguments(Mistake.MISSING_BIAS, lambda **_: {"b": 0.0}),
    *_vary_arguments(
        Mistake.MISPLACED_BIAS,
        lambda b, **_: {"b": -b},
        lambda w, b, **_: {"b": b * w.sum()},  # added to X
        lambda w, b, **_: {"b": b * len(w)},  # added to each product
    ),
]
_FORWARD = [*_BIAS, Variant(Mistake.SIGMOID_SIGN, lambda w, b, **_: {"w": -w, "b": -b})]
_MEAN = [
    *_vary_output(Mistake.MISSING_MEAN, lambda value, Y, **_: value * Y.size),
    *_vary_output(
        Mistake.WRONG_DIVISOR,
        lambda value, X, Y, **_: value * Y.size / len(X),
        lambda value, X, **_: value / len(X),
        lambda value, Y, **_: value / Y.size,
        lambda value, Y, **_: value * Y.size**2,
        lambda value, **_: value / 2,
    ),
]
_GRADIENT = [
    *_vary_output(Mistake.REVERSED_RESIDUAL, lambda value, **_: -value),
    *_MEAN,
    *_FORWARD,
]

# By output name. A variant that computes the output afresh comes before those that scale it.
VARIANTS: dict[str, list[Variant]] = {
    "sigmoid(z)": [
        *_vary_output(
            Mistake.SIGMOID_SIGN, lambda _, z: sigmoid(-z), lambda _, z: 1 / (1 - np.exp(-z))
        ),
        *_vary_output(
            Mistake.SIGMOID_PARENTHESES, lambda _, z: 1 + np.exp(-z), lambda _, z: 1 + np.exp(z)
        ),
    ],
    "cost": [
        *_vary_output(
            Mistake.COST_TERMS,
            _weight_cost_terms(lambda m: (1, 0)),
            _weight_cost_terms(lambda m: (0, 1)),
            _weight_cost_terms(lambda m: (1, -1)),
            _weight_cost_terms(lambda m: (1, -m)),  # the factor -1/m reaches the first term only
            _weight_cost_terms(lambda m: (1, m)),
            _replace_second_term(lambda A, Y: (1 - Y) * (1 - np.log(A))),
            _replace_second_term(lambda A, Y: (1 - Y) * np.log(A)),
            _replace_second_term(lambda A, Y: (1 - Y) * (1 - A)),
            _replace_second_term(lambda A, Y: 1 - Y * np.log(1 - A)),
        ),
        Variant(Mistake.COST_TERMS, lambda Y, **_: {"Y": 1 - Y}),
        *_vary_output(Mistake.NEGATED_COST, lambda value, **_: -value),
        *_vary_output(
            Mistake.LOGARITHM_BASE,
            lambda value, **_: value / np.log(10),
            lambda value, **_: value / np.log(2),
        ),
        *_MEAN,
        *_FORWARD,
    ],
    "dw": [
        *_vary_output(
            Mistake.MISSING_SIGMOID,
            lambda _, w, b, X, Y: X @ _compute_linear_residuals(w, b, X, Y).T / Y.size,
        ),
        *_GRADIENT,
    ],
    "db": [
        *_vary_output(
            Mistake.MISSING_SIGMOID, lambda _, **kwargs: _compute_linear_residuals(**kwargs).mean()
        ),
        *_vary_output(
            Mistake.DB_NOT_SUMMED,
            lambda _, Y, **kwargs: _compute_residuals(Y=Y, **kwargs)[0] / Y.size,
            lambda _, Y, **kwargs: _compute_residuals(Y=Y, **kwargs)[-1] / Y.size,
        ),
        *_GRADIENT,
    ],
    "Y_prediction": [
        *_BIAS,
        Variant(Mistake.WRONG_THRESHOLD, lambda b, **_: {"b": b - 0.5}),
        *_vary_output(Mistake.INVERTED_PREDICTION, lambda value, **_: 1 - value),
    ],
    "w": [
        *_vary_arguments(
            Mistake.ITERATION_COUNT,
            lambda num_iterations, **_: {"num_iterations": num_iterations - 1},
            lambda num_iterations, **_: {"num_iterations": num_iterations + 1},
        ),
        Variant(
            Mistake.GRADIENT_ASCENT, lambda learning_rate, **_: {"learning_rate": -learning_rate}
        ),
    ],
}
