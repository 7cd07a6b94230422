from dataclasses import fields, replace
from random import Random

import pytest
from PIL import Image, ImageDraw, ImageEnhance

from catlr.monitoring import detection
from catlr.monitoring.boxes import Box
from catlr.monitoring.config import CONFIG
from catlr.monitoring.frames import wrap_image
from catlr.monitoring.identification import convert_model
from catlr.monitoring.pipeline import MAX_BUDGET, Pipeline
from harness.clips import add_noise
from harness.scenarios import LIGHTING_EFFECTS
from tests.monitoring.scenes import (
    CENTER,
    GREEN,
    IDENTITY_MODEL,
    MAGENTA,
    RED_MODEL,
    ROOM,
    build_visit,
    compose_scene,
    find_visits,
    run_pipeline,
)

IDENTIFIER = convert_model(IDENTITY_MODEL)
PICTURE = build_visit(0, 9999, [(0.8, 0.3)] * 2)


def approximate(*visits):
    """An end is the latest check that found the object, and checks are up to 2.5 s apart."""
    return [
        (label, pytest.approx(start, abs=0.5), pytest.approx(end - 1.3, abs=1.4))
        for label, start, end in visits
    ]


@pytest.fixture
def classified_sizes(monkeypatch):
    """The size of each image that the model is applied to."""
    sizes, predict_image = [], detection.predict_image
    monkeypatch.setattr(
        detection,
        "predict_image",
        lambda model, image: sizes.append(image.size) or predict_image(model, image),
    )
    return sizes


def test_config_has_at_most_15_values():
    assert len(fields(CONFIG)) <= 15


def test_visit_spans_its_first_and_last_frame_and_locates_the_cat():
    start, end = run_pipeline(Pipeline(RED_MODEL), compose_scene([build_visit(1, 3)], 10))
    assert (start.kind, start.offset, end.kind, end.offset) == ("start", 1, "end", 2.8)
    assert start.detection.box.center == pytest.approx((0.22, 0.5), abs=0.03)
    assert start.detection.box.height == pytest.approx(90 / 360, abs=0.02)


def test_single_positive_frame_starts_no_event():
    assert find_visits(compose_scene([build_visit(1, 1.1)], 3)) == []


@pytest.mark.parametrize(("gap", "expected_count"), [(3, 1), (8, 2)])
def test_gap_longer_than_the_timeout_separates_visits(gap, expected_count):
    visits = [build_visit(1, 2), build_visit(2 + gap, 3 + gap)]
    assert len(find_visits(compose_scene(visits, 4 + gap))) == expected_count


@pytest.mark.parametrize(("frame_rate", "duration"), [(5, 1), (1, 3), (0.1, 30)])
def test_fast_cat_and_low_frame_rates_give_one_event(frame_rate, duration):
    visit = build_visit(1, 1 + duration, [(0.1, 0.5), (0.9, 0.5)])
    images = compose_scene([visit], 3 * duration, frame_rate)
    assert len(find_visits(images, frame_rate=frame_rate)) == 1


def test_cat_that_arrives_and_sleeps_stays_one_visit_at_little_cost(classified_sizes):
    images = compose_scene([build_visit(2, 400, CENTER)], 410, 1)
    assert find_visits(images, frame_rate=1) == approximate(("cat", 2, 399))
    assert len(classified_sizes) < 0.6 * 410


def test_cat_in_the_first_frame_is_found_without_motion():
    assert find_visits(compose_scene([build_visit(0, 4, CENTER)], 12)) == approximate(("cat", 0, 4))


def test_cat_that_returns_to_its_position_in_the_first_frame_is_found():
    visits = [build_visit(0, 2, CENTER), build_visit(35, 37, CENTER)]
    assert find_visits(compose_scene(visits, 37)) == approximate(("cat", 0, 2), ("cat", 35, 37))


def test_second_cat_beside_a_sleeping_one_has_its_own_visit():
    visits = [build_visit(1, 30, CENTER), build_visit(15, 18, [(0.1, 0.85), (0.9, 0.85)])]
    assert find_visits(compose_scene(visits, 30)) == approximate(("cat", 15, 18), ("cat", 1, 30))


def test_passing_object_does_not_take_over_a_sitting_cat():
    passer = build_visit(4, 6, [(0.1, 0.6), (0.9, 0.6)], GREEN, side=160)
    images = compose_scene([build_visit(1, 15, CENTER), passer], 15)
    assert find_visits(images) == approximate(("cat", 1, 15))


def test_motionless_cat_that_becomes_hard_to_recognize_stays_one_event():
    curled_up = build_visit(2, 12, CENTER, color=(130, 25, 25))  # scores about −1
    images = compose_scene([build_visit(1, 2, CENTER), curled_up], 12)
    assert find_visits(images) == approximate(("cat", 1, 12))


def test_furniture_near_the_threshold_does_not_prolong_an_event():
    room = Image.new("RGB", ROOM.size, (235, 160, 160))  # scores about −1
    assert find_visits(compose_scene([build_visit(1, 3)], 12, room=room)) == [("cat", 1, 2.8)]


@pytest.mark.parametrize("brightness", [0.03, 0.3])
def test_picture_is_reported_once_however_often_the_light_comes_on(brightness):
    def switch_light(image, offset):
        return ImageEnhance.Brightness(image).enhance(brightness if offset % 40 > 15 else 1)

    images = add_noise(compose_scene([PICTURE], 130, 1, effect=switch_light))
    assert len(find_visits(images, frame_rate=1)) == 1


def test_picture_becomes_scenery_that_neither_a_passer_nor_a_cat_disturbs():
    passer = build_visit(320, 335, [(0.6, 0.3), (0.8, 0.3), (0.8, 0.3), (1, 0.3)], GREEN, side=200)
    cat = build_visit(345, 350, [(0.1, 0.8), (0.9, 0.8)])
    visits = find_visits(compose_scene([PICTURE, passer, cat], 360, 1), frame_rate=1)
    assert visits == approximate(("cat", 0, CONFIG.scenery_delay + 1), ("cat", 345, 349))


def test_cushion_above_the_threshold_is_not_reported_and_hides_no_cat():
    cushion = build_visit(0, 99, CENTER, color=(120, 20, 20), side=500)  # scores about 1
    visits = find_visits(compose_scene([cushion, build_visit(25, 30, CENTER)], 40))
    assert [start for _, start, _ in visits] == [25]


def test_rain_hides_no_cat_and_costs_little(classified_sizes):
    def add_rain(image, offset):
        rng = Random(offset)
        for x, y in ((rng.uniform(0, 640), rng.uniform(0, 360)) for _ in range(20)):
            ImageDraw.Draw(image).line((x, y, x + 10, y + 60), "white", 2)
        return image

    assert find_visits(compose_scene([], 9, effect=add_rain)) == []
    assert len(classified_sizes) <= 9 * CONFIG.views_per_second / 2
    assert find_visits(compose_scene([build_visit(2, 4)], 5, effect=add_rain)) == [("cat", 2, 3.8)]


def test_constant_motion_hides_no_cat_and_stays_within_the_budget(classified_sizes):
    trees = [build_visit(0, 30, [(x, 0.2), (x, 0.3)] * 20, GREEN, 100) for x in (0.15, 0.5, 0.85)]
    cat = build_visit(20, 23, [(0.1, 0.85), (0.9, 0.85)], side=80)
    [(_, start, _)] = find_visits(compose_scene([*trees, cat], 30))
    assert start <= 21
    assert len(classified_sizes) <= 30 * CONFIG.views_per_second + MAX_BUDGET + 6


@pytest.mark.parametrize("effect", [None, *LIGHTING_EFFECTS])
def test_noise_and_lighting_start_no_event(effect):
    assert find_visits(add_noise(compose_scene([], 4, effect=effect), 12)) == []


def test_noise_and_exposure_changes_cost_no_classification(classified_sizes):
    def vary_exposure(image, offset):
        return ImageEnhance.Brightness(image).enhance(1 - 0.3 * (offset % 2 >= 1))

    find_visits(add_noise(compose_scene([], 6, effect=vary_exposure), 12))
    assert len(classified_sizes) <= 3  # the first scan


def test_underexposed_frames_start_no_event():
    always_positive = replace(RED_MODEL, b=20)
    assert find_visits([ROOM] * 5, always_positive)
    assert not find_visits([Image.new("RGB", ROOM.size, (9, 9, 9))] * 5, always_positive)


@pytest.mark.parametrize(
    ("options", "expected_count"),
    [
        ({"zone": Box(0, 0, 0.7, 1)}, 1),
        ({"zone": Box(0.7, 0, 1, 1)}, 0),
        ({"exclusions": [Box(0, 0, 0.7, 1)]}, 0),
        ({"exclusions": [Box(0.7, 0, 1, 1)]}, 1),
    ],
)
def test_only_the_zone_without_its_exclusions_is_watched(options, expected_count):
    assert len(find_visits(compose_scene([build_visit(0, 3)], 3), **options)) == expected_count


def test_change_of_resolution_continues_the_event():
    images = list(compose_scene([build_visit(1, 4, CENTER)], 4))
    resized = images[:10] + [image.resize((480, 360)) for image in images[10:]]
    assert find_visits(resized) == approximate(("cat", 1, 4))


def test_identifier_names_only_confirmed_cats():
    assert find_visits([ROOM] * 5, identifier=IDENTIFIER) == []
    visits = [
        build_visit(1, 4, [(0.1, 0.2), (0.4, 0.2)]),
        build_visit(2, 5, [(0.9, 0.8), (0.6, 0.8)], MAGENTA),
    ]
    found = find_visits(compose_scene(visits, 6), identifier=IDENTIFIER)
    assert found == approximate(("Felix", 1, 4), ("Tom", 2, 5))


def test_name_is_decided_over_crops_that_span_the_visit():
    visits = [build_visit(1, 2, CENTER), build_visit(2, 60, CENTER, MAGENTA)]
    start, end = run_pipeline(Pipeline(RED_MODEL, identifier=IDENTIFIER), compose_scene(visits, 60))
    assert (start.label, end.label, start.visit_id) == ("Felix", "Tom", end.visit_id)
    assert 4 < len(end.crops) <= 8


def test_visit_ends_after_its_start_when_the_clock_is_set_back():
    pipeline, images = Pipeline(RED_MODEL), compose_scene([build_visit(1, 3)], 3)
    for index, image in enumerate(images):
        pipeline.process_frame(wrap_image(image, index / 5, 9000 + index / 5 - 3600 * (index > 9)))
    [end] = pipeline.close_events()
    assert end.time == pytest.approx(9002.8)
