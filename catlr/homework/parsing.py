"""Read a script or a notebook into top-level statements, despite magics and syntax errors."""

import ast
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

SCRIPT_NAME = "<script>"
IPYTHON_LINE = re.compile(
    r"\s*(?:(?:[\w, ]+=\s*)?[%!]|\?|[\w.]+\?+\s*$|(?:pip3?|conda|cd|ls|matplotlib) +[\w./-])"
)
FILE_MAGIC = re.compile(r"\s*%%(?:write)?file\b")  # Jupyter saves such a cell, and never runs it
BLOCK_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[\w@%!]")
DEFINITION = re.compile(r"^[ \t]*def\s+(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    """A code cell of a notebook, or a whole script."""

    name: str  # the file name that its code is compiled under
    lines: list[str]
    number: int | None = None  # counts every cell of a notebook from 1; None for a script

    def quote_line(self, line_number: int) -> str:
        """Return the location and the text of a line, for a message."""
        prefix = "Line" if self.number is None else f"Cell {self.number}, line"
        text = "".join(self.lines[line_number - 1 : line_number]).strip()
        return f"{prefix} {line_number}: {text[:200]}"


@dataclass(frozen=True)
class Statement:
    """A top-level statement."""

    cell: Cell
    node: ast.stmt


@dataclass(frozen=True)
class InvalidBlock:
    """Top-level code with a syntax error, and the functions that it tries to define."""

    cell: Cell
    function_names: frozenset[str]
    description: str


Item = Statement | InvalidBlock


def split_cells(file_name: str, text: str) -> list[Cell]:
    """Return the code of a .py or .ipynb file.

    Raises `ValueError`, `LookupError` or `TypeError` for a malformed notebook.
    """
    text = re.sub("[\0\N{REPLACEMENT CHARACTER}]", "_", text)
    if not text.lstrip().startswith("{"):  # a notebook stays one if it is renamed to .py
        if file_name.lower().endswith(".py"):
            return [Cell(SCRIPT_NAME, re.split(r"\r\n?|\n", text))]
        raise ValueError("It is not in Jupyter's format. Download the notebook again as .ipynb.")
    cells = []
    for number, cell in enumerate(json.loads(text)["cells"], start=1):
        if cell["cell_type"] == "code":
            source = re.sub(r"\r\n?", "\n", "".join(cell["source"]))
            if not FILE_MAGIC.match(source):
                cells.append(Cell(f"<cell {number}>", textwrap.dedent(source).split("\n"), number))
    return cells


def parse_cell(cell: Cell) -> list[Item]:
    """Return the statements of `cell` and its blocks that do not compile, in source order.

    A line counts as IPython's only if Python rejects it, so strings and continuation lines that
    start with % stay as they are.
    """
    lines = list(cell.lines)
    items: list[tuple[int, Item]] = []
    while error := _find_syntax_error(lines):
        index = min(error.lineno or 1, len(lines)) - 1
        if IPYTHON_LINE.match(lines[index]):
            lines[index] = re.sub(r"\S.*", "pass", lines[index])
            continue
        if header := re.search(r"expected an indented block.* line (\d+)", error.msg):
            index = int(header[1]) - 1  # Python reports the next line, maybe of another function
        start, end = _find_block(lines, index)
        names = frozenset(DEFINITION.findall("\n".join(lines[start:end])))
        description = f"{cell.quote_line(index + 1)}\n{type(error).__name__}: {error.msg}"
        items.append((start + 1, InvalidBlock(cell, names, description)))
        lines[start:end] = [""] * (end - start)
    nodes = _flatten_statements(ast.parse("\n".join(lines)).body)
    items += [(node.lineno, Statement(cell, node)) for node in nodes]
    return [item for _, item in sorted(items, key=lambda pair: pair[0])]


def _find_syntax_error(lines: list[str]) -> SyntaxError | None:
    try:
        compile("\n".join(lines), "<submission>", "exec")
    except SyntaxError as error:
        return error
    return None


def _find_block(lines: list[str], index: int) -> tuple[int, int]:
    """Return the range of the top-level block around `lines[index]`. It is never blank."""
    while index > 0 and not lines[index].strip(" \t"):
        index -= 1
    starts = [start for start, line in enumerate(lines) if BLOCK_START.match(line)]
    return (
        max((start for start in starts if start <= index), default=0),
        min((start for start in starts if start > index), default=len(lines)),
    )


def _flatten_statements(nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Open a `__main__` guard and split `import a, b`, so that each part can fail by itself."""
    for node in nodes:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            yield from _flatten_statements(node.body)
        elif isinstance(node, ast.Import):
            yield from (ast.copy_location(ast.Import([alias]), node) for alias in node.names)
        else:
            yield node
