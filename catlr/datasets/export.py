"""A collection as a ZIP that loads again as the same dataset.

The images are in <split>/<class>/ directories, which any tool can read. A manifest holds what
paths cannot: the exact class names and their order, and each image's name and capture order.
"""

import io
import json
import posixpath
import re
import unicodedata
import zipfile
from dataclasses import dataclass, replace

from catlr.datasets.classes import normalize_class_name
from catlr.datasets.collection import ImageCollection
from catlr.datasets.example import SPLIT_NAMES, Example
from catlr.datasets.layout import Assignments, Layout
from catlr.datasets.splitting import split_examples
from catlr.errors import CatlrError
from catlr.io import jpeg, limits
from catlr.io.files import File, split_path

MANIFEST_NAME = "catlr.json"
VERSION = 2  # version 1 has the directories only
MAX_NAME_LENGTH = 50  # characters: at four bytes each, still within a file system's 255
UNSAFE_PATTERN = re.compile(
    r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]|^[._@ ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)\b)'
    r"|\.(?=db$|ini$)|^$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Manifest:
    file: File
    classes: tuple[str, str]
    directories: tuple[str, str]  # of each class
    images: dict[str, tuple[str, float | None]]  # file name: (example name, capture index)

    def build_layout(self, images: list[File]) -> Layout | None:
        """Label `images` by their directories, so that files moved or added since are respected."""
        root = self.file.parts[:-1]
        locations = {
            (*root, split, *split_path(directory)): (label, split)
            for split in SPLIT_NAMES
            for label, directory in enumerate(self.directories)
        }
        try:
            assignments: Assignments = {f: locations[f.parts[: len(root) + 2]] for f in images}
        except KeyError:  # rearranged beyond what the manifest describes
            return None
        description = f"The labels and the split come from the directories of {MANIFEST_NAME}."
        return Layout(self.classes, assignments, description, tables=(self.file,))

    def restore_examples(self, examples: tuple[Example, ...]) -> tuple[Example, ...]:
        """Return `examples` with their original names and capture order, in the original order."""
        restored = []
        for example in sorted(examples, key=lambda example: split_path(example.name)[-1]):
            name, index = self.images.get(split_path(example.name)[-1], (example.name, None))
            restored.append(replace(example, name=name, capture_time=index))
        return tuple(restored)


def export_zip(collection: ImageCollection) -> bytes:
    """Return the stored images and their manifest. A class may be empty."""
    directories = [_sanitize_file_name(name) for name in collection.classes]
    if len(set(map(normalize_class_name, directories))) == 1:
        directories = [f"{label} {directory}" for label, directory in enumerate(directories)]
    usable = collection.remove_conflicts().examples  # as in `build_dataset`
    splits = split_examples(usable).splits
    times = sorted({e.capture_time for e in collection.examples if e.capture_time is not None})
    # Only the order is saved: the times are private.
    capture_indices: dict[float | None, int] = {time: index for index, time in enumerate(times)}

    buffer, images = io.BytesIO(), {}
    with zipfile.ZipFile(buffer, "w") as archive:
        for index, example in enumerate(collection.examples):
            data = example.read_stored_file()
            stem = posixpath.splitext(posixpath.basename(example.name))[0]
            suffix = "jpg" if data.startswith(jpeg.SIGNATURE) else "png"
            file_name = f"{index:06} {_sanitize_file_name(stem)}.{suffix}"
            directory = f"{splits.get(example, 'train')}/{directories[example.label]}"
            archive.writestr(f"{directory}/{file_name}", data)
            capture_index = capture_indices.get(example.capture_time)
            images[file_name] = {"name": example.name, "capture_index": capture_index}
        manifest = {
            "version": VERSION,
            "classes": collection.classes,
            "directories": directories,
            "images": images,
        }
        archive.writestr(MANIFEST_NAME, json.dumps(manifest, indent=1), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read_manifest(files: list[File]) -> Manifest | None:
    """Return the manifest, if exactly one is among `files`.

    Raises:
        CatlrError: It is damaged, or of a newer version.
    """
    manifests = [file for file in files if file.parts[-1] == MANIFEST_NAME]
    if len(manifests) != 1:
        return None
    try:
        fields = json.loads(manifests[0].read(limits.TABLE_SIZE))
        if fields["version"] > VERSION:
            raise CatlrError("The ZIP was exported by a newer catlr. Update catlr.")
        negative, positive = map(str, fields["classes"])
        first_directory, second_directory = map(str, fields["directories"])
        images = {}
        for file_name, entry in fields["images"].items():
            index = entry["capture_index"]
            images[file_name] = str(entry["name"]), None if index is None else float(int(index))
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise CatlrError(
            f"{manifests[0].name} is damaged. Remove it to load the images."
        ) from error
    return Manifest(manifests[0], (negative, positive), (first_directory, second_directory), images)


def _sanitize_file_name(name: str) -> str:
    """Return a name that is valid on every file system, and not hidden."""
    return UNSAFE_PATTERN.sub("-", unicodedata.normalize("NFC", name)[:MAX_NAME_LENGTH])
