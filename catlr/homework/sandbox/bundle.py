"""Pack Pyodide, NumPy and the checks into one file, from which `worker.js` starts Python."""

import hashlib
import json
import re
import shutil
import tarfile
import time
import zipfile
from functools import cache
from pathlib import Path

from catlr.homework.sandbox import packages
from catlr.io.atomic import write_atomically

SANDBOX_DIRECTORY = Path(__file__).parent
PACKAGE_DIRECTORY = SANDBOX_DIRECTORY.parents[1]
CATLR_SOURCES = ("__init__.py", "errors.py", "linear/__init__.py", "linear/logistic.py")
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
SITE_PACKAGES = "/lib/python3.14/site-packages"
UNUSED_NUMPY_FILE = re.compile(r"/(tests|f2py|include)/|_tests\.|\.(pyi|pxd|a)$")
STALE_BUILD_SECONDS = 7 * 24 * 3600


def get_build_directory() -> Path:
    """Return the cache directory for what is built from this version's packages and sources."""
    return packages.get_download_directory().with_name(f"build-{_hash_inputs()}")


def prepare_bundle() -> Path:
    """Return the path of the bundle, after building it if needed. Raises `DownloadError`.

    Its first line is a JSON object of file sizes by path. The files' contents follow in that order.
    """
    path = get_build_directory() / "python.bundle"
    if not path.exists():
        files = _collect_files()
        index = json.dumps({name: len(contents) for name, contents in files.items()})
        _remove_stale_builds()
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, b"".join([index.encode(), b"\n", *files.values()]))
    return path


def read_npm_file(package: packages.Package, name: str) -> bytes:
    """Return the file `name` of an npm package. Raises `DownloadError`."""
    with tarfile.open(package.download()) as archive:
        stream = archive.extractfile(f"package/{name}")
        assert stream, f"{name} is not a regular file"
        return stream.read()


def _collect_files() -> dict[str, bytes]:
    files = {name: read_npm_file(packages.PYODIDE, name) for name in PYODIDE_FILES}
    with zipfile.ZipFile(packages.NUMPY.download()) as wheel:
        for entry in wheel.infolist():
            if not entry.is_dir() and not UNUSED_NUMPY_FILE.search(entry.filename):
                # Pyodide refuses to take a snapshot if it finds a package's metadata.
                directory = "/licenses" if ".dist-info/" in entry.filename else SITE_PACKAGES
                files[f"{directory}/{entry.filename}"] = wheel.read(entry)
    return files | {f"{SITE_PACKAGES}/catlr/{name}": data for name, data in _read_sources().items()}


@cache
def _read_sources() -> dict[str, bytes]:
    paths = [PACKAGE_DIRECTORY / name for name in CATLR_SOURCES]
    paths += sorted(SANDBOX_DIRECTORY.parent.glob("*.py"))
    return {path.relative_to(PACKAGE_DIRECTORY).as_posix(): path.read_bytes() for path in paths}


@cache
def _hash_inputs() -> str:
    paths = sorted(path for path in SANDBOX_DIRECTORY.iterdir() if path.is_file())
    contents = [*_read_sources().values(), *map(Path.read_bytes, paths)]
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]


def _remove_stale_builds() -> None:
    """Delete the builds of other versions. A recent one may belong to a running process."""
    for directory in get_build_directory().parent.glob("build-*"):
        if time.time() - directory.stat().st_mtime > STALE_BUILD_SECONDS:
            shutil.rmtree(directory, ignore_errors=True)
