"""Call a student's function, and compare what it returns with the oracle."""

import copy
import inspect
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from catlr.homework.contracts import Arguments, Contract, Outputs, convert_outputs, is_match
from catlr.homework.environment import LegacyArray
from catlr.homework.mistakes import Mistake
from catlr.homework.oracles import compute_gradients_and_cost
from catlr.homework.results import Finding
from catlr.homework.submission import Function, describe_misspelt_key

PRINT_FLAGS = ("print_cost", "verbose")  # extra parameters that need no default


class ContractError(Exception):
    """The function's parameters or return value are not the exercise's."""

    def __init__(self, mistake: Mistake, evidence: str) -> None:
        self.finding = Finding(mistake, evidence)


@dataclass(frozen=True)
class Trial:
    """One call. `actual` is empty if it raised `error`."""

    arguments: Arguments
    expected: Outputs
    actual: Outputs
    error: BaseException | None = None

    @property
    def passed(self) -> bool:
        return self.error is None and not self.find_wrong_outputs()

    def find_wrong_outputs(self) -> list[str]:
        """Return the names of the outputs that differ from the expected ones."""
        return [
            name
            for name, value in self.actual.items()
            if not is_match(name, value, self.expected[name])
        ]


@dataclass(frozen=True)
class StudentFunction:
    """A submitted function. `bias_shape` is that of b in the student's `initialize_with_zeros`."""

    function: Function
    contract: Contract
    bias_shape: tuple[int, ...] = ()

    def call(self, arguments: Arguments, array_type: Any = np.ndarray) -> Outputs:
        """Call the function on copies of `arguments`, with each array viewed as `array_type`.

        Raises `ContractError`, or whatever the function raises.
        """
        copies = {
            name: value.view(array_type) if isinstance(value, np.ndarray) else value
            for name, value in copy.deepcopy(arguments).items()
        }
        bound = self._bind_arguments(copies)
        return self._read_outputs(self.function(*bound.args, **bound.kwargs))

    def changes_weights(self) -> bool:
        """Return whether the function updates its argument w in place."""
        arguments = self.contract.generate_arguments(self.contract.sizes[0])
        original = arguments["w"].copy()
        with suppress(BaseException):
            bound = self._bind_arguments(arguments)
            self.function(*bound.args, **bound.kwargs)
        return not np.array_equal(arguments["w"], original)

    def run_trials(self) -> list[Trial]:
        """Return a trial for each size that decides the check."""
        return [self.run_trial(*case) for case in self.contract.cases]

    def run_trial(self, arguments: Arguments, expected: Outputs | None = None) -> Trial:
        """Call the function, and catch what it raises, except `MemoryError`."""
        expected = expected or self.contract.compute_expected(arguments)
        try:
            actual = self.call(arguments)
        except MemoryError:
            raise
        except BaseException as error:  # exit() too
            if not (actual := self._call_leniently(arguments)):
                return Trial(arguments, expected, {}, error)
        if "dw" in actual and "w" in actual:
            expected = expected | _select_final_gradients(arguments, expected, actual)
        return Trial(arguments, expected, actual)

    def _call_leniently(self, arguments: Arguments) -> Outputs:
        """Retry with the student's own kind of b and older NumPy's arrays; {} if that fails."""
        if "b" in arguments and self.bias_shape:
            arguments = arguments | {"b": np.full(self.bias_shape, arguments["b"])}
        with suppress(BaseException):
            return self.call(arguments, LegacyArray)
        return {}

    def _bind_arguments(self, arguments: Arguments) -> inspect.BoundArguments:
        if isinstance(self.function, np.ufunc):  # such as scipy.special.expit
            return inspect.signature(self.contract.oracle).bind(**arguments)
        signature = inspect.signature(self.function)
        flags = {
            name: False
            for name, parameter in signature.parameters.items()
            if name in PRINT_FLAGS and parameter.default is parameter.empty
        }
        with suppress(TypeError):
            if arguments.keys() <= signature.parameters.keys():
                return signature.bind(**arguments, **flags)
        try:
            return signature.bind(*arguments.values(), **flags)
        except TypeError:
            evidence = (
                f"Expected ({', '.join(arguments)}); yours are ({', '.join(signature.parameters)})."
            )
            raise ContractError(Mistake.WRONG_PARAMETERS, evidence) from None

    def _read_outputs(self, result: Any) -> Outputs:
        expectation = f"It should return {self.contract.returns}."
        if _is_placeholder(result):
            raise ContractError(Mistake.UNFINISHED, f"It returns {result}. {expectation}")
        try:
            values = self.contract.name_outputs(result)
            for name, value in values.items():
                if _is_placeholder(value):
                    raise ContractError(Mistake.UNFINISHED, f"{name} is still {value}.")
            return convert_outputs(values)
        except (LookupError, TypeError, ValueError) as error:
            evidence = f"{expectation} Yours returns {_describe_structure(result)}."
            parts = result if isinstance(result, tuple) else [result]
            if isinstance(error, KeyError) and (hint := describe_misspelt_key(error, parts)):
                evidence = f"{hint}\n{evidence}"
            raise ContractError(Mistake.WRONG_RETURN, evidence) from None


def create_replacement(
    contract: Contract, original: Function | None, is_in_place: bool
) -> Function:
    """Return the oracle, with the parameter names, defaults and extra parameters of `original`.

    With `is_in_place`, the oracle of `optimize` also stores its result in the argument w.
    """

    def call_oracle(*args: Any, **kwargs: Any) -> Any:
        if inspect.isfunction(original):
            bound = inspect.signature(original).bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = tuple(bound.arguments.values()), bound.arguments
        values = dict(zip(contract.parameters, args, strict=False)) | kwargs
        if "X" in contract.parameters:  # the oracle would forgive what a correct function need not
            n, m = np.shape(values["X"])
            for name, shape in ("w", (n, 1)), ("Y", (1, m)):
                if name in contract.parameters and np.shape(values[name]) != shape:
                    raise ValueError(f"{name} has shape {np.shape(values[name])}, not {shape}")
        result = contract.oracle(**{name: values[name] for name in contract.parameters})
        if is_in_place:
            values["w"][...] = result[0]["w"]
        return result

    return call_oracle


def _select_final_gradients(arguments: Arguments, expected: Outputs, actual: Outputs) -> Outputs:
    """Return the gradients after the last update if `optimize` returned those, which is as good."""
    final, _ = compute_gradients_and_cost(
        expected["w"], float(expected["b"]), arguments["X"], arguments["Y"]
    )
    return convert_outputs(final) if is_match("dw", actual["dw"], final["dw"]) else {}


def _is_placeholder(value: object) -> bool:
    return value is None or value is Ellipsis


def _describe_structure(value: object) -> str:
    if isinstance(value, tuple):
        return f"{len(value)} values: {', '.join(map(_describe_structure, value[:6]))}"
    if isinstance(value, dict):
        return f"a dictionary with the keys {list(value)[:10]}"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    return "a number" if isinstance(value, int | float) else f"a {type(value).__name__}"
