"""What train and evaluate say about a dataset's reading and its split."""

import json

from PIL import Image

import catlr
from tests.datasets.helpers import make_scenes
from tests.helpers import make_two_classes


def test_command_line_takes_the_options_that_its_refusal_names(run_cli, make_image_directory):
    directory = make_image_directory(*make_two_classes(), "owls/1.png")
    status, _, message = run_cli("train", directory)
    assert status == 1 and "Give --classes cats dogs for" in message
    report = json.loads(run_cli("train", directory, "--classes", "dogs", "cats", "--json")[1])
    assert (report["classes"], list(report["skipped"])) == (["dogs", "cats"], ["owls/1.png"])


def test_given_split_with_near_duplicates_is_reported_beside_the_accuracy(run_cli, tmp_path):
    for example in make_scenes([3] * 4):
        split = "test" if example.name.endswith("2") else "train"
        path = tmp_path / split / "ab"[example.label] / f"{example.name.replace('/', '')}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(example.pixels).save(path)
    model_path = tmp_path / ".model.npz"
    expected = "%)\nThe training images include near duplicates of 4 of the 4 test images"
    assert expected in run_cli("train", tmp_path, "--solve", "--out", model_path)[1]
    assert expected in run_cli("evaluate", tmp_path, "--model", model_path)[1]


def test_evaluate_leaves_out_the_training_images(run_cli, make_image_directory, tmp_path):
    directory = make_image_directory(*make_two_classes(count=20))
    path = tmp_path / ".model.npz"
    trained = json.loads(run_cli("train", directory, "--steps", 200, "--out", path, "--json")[1])
    scored = json.loads(run_cli("evaluate", directory, "--model", path, "--json")[1])
    assert (scored["image_count"], scored["excluded_count"]) == (8, 32)
    assert scored["confusion_matrix"] == trained["confusion_matrix"]
    assert "Left out 32 of 40 images" in run_cli("evaluate", directory, "--model", path)[1]
    for name in catlr.load_dataset(directory).test.names:
        (directory / name).unlink()
    assert "trained on every image" in run_cli("evaluate", directory, "--model", path)[2]
