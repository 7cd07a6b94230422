"""What each function of the exercise takes and returns, and the inputs that it is checked on."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from catlr.homework import oracles
from catlr.linear.logistic import Matrix, sigmoid

Arguments = dict[str, Any]  # by parameter name, in order
Outputs = dict[str, Matrix]  # by the name that messages use; a number has shape ()
SCALAR_OUTPUTS = ("b", "db", "cost")
MODEL_OUTPUTS = ("w", "b", "costs", "Y_prediction_train", "Y_prediction_test")


class Size(NamedTuple):
    """The size of an input: n features, m examples, and the iterations of gradient descent."""

    n: int
    m: int
    iteration_count: int = 1


# No size that decides a check is 1, and no run is short, because correct code may squeeze an axis
# or print every `num_iterations // 100` steps. Only the last is square, which hides shape errors.
SIZES = (Size(3, 5, 101), Size(7, 4, 200), Size(2, 10, 250), Size(4, 4, 120))


@dataclass(frozen=True)
class Contract:
    """One function of the exercise. The oracle's parameters are the function's."""

    oracle: Callable[..., Any]
    returns: str  # for messages
    name_outputs: Callable[[Any], dict[str, Any]]  # raises if the structure is wrong
    sizes: tuple[Size, ...] = SIZES

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.oracle).parameters)

    @cached_property
    def cases(self) -> list[tuple[Arguments, Outputs]]:
        """The arguments and the expected outputs for each of `sizes`."""
        return [
            (item, self.compute_expected(item)) for item in map(self.generate_arguments, self.sizes)
        ]

    def generate_arguments(self, size: Size, seed: int = 0) -> Arguments:
        """Return seeded random arguments, with few enough digits to check on paper."""
        n, m, iteration_count = size
        rng = np.random.default_rng([seed, n, m])
        if self.parameters == ("images",):
            images = rng.integers(0, 256, (m, 64, 64, 3), dtype=np.uint8)
            images[:, -1, -1] = 0, 128, 255  # so min-max scaling is the same as dividing by 255
            return {"images": images}

        def draw_values(limit: float, *shape: int) -> Any:
            return rng.choice([-1, 1], shape) * rng.uniform(0.2, limit, shape).round(1)

        def draw_labels(count: int) -> Any:
            return rng.permutation((np.arange(count) + seed) % 3 == 0).astype(int)[np.newaxis]

        X, Y = draw_values(1.5, n, m), draw_labels(m)
        values = {
            "z": draw_values(8, m) if n == 1 else draw_values(8, n, m),
            "dim": n,
            "w": draw_values(1, n, 1),
            "b": float(rng.choice([-0.625, 0.375, 0.875])),  # the third decimal keeps z from 0
            "X": X,
            "Y": Y,
            "X_train": X,
            "Y_train": Y,
            "X_test": draw_values(1.5, n, m + 3),
            "Y_test": draw_labels(m + 3),
            "num_iterations": iteration_count,
            "learning_rate": float(rng.choice([0.02, 0.03, 0.04])),
        }
        return {name: values[name] for name in self.parameters}

    def compute_expected(self, arguments: Arguments) -> Outputs:
        """Return the oracle's outputs."""
        return convert_outputs(self.name_outputs(self.oracle(**arguments)))


def convert_outputs(values: dict[str, Any]) -> Outputs:
    """Return `values` as float arrays. A number may come in an array of any shape with one entry.

    Raises `TypeError` or `ValueError` for a value that is not numeric.
    """
    outputs = {}
    for name, value in values.items():
        if name == "costs":
            value = [np.squeeze(cost) for cost in (value if np.iterable(value) else [value])]
        array = np.array(value, dtype=float)
        outputs[name] = array.reshape(()) if name in SCALAR_OUTPUTS and array.size == 1 else array
    return outputs


def compare_entries(name: str, actual: Matrix, expected: Matrix) -> Any:
    """Return which entries agree. float32 does, and so does a cost with an epsilon in its logs."""
    tolerance = 1e-3 if name in ("cost", "costs") else 1e-4
    return np.isclose(actual, expected, rtol=tolerance, atol=tolerance / 10)


def is_match(name: str, actual: Matrix, expected: Matrix) -> bool:
    """Return whether two values of the output `name` have the same shape and entries."""
    return actual.shape == expected.shape and bool(compare_entries(name, actual, expected).all())


def _name_initial_parameters(result: Any) -> dict[str, Any]:
    w, b = result if isinstance(result, tuple | list) else ()
    return {"w": w, "b": b}


def _name_propagate_outputs(result: Any) -> dict[str, Any]:
    gradients, cost = result
    return {"dw": gradients["dw"], "db": gradients["db"], "cost": cost}


def _name_optimize_outputs(result: Any) -> dict[str, Any]:
    parameters, gradients, costs = result
    outputs = {"w": parameters["w"], "b": parameters["b"], "costs": costs}
    return outputs | {"dw": gradients["dw"], "db": gradients["db"]}


CONTRACTS = {
    "sigmoid": Contract(
        sigmoid, "one array", lambda result: {"sigmoid(z)": result}, (Size(1, 5), *SIZES)
    ),
    "initialize_with_zeros": Contract(
        oracles.create_zero_parameters, "two values: w, b", _name_initial_parameters
    ),
    "propagate": Contract(
        oracles.compute_gradients_and_cost,
        'two values: a dictionary with the keys "dw" and "db", then the cost',
        _name_propagate_outputs,
    ),
    "optimize": Contract(
        oracles.run_gradient_descent,
        'three values: a dictionary with the keys "w" and "b", one with the keys "dw" and "db", '
        "then the list of costs",
        _name_optimize_outputs,
    ),
    "predict": Contract(
        oracles.predict_label_row,
        "one array",
        lambda result: {"Y_prediction": result},
        (*SIZES, Size(2, 200)),  # some examples must lie close to the threshold
    ),
    "preprocess": Contract(
        oracles.unroll_images, "one array", lambda result: {"X": result}, (Size(1, 5), Size(1, 2))
    ),
    "model": Contract(
        oracles.train_and_predict,
        f"a dictionary with the keys {', '.join(MODEL_OUTPUTS)}",
        lambda result: {name: result[name] for name in MODEL_OUTPUTS},
    ),
}
