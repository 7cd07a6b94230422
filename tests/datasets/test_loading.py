import io
import unicodedata
import zipfile

import pytest

import catlr
from catlr import CatlrError
from catlr.datasets.loading import load_collection, load_source
from catlr.io.archives import list_zip
from tests.datasets.helpers import NON_IMAGE_FILES, load_files, rename_files, summarize_splits
from tests.helpers import (
    make_noise_image,
    make_two_classes,
    make_zip,
    read_directory,
)


@pytest.mark.parametrize(
    "files",
    [
        make_two_classes() | NON_IMAGE_FILES,
        rename_files(lambda name: f"My photos/été/{name}"),
        rename_files(str.upper),
        rename_files(lambda name: f"train/{name}"),
        rename_files(lambda name: name.replace("/", "\\")),
        rename_files(lambda name: name.replace("s/", ".")),
        rename_files(lambda name: name.replace("/", "/2024/May/")),
        rename_files(lambda name: name.removesuffix(".png")),
        rename_files(lambda name: name.replace(".png", ".txt")),
        rename_files(lambda name: f"./{name}"),
    ],
)
def test_equivalent_layouts_load_identically(files, tmp_path):
    expected = summarize_splits(load_files(make_two_classes()))
    assert summarize_splits(load_files(files)) == expected
    for name, data in files.items():
        (path := tmp_path / name.replace("\\", "/")).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    from_directory = catlr.load_dataset(tmp_path)
    assert summarize_splits(from_directory) == expected
    assert not from_directory.skipped


@pytest.mark.parametrize("split_name", ["test", "Val", "valid"])
def test_explicit_splits_are_preserved(make_image_directory, split_name):
    directory = make_image_directory(
        "Train/Cats/a.png", "Train/dogs/b.png", "Train/dogs/c.png", f"{split_name}/cats/d.png"
    )
    dataset = catlr.load_dataset(directory)
    assert dataset.classes == ("dogs", "Cats")
    assert (dataset.train.labels.tolist(), dataset.test.labels.tolist()) == ([1, 0, 0], [1])


def test_unlabeled_images_are_reported_as_skipped():
    files = rename_files(lambda name: f"train/{name}") | {
        "test/1.png": make_noise_image(7),
        "cover.png": make_noise_image(8),
    }
    dataset = load_files(files)
    assert {skipped.name for skipped in dataset.skipped} == {"test/1.png", "cover.png"}
    assert (len(dataset.train), len(dataset.test)) == (8, 2)


def test_positive_class_can_be_selected(make_image_directory):
    directory = make_image_directory(*make_two_classes())
    dataset = catlr.load_dataset(directory, positive="DOGS")
    assert dataset.classes == ("cats", "dogs")
    assert all(
        example.label == example.name.startswith("dogs") for example in dataset.train.examples
    )
    with pytest.raises(CatlrError, match="no class “birds”"):
        catlr.load_dataset(directory, positive="birds")


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_non_ascii_names_are_decoded_without_zip_utf8_flag(encoding):
    name = (unicodedata.normalize("NFD", "éa") if encoding == "utf-8" else "éa").encode(encoding)
    data = make_zip(make_two_classes("Q" * len(name)), zipfile.ZIP_STORED).replace(
        b"Q" * len(name) + b"/", name + b"/"
    )
    assert "éa" in load_collection(list_zip(io.BytesIO(data)), "set").classes


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            make_two_classes() | {"birds/0.png": make_noise_image(9)},
            "found 3. .*“birds” .birds/0.png",
        ),
        (
            {"pets/cats/0.png": make_noise_image(0), "pets/cats/1.png": make_noise_image(1)},
            "found “cats”",
        ),
        ({"notes.txt": b"hello"}, "No images"),
        (make_two_classes(count=1), "at least two different images"),
        (
            rename_files(lambda name: f"train/{name}")
            | {"test/cats/0.png": make_noise_image(7), "test/birds/0.png": make_noise_image(8)},
            "“birds” .test/birds/0.png",
        ),
    ],
)
def test_invalid_dataset_error_lists_contents(files, message):
    with pytest.raises(CatlrError, match=message):
        load_files(files)


def test_corrupt_images_are_skipped_and_reported():
    dataset = load_files(
        make_two_classes()
        | {"cats/cut.png": make_noise_image(9)[:90], "dogs/empty.jpg": b""}
        | NON_IMAGE_FILES
    )
    assert [skipped.name for skipped in dataset.skipped] == ["cats/cut.png", "dogs/empty.jpg"]
    assert len(dataset.train) + len(dataset.test) == 10
    assert "dogs/notes.txt" in dataset.notes[0]


def test_symlink_cycle_is_not_followed(make_image_directory):
    directory = make_image_directory(*make_two_classes())
    (directory / "cats" / "loop").symlink_to(directory)
    assert len(catlr.load_dataset(directory).train) == 8


def test_starter_dataset_has_expected_sizes(starter_dataset):
    assert starter_dataset.train.pixels.shape == (300, 64, 64, 3)
    assert (
        starter_dataset.train.labels.sum(),
        starter_dataset.test.labels.sum(),
        len(starter_dataset.test),
    ) == (150, 100, 200)


def test_zip_and_directory_load_identically(shared_directory, tmp_path):
    (tmp_path / "set.zip").write_bytes(make_zip(read_directory(shared_directory / "ants-bees")))
    directory, archive = map(
        catlr.load_dataset, (shared_directory / "ants-bees", tmp_path / "set.zip")
    )
    assert (directory.classes, len(directory.train), len(directory.test)) == (
        ("bees", "ants"),
        121,
        60,
    )
    assert summarize_splits(directory) == summarize_splits(archive)


def test_load_dataset_accepts_positional_positive_class(make_image_directory):
    directory = make_image_directory(*make_two_classes())
    assert catlr.load_dataset(directory, "dogs").classes == ("cats", "dogs")


@pytest.mark.parametrize("names", [make_two_classes(), [f"{index}.png" for index in range(10)]])
def test_dataset_with_no_readable_image_lists_the_first_reasons(names):
    message = r"None of the images .*0\.png: Not an image .*2\.png: Not an .* And 7 more\.$"
    with pytest.raises(CatlrError, match=message):
        load_files(dict.fromkeys(names, b"<html>404</html>"))


def test_unreadable_class_is_reported_with_reasons():
    with pytest.raises(CatlrError, match=r"0 of “dogs”.* dogs/0\.png: Not an image"):
        load_files(make_two_classes() | {f"dogs/{index}.png": b"" for index in range(5)})


def test_unreadable_test_split_is_reported_as_such():
    files = rename_files(lambda name: f"train/{name}") | {"test/cats/0.png": b""}
    with pytest.raises(CatlrError, match=r"No image of the test split .* test/cats/0\.png"):
        load_files(files)


@pytest.mark.parametrize(
    ("paths", "splits"),
    [
        (["cats/0.png", "dogs/0.png"], [None, None]),
        (["test/cats/0.png", "test/dogs/0.png"], [None, None]),
        (["test/cats/0.png", "val/dogs/0.png", "test/dogs/0.png"], ["test", "test"]),
        (["train/cats/0.png", "train/dogs/0.png", "test/1.png"], [None, None]),
    ],
)
def test_load_source_accepts_too_few_images_to_train_on(make_image_directory, paths, splits):
    collection = load_source(make_image_directory(*paths))
    assert [(e.label, e.split) for e in collection.examples] == [(1, splits[0]), (0, splits[1])]
