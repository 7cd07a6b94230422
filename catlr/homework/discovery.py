"""Find the submissions among the paths that the user gave."""

from fnmatch import fnmatch
from pathlib import Path

from catlr.errors import CatlrError
from catlr.homework.parsing import DEFINITION
from catlr.homework.results import REQUIRED_FUNCTIONS
from catlr.homework.sources import read_text
from catlr.io.files import File, list_directory, wrap_path

SUFFIXES = (".py", ".ipynb")
# Students hand these in beside their own work.
SUPPORT_FILES = (
    "lr_utils.py",
    "public_tests.py",
    "test_utils.py",
    "testcases*.py",
    "__init__.py",
    "*.pyc",
    "*.h5",
    "*.npz",
)
LIBRARY_DIRECTORY = "site-packages"  # of a virtual environment


def find_submissions(path: Path) -> tuple[list[Path], list[Path]]:
    """Return (submissions, ignored files) for a file, or for everything below a directory.

    Hidden files, libraries and `SUPPORT_FILES` in a directory are in neither list. Raises
    `CatlrError` if there is no submission.
    """
    if not path.is_dir():
        if not path.exists():
            raise CatlrError(f"There is no file or directory {path}.")
        if path.suffix.lower() not in SUFFIXES:
            raise CatlrError(f"{path} is not a .py file, an .ipynb file or a directory.")
        return [path], []

    submissions: list[Path] = []
    ignored: list[Path] = []
    for file in list_directory(path):
        if not is_support_file(file):
            (submissions if file.suffix in SUFFIXES else ignored).append(path / file.name)
    if not submissions:
        raise CatlrError(f"There are no .py or .ipynb files in {path}.")
    return submissions, ignored


def is_support_file(file: File) -> bool:
    """Return whether `file` belongs to the course or to a library, not to the student."""
    name = file.parts[-1].lower()
    return LIBRARY_DIRECTORY in file.parts or any(fnmatch(name, p) for p in SUPPORT_FILES)


def is_classmate_file(path: Path, directories: list[Path]) -> bool:
    """Return whether the module at `path` is a whole solution, in one of a class's `directories`.

    A module with only some of the functions is taken for the importing student's own helper.
    """
    if not any(map(path.is_relative_to, directories)):
        return False
    names = DEFINITION.findall(read_text(wrap_path(path, path.name)))
    return set(names) >= set(REQUIRED_FUNCTIONS)
