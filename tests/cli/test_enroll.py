import csv
import shutil

import pytest

from harness.paths import SAMPLES_DIRECTORY


@pytest.fixture
def copy_photos(shared_directory, backbone_session):
    def copy(name, indices, directory):
        directory.mkdir(parents=True, exist_ok=True)
        paths = sorted((shared_directory / "camera/individuals/campus" / name).iterdir())
        for index in indices:
            shutil.copyfile(paths[index], directory / f"{name}-{index}{paths[index].suffix}")

    return copy


def test_enrolled_cats_are_named_by_predict(run_cli, copy_photos, tmp_path):
    for name in ("fred", "toothless"):
        copy_photos(name, range(20), tmp_path / "cats" / name)
    shutil.copy(SAMPLES_DIRECTORY / "coffee.jpg", tmp_path / "cats/fred")
    exit_code, output, errors = run_cli("enroll", tmp_path / "cats", "--out", tmp_path / "cats.npz")
    assert (exit_code, output) == (0, "")
    assert "Skipped fred/coffee.jpg" in errors and "The checker finds no cat" in errors

    for name in ("fred", "kit", "toothless"):
        copy_photos(name, [22], tmp_path / "new")
    shutil.copy(SAMPLES_DIRECTORY / "coffee.jpg", tmp_path / "new")
    _, output, _ = run_cli("predict", "--identify", tmp_path / "cats.npz", tmp_path / "new")
    labels = [row["label"] for row in csv.DictReader(output.splitlines())]
    assert labels == ["not cat", "fred", "unknown", "toothless"]


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["1.png", "Tom/2.png"], "Move 1.png into a subdirectory"),
        (["unknown/1.png"], "No cat can be called unknown"),
        ([f"{index}/1.png" for index in range(11)], "not 11"),
        (["Tom/1.png"], "no usable image of a cat"),
    ],
)
def test_unusable_directory_is_refused(
    run_cli, make_image_directory, backbone_session, tmp_path, paths, message
):
    exit_code, _, errors = run_cli(
        "enroll", make_image_directory(*paths), "--out", tmp_path / "out"
    )
    assert exit_code == 1 and message in errors and not (tmp_path / "out").exists()
