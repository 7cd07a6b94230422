import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import integers, lists, sampled_from, tuples

from catlr import CatlrError
from catlr.datasets.collection import ImageCollection
from catlr.datasets.example import read_example
from tests.datasets.helpers import load_files, summarize_splits
from tests.helpers import make_noise_image, make_two_classes


def test_split_is_stratified_and_groups_duplicates():
    files = make_two_classes(count=20)
    dataset = load_files(
        files | {name.replace(".png", " copy.png"): data for name, data in files.items()}
    )
    train, test = map(set, summarize_splits(dataset))
    assert not train & test
    assert np.bincount(dataset.test.labels.astype(int)).tolist() == [8, 8]


def test_webcam_captures_are_split_by_time():
    examples = [
        read_example(str(time), make_noise_image(time), time % 2, capture_time=time)
        for time in range(20)
    ]
    dataset = ImageCollection("webcam", ("a", "b"), tuple(examples)).build_dataset()
    assert dataset.test.names == ["16", "17", "18", "19"]


def test_train_test_overlap_is_reported(course_dataset):
    assert "test 17 ≈ train 146" in course_dataset.notes[-1]


def test_image_in_both_classes_is_left_out_and_reported():
    files = make_two_classes()
    dataset = load_files(files | {"dogs/copy.png": files["cats/0.png"]})
    assert set(dataset.train.names + dataset.test.names) == files.keys() - {"cats/0.png"}
    assert "both classes: cats/0.png = dogs/copy.png" in dataset.notes[1]


@given(
    lists(tuples(integers(0, 5), integers(0, 1), sampled_from([None, "train", "test"])), max_size=6)
)
def test_adding_the_missing_images_completes_a_dataset(specifications):
    def make_collection(specifications):
        examples = (
            read_example("", make_noise_image(seed), *rest) for seed, *rest in specifications
        )
        return ImageCollection("set", ("a", "b"), tuple(examples))

    missing = make_collection(specifications).count_missing_images()
    if any(missing):
        with pytest.raises(CatlrError):
            make_collection(specifications).build_dataset()
    added = [(10 * (y + 1) + index, y) for y in (0, 1) for index in range(missing[y])]
    assert len(make_collection(specifications + added).build_dataset().test) > 0
