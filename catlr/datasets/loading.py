"""Datasets from their sources: a built-in name, a directory, an archive or an .h5 file."""

import os
from collections.abc import Sequence
from pathlib import Path

from catlr.datasets import course
from catlr.datasets.classes import normalize_class_name, order_classes
from catlr.datasets.collection import ImageCollection
from catlr.datasets.dataset import Dataset
from catlr.datasets.example import SPLIT_NAMES, Example, FileExample, read_example
from catlr.datasets.export import read_manifest
from catlr.datasets.inference import infer_layout
from catlr.datasets.layout import Assignments
from catlr.datasets.readings import AmbiguousDatasetError, ReadingOptions
from catlr.datasets.starter import load_starter_collection
from catlr.datasets.table_files import TABLE_SUFFIXES, is_table
from catlr.errors import CatlrError, LayoutError
from catlr.io import limits
from catlr.io.archives import expand_archives, is_archive, list_archive, remove_archive_suffix
from catlr.io.batch import SkippedFile, describe_skipped_files, process_files
from catlr.io.files import File, describe_ignored_files, list_directory, partition_images, wrap_path
from catlr.io.images import read_image, resize_to_input
from catlr.parallel import ProgressCallback, ignore_progress

NO_OPTIONS = ReadingOptions()


def load_dataset(
    source: str | os.PathLike[str] = "starter",
    positive: str | None = None,
    *,
    label_column: str | None = None,
    image_column: str | None = None,
    split_column: str | None = None,
    classes: Sequence[str] | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Dataset:
    """Read a two-class dataset. Unreadable images are listed in its `skipped`.

    Only 64×64 pixels stay in memory: pretrained features are extracted from the files themselves.

    Args:
        source: "starter", "course", or the path of a directory, an archive or an .h5 file.
        positive: The class with label 1. By default the cat or the affirmative name, or else the
            first by name.
        label_column: The header, or else the number, of the table column with the classes.
            "none" takes them from the paths.
        image_column: Likewise, the column that names the images.
        split_column: Likewise, the column that gives the splits, or "none".
        classes: The two classes to use, of many or of several levels of directories.
        progress: Called with the number of images read, and their total.

    Raises:
        CatlrError: `source` is missing, lacks two classes with two images each, or has several
            readings. The message then lists them, with the options that choose each.
    """
    options = ReadingOptions(label_column, image_column, split_column, classes)
    return load_source(source, positive, options=options, progress=progress).build_dataset()


def load_source(
    source: str | os.PathLike[str],
    positive: str | None = None,
    *,
    options: ReadingOptions = NO_OPTIONS,
    progress: ProgressCallback = ignore_progress,
) -> ImageCollection:
    """Like `load_dataset`, but do not split: any number of images is accepted.

    An example's `split` is None unless the dataset has its own split.
    """
    if source == "starter":
        collection = _reject_options(load_starter_collection(), options)
    elif source == "course":
        files = [wrap_path(file, file.name) for file in course.download_files()]
        collection = _reject_options(course.read_collection(files, "course"), options)
    else:
        files, name = _list_source(Path(source).expanduser()), get_source_name(source)
        collection = load_collection(files, name, progress, in_memory=False, options=options)
    if positive and order_classes(collection.classes, positive) != collection.classes:
        collection = collection.swap_classes()
    return collection.remove_conflicts()


def get_source_name(source: str | os.PathLike[str]) -> str:
    """Return "pets" for the path of pets/ or of pets.zip."""
    return remove_archive_suffix(Path(source).expanduser().resolve().name)


def load_collection(
    files: list[File],
    name: str,
    progress: ProgressCallback = ignore_progress,
    count_limit: limits.Limit | None = None,
    *,
    in_memory: bool = True,
    options: ReadingOptions = NO_OPTIONS,
) -> ImageCollection:
    """Infer the classes and splits of `files`, and read the images.

    Args:
        files: The contents of a directory or archive. Archives among them count as directories
            if the other files form no dataset.
        name: The name of the result.
        progress: Called with the number of images read, and their total.
        count_limit: A limit on the number of images.
        in_memory: The files are uploads: keep a copy of each image, and write nothing to disk.
        options: The choice among several readings.

    Raises:
        AmbiguousDatasetError: Call again with the `options` of one of its `readings`.
        CatlrError: There are not two classes, no image is readable, or a limit is exceeded.
    """
    try:
        return _load_files(files, name, progress, count_limit, in_memory, options)
    except LayoutError as error:
        if isinstance(error, AmbiguousDatasetError) or not any(map(is_archive, files)):
            raise
    files = expand_archives(files, in_memory)
    return _load_files(files, name, progress, count_limit, in_memory, options)


def read_examples(
    assignments: Assignments, progress: ProgressCallback = ignore_progress, in_memory: bool = True
) -> tuple[tuple[Example, ...], tuple[SkippedFile, ...]]:
    """Read each file with its (label, split). Return the examples, and the files that failed."""

    def read_file(file: File, data: bytes) -> Example:
        label, split = assignments[file]
        if in_memory:
            return read_example(file.name, data, label, split)
        pixels = resize_to_input(read_image(data))
        return FileExample(file.name, label, pixels, split=split, file=file)

    results = list(process_files(read_file, assignments, progress))
    return (
        tuple(result for result in results if isinstance(result, Example)),
        tuple(result for result in results if isinstance(result, SkippedFile)),
    )


def _list_source(path: Path) -> list[File]:
    file = wrap_path(path, path.name)
    if path.is_dir():
        return list(list_directory(path))
    if not path.is_file():
        raise CatlrError(f"“{path}” is not “starter”, “course”, a directory or a file.")
    if file.suffix in course.SUFFIXES:
        return course.find_pair(path)
    if file.suffix in TABLE_SUFFIXES or file.is_image():
        raise CatlrError(f"{path} is only part of a dataset. Give the directory that holds it.")
    return list_archive(file, in_memory=False)


def _load_files(
    files: list[File],
    name: str,
    progress: ProgressCallback,
    count_limit: limits.Limit | None,
    in_memory: bool,
    options: ReadingOptions,
) -> ImageCollection:
    if in_memory:
        limits.EXPANDED_SIZE.check(sum(file.size for file in files), "The files expand to")
    images, others = partition_images(files)
    h5_files = [file for file in others if file.suffix in course.SUFFIXES]
    course_files = [file for file in h5_files if course.find_split(file)]
    if len(course_files) > 1:
        return _reject_options(course.read_collection(course_files, name, count_limit), options)
    if count_limit:
        count_limit.check(len(images), "There are")
    manifest = read_manifest(others)
    try:
        is_export = options == NO_OPTIONS and not any(map(is_table, others))
        layout = manifest.build_layout(images) if manifest and is_export else None
        layout = layout or infer_layout(images, others, options)
    except LayoutError:
        if course_files or (h5_files and not images):
            return course.read_collection(course_files or h5_files, name, count_limit)
        _reject_unreadable_images(images)  # the more useful diagnosis, for an encrypted ZIP
        raise

    examples, skipped = read_examples(layout.assignments, progress, in_memory)
    _reject_unreadable_splits(layout.assignments, examples, skipped)
    if manifest:
        examples = manifest.restore_examples(examples)
    ignored = describe_ignored_files([file for file in others if file not in layout.tables])
    notes = (*ignored, layout.description)
    return ImageCollection(name, layout.classes, examples, notes, (*skipped, *layout.skipped))


def _reject_options(collection: ImageCollection, options: ReadingOptions) -> ImageCollection:
    """Return `collection`, whose only reading `options` must not contradict."""
    keys = set(map(normalize_class_name, options.classes or collection.classes))
    has_columns = options != ReadingOptions(classes=options.classes)
    if has_columns or keys != set(map(normalize_class_name, collection.classes)):
        raise CatlrError(
            f"{options.format_arguments()} does not apply: {collection.name} has no table, and "
            f"its classes are “{collection.classes[1]}” and “{collection.classes[0]}”."
        )
    return collection


def _reject_unreadable_images(images: list[File]) -> None:
    skipped = []
    for result in process_files(lambda _, data: read_image(data), images):
        if not isinstance(result, SkippedFile):
            return
        skipped.append(result)
    if skipped:
        raise CatlrError(f"None of the images can be read. {describe_skipped_files(skipped)}")


def _reject_unreadable_splits(
    assignments: Assignments, examples: tuple[Example, ...], skipped: tuple[SkippedFile, ...]
) -> None:
    if skipped and not examples:
        raise CatlrError(f"None of the images can be read. {describe_skipped_files(skipped)}")
    for split in set(SPLIT_NAMES) - {example.split for example in examples}:
        names = {file.name for file, (_, given) in assignments.items() if given == split}
        if failures := [file for file in skipped if file.name in names]:
            raise CatlrError(
                f"No image of the {split} split can be read. {describe_skipped_files(failures)}"
            )
