"""The files that a browser loads: Python's bundle, its worker, and the editor's modules."""

import gzip
import json
import posixpath
import re
from pathlib import Path

from catlr.homework.sandbox import bundle, packages
from catlr.io.atomic import write_atomically

PACKAGE_IMPORT = re.compile(r"""^((?:import|export) .* from )['"]([\w@/-]+)['"]""", re.MULTILINE)


def prepare_web_directory() -> Path:
    """Return the directory, after building it if needed. Raises `DownloadError` or `OSError`."""
    directory = bundle.get_build_directory() / "web"
    last_path = directory / "python.bundle.gz"
    if not last_path.exists():
        contents = bundle.prepare_bundle().read_bytes()
        directory.mkdir(exist_ok=True)
        for package in packages.EDITOR_PACKAGES:
            name = _name_module(package.requirement.rpartition("@")[0])
            write_atomically(directory / name, _read_module(package).encode())
        worker = (bundle.SANDBOX_DIRECTORY / "worker.js").read_bytes()
        write_atomically(directory / "worker.js", worker)
        write_atomically(last_path, gzip.compress(contents, compresslevel=6))
    return directory


def _name_module(package_name: str) -> str:
    return f"{package_name.lstrip('@').replace('/', '-')}.js"


def _read_module(package: packages.Package) -> str:
    """Return a package's ES module, with relative imports, which a browser can resolve."""
    path = json.loads(bundle.read_npm_file(package, "package.json"))["exports"]["import"]
    source = bundle.read_npm_file(package, posixpath.normpath(path)).decode()
    return PACKAGE_IMPORT.sub(lambda match: f'{match[1]}"./{_name_module(match[2])}"', source)
