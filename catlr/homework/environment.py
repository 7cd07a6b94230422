"""Make a worker resemble the notebook that a submission was written in."""

import builtins
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from catlr.homework import stubs

# These are replaced even if they are installed: they would draw, or read the course's files.
REPLACED_PACKAGES = (
    *("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "IPython"),
    *("tqdm", "h5py", "lr_utils"),
)
# The sandbox lacks these. A submission may import them, but its results cannot depend on them.
OPTIONAL_PACKAGES = ("scipy", "pandas", "PIL", "sklearn", "skimage", "cv2", "imageio")


class LegacyArray(np.ndarray[Any, Any]):
    """An array of any shape that converts to a number if it has one entry, as before NumPy 2.4."""

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())


class StubImporter(MetaPathFinder, Loader):
    """Imports each module of `packages` as the result of `create_module(name)`."""

    def __init__(self, packages: tuple[str, ...], create: Callable[[str], ModuleType]) -> None:
        self._packages, self._create = packages, create

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_stub = name.partition(".")[0] in self._packages
        return ModuleSpec(name, self, is_package=True) if is_stub else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._create(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """A stub has no code to run."""


@contextmanager
def imitate_notebook(directory: Path) -> Iterator[None]:
    """Change imports and builtins for a submission in `directory`. Use it in a worker only."""

    def create_stub(name: str) -> ModuleType:
        return _load_course_module(directory) if name == "lr_utils" else stubs.create_module(name)

    null_object = stubs.NullObject("display")
    vars(builtins).update(display=null_object, get_ipython=null_object, input=lambda prompt="": "")
    vars(np).update(float=float, int=int)  # aliases that NumPy had when the course was written
    finders, paths = sys.meta_path, sys.path
    hidden_modules = {name: sys.modules.pop(name) for name in list(sys.modules) if _is_hidden(name)}
    sys.meta_path = [
        StubImporter(("catlr",), _refuse_import),
        StubImporter(REPLACED_PACKAGES, create_stub),
        *finders,
        StubImporter(OPTIONAL_PACKAGES, create_stub),
    ]
    sys.path = [*filter(None, paths), str(directory)]  # last, so that no file shadows a library
    try:
        yield
    finally:
        sys.meta_path, sys.path = finders, paths
        for name, module in list(sys.modules.items()):  # the next submission has its own
            location = str(vars(module).get("__file__")) if isinstance(module, ModuleType) else ""
            is_stub = _is_hidden(name) or isinstance(module, stubs.NullObject)
            if is_stub or location.startswith(str(directory)):
                del sys.modules[name]
        sys.modules.update(hidden_modules)


def _is_hidden(module_name: str) -> bool:
    """An import of a module that is already loaded would not reach a `StubImporter`."""
    return module_name.partition(".")[0] in ("catlr", *REPLACED_PACKAGES)


def _refuse_import(name: str) -> ModuleType:
    raise ImportError(f"The exercise is to write this yourself, so {name} cannot be imported.")


def _load_course_module(directory: Path) -> ModuleType:
    """Return the submission's own `lr_utils`, if any, with a `load_dataset` that needs no file."""
    module, path = ModuleType("lr_utils"), directory / "lr_utils.py"
    vars(module).update(np=np, __file__=str(path))
    with suppress(Exception):  # the definitions before an error are still usable
        exec(path.read_text("utf-8"), vars(module))
    vars(module).update(load_dataset=stubs.load_dataset)
    return module
