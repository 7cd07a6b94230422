import pytest

from catlr import CatlrError
from tests.datasets.helpers import infer_assignments

PETS = ("dog", "cat")


def build_paths(template, classes=PETS, splits=(("", None),)):
    """Return {path: (class name, expected split)}; `splits` has (name in the path, split) pairs."""
    return {
        template.format(name=name, split=word, n=100 * label + 10 * group + n): (name, split)
        for label, name in enumerate(classes)
        for group, (word, split) in enumerate(splits)
        for n in range(3)
    }


@pytest.mark.parametrize(
    "template",
    [
        "{split}/{name}/{n}.jpg",
        "pets/{split}_data/{name}/{n}.jpg",
        "seg_{split}/seg_{split}/{name}/{n}.jpg",
        "{split}Set/images/{name}/2024/{n}.jpg",
        "{split}set/{name}/{n}.jpg",
        "{split}2017/{name}/{n}.jpg",
        "{name}/{split}/{n}.jpg",
        "{name}_{split}/{n}.jpg",
        "cat/{split}/{name}/{n}.jpg",
        "cat_{split}/{name}/{n}.jpg",
        "train_test_split/{split}/{name}/{n}.jpg",
        "test/{split}/{name}/{n}.jpg",
        "{split}/{name}.{n}.jpg",
        "{split}/{name}_{n}.jpg",
    ],
)
@pytest.mark.parametrize("words", [("train", "test"), ("Training", "Validation")])
def test_splits_are_found_at_any_level(template, words):
    expected = build_paths(template, splits=list(zip(words, ("train", "test"), strict=True)))
    assert infer_assignments(expected) == (PETS, expected)


@pytest.mark.parametrize(
    "classes", [("train", "bus"), ("valid", "broken"), ("test tube", "beaker"), ("train", "plane")]
)
@pytest.mark.parametrize("template", ["{name}/{n}.jpg", "{name}/IMG_{n}.jpg", "{name}_{n}.jpg"])
def test_class_may_have_a_split_word_in_its_name(classes, template):
    expected = build_paths(template, classes)
    assert infer_assignments(expected) == (classes, expected)


@pytest.mark.parametrize("template", ["{split}/{name}/{n}.jpg", "{name}/{split}/{n}.jpg"])
def test_class_named_train_may_have_splits(template):
    expected = build_paths(template, ("train", "bus"), [("train", "train"), ("test", "test")])
    assert infer_assignments(expected) == (("train", "bus"), expected)


@pytest.mark.parametrize(
    ("template", "classes"),
    [
        ("{name}_{n:03}.jpg", PETS),
        ("{name} ({n}).jpg", PETS),
        ("{name}{n}.jpg", PETS),
        ("{name}.{n}", PETS),
        ("{n}_{name}.jpg", PETS),
        ("{name}_2024-05-01_{n}.jpg", ("no_cat", "cat")),
        ("{name}.{n}_jpg.rf.3fa9c1.jpg", PETS),
        ("{name}_{n}.jpg", ("0", "1")),
        ("{name}_{n}.jpg", ("class0", "class1")),
        ("{name}-!-{n}.jpg", ("Class 2", "Class 1")),
        ("{name}.{n}.jpg", ("photo", "drawing")),
    ],
)
def test_file_names_give_the_classes(template, classes):
    expected = build_paths(template, classes)
    assert infer_assignments([*expected, "cover.png"]) == (classes, expected)


@pytest.mark.parametrize(
    "unlabelled",
    ["test1/7.jpg", "test/unknown/7.jpg", "predict/7.jpg", "val_images/IMG_7.jpg", "cover.jpg"],
)
@pytest.mark.parametrize("template", ["cat/train/{name}/{n}.jpg", "cat/train/{name}.{n}.jpg"])
def test_unlabelled_images_are_neither_a_class_nor_a_split(template, unlabelled):
    expected = build_paths(template)
    assert infer_assignments([*expected, f"cat/{unlabelled}"]) == (PETS, expected)


@pytest.mark.parametrize(
    ("test_path", "test_split"), [("test/cat/1.jpg", "test"), ("test/1.jpg", "val")]
)
def test_validation_split_is_used_unless_the_test_split_has_labels(test_path, test_split):
    paths = ["train/cat/1.jpg", "train/dog/1.jpg", "val/dog/1.jpg", test_path]
    assignments = infer_assignments(paths)[1]
    assert len(assignments) == 3
    assert [path.split("/")[0] for path in assignments if assignments[path][1] == "test"] == [
        test_split
    ]


@pytest.mark.parametrize(
    ("template", "names", "message"),
    [
        ("{name}/{n}.jpg", ("train", "test"), "Two classes are needed"),
        ("{name}_images/{n}.jpg", ("training", "validation"), "Two classes are needed"),
        ("{name}_{n}.jpg", ("train", "test"), "Two classes are needed"),
        ("{name}_{n}.jpg", ("IMG", "DSC"), "Two classes are needed"),
        ("IMG_{name}_{n}.jpg", ("20240501", "20240502"), "Two classes are needed"),
        ("{n}.{name}", ("jpg", "png"), "Two classes are needed"),
        ("{name}_{n}.jpg", ("cat", "dog", "owl"), "“cat” .*“dog” .*“owl” .* the file names"),
    ],
)
def test_names_that_are_not_two_classes_are_rejected(template, names, message):
    with pytest.raises(CatlrError, match=message):
        infer_assignments(build_paths(template, names))


@pytest.mark.parametrize(
    "template", ["{name}/{split}/{n}.jpg", "{split}/{name}/{n}.jpg", "train/{split}/{name}/{n}.jpg"]
)
@pytest.mark.parametrize("others", [("day", "night"), ("flash", "no_flash"), ("a", "b", "c")])
def test_two_levels_that_could_be_the_classes_need_a_choice(template, others):
    expected = build_paths(template, splits=[(name, None) for name in others])
    with pytest.raises(CatlrError, match=f"2 ways.* --classes {others[0]} {others[1]} "):
        infer_assignments(expected)
    assert infer_assignments(expected, classes=["Cat", "dog"]) == (PETS, expected)


@pytest.mark.parametrize(
    "paths",
    [
        ["day/ant/1.jpg", "day/bee/2.jpg", "night/ant/3.jpg"],
        ["day/ant/1.jpg", "day/bee/2.jpg", "night/ants/3.jpg"],
        ["day/ant/1.jpg", "day/bee/2.jpg", "night/3.jpg"],
        ["day/cat_1.jpg", "day/dog_2.jpg", "night/cat_3.jpg"],
    ],
)
def test_incomplete_inner_level_competes_with_the_outer(paths):
    with pytest.raises(CatlrError, match=r"2 ways.* --classes day night"):
        infer_assignments(paths)


@pytest.mark.parametrize(
    "template",
    ["{name}/{split}/{n}.jpg", "{split}/{name}/{n}.jpg", "{name}/{name} {split}/{n}.jpg"],
)
@pytest.mark.parametrize("batches", [("2023", "2024"), ("part1", "part2")])
def test_dates_batches_and_subclasses_are_not_the_classes(template, batches):
    expected = build_paths(template, ("bee", "ant"), [(name, None) for name in batches])
    assert infer_assignments(expected) == (("bee", "ant"), expected)


def test_kinds_of_an_evident_class_are_not_the_classes():
    paths = ["cat/1.jpg", "not_cat/car/2.jpg", "not_cat/tree/3.jpg"]
    assert infer_assignments(paths)[0] == ("not_cat", "cat")


def test_training_split_of_many_classes_is_not_a_class():
    with pytest.raises(CatlrError, match="found 3"):
        infer_assignments(["train/ant/1.jpg", "train/bee/2.jpg", "train/fly/3.jpg", "new/4.jpg"])


def test_class_directories_outrank_file_name_prefixes():
    expected = build_paths("{name}/{split}_{n}.jpg", splits=[("flickr", None), ("voc", None)])
    assert infer_assignments(expected) == (PETS, expected)
    moved = build_paths("{name}/{name}.{n}.jpg") | {"dog/cat.7.jpg": ("dog", None)}
    assert infer_assignments(moved) == (PETS, moved)


def test_two_of_many_classes_can_be_chosen():
    splits = [("train", "train"), ("test", "test")]
    paths = build_paths("{split}/{name}/{n}.jpg", ("dog", "cat", "owl"), splits)
    expected = {path: value for path, value in paths.items() if "dog" not in path}
    assert infer_assignments(paths, classes=("owl", "cat")) == (("owl", "cat"), expected)
    with pytest.raises(CatlrError, match="No reading has the classes “owl” and “bat”"):
        infer_assignments(paths, classes=("owl", "bat"))
