"""Collect the text that a worker gets: one main file, and the modules that it imports."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from catlr.errors import CatlrError
from catlr.homework.parsing import split_cells
from catlr.io.decoding import decode_text
from catlr.io.files import File, list_directory, wrap_path
from catlr.io.limits import Limit

SOURCE_SIZE = Limit("CATLR_MAX_SUBMISSION_MB", 50, "MB")  # a notebook includes its plots
IMPORT = re.compile(r"\bfrom[ \t]+(\w+)|\bimport[ \t]+([\w., \t]+)")

ModuleFinder = Callable[[str], Iterable[File]]  # the .py files of a top-level module or package


@dataclass(frozen=True)
class Sources:
    """The text of `files` by relative path. `name` is the main file's."""

    name: str
    files: dict[str, str]


def read_text(file: File) -> str:
    """Return the text of a script or a notebook. Raises `CatlrError`."""
    data = file.read(SOURCE_SIZE)
    text = decode_text(data)
    if b"\0" in data or text.encode() in data:  # UTF-16 or UTF-8
        return text
    # A few letters do not identify a code page, and the wrong one must not cause a syntax error.
    return re.sub(r"(?<=\w)[^\w\x00-\x7f]+", "_", text)


def extract_code(file_name: str, text: str) -> str:
    """Return the code of a script or a notebook, or "" if it is malformed."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return "\n".join(line for cell in split_cells(file_name, text) for line in cell.lines)
    return ""


def collect_sources(main_file: File, find_module: ModuleFinder) -> Sources:
    """Return `main_file` with the modules that it imports, directly or not.

    Raises:
        CatlrError: A file is unreadable, or they exceed `SOURCE_SIZE` together.
    """
    name = f"__submission__{main_file.suffix}"  # its own name may be invalid on this system
    files = {name: read_text(main_file)}
    pending, seen_modules, total_size = [name], set[str](), main_file.size
    while pending:
        path = pending.pop()
        for match in IMPORT.finditer(extract_code(path, files[path])):
            for module in set(re.findall(r"\w+", match[1] or match[2])) - seen_modules:
                seen_modules.add(module)
                for file in find_module(module):
                    if all(part.isidentifier() for part in (*file.parts[:-1], file.stem)):
                        total_size += file.size
                        SOURCE_SIZE.check(total_size, "The file and its modules are")
                        pending.append("/".join((*file.parts[:-1], f"{file.stem}.py")))
                        files[pending[-1]] = read_text(file)
    return Sources(name, files)


def read_sources(path: Path, is_withheld: Callable[[Path], bool] = lambda _: False) -> Sources:
    """Return the file at `path`, with the modules that it imports from its directory.

    Links that lead out of that directory are not followed. Raises as `collect_sources` does.
    """
    directory = path.parent.resolve()

    def find_module(name: str) -> Iterable[File]:
        names = [f"{name}.py"]
        if (directory / name).is_dir() and not (directory / name).is_symlink():
            names += [f"{name}/{f.name}" for f in list_directory(directory / name)]
        for relative_path in names:
            target = (directory / relative_path).resolve()
            is_module = relative_path.endswith(".py") and target.is_file()
            if is_module and target.is_relative_to(directory) and not is_withheld(target):
                yield wrap_path(target, relative_path)

    try:
        return collect_sources(wrap_path(path, path.name), find_module)
    except OSError as error:
        raise CatlrError(f"A module cannot be read: {error}") from error
