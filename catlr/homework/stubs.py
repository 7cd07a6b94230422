"""Replacements for the libraries and the data files that surround the exercise's functions."""

import dis
import inspect
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from types import ModuleType
from typing import Any, Self

import numpy as np

PYLAB_FUNCTIONS = ("plt", "plot", "show", "figure", "subplots", "title", "xlabel", "ylabel")

# (training, test). They are small, since top-level code that a function depends on may train.
image_counts = ContextVar("image_counts", default=(11, 9))


class NullObject(ModuleType):
    """Accepts whatever plotting code does with it, and draws nothing."""

    def __getattr__(self, name: str) -> "NullObject":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: object, **kwargs: object) -> Self:
        return self

    def __getitem__(self, key: object) -> Self:
        return self

    def __setitem__(self, key: object, value: object) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __format__(self, specification: str) -> str:
        return ""

    def __iter__(self) -> Iterator[Self]:
        """Yield as many items as the caller unpacks, as in `figure, (a, b, c) = subplots(1, 3)`."""
        caller = inspect.currentframe().f_back  # type: ignore[union-attr]
        assert caller
        opcode, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self] * (count if dis.opname[opcode] == "UNPACK_SEQUENCE" else 2))


class ProgressBar(NullObject):
    """`tqdm.tqdm`, without the bar."""

    def __init__(self, iterable: Any = (), *args: object, **kwargs: object) -> None:
        super().__init__("tqdm")
        self._iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        yield from self._iterable

    @staticmethod
    def write(*args: object, **kwargs: object) -> None:
        """Students call this on the class."""


class DatasetFile(NullObject):
    """`h5py.File`, for either of the course's two files."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__("h5py")

    def __getitem__(self, key: object) -> Any:
        names = ("train_set_x", "train_set_y", "test_set_x", "test_set_y", "list_classes")
        array = dict(zip(names, load_dataset(), strict=True))[str(key)]
        return array.ravel() if array.ndim == 2 else array


def load_dataset(*arguments: object) -> tuple[Any, ...]:
    """Replace the course's `load_dataset`, from whose shapes submissions compute `num_px`."""
    arrays = [array for count in image_counts.get() for array in _generate_split(count)]
    return *(array.copy() for array in arrays), np.array([b"non-cat", b"cat"])


@cache
def _generate_split(count: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(count)
    return rng.integers(0, 256, (count, 64, 64, 3), np.uint8), rng.integers(0, 2, (1, count))


def create_module(name: str) -> ModuleType:
    """Return a `NullObject` with the few names of the module `name` that affect results."""
    module = NullObject(name)
    names = vars(module)
    if name.partition(".")[0] == "tqdm":
        names.update(tqdm=ProgressBar, tqdm_notebook=ProgressBar)
        names["trange"] = names["tnrange"] = lambda *limits, **_: ProgressBar(range(*limits))
    elif name == "h5py":
        names.update(File=DatasetFile)
    elif name == "pylab":
        names.update({key: value for key, value in vars(np).items() if key[0] != "_"}, np=np)
        names.update(dict.fromkeys(PYLAB_FUNCTIONS, module))
    elif name == "scipy":
        names.update(special=create_module("scipy.special"))
    elif name == "scipy.special":
        names.update(
            expit=lambda z: np.exp(-np.logaddexp(0, np.negative(z))),
            log_expit=lambda z: -np.logaddexp(0, np.negative(z)),
            xlogy=lambda x, y: x * np.log(np.where(np.equal(x, 0), 1, y)),
        )
    return module
