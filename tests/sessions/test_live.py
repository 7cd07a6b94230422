from dataclasses import replace
from threading import Thread

import pytest

from catlr import CatlrError, checker
from catlr.errors import LimitError
from catlr.sessions import live_monitor, own_images
from catlr.sessions.caches import get_session_cache
from catlr.sessions.live_corrections import (
    correct_sighting,
    get_corrected_checker,
    list_corrections,
)
from catlr.sessions.live_monitor import LiveModels, LiveMonitor
from catlr.sessions.live_state import Gap, LiveState, Sighting
from catlr.sessions.state import SessionState
from harness.paths import SAMPLES_DIRECTORY, load_sample
from tests.helpers import make_noise_image
from tests.monitoring.scenes import (
    IDENTITY_MODEL,
    MAGENTA,
    RED,
    RED_MODEL,
    ROOM,
    build_visit,
    compose_scene,
)

CROP_MODELS = LiveModels(RED_MODEL, uses_checker=True)


class Webcam:
    """Sends five frames a second to a monitor."""

    def __init__(self, models=CROP_MODELS, session=None):
        self.session, self.time, self.clock_change = session or SessionState(), 1000.0, 0
        self.monitor, self.live = LiveMonitor(self.session, models), self.session.live

    def send_images(self, images):
        for image in images:
            self.time += 0.2
            self.monitor.process_image(
                self.session, image, self.time, self.time + self.clock_change
            )

    def send_cat(self, color=RED):
        self.send_images(compose_scene([build_visit(0.2, 9, color=color)], 1))

    def list_sightings(self):
        return [(sighting.label, sighting.is_open) for sighting in self.live.sightings]


def test_sighting_stays_open_until_the_camera_stops_and_then_a_gap_follows():
    webcam = Webcam()
    webcam.send_cat()
    webcam.monitor.check_timeout(webcam.session, webcam.time + 4, webcam.time + 4)
    assert webcam.list_sightings() == [("cat", True)]
    webcam.monitor.check_timeout(webcam.session, webcam.time + 6, webcam.time + 6)
    assert webcam.list_sightings() == [("cat", False)]
    assert webcam.live.sightings[0].end_time == pytest.approx(1001)
    webcam.time += 60
    webcam.send_cat()
    assert webcam.list_sightings() == [("cat", False), ("cat", True)]
    [gap] = webcam.live.gaps
    assert (gap.start_time, gap.end_time) == pytest.approx((1001, 1061.2))


def test_restored_sighting_is_closed():
    webcam = Webcam()
    webcam.send_cat()
    assert Webcam(session=webcam.session).list_sightings() == [("cat", False)]


def test_new_model_ends_the_sighting_but_a_new_threshold_does_not():
    webcam = Webcam()
    webcam.send_cat()
    for detector, expected in [
        (replace(RED_MODEL, threshold=0.4), [("cat", True)]),
        (replace(RED_MODEL, classes=("ant", "bee")), [("cat", False), ("bee", True)]),
    ]:
        webcam.monitor.configure_pipeline(webcam.session, replace(CROP_MODELS, detector=detector))
        webcam.send_cat()
        assert webcam.list_sightings() == expected


def test_setting_the_clock_back_keeps_the_sighting_and_its_timeout():
    webcam = Webcam()
    webcam.clock_change = 3600
    webcam.send_cat()
    webcam.clock_change = 0
    webcam.send_cat()
    [sighting] = webcam.live.sightings
    assert sighting.end_time - sighting.start_time == pytest.approx(1.6) and not webcam.live.gaps
    webcam.monitor.check_timeout(webcam.session, webcam.time + 6, webcam.time - 3600)
    assert webcam.list_sightings() == [("cat", False)]


def test_other_models_classify_the_whole_view():
    webcam = Webcam(LiveModels(RED_MODEL))
    webcam.send_cat()
    assert webcam.list_sightings() == []
    webcam.send_images(compose_scene([build_visit(0, 9, side=2000)], 1))
    assert webcam.list_sightings() == [("cat", True)]
    webcam.send_images([ROOM] * 30)
    assert webcam.list_sightings() == [("cat", False)]


@pytest.mark.parametrize("limit", ["count", "memory"])
def test_oldest_sightings_are_removed_and_counted(monkeypatch, limit):
    def reserve_two_sightings(session):
        if len(session.live.sightings) > 2:
            raise LimitError

    if limit == "count":
        monkeypatch.setattr(live_monitor, "MAX_ENTRIES", 2)
    else:
        monkeypatch.setattr(live_monitor, "reserve_state_memory", reserve_two_sightings)
    webcam = Webcam()
    for _ in range(3):
        webcam.send_cat()
        webcam.time += 10
    assert (len(webcam.live.sightings), webcam.live.removed_count) == (2, 1)
    assert webcam.live.sightings[0].start_time > 1010


def test_wrong_name_adds_the_crop_to_the_other_cats_training_images(session):
    for label, name in enumerate(IDENTITY_MODEL.classes):
        own_images.rename_class(session, label, name)
    webcam = Webcam(LiveModels(RED_MODEL, IDENTITY_MODEL, True, True), session)
    webcam.send_cat(MAGENTA)
    [sighting] = webcam.live.sightings
    assert (sighting.label, list_corrections(session, sighting)) == ("Tom", ["Felix", "not cat"])
    correct_sighting(session, sighting, "Felix")
    examples = get_session_cache(session).own_dataset.dataset.train.examples
    assert [example.label for example in examples if "sighting" in example.name] == [0]
    assert session.live.false_alarms == []


def test_false_alarm_retrains_only_this_visitors_checker(backbone_session):
    session, crop = SessionState(), (SAMPLES_DIRECTORY / "cat.jpg").read_bytes()
    sighting = Sighting(0, 0, "cat", 0.9, make_noise_image(0), crop, True, False)
    assert get_corrected_checker(session) is checker()
    correct_sighting(session, sighting, *list_corrections(session, sighting))
    assert [example.label for example in session.collection.examples] == [0]
    other_view = load_sample("cat").rotate(2)
    probabilities = [
        get_corrected_checker(each).compute_probability(other_view)
        for each in (session, SessionState())
    ]
    assert probabilities[0] < 0.5 < probabilities[1]


@pytest.mark.parametrize(
    "build_state",
    [lambda: LiveState(sensitivity=100), lambda: LiveState(zone=[0, 1]), lambda: Gap(0, 1e300)],
)
def test_invalid_stored_values_are_refused(build_state):
    with pytest.raises((ValueError, CatlrError)):
        build_state()


def test_overlapping_run_cannot_leave_a_sighting_open(monkeypatch):
    webcam, encode_image = Webcam(), live_monitor.encode_image
    arguments = webcam.session, webcam.time + 60, webcam.time + 60
    overlapping_run = Thread(target=webcam.monitor.check_timeout, args=arguments)

    def encode_during_timeout_check(*arguments, **options):
        monkeypatch.undo()
        overlapping_run.start()  # the start event exists, and its sighting does not yet
        overlapping_run.join(0.5)
        return encode_image(*arguments, **options)

    monkeypatch.setattr(live_monitor, "encode_image", encode_during_timeout_check)
    webcam.send_cat()
    overlapping_run.join()
    webcam.monitor.check_timeout(*arguments)
    assert {is_open for _, is_open in webcam.list_sightings()} == {False}
