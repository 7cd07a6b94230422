"""The exercise's files. The script is the source; `# %%` lines divide it into notebook cells."""

import io
import json
import re
import zipfile
from dataclasses import dataclass
from functools import cache
from importlib import resources

from catlr.errors import CatlrError, LimitError
from catlr.homework.parsing import split_cells
from catlr.homework.results import FUNCTION_NAMES
from catlr.io.paths import DATA_DIRECTORY

MAX_DRAFT_LENGTH = 50_000  # characters, on the page
CELL_MARKER = re.compile(r"^# %%", re.MULTILINE)


@dataclass(frozen=True)
class Section:
    """The instructions for the function `name`. An indented paragraph holds formulas."""

    name: str
    title: str
    paragraphs: list[str]


def build_exercise_files() -> dict[str, bytes]:
    """Return the contents of the notebook, the script and the images, by file name."""
    script = _read_script()
    return {
        "neuron.ipynb": convert_to_notebook(script).encode(),
        "neuron.py": script.encode(),
        "cats.npz": (DATA_DIRECTORY / "cifar10-starter.npz").read_bytes(),
    }


def build_exercise_zip() -> bytes:
    """Return a ZIP of the files of `build_exercise_files`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in build_exercise_files().items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def convert_to_notebook(script: str) -> str:
    """Return the JSON of a notebook, format 4.5, with one cell per `# %%` section of `script`."""
    cells = []
    preamble, *sections = CELL_MARKER.split(script)
    for index, section in enumerate([f"\n{preamble}"] * bool(preamble.strip()) + sections):
        marker, _, source = section.partition("\n")
        cell: dict[str, object] = {"id": f"cell-{index}", "metadata": {}}
        if "[markdown]" in marker:
            source = re.sub(r"^# ?", "", source, flags=re.MULTILINE)
            cell |= {"cell_type": "markdown"}
        else:
            cell |= {"cell_type": "code", "execution_count": None, "outputs": []}
        cells.append(cell | {"source": source.strip().splitlines(keepends=True)})
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1) + "\n"


def convert_to_script(text: str) -> str:
    """Return a script, or the code cells of a notebook, for the editor. Raises `CatlrError`."""
    try:
        cells = split_cells("draft.py", text)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise CatlrError("The file is neither a Python script nor a Jupyter notebook.") from error
    sources = ["\n".join(cell.lines) for cell in cells]
    is_script = any(cell.number is None for cell in cells)
    script = sources[0] if is_script else "\n".join(f"# %%\n{source}\n" for source in sources)
    if len(script) > MAX_DRAFT_LENGTH:
        raise LimitError(f"The file's code is over the limit of {MAX_DRAFT_LENGTH:,} characters.")
    return script.encode(errors="replace").decode()  # JSON can hold a lone surrogate


@cache
def build_editor_template() -> str:
    """Return the functions and their examples, without the instructions and the training."""
    cells = CELL_MARKER.split(_read_script().partition("# ## Train it")[0])
    return "\n\n\n".join(cell.strip() for cell in cells if cell.startswith("\n")) + "\n"


@cache
def list_sections() -> list[Section]:
    """Return the exercise's instructions for each function."""
    matches = re.findall(r"^# ## (\d\. .*)\n#\n((?:#.*\n)+)", _read_script(), re.MULTILINE)
    sections = []
    for name, (title, comments) in zip(FUNCTION_NAMES, matches, strict=True):
        paragraphs = re.sub(r"(?m)^# ?", "", comments).rstrip().split("\n\n")
        sections.append(Section(name, title, paragraphs))
    return sections


@cache
def list_shapes() -> list[list[str]]:
    """Return the rows of the exercise's table: name, shape and meaning."""
    rows = re.findall(r"^# \| (`.*)\|$", _read_script(), re.MULTILINE)
    return [[cell.strip(" `") for cell in row.split("|")] for row in rows]


def _read_script() -> str:
    return resources.files("catlr.homework").joinpath("exercise.py.txt").read_text("utf-8")
