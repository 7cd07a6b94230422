"""A table gives its true labels or is refused, and every listed reading can be chosen."""

import csv
import io
import random

import pytest

import catlr
from catlr.datasets.readings import AmbiguousDatasetError
from tests.datasets.helpers import infer_assignments
from tests.helpers import make_noise_image, make_two_classes, write_directory

EXTRA_COLUMNS = {  # header: a function of the row's index and a random generator
    "No": lambda index, _: index + 1,
    "": lambda index, _: index,
    "Checked": lambda _, generator: generator.choice(["yes", "no"]),
    "Location": lambda _, generator: generator.choice(["indoor", "outdoor"]),
    "label_source": lambda _, generator: generator.choice(["model", "owner"]),
    "Age": lambda _, generator: generator.randint(1, 20),
    "Weight": lambda _, generator: round(generator.uniform(2, 9), 2),
    "Notes": lambda _, generator: generator.choice(["", "", "", "blurred, dark"]),
}
TITLES = [["Pets"], ["Teacher", "", "Class 7b"], ["Class", "7b", "Room", "12"], []]


def mistype(text, generator):
    """Insert a letter, so that the result is no other row's file name or class."""
    index = generator.randrange(len(text) + 1)
    return text[:index] + generator.choice("qz") + text[index:]


def build_mutated_table(seed):
    """Return ({image name: true class}, the text of a table with random mutations)."""
    generator = random.Random(seed)
    template = generator.choice(["{n}.jpg", "IMG_{n:04}.jpg", "{side}_{n}.jpg", "{side}/{n}.jpg"])
    labels = {
        template.format(n=n, side=("left", "right")[n % 2]): ("cat", "dog")[index % 2]
        for index, n in enumerate(generator.sample(range(1, 31), 30))
    }
    has_suffix = generator.random() < 0.7
    header = [
        generator.choice(["filename", "Datei"] if has_suffix else ["id", "image", "Bild"]),
        generator.choice(["label", "Animal"]),
    ]
    rows = [[name if has_suffix else name[:-4], label] for name, label in labels.items()]
    for _ in range(generator.randrange(4)):
        row, mutation = generator.choice(rows), generator.randrange(5)
        if mutation < 2:
            row[mutation] = mistype(row[mutation], generator)
        elif mutation == 2:
            rows.insert(generator.randrange(len(rows)), row.copy())
        elif mutation == 3:
            rows.remove(row)
        else:
            index = generator.randrange(2)
            header[index] = mistype(header[index], generator)
    for name in generator.sample(sorted(EXTRA_COLUMNS), generator.randrange(4)):
        header.append(name)
        for index, row in enumerate(rows):
            row.append(EXTRA_COLUMNS[name](index, generator))
    order = generator.sample(range(len(header)), len(header))
    titles = generator.sample(TITLES, generator.randrange(3))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=generator.choice(",;\t"))
    writer.writerows([*titles, *([row[index] for index in order] for row in [header, *rows])])
    return labels, text.getvalue()


def is_true_reading(labels, assignments):
    is_correct = all(labels[name] == class_name for name, (class_name, _) in assignments.items())
    return is_correct and len(assignments) >= len(labels) - 3


def test_mutated_table_gives_the_true_labels_or_lists_them_in_a_refusal():
    seeds, loaded_count = range(600), 0
    for seed in seeds:
        labels, text = build_mutated_table(seed)
        try:
            results = [infer_assignments(labels, {"labels.csv": text})]
            loaded_count += 1
        except AmbiguousDatasetError as error:
            results = [
                infer_assignments(labels, {"labels.csv": text}, **vars(reading.options))
                for reading in error.readings
            ]
        assert any(is_true_reading(labels, result) for _, result in results), (seed, text)
    assert loaded_count > len(seeds) / 3


IMAGES = [f"{n}.jpg" for n in range(1, 7)]
SPLITS = ["train", "train", "test", "train", "train", "test"]


def format_rows(header, row):
    rows = [
        row.format(n=n, name=("cat", "dog")[n > 3], split=split, is_test=int(split == "test"))
        for n, split in enumerate(SPLITS, start=1)
    ]
    return {"labels.csv": "\n".join([header, *rows])}


@pytest.mark.parametrize("header", ["is_test", "Test?", "in test set", "holdout"])
@pytest.mark.parametrize("values", [("no", "yes"), ("FALSE", "TRUE"), ("", "x")])
def test_boolean_column_gives_the_splits(header, values):
    text = format_rows(f"file,animal,{header}", "{n}.jpg,{name},<{is_test}>")["labels.csv"]
    tables = {"labels.csv": text.replace("<0>", values[0]).replace("<1>", values[1])}
    assert [split for _, split in infer_assignments(IMAGES, tables)[1].values()] == SPLITS


@pytest.mark.parametrize("header", ["file,label,checked", "file,cat,is_test"])
def test_nearly_complementary_flags_are_not_one_hot(header):
    rows = [f"{n}.jpg,{int(n > 2)},{int(n == 1)}" for n in range(1, 7)]
    assert infer_assignments(IMAGES, {"a.csv": "\n".join([header, *rows])})[0] == ("0", "1")


@pytest.mark.parametrize("classes", [("0", "1"), ("cat", "dog")])
def test_table_that_swaps_the_directories_is_refused(classes):
    text = "file,label\n1.jpg,{1}\n2.jpg,{0}".format(*classes)
    with pytest.raises(AmbiguousDatasetError, match="disagree"):
        infer_assignments([f"{classes[0]}/1.jpg", f"{classes[1]}/2.jpg"], {"a.csv": text})


def test_split_column_is_chosen_or_turned_off():
    tables = format_rows("file,label,split,is_train", "{n}.jpg,{name},{split},{is_test}")
    with pytest.raises(catlr.CatlrError, match=r"--split-column split .* --split-column is_train"):
        infer_assignments(IMAGES, tables)
    for name, expected in [("Split", SPLITS), ("none", [None] * 6)]:
        assignments = infer_assignments(IMAGES, tables, split_column=name)[1]
        assert [split for _, split in assignments.values()] == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("labels.xlsx", ""),
        ("labels.csv", "file,label\nleft_1.png,cat\nright_2.png,dog"),
        ("labels.csv", "key,animal\nL1,cat\nR2,dog"),
        ("labels.csv", "file\nleft_1.jpg\nright_2.jpg"),
        ("train.csv", "file,label\nleft_1.jpg,\nright_2.jpg,"),
        ("labels.csv", "x" * 200_000),
    ],
    ids=range(6),
)
def test_unusable_table_is_not_dropped_unless_asked(name, text):
    images = ["left_1.jpg", "right_2.jpg"]
    with pytest.raises(AmbiguousDatasetError, match=f"{name}.* --label-column none"):
        infer_assignments(images, {name: text})
    assert infer_assignments(images, {name: text}, label_column="none")[0] == ("right", "left")


def test_workbook_may_stay_beside_its_csv():
    tables = format_rows("file,label", "{n}.jpg,{name}") | {"labels.xlsx": ""}
    assert infer_assignments(IMAGES, tables)[0] == ("dog", "cat")


def test_row_of_a_missing_image_does_not_label_its_namesake():
    tables = {"a.csv": "file,label\na/1.jpg,cat\nb/2.jpg,dog\nb/3.jpg,dog"}
    assert "a/3.jpg" not in infer_assignments(["a/1.jpg", "b/2.jpg", "a/3.jpg"], tables)[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_each_load_states_its_reading(tmp_path, encoding):
    table = format_rows("file;Tier;Teil", "{n}.jpg;{name};{split}")["labels.csv"]
    files = {name: make_noise_image(index) for index, name in enumerate(IMAGES)}
    files["labels.csv"] = table.replace("cat", "Bär").replace("dog", "Möwe").encode(encoding)
    assert catlr.load_dataset(write_directory(tmp_path, files), "Möwe").notes == (
        "The labels come from the column “Tier” of labels.csv, and the split from the column "
        "“Teil”.",
        "The positive class is “Möwe”, and the other is “Bär”.",
        "The test split is 2 of the 6 images, as the dataset gives it. The 6 images form 6 "
        "independent groups.",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_column": "animal"}, "No table has a column “animal”"),
        ({"classes": "ab"}, "two different names"),
        ({"classes": ["cats", "Cats"]}, "two different names"),
    ],
)
def test_invalid_option_is_named(make_image_directory, options, message):
    with pytest.raises(catlr.CatlrError, match=message):
        catlr.load_dataset(make_image_directory(*make_two_classes()), **options)


def test_option_is_not_ignored_for_a_built_in_dataset():
    with pytest.raises(catlr.CatlrError, match="--classes cat dog does not apply"):
        catlr.load_dataset("starter", classes=["cat", "dog"])
