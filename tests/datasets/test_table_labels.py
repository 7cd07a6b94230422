import pytest

from catlr import CatlrError
from tests.datasets.helpers import infer_assignments, load_files
from tests.helpers import make_noise_image

CLASS_NAMES = ["cat", "dog", "dog", "cat", "dog", "dog"]
IMAGES = [f"images/{n}.jpg" for n in range(6)]
EXPECTED = {image: (name, None) for image, name in zip(IMAGES, CLASS_NAMES, strict=True)}


def format_table(header, row, indices=range(6)):
    """In `row`, {position} counts the rows. They are in reverse order, so it differs from {n}."""
    rows = [
        row.format(
            n=n,
            position=position,
            name=CLASS_NAMES[n],
            cat=int(CLASS_NAMES[n] == "cat"),
            dog=int(CLASS_NAMES[n] == "dog"),
            odd=n % 2,
            split="test" if n > 2 else "train",
        )
        for position, n in enumerate(reversed(indices))
    ]
    return "\r\n".join([header, *rows, ""])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("filename,label", "{n}.jpg,{name}"),
        ("\ufeffimage;class", "{n}.jpg;{name}"),
        ("Tier\tDatei", "{name}\t{n}.JPG"),
        ("", "{n}.jpg,{name}"),
        ("id,label", "{n},{name}"),
        ("label;weight;path", "{name};1,5;images/{n}.jpg"),
        (",id,label", "{position},{n},{name}"),
        (",file,animal", "{position},{n}.jpg,{name}"),
        ("Pets, exported 2024\n\npath,animal", '"C:\\pets\\images\\{n}.jpg", "{name}"'),
        ("url,label,indoor", "/data/upload/{n}.jpg,{name},{odd}"),
        ("file,class_id,className,label score", "{n}.jpg,{dog},{name},0.{n}"),
        ("filename, cat, dog, Unlabeled", "{n}.jpg, {cat}, {dog}, 0"),
        ("id,cat,dog\nlost,0,1", "{n},{cat},{dog}"),
        ("filename,cat,dog", "{n}.jpg,{cat}.0,{dog}.0"),
        ("file,label,xmin", "{n}.jpg,{name},1\n,,\n{n}.jpg,{name},2"),
    ],
)
def test_table_variants_give_the_same_labels(header, row):
    tables = {"labels.csv": format_table(header, row), "sizes.csv": "width,height\n640,480"}
    assert infer_assignments(IMAGES, tables) == (("dog", "cat"), EXPECTED)


def test_binary_column_makes_one_positive():
    classes, assignments = infer_assignments(
        IMAGES, {"a.csv": format_table("id,is_cat", "{n},{cat}")}
    )
    assert classes == ("0", "1")
    assert [name for name, _ in assignments.values()] == ["1", "0", "0", "1", "0", "0"]


@pytest.mark.parametrize(
    "tables",
    [
        {"labels.csv": format_table("file,animal,group", "{n}.jpg,{name},{split}")},
        {
            "train.csv": format_table("file,label", "{n}.jpg,{name}", range(3)),
            "test_labels.csv": format_table("file,label", "{n}.jpg,{name}", range(3, 6)),
        },
        {
            "labels.csv": format_table("file,label", "{n}.jpg,{name}"),
            "test.csv": format_table("file", "{n}.jpg", range(3, 6)),
        },
    ],
)
def test_split_comes_from_a_column_or_a_table_name(tables):
    assignments = infer_assignments(IMAGES, tables)[1]
    assert list(assignments.values()) == list(
        zip(CLASS_NAMES, ["train"] * 3 + ["test"] * 3, strict=True)
    )


@pytest.mark.parametrize("table_template", ["{}.csv", "{}_images/_classes.csv"])
def test_images_of_one_name_belong_to_their_own_split(table_template):
    images = [f"{split}_images/{n}.jpg" for split in ("train", "test") for n in (1, 2)]
    tables = {
        table_template.format("train"): "file,label\n1.jpg,cat\n2.jpg,dog",
        table_template.format("test"): "file,label\n1.jpg,dog\n2.jpg,cat",
    }
    expected = [("cat", "train"), ("dog", "train"), ("dog", "test"), ("cat", "test")]
    assert list(infer_assignments(images, tables)[1].values()) == expected


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("sample_submission.csv", "id,label", "{n},{odd}"),
        ("predictions.csv", "path,label,probability", "{n}.jpg,{odd},0.5"),
        ("metadata.csv", "file,indoor", "{n}.jpg,{odd}"),
    ],
)
def test_tables_without_true_labels_are_ignored(name, header, row):
    tables = {"labels.csv": format_table("file,label", "{n}.jpg,{name}")}
    tables[name] = format_table(header, row)
    assert infer_assignments(IMAGES, tables)[1] == EXPECTED


def test_unusable_rows_and_unlisted_images_are_reported():
    files = {f"{n}.jpg": make_noise_image(n) for n in range(9)}
    extra_rows = "6.jpg,cat\n6.jpg,dog\n7.jpg,\nlost.jpg,cat"
    files["labels.csv"] = format_table("file,label", "{n}.jpg,{name}") + extra_rows
    dataset = load_files(files)
    assert len(dataset.train) + len(dataset.test) == 6
    assert {file.name: file.reason for file in dataset.skipped} == {
        "6.jpg": "It is listed as both cat and dog.",
        "7.jpg": "It has no label in the column “label” of labels.csv.",
        "8.jpg": "It has no label in the column “label” of labels.csv.",
        "lost.jpg": "It is in labels.csv, but missing.",
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (format_table("file,animal,indoor", "{n}.jpg,{name},{odd}").encode(), "animal.*indoor"),
        (format_table("file,label", "{n}.jpg,breed {n}").encode(), "“breed 0”.* of labels.csv"),
        (format_table("file,label,split", "{n}.jpg,{name},{odd}").encode(), "“1” .* not a split"),
        (format_table("file,label,valid", "{n}.jpg,{name},yes").encode(), "“yes” .* not a split"),
        (format_table(",label", "{position},{name}", [*range(6), 0]).encode(), "--image-column"),
        (format_table("No,file,label", "{position},{n}.png,{name}").encode(), "No row of"),
        (b"file,label\nlost.jpg,cat\ngone.jpg,dog", "No row of labels.csv"),
    ],
)
def test_unusable_table_is_rejected_with_the_cause(table, message):
    with pytest.raises(CatlrError, match=message):
        load_files({name: make_noise_image(0) for name in IMAGES} | {"labels.csv": table})


def test_name_that_fits_several_images_is_rejected():
    images = [f"{camera}/{n}.jpg" for camera in "abc" for n in range(6)]
    with pytest.raises(CatlrError, match=r"“5.jpg” in labels.csv could be any of a/5.jpg"):
        infer_assignments(images, {"labels.csv": format_table("file,label", "{n}.jpg,{name}")})


@pytest.mark.parametrize("template", ["part{}/{}.jpg", "{}_{}.jpg", "camera{}/{}.jpg"])
def test_label_header_outranks_names_that_need_not_be_classes(template):
    images = [template.format(n % 2, n) for n in range(6)]
    table = format_table("file,label", template.format("{odd}", "{n}") + ",{name}")
    assert list(infer_assignments(images, {"a.csv": table})[1].values()) == list(EXPECTED.values())


def test_numbered_classes_are_not_batches():
    images = [f"class{n % 2}/{n}.jpg" for n in range(6)]
    tables = {"a.csv": format_table("file,animal", "{n}.jpg,{name}")}
    with pytest.raises(CatlrError, match="--classes class0 class1"):
        infer_assignments(images, tables)


def test_header_far_wider_than_its_rows_is_rejected():
    table = "file" + ",a" * 10_000 + "\n1.jpg,cat" * 10_000
    with pytest.raises(CatlrError, match="CATLR_MAX_TABLE_MB"):
        infer_assignments(IMAGES, {"a.csv": table})


def test_class_directories_and_table_must_agree():
    images = [f"{name}/{n}.jpg" for n, name in enumerate(CLASS_NAMES)]
    for header, row in [("file,label", "{n}.jpg,{dog}"), ("file,animal", "{n}.jpg,{name}")]:
        classes, assignments = infer_assignments(images, {"a.csv": format_table(header, row)})
        assert (classes, list(assignments.values())) == (("dog", "cat"), list(EXPECTED.values()))
    table = format_table("file,label", "{n}.jpg,{name}").replace("4.jpg,dog", "4.jpg,cat")
    with pytest.raises(CatlrError, match=r"disagree on dog/4\.jpg"):
        infer_assignments(images, {"a.csv": table})
