"""Run the definitions of a submission, and trace an error back to its source."""

import __future__

import ast
import difflib
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from catlr.homework.mistakes import Mistake
from catlr.homework.parsing import InvalidBlock, Item, Statement, parse_cell, split_cells
from catlr.homework.results import Finding
from catlr.homework.slicing import WILDCARD, find_bound_names, select_dependencies

Function = Callable[..., Any]
# Announces a step by name. Returns a mistake if that step ended an earlier worker process.
StepCallback = Callable[[str], Mistake | None]


class Submission:
    """A parsed file. `load` runs it. The constructor raises what `split_cells` raises."""

    def __init__(self, path: Path, start_step: StepCallback) -> None:
        self._path = path
        self._cells = {cell.name: cell for cell in split_cells(path.name, path.read_text("utf-8"))}
        self.items = [item for cell in self._cells.values() for item in parse_cell(cell)]
        self._dependencies = select_dependencies(self.items)
        self._start_step = start_step
        self.invalid_blocks = [item for item in self.items if isinstance(item, InvalidBlock)]
        self.variable_names = {
            name
            for item in self._dependencies
            if isinstance(item, Statement) and isinstance(item.node, ast.Assign)
            for name in find_bound_names(item)
        }
        self.namespace: dict[str, Any] = {}
        self.load_failures: dict[str, Finding] = {}  # by the name that was to be defined
        self.failed_assertions: list[str] = []

    def load(
        self,
        replacements: Mapping[str, Function],
        items: list[Item] | None = None,
        on_failure: Callable[[Finding], object] | None = None,
    ) -> None:
        """Run `items`, by default the definitions, in a new `namespace`.

        `replacements` override the functions of the same name. `on_failure` sees each error.
        """
        module = sys.modules["submission"] = ModuleType("submission")
        self.namespace = vars(module)
        self.namespace.update(replacements, __record_assertion__=self._record_assertion)
        self.namespace["__file__"] = str(self._path)
        self.load_failures = {}
        for item in self._dependencies if items is None else items:
            failure = self._run_item(item)
            if failure and on_failure:
                on_failure(failure)
            for name in find_bound_names(item):
                if failure:
                    self.load_failures[name] = failure
                else:
                    self.load_failures.pop(name, None)
            if WILDCARD in self.load_failures:  # the course's absent helpers export NumPy
                self.namespace.setdefault("np", np)
            self.namespace.update(replacements)  # before an alias or a default captures the name

    def describe_error(self, error: BaseException) -> str:
        """Return the submission's lines that `error` passed through, and its message."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [
            self._cells[frame.filename].quote_line(frame.lineno or 1)
            for frame in frames
            if frame.filename in self._cells
        ]
        if len(lines) > 1:  # the first is in the function that is being checked
            lines = [lines[0], f"That call failed here. {lines[-1]}"]
        if not isinstance(error, NotImplementedError):
            lines.append(f"{type(error).__name__}: {str(error).strip()[:300]}".removesuffix(": "))
        if isinstance(error, KeyError) and (hint := _describe_missing_key(error)):
            lines.append(hint)
        if isinstance(error, NameError) and (cause := self.load_failures.get(error.name or "")):
            lines.append(f"The code that defines {error.name} failed here.\n{cause.evidence}")
        return "\n".join(lines)

    def _run_item(self, item: Item) -> Finding | None:
        if isinstance(item, InvalidBlock):
            return Finding(Mistake.SYNTAX_ERROR, item.description)
        if mistake := self._start_step(f"{item.cell.name}:{item.node.lineno}"):
            return Finding(mistake, item.cell.quote_line(item.node.lineno))
        try:
            try:
                self._execute(item)
            except NameError:
                if not isinstance(item.node, ast.FunctionDef):
                    raise
                _simplify_header(item.node)
                self._execute(item)
        except MemoryError:
            raise
        except BaseException as error:  # exit() too
            return Finding(Mistake.EXCEPTION, self.describe_error(error))
        return None

    def _execute(self, statement: Statement) -> None:
        module = ast.Module([statement.node], type_ignores=[])
        module = _AssertionRecorder(statement.cell.name).visit(module)
        flags = __future__.annotations.compiler_flag  # an annotation may name an absent library
        code = compile(ast.fix_missing_locations(module), statement.cell.name, "exec", flags)
        exec(code, self.namespace)

    def _record_assertion(self, cell_name: str, line_number: int) -> None:
        self.failed_assertions.append(self._cells[cell_name].quote_line(line_number))


def _describe_missing_key(error: KeyError) -> str:
    """Compare the key with those of the dictionaries in the frame that raised `error`."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return describe_misspelt_key(error, frame.f_locals.values())


def describe_misspelt_key(error: KeyError, values: Iterable[object]) -> str:
    """Return a hint if a dictionary in `values` has a key that resembles the missing one, or ""."""
    missing = str(error.args[0]) if error.args else ""
    dictionaries = [value for value in values if isinstance(value, dict) and missing not in value]
    keys = {str(key).lower(): key for dictionary in dictionaries for key in dictionary}
    matches = difflib.get_close_matches(missing.lower(), keys, n=1, cutoff=0.7)
    hint = 'There is no key "{}", but there is "{}". Check the spelling, including capitals.'
    return hint.format(missing, keys[matches[0]]) if matches else ""


def _simplify_header(node: ast.FunctionDef) -> None:
    """Drop decorators and computed defaults, which may need an absent library or dataset."""
    node.decorator_list = []
    node.args.defaults = [
        default if isinstance(default, ast.Constant) else ast.Constant(None)
        for default in node.args.defaults
    ]


class _AssertionRecorder(ast.NodeTransformer):
    """Makes a failed `assert` record itself and continue, so that the wrong result is returned."""

    def __init__(self, cell_name: str) -> None:
        self._cell_name = cell_name

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        location: list[ast.expr] = [ast.Constant(self._cell_name), ast.Constant(node.lineno)]
        record = ast.Call(ast.Name("__record_assertion__", ast.Load()), location, [])
        return ast.copy_location(ast.Expr(ast.BoolOp(ast.Or(), [node.test, record])), node)
