from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps

from catlr import checker
from catlr.monitoring.boxes import Box
from catlr.monitoring.detection import classify_crop
from catlr.monitoring.frames import wrap_image
from catlr.monitoring.pipeline import Pipeline
from harness.clips import Visit, add_noise, compose_frames, cut_subject
from harness.paths import load_sample
from harness.scenarios import load_photo
from tests.monitoring.scenes import (
    CENTER,
    RED_MODEL,
    build_visit,
    compose_scene,
    find_visits,
    run_pipeline,
)


def test_threshold_decides_what_is_reported():
    assert (
        find_visits(compose_scene([build_visit(1, 3)], 3), replace(RED_MODEL, threshold=0.999))
        == []
    )


@pytest.mark.parametrize(("name", "expected"), [("cat", [("cat", 1, 1.8)]), ("astronaut", [])])
def test_checker_finds_a_100_pixel_cat_in_720p(backbone_session, shared_directory, name, expected):
    room, _ = load_photo("test", ["indoor"], 0)
    visit = Visit(cut_subject(load_sample(name), 100), 1, 2, [(0.3, 0.6), (0.4, 0.6)])
    assert find_visits(compose_frames(room, [visit], 2, 5), checker()) == expected


def test_checker_rejects_sensor_noise_on_a_plain_wall(backbone_session):
    [image] = add_noise([Image.new("RGB", (320, 240), (130, 140, 150))], deviation=4)
    assert classify_crop(checker(), wrap_image(image, 0, 0), Box(0, 0, 0.3, 0.4)).score < -1


@pytest.mark.parametrize(("threshold", "expected_starts"), [(0.5, [1]), (0.7, [])])
def test_model_with_low_confidence_keeps_its_threshold(threshold, expected_starts):
    model = replace(RED_MODEL, w=RED_MODEL.w / 26, b=RED_MODEL.b / 26, threshold=threshold)
    images = compose_scene([build_visit(1, 8, CENTER)], 15)  # at most 64%
    assert [start for _, start, _ in find_visits(images, model)] == expected_starts


def test_threshold_just_below_the_probability_reports_a_cat_that_stays():
    images = list(compose_scene([build_visit(1, 9, CENTER)], 8))
    [start, _] = run_pipeline(Pipeline(RED_MODEL), images)
    model = replace(RED_MODEL, threshold=start.detection.prediction.probability - 1e-3)
    assert len(find_visits(images, model)) == 1 and not find_visits(images[:10], model)


def test_model_that_was_trained_on_whole_views_receives_the_whole_view():
    w = np.zeros((64, 64, 3))
    w[8:16, 8:16], w[40:48, 40:48] = [0.2, -0.2, 0], [-0.2, 0.2, 0]  # a red crop cancels out
    model = replace(RED_MODEL, w=w.ravel())
    images = compose_scene([build_visit(1, 8, [(0.19, 0.19)] * 2)], 15)
    [(_, start, end)] = find_visits(images, model)
    assert 1 <= start <= 3.5 and 5 < end < 8


def test_checker_finds_a_small_cat_in_the_first_frame_until_it_leaves(
    backbone_session, shared_directory
):
    room, _ = load_photo("train", ["indoor"], 0)
    visit = Visit(cut_subject(load_sample("cat"), 150), 0, 1, CENTER)
    assert find_visits(compose_frames(room, [visit], 4, 5), checker()) == [("cat", 0, 0.2)]


@pytest.mark.parametrize("size", [(640, 480), (1280, 720)])
def test_checker_finds_a_motionless_cat_that_fills_the_frame_until_it_leaves(
    backbone_session, size
):
    cat, cup = (ImageOps.fit(load_sample(name), size) for name in ("cat", "coffee"))
    assert find_visits([cat] * 10 + [cup] * 3, checker()) == [("cat", 0, 0.2)]
