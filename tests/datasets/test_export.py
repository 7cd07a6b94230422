import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import catlr
from catlr import CatlrError
from catlr.datasets.collection import ImageCollection
from catlr.datasets.example import read_example
from catlr.datasets.export import MANIFEST_NAME, export_zip
from catlr.datasets.loading import load_collection
from catlr.datasets.starter import load_starter_collection
from catlr.io.archives import list_zip
from catlr.io.images import encode_image
from harness.paths import ROOT, load_sample
from tests.datasets.helpers import load_files
from tests.helpers import make_noise_image, make_two_classes, make_zip

CAPTURE_TIME = 1_767_225_600


def make_collection(classes=("cat", "dog")):
    """Six uploads, and six webcam frames whose capture order is the reverse of their order."""
    uploads = [read_example(f"a/{9 - n}.png", make_noise_image(n), n % 2) for n in range(6)]
    frames = [
        read_example(
            "webcam.jpg", make_noise_image(n, format="JPEG"), n % 2, None, CAPTURE_TIME - n
        )
        for n in range(6, 12)
    ]
    return ImageCollection("pets", classes, (*uploads, *frames))


def import_zip(data):
    return load_collection(list_zip(io.BytesIO(data)), "pets")


def read_members(data):
    return {file.name: file.read() for file in list_zip(io.BytesIO(data))}


def describe_dataset(dataset):
    return dataset.classes, [
        [(e.name, e.label, e.pixel_hash, e.load_image().tobytes()) for e in split.examples]
        for split in (dataset.train, dataset.test)
    ]


@pytest.mark.parametrize(
    "classes",
    [
        ("cat", "dog"),
        ("bus/tram", "bus|tram"),
        ("train", "test"),
        ("..", "__MACOSX"),
        ("Thumbs.db", "nul"),
        ("=a: <b>?", "Ü\u0301" * 200),
    ],
)
def test_export_then_import_gives_the_same_dataset(classes, tmp_path):
    collection = make_collection(classes)
    expected, data = describe_dataset(collection.build_dataset()), export_zip(collection)
    assert describe_dataset(import_zip(data).build_dataset()) == expected
    assert not import_zip(data).skipped and "Ignored" not in str(import_zip(data).notes)
    zipfile.ZipFile(io.BytesIO(data)).extractall(tmp_path / "extracted")
    assert describe_dataset(catlr.load_dataset(tmp_path)) == expected


def test_images_without_a_file_are_exported():
    starter = load_starter_collection()
    collection = replace(starter, examples=starter.examples[::25])
    imported = import_zip(export_zip(collection))
    assert describe_dataset(imported.build_dataset()) == describe_dataset(
        collection.build_dataset()
    )


@pytest.mark.parametrize("features", ["pixels", "pretrained"])
def test_export_then_import_gives_the_same_model(features, request, tmp_path):
    if features == "pretrained":
        request.getfixturevalue("backbone_session")
    large = read_example(
        "large.png", encode_image(load_sample("cat").resize((1500, 999)), "PNG"), 1
    )
    collection = replace(make_collection(), examples=(*make_collection().examples, large))
    (path := tmp_path / "pets.zip").write_bytes(export_zip(collection))
    imported = import_zip(path.read_bytes()).build_dataset()
    expected = catlr.solve(collection.build_dataset(), features=features)
    for dataset in (imported, catlr.load_dataset(path)):
        np.testing.assert_array_equal(catlr.solve(dataset, features=features).w, expected.w)


@pytest.mark.parametrize("count", [0, 1, 6])
def test_collection_with_an_empty_class_is_exported(count):
    positives = tuple(example for example in make_collection().examples if example.label)[:count]
    imported = import_zip(export_zip(ImageCollection("pets", ("cat", "dog"), positives)))
    assert imported.classes == ("cat", "dog")
    assert [(e.label, e.encoded) for e in imported.examples] == [(1, e.encoded) for e in positives]


def test_capture_order_is_exported_without_the_times():
    data = export_zip(make_collection())
    times = [example.capture_time for example in import_zip(data).examples]
    assert times == [None] * 6 + [5, 4, 3, 2, 1, 0]
    assert str(CAPTURE_TIME)[:7].encode() not in read_members(data)[MANIFEST_NAME]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_exported_images_have_full_quality_and_no_gps_position(format):
    exif = Image.Exif()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 2: (48.0, 51.0, 29.0)}
    data = encode_image(load_sample("cat").resize((700, 200)), format, exif=exif)
    assert Image.open(io.BytesIO(data)).getexif().get_ifd(0x8825)
    collection = ImageCollection("pets", ("a", "b"), (read_example("cat", data, 1),))
    exported, _ = read_members(export_zip(collection)).values()
    assert set(Image.open(io.BytesIO(exported)).getexif()) <= {0x0112}
    assert catlr.read_image(exported).tobytes() == catlr.read_image(data).tobytes()


def test_files_moved_or_added_after_the_export_are_respected():
    members = read_members(export_zip(make_collection()))
    moved_name = next(name for name in members if name.endswith("000000 9.png"))
    members["test/dog/000000 9.png"] = members.pop(moved_name)
    members["train/cat/new.png"] = make_noise_image(99)
    examples = {e.name: (e.label, e.split) for e in import_zip(make_zip(members)).examples}
    assert (examples["a/9.png"], examples["train/cat/new.png"]) == ((1, "test"), (0, "train"))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 3}, "newer catlr"), ({"classes": ["a"]}, "damaged"), ({"images": 1}, "damaged")],
)
def test_invalid_manifest_is_reported(change, message):
    members = read_members(export_zip(make_collection()))
    members[MANIFEST_NAME] = json.dumps(json.loads(members[MANIFEST_NAME]) | change)
    with pytest.raises(CatlrError, match=message):
        load_files(members)


def test_v2_images_zip_loads_whole():
    """The fixture holds make_collection(("cat", "bus/tram"))."""
    imported = import_zip((ROOT / "tests/datasets/fixtures/v2-images.zip").read_bytes())
    expected = make_collection().examples
    assert imported.classes == ("cat", "bus/tram")
    assert [(e.name, e.label) for e in imported.examples] == [(e.name, e.label) for e in expected]
    assert [e.pixel_hash for e in imported.examples[:6]] == [e.pixel_hash for e in expected[:6]]
    assert [e.capture_time for e in imported.examples[6:]] == [5, 4, 3, 2, 1, 0]
    assert [e.split for e in imported.examples[6:]] == ["test"] * 2 + ["train"] * 4


def test_v1_images_zip_loads_with_same_split():
    """The fixture holds make_two_classes() split 3:2, which the automatic split never produces."""
    dataset = catlr.load_dataset(ROOT / "tests/datasets/fixtures/v1-images.zip")
    assert (dataset.classes, dataset.skipped) == (("dogs", "cats"), ())
    files = make_two_classes()
    for split, indices in [(dataset.train, [0, 1, 2]), (dataset.test, [3, 4])]:
        names = [f"{name}/{index}.png" for name in ("cats", "dogs") for index in indices]
        expected = [catlr.read_image(files[name]).tobytes() for name in names]
        assert [example.load_image().tobytes() for example in split.examples] == expected
        assert split.labels.tolist() == [name.startswith("cats") for name in names]
