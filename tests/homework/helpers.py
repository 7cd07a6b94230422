"""Build submissions from the reference solution, and check them."""

import builtins
import json
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

from catlr.homework.checks import run_checks
from catlr.homework.environment import imitate_notebook
from catlr.homework.exercise import convert_to_notebook
from catlr.homework.sources import read_text
from catlr.io.files import wrap_bytes

SOLUTION = Path(__file__).with_name("solution.py").read_text("utf-8")


def edit_solution(*replacements, source=SOLUTION):
    """Return `source` with each (old, new) pair of `replacements` applied to its one occurrence."""
    for old, new in replacements:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


def extend_solution(code):
    """Return the solution followed by `code`, whose definitions override its own."""
    return f"{SOLUTION}\n{dedent(code)}\n"


def build_notebook(*cells):
    """Return the JSON of a notebook with the given code cells."""
    notebook = json.loads(convert_to_notebook("# %%\n" * len(cells)))
    for cell, source in zip(notebook["cells"], cells, strict=True):
        cell["source"] = source.splitlines(keepends=True)
    return json.dumps(notebook)


def check_in_process(directory, source, name="submission.py"):
    """Return the results by function, without the cost of a worker. For trusted `source` only."""
    path = directory / name
    data = source if isinstance(source, bytes) else source.encode()
    path.write_text(read_text(wrap_bytes(name, data)), "utf-8", newline="")
    with pytest.MonkeyPatch.context() as patch:  # undoes what is permanent in a worker
        for module, names in (
            (builtins, ["display", "get_ipython", "input"]),
            (np, ["float", "int"]),
        ):
            for attribute in names:
                patch.setitem(vars(module), attribute, None)
        with imitate_notebook(directory):
            return {result.function: result for result in run_checks(path, lambda step: None)}


def collect_mistakes(results):
    """Return the sorted mistakes of each function that failed."""
    return {name: sorted(result.mistakes) for name, result in results.items() if not result.passed}
