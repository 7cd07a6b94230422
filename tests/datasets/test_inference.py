"""Layouts in which file names and tables share the work of giving classes and splits."""

from itertools import product

import pytest

from catlr.errors import LayoutError
from tests.datasets.helpers import infer_assignments


def build_expected(template, classes=("dog", "cat"), splits=("train", "test")):
    """Return {path: (class name, split)} for three images of each class and split."""
    return {
        template.format(name=name, split=split, n=n, hash=f"ab{n * 7919:x}1cde"): (name, split)
        for n, (name, split, _) in enumerate(product(classes, splits, range(3)), start=1)
    }


@pytest.mark.parametrize(
    "template",
    [
        "{split}_{name}_{n}.jpg",
        "{name}.{split}.{n}.jpg",
        "{n}_{name}_{split}.jpg",
        "{name}/{split}_{n}.jpg",
    ],
)
def test_file_names_give_splits(template):
    expected = build_expected(template)
    assert infer_assignments(expected) == (("dog", "cat"), expected)


def test_some_split_words_in_file_names_give_no_splits():
    paths = ["cat/train.jpg", "cat/1.jpg", "dog/test.jpg", "dog/2.jpg"]
    assert {split for _, split in infer_assignments(paths)[1].values()} == {None}


@pytest.mark.parametrize(
    ("template", "classes"),
    [
        ("{name}_{hash}.jpg", ("dog", "cat")),
        ("IMG_{n}_{name}.jpg", ("dog", "cat")),
        ("img{n}_{name}.png", ("class0", "class1")),
        ("{name}{n:05}.jpg", ("face", "bee")),
    ],
)
def test_file_names_give_classes(template, classes):
    expected = build_expected(template, classes, [None])
    assert infer_assignments(expected) == (classes, expected)


@pytest.mark.parametrize(
    "paths",
    [
        ["ab12cd34.jpg", "ab56ef78.jpg", "cd12ab34.jpg", "cd56ef78.jpg"],
        ["cat_1_left.jpg", "dog_1_right.jpg", "bird_1_left.jpg"],
    ],
)
def test_incidental_parts_of_file_names_are_not_classes(paths):
    with pytest.raises(LayoutError):
        infer_assignments(paths)


@pytest.mark.parametrize(
    ("template", "classes"),
    [("{name}_{n}.jpg", ("dog", "cat")), ("{name}.{n}.jpg", ("bee", "ant"))],
)
def test_metadata_table_competes_with_file_names(template, classes):
    expected = build_expected(template, classes, [None])
    rows = [f"{path},{('day', 'night')[index % 2]}" for index, path in enumerate(expected)]
    tables = {"meta.csv": "\n".join(["file,time", *rows])}
    with pytest.raises(LayoutError, match=r"--label-column time .* --label-column none"):
        infer_assignments(expected, tables)
    assert infer_assignments(expected, tables, label_column="none") == (classes, expected)


@pytest.mark.parametrize(("header", "split"), [("is_valid", "test"), ("is_train", "train")])
def test_flag_column_gives_splits(header, split):
    expected = build_expected("{n}.jpg")
    rows = [f"{path},{name},{given == split}" for path, (name, given) in expected.items()]
    tables = {"labels.csv": "\n".join([f"file,animal,{header}", *rows])}
    assert infer_assignments(expected, tables)[1] == expected


@pytest.mark.parametrize(
    ("template", "row"), [("{name}/{n}.jpg", "{path}"), ("{n}.jpg", "{path} {name}")]
)
def test_text_files_give_splits(template, row):
    expected = build_expected(template)
    tables = {"train.txt": "", "test.txt": ""}
    for path, (name, split) in expected.items():
        tables[f"{split}.txt"] += row.format(path=path, name=name) + "\n"
    assert infer_assignments(expected, tables)[1] == expected


def test_ids_match_without_leading_zeros():
    expected = build_expected("{n:04}.jpg", splits=[None])
    rows = [f"{int(path[:4])},{name}" for path, (name, _) in expected.items()]
    assert infer_assignments(expected, {"a.csv": "\n".join(["id,label", *rows])})[1] == expected


def test_workbook_is_named_as_the_cause():
    with pytest.raises(LayoutError, match=r"labels\.xlsx must be saved as CSV"):
        infer_assignments(["1.jpg", "2.jpg"], {"labels.xlsx": ""})


def test_one_hot_column_is_no_split_flag():
    tables = {"a.csv": "file,is_train,is_bus\n1.jpg,1,0\n2.jpg,0,1"}
    expected = {"1.jpg": ("is_train", None), "2.jpg": ("is_bus", None)}
    assert infer_assignments(expected, tables)[1] == expected
