import json

import numpy as np
import pytest

import catlr
from catlr.linear.metrics import compute_roc_auc
from catlr.training.class_matching import find_matching_label
from tests.helpers import MODEL_FIXTURES_DIRECTORY, make_two_classes

MODEL_PATH = MODEL_FIXTURES_DIRECTORY / "v1-pixels.npz"


def test_course_model_scores_published_accuracy(run_cli, course_dataset, tmp_path):
    model = catlr.train(course_dataset, catlr.Settings(learning_rate=0.005)).model
    model.save(tmp_path / "m.npz")
    arguments = ["evaluate", "course", "--model", tmp_path / "m.npz"]
    report = json.loads(run_cli(*arguments, "--json")[1])
    # The published 35 of 50 include one copy of a training image.
    assert (report["image_count"], report["excluded_count"], report["split"]) == (49, 1, "test")
    assert report["accuracy"] == 34 / 49
    assert (
        report["confusion_matrix"]
        == catlr.evaluate(model, course_dataset).confusion_matrix.tolist()
    )
    distances = [abs(row["probability"] - 0.5) for row in report["worst_errors"]]
    assert len(distances) == 10 and distances == sorted(distances, reverse=True)
    assert "Accuracy: 40.82% at threshold 0.9" in run_cli(*arguments, "--threshold", 0.9)[1]


@pytest.mark.parametrize("other", ["dogs", "ants"])
def test_dataset_without_split_is_scored_whole(run_cli, make_image_directory, other):
    directory = make_image_directory(*make_two_classes("cats", other))
    report = json.loads(run_cli("evaluate", directory, "--model", MODEL_PATH, "--json")[1])
    model = catlr.load_model(MODEL_PATH)
    negatives, positives = (
        model.probability(sorted(directory.glob(f"{name}/*"))) for name in (other, "cats")
    )
    expected = [
        np.bincount(p > model.threshold, minlength=2).tolist() for p in (negatives, positives)
    ]
    assert (report["image_count"], report["confusion_matrix"]) == (10, expected)
    assert report["roc_auc"] == pytest.approx(np.mean(positives[:, None] > negatives))
    dataset = catlr.load_dataset(directory, positive=other)
    assert catlr.evaluate(model, dataset).confusion_matrix.tolist() == expected


@pytest.mark.parametrize(
    ("name", "options", "label"),
    [("Kittens", [], 1), ("no_cats", [], 0), ("dogs", ["--positive", "cat"], 0)],
)
def test_single_class_is_scored(run_cli, make_image_directory, name, options, label):
    directory = make_image_directory(*(f"{name}/{index}.png" for index in range(3)))
    model = catlr.load_model(MODEL_PATH)
    predictions = model.probability(sorted(directory.glob("*/*"))) > model.threshold
    for source in (directory, directory / name):
        arguments = ["evaluate", source, "--model", MODEL_PATH, *options]
        report = json.loads(run_cli(*arguments, "--json")[1])
        assert (report["image_count"], report["roc_auc"]) == (3, None)
        assert report["accuracy"] == report["balanced_accuracy"] == np.mean(predictions == label)
        assert "undefined with one class" in run_cli(*arguments)[1]


def test_unknown_single_class_and_missing_model_are_named(run_cli, make_image_directory):
    directory = make_image_directory("photos/1.png")
    assert "one class, “photos”" in run_cli("evaluate", directory, "--model", MODEL_PATH)[2]
    assert "absent.npz" in run_cli("evaluate", directory, "--model", "absent.npz")[2]


def test_files_skipped_for_one_reason_share_a_line(run_cli, make_image_directory):
    directory = make_image_directory(*make_two_classes(), "1.png", "2.png")
    stderr = run_cli("evaluate", directory, "--model", MODEL_PATH)[2]
    assert "\nSkipped 1.png, 2.png: It has no label in the directory names.\n" in stderr


@pytest.mark.parametrize(
    ("classes", "model_classes", "expected"),
    [
        (("dogs", "Cats"), ("not cat", "cat"), "Cats"),
        (("dog", "kitten"), ("not cat", "cat"), "kitten"),
        (("no", "yes"), ("not cat", "cat"), "yes"),
        (("0", "1"), ("not cat", "cat"), "1"),
        (("bees", "ants"), ("ant", "bee"), "bees"),
        (("non-cat", "cat"), ("cat", "not cat"), "non-cat"),
    ],
)
def test_classes_are_matched_by_name(classes, model_classes, expected):
    assert classes[find_matching_label(classes, model_classes)] == expected


@pytest.mark.parametrize(
    ("classes", "model_classes"),
    [
        (("bees", "ants"), ("not cat", "cat")),
        (("0", "1"), ("Tom", "Felix")),
        (("0", "1"), ("cat", "dog")),
    ],
)
def test_unrelated_classes_need_explicit_positive(classes, model_classes):
    with pytest.raises(catlr.CatlrError, match="--positive"):
        find_matching_label(classes, model_classes)
    assert find_matching_label(classes, model_classes, positive=classes[0]) == 0


def test_roc_auc_counts_ties_as_half_and_needs_both_classes():
    assert compute_roc_auc(np.array([0.1, 0.5, 0.5, 0.9]), np.array([0, 0, 1, 1])) == 3.5 / 4
    assert compute_roc_auc(np.array([0.1, 0.5]), np.array([1, 1])) is None
