"""The third-party packages that run the homework. They are pinned, and downloaded on demand."""

from pathlib import Path
from typing import NamedTuple

from catlr.io.download import download_file
from catlr.io.paths import get_home_directory


class Package(NamedTuple):
    """An archive in a package registry."""

    requirement: str  # the argument of `npm pack` or `pip download`
    file_name: str  # as those commands save it
    url: str
    sha256: str

    @property
    def path(self) -> Path:
        return get_download_directory() / self.file_name

    def download(self) -> Path:
        """Return `path`, downloading it if needed. Raises `DownloadError`."""
        return download_file(self.url, self.path, self.sha256, f"The package {self.requirement}")


def pin_npm_package(requirement: str, sha256: str) -> Package:
    """Return the package for a `requirement` such as "@lezer/lr@1.4.15"."""
    name, _, version = requirement.rpartition("@")
    url = f"https://registry.npmjs.org/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
    return Package(requirement, f"{name.lstrip('@').replace('/', '-')}-{version}.tgz", url, sha256)


PYODIDE = pin_npm_package(
    "pyodide@314.0.8", "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
)
NUMPY_PLATFORM = "pyemscripten_2026_0_wasm32"
NUMPY_WHEEL = f"numpy-2.6.0-cp314-cp314-{NUMPY_PLATFORM}.whl"
NUMPY = Package(
    "numpy==2.6.0",
    NUMPY_WHEEL,
    "https://files.pythonhosted.org/packages/03/bb/"
    f"0b255999cbec85fd50dbfcbc231f2a4c2ad074e5684621e172ecb3740c42/{NUMPY_WHEEL}",
    "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
)
# CodeMirror, and the packages that it imports.
EDITOR_PACKAGES = (
    pin_npm_package(
        "@codemirror/autocomplete@6.20.4",
        "40b9657b137284426bcd829cdee7dc78a748337de997a12b10b5c725f67aa0d0",
    ),
    pin_npm_package(
        "@codemirror/commands@6.11.2",
        "0855ce82cd6ee087588705c11bded0d63ee205d23c9cd85167d4c3d1c953cc49",
    ),
    pin_npm_package(
        "@codemirror/lang-python@6.2.1",
        "022a075ece066c3015dce4fbddd4d8b6f597679e756d50e697ec16cd3e5b59ca",
    ),
    pin_npm_package(
        "@codemirror/language@6.12.4",
        "5e49acf55fde65ce9848068f0f06478be9ec71f818e91de6eca00824e9152226",
    ),
    pin_npm_package(
        "@codemirror/state@6.7.6",
        "91d75acc955ceeaf86af9396c11cda7694fe6222aac8427fa033d89eff5ac839",
    ),
    pin_npm_package(
        "@codemirror/view@6.45.0",
        "a390d0f5ddba24a499f21606cd2cc8e6d38c9cbac2c5a1b9448cbdbb2c5d72bb",
    ),
    pin_npm_package(
        "crelt@1.0.7", "3542299c0278fdc26aceb2b13d31bffbcb89d7367706bbc457130e3fd103c03e"
    ),
    pin_npm_package(
        "@lezer/common@1.5.7", "86538f2eddc95599553ee04b6d61eb757a144d35f97a981c945e71ba02befe2f"
    ),
    pin_npm_package(
        "@lezer/highlight@1.2.5", "e349eec1ff4382439c1e6286ae937e0203a8349c5192e2e133863391775ac7ff"
    ),
    pin_npm_package(
        "@lezer/lr@1.4.15", "c59eeaa3f4a039e8f4c9eb5eb344fdedad0e8875c9c7e86a4011c227b49f0eb3"
    ),
    pin_npm_package(
        "@lezer/python@1.1.22", "9af430f8b7eccdb2ecaa7732004dacce8caed2d7a9b7f6e143830f3739237e7d"
    ),
    pin_npm_package(
        "@marijn/find-cluster-break@1.0.4",
        "5d12b770b64d46632c84fcd18e1d4c09f195ed0f5dbc71f94a41f0af333eaeae",
    ),
    pin_npm_package(
        "style-mod@4.1.5", "c4a44844213a141da55c51a2f81d701acdb9944465328b4a2a6b9626c6d9fc39"
    ),
    pin_npm_package(
        "w3c-keyname@2.2.8", "05d21484026d1f2dd842c843181e391e66d60f1d5dff292d562c3f40302dab36"
    ),
)
PACKAGES = (PYODIDE, NUMPY, *EDITOR_PACKAGES)


def get_download_directory() -> Path:
    """Return the directory of the archives."""
    return get_home_directory() / "homework" / "downloads"


def download_packages() -> None:
    """Download everything that the sandbox and the page need. Raises `DownloadError`."""
    for package in PACKAGES:
        package.download()
