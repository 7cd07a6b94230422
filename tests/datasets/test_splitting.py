from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import catlr
from catlr.datasets import grouping
from catlr.datasets.collection import ImageCollection
from catlr.datasets.example import Example, read_example
from catlr.io.images import encode_image
from catlr.linear.metrics import compute_wilson_interval
from catlr.training.evaluation import evaluate_test_split
from catlr.training.matrices import get_feature_matrices
from tests.datasets.helpers import make_frame, make_scenes


def build_dataset(examples):
    return ImageCollection("set", ("a", "b"), tuple(examples)).build_dataset()


def get_scenes(split):
    return {name.split("/")[0] for name in split.names}


@pytest.mark.parametrize(
    "frame_counts", [[8] * 20, [1, 2, 30, 7, 5, 5, 1, 1, 12, 3], [9, 9, 6, 6], [40, 1] * 5]
)
def test_no_scene_is_in_both_splits(frame_counts):
    examples = make_scenes(frame_counts)
    dataset = build_dataset(examples)
    assert not get_scenes(dataset.train) & get_scenes(dataset.test)
    assert set(dataset.test.labels) == {0, 1} and len(dataset.test) < len(dataset.train)
    assert f"form {len(frame_counts)} independent groups" in dataset.notes[-1]
    assert set(build_dataset(examples[::-1]).test.names) == set(dataset.test.names)


def test_scene_with_both_classes_stays_whole():
    examples = [replace(e, label=int(e.name[-1]) % 2) for e in make_scenes([6] * 10)]
    dataset = build_dataset(examples)
    assert len(dataset.test) == 12 and not get_scenes(dataset.train) & get_scenes(dataset.test)


def test_fixed_camera_is_split_by_order_and_says_so():
    dataset = build_dataset(Example(f"{n}.jpg", n % 2, make_frame(0, n)) for n in range(1, 21))
    assert dataset.test.names == ["17.jpg", "18.jpg", "19.jpg", "20.jpg"]
    assert "by time or name order" in dataset.notes[-1]


def test_interval_counts_groups():
    dataset = build_dataset(make_scenes([8] * 20))
    model = catlr.solve(dataset)
    test = evaluate_test_split(model, get_feature_matrices(dataset))
    assert (test.image_count, test.group_count, test.shared_count) == (32, 4, 0)
    assert test.interval == compute_wilson_interval(test.accuracy, 4)
    assert catlr.evaluate(model, dataset).interval == test.interval
    one_large_group = replace(test, groups=np.array([0] * 29 + [1, 2, 3]))
    assert one_large_group.interval == compute_wilson_interval(test.accuracy, 1)


def test_tree_search_agrees_with_the_definition(monkeypatch):
    examples = [Example("", 0, make_frame(n // 3, n, noise=13)) for n in range(900)]
    examples += [Example("", 0, np.full((64, 64, 3), level, np.uint8)) for level in (7, 201)]
    thumbnails = [example.pixels[::4, ::4, 0].ravel() for example in examples[:900]]
    is_similar = np.pad(np.corrcoef(thumbnails) > 0.95, (0, 2)) | np.eye(902, dtype=bool)
    monkeypatch.setattr(grouping, "MAX_EXHAUSTIVE_COUNT", 0)
    groups = grouping.find_groups(examples)
    assert np.array_equal(groups[:, None] == groups, is_similar)


def test_slow_pan_is_one_group():
    scenes = np.array([make_frame(scene, 0) for scene in (0, 1)]) - 128.0
    weights = [(np.cos(angle), np.sin(angle)) for angle in np.arange(0, 1.6, 0.2)]
    frames = (np.tensordot(weights, scenes, 1) + 128).clip(0, 255).astype(np.uint8)
    examples = [Example("", 0, frame) for frame in frames]
    assert len(set(grouping.find_groups(examples))) == 1
    assert len(set(grouping.find_groups([examples[0], examples[-1]]))) == 2


def test_model_from_lossy_copies_recognizes_the_original_files(tmp_path):
    examples = []
    for n in range(6):
        pixels = np.random.default_rng(n).integers(0, 256, (420, 420, 3), np.uint8)
        (path := tmp_path / f"{('cat', 'dog')[n % 2]}.{n}.png").write_bytes(
            encode_image(Image.fromarray(pixels), "PNG")
        )
        examples.append(read_example(path.name, path.read_bytes(), 1 - n % 2))
    assert all(example.original_hash for example in examples)
    model = catlr.solve(ImageCollection("app", ("dog", "cat"), tuple(examples)).build_dataset())
    assert catlr.evaluate(model, catlr.load_dataset(tmp_path)).excluded_count == 4


@pytest.mark.parametrize("image_count", [100_000, 200_000])
def test_model_of_many_images_stays_within_the_size_limit(image_count):
    dataset = build_dataset(make_scenes([1] * 10))
    model = catlr.solve(dataset)
    others = np.random.default_rng(0).integers(2**64, size=image_count - 8, dtype=np.uint64)
    model = replace(model, training_hashes=np.append(model.training_hashes, others))
    assert catlr.evaluate(catlr.load_model(model.serialize()), dataset).excluded_count == 8
