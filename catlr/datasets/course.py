"""The course's dataset: its download, and its HDF5 format."""

import io
import math
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from catlr.datasets.classes import CAT_CLASSES, is_not_cat, normalize_class_name
from catlr.datasets.collection import ImageCollection
from catlr.datasets.example import BASE_EXAMPLE_BYTES, SPLIT_NAMES, Example, SplitName
from catlr.datasets.split_names import remove_split_word
from catlr.errors import CatlrError, DownloadError, describe_error, is_storage_error
from catlr.io import limits
from catlr.io.files import File, wrap_path
from catlr.io.images import resize_to_input
from catlr.io.paths import get_home_directory
from catlr.io.text import format_list

SHA256 = {
    "train_catvnoncat.h5": "fbe56ab67c3ae28d564e3a644189117976d6b31af0a3ce9bb17dbf22908af242",
    "test_catvnoncat.h5": "6a9d39ce52fa85953c5834695b8534a30ed8cfd54971fb2f080b5a24d002b951",
}
MIRRORS = [
    f"https://raw.githubusercontent.com/{repository}/{commit}/datasets/"
    for repository, commit in {
        "ridhimagarg/Cat-vs-Non-cat-Deep-learning-implementation": (
            "168940c8f69ee42d7066f3e465a264dba2510119"
        ),
        "Hiren2002/Logistic-Regression": "a6139a838a0e624f4ab923377df0c5d3386fdf1f",
        "giuseppefutia/word2vec": "c8a26537fe6ac0bb9b0fe979696d1457d2bc4092",
    }.items()
]
SUFFIXES = (".h5", ".hdf5")
TIMEOUT = (2, 15)  # seconds: connect, read


class _FileContents(NamedTuple):
    examples: tuple[Example, ...]
    classes: tuple[str, str] | None  # None if the file does not list them


def get_directory() -> Path:
    """Return the directory that holds the downloaded files."""
    return get_home_directory() / "course"


def download_files() -> list[Path]:
    """Return the two files, downloading any that is missing or corrupt. Raises `DownloadError`."""
    return [_download_file(name) for name in SHA256]


def find_split(file: File) -> SplitName | None:
    """Return the split whose images are in `file`, or None if it is not in the course's format."""
    if file.suffix not in SUFFIXES:
        return None
    import h5py

    with suppress(Exception), file.open() as stream, h5py.File(stream) as h5:
        return next((split for split in SPLIT_NAMES if f"{split}_set_x" in list(h5)), None)
    return None  # `read_collection` reports the cause


def find_pair(path: Path) -> list[File]:
    """Return the file at `path`, and the file beside it that has the other split, if any."""
    file = wrap_path(path, path.name)
    siblings = (wrap_path(sibling, sibling.name) for sibling in sorted(path.parent.iterdir()))
    split = find_split(file)
    others = [sibling for sibling in siblings if find_split(sibling) not in (None, split)]
    name = remove_split_word(file.stem)  # "catvnoncat", where several datasets share a directory
    matches = [other for other in others if remove_split_word(other.stem) == name]
    return [file, *(matches or others)]


def read_collection(
    files: list[File], name: str, count_limit: limits.Limit | None = None
) -> ImageCollection:
    """Read a training file and a test file, identified by their array names, or a test file alone.

    Raises:
        CatlrError: The files are not such a pair, or one has more images than `count_limit`.
    """
    splits = dict(_read_split(file, count_limit) for file in files)
    found = format_list(file.name for file in files)
    if len(splits) != len(files) or "test" not in splits:
        raise CatlrError(f"One training and one test .h5 file are needed, but found {found}.")
    listed_classes = {contents.classes for contents in splits.values() if contents.classes}
    if len(listed_classes) > 1:
        raise CatlrError(f"The list_classes of these files differ: {found}.")
    examples = [splits[split].examples for split in SPLIT_NAMES if split in splits]
    classes, note = next(iter(listed_classes), CAT_CLASSES), f"The labels come from {found}."
    return ImageCollection(name, classes, sum(examples, ()), (note,))


def _download_file(name: str) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    directory, downloader = get_directory(), pooch.HTTPDownloader(timeout=TIMEOUT)
    for mirror in MIRRORS:
        try:
            url = mirror + name
            return Path(pooch.retrieve(url, SHA256[name], name, directory, downloader=downloader))
        except (OSError, ValueError) as error:  # ValueError is a checksum mismatch
            if is_storage_error(error):
                raise DownloadError(
                    f"The course set could not be saved in {directory}: {describe_error(error)}"
                ) from error
    raise DownloadError(
        f"The course set could not be downloaded. Put {' and '.join(SHA256)} in {directory}, "
        "or try again when you are online."
    )


def _read_split(file: File, count_limit: limits.Limit | None) -> tuple[SplitName, _FileContents]:
    import h5py

    try:
        with h5py.File(io.BytesIO(file.read(limits.EXPANDED_SIZE))) as h5:
            split: SplitName = "train" if "train_set_x" in list(h5) else "test"
            examples = _read_examples(h5, split, count_limit)
            return split, _FileContents(examples, _read_classes(h5))
    except CatlrError as error:
        raise type(error)(f"{file.name}: {error}") from error
    except Exception as error:  # h5py raises many exception types on a corrupt file
        cause = describe_error(error)
        raise CatlrError(f"{file.name} is not like the course's files: {cause}") from error


def _read_examples(
    h5: Any, split: SplitName, count_limit: limits.Limit | None
) -> tuple[Example, ...]:
    images, labels = _open_array(h5, f"{split}_set_x"), _open_array(h5, f"{split}_set_y")
    if images.dtype != "uint8" or images.ndim != 4 or images.shape[3] != 3:
        raise CatlrError("Its images are not 8-bit RGB.")
    limits.PIXEL_COUNT.check(math.prod(images.shape[1:3]), "Each image has")
    limits.EXPANDED_SIZE.check(len(images) * BASE_EXAMPLE_BYTES, "Its images would take")
    if count_limit:
        count_limit.check(len(images), "It has")
    if labels.size != len(images) or not set(y := labels[()].ravel()) <= {0, 1}:
        raise CatlrError("It needs one label, 0 or 1, for each image.")
    resized = (resize_to_input(Image.fromarray(pixels)) for pixels in images[()])
    return tuple(
        Example(f"{split} {index}", int(y[index]), pixels, split=split)
        for index, pixels in enumerate(resized)
    )


def _open_array(h5: Any, name: str) -> Any:
    """Return the unread array `name`, after checking that it is safe to read."""
    import h5py

    link = h5.get(name, getlink=True)
    if link is None:
        raise CatlrError(f"It has no array called {name}, as the course's files have.")
    if not isinstance(link, h5py.HardLink) or h5[name].is_virtual or h5[name].external:
        raise CatlrError(f"Its {name} points to another array or file, which is not allowed.")
    array = h5[name]
    if array.dtype.kind not in "biufS":
        raise CatlrError(f"Its {name} holds neither numbers nor fixed-length text.")
    element_count = max(array.size, math.prod(array.chunks or ()))
    limits.EXPANDED_SIZE.check(element_count * array.dtype.itemsize, f"Its {name} expands to")
    return array


def _read_classes(h5: Any) -> tuple[str, str] | None:
    if "list_classes" not in list(h5):
        return None
    names = _open_array(h5, "list_classes")
    if names.shape != (2,):
        raise CatlrError(f"Two classes are needed, but it lists {names.size:,}.")
    negative, positive = (name.decode() for name in names)
    if is_not_cat(negative) and normalize_class_name(positive) == "cat":
        return CAT_CLASSES
    return negative, positive
