from dataclasses import replace
from threading import Thread

import pytest

from catlr import CatlrError, checker
from catlr.monitoring.identification import convert_model
from catlr.sessions import live_monitor, live_state, memory, projects
from catlr.sessions.blobs import read_blob
from catlr.sessions.live_corrections import (
    correct_sighting,
    get_corrected_checker,
    list_corrections,
)
from catlr.sessions.live_monitor import LiveModels, LiveMonitor
from catlr.sessions.live_state import Gap, LiveState, Sighting
from catlr.sessions.serialization import create_blob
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
from tests.sessions.tabs import Tab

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
        open_ids = self.live.open_ids.values()
        return [(sighting.label, key in open_ids) for key, sighting in self.live.sightings.items()]

    @property
    def first_sighting(self):
        return next(iter(self.live.sightings.values()))


def test_sighting_stays_open_until_the_camera_stops_and_then_a_gap_follows():
    webcam = Webcam()
    webcam.send_cat()
    webcam.monitor.check_timeout(webcam.session, webcam.time + 4, webcam.time + 4)
    assert webcam.list_sightings() == [("cat", True)]
    webcam.monitor.check_timeout(webcam.session, webcam.time + 6, webcam.time + 6)
    assert webcam.list_sightings() == [("cat", False)]
    assert webcam.first_sighting.end_time == pytest.approx(1001)
    webcam.time += 60
    webcam.send_cat()
    assert webcam.list_sightings() == [("cat", False), ("cat", True)]
    [gap] = webcam.live.gaps.values()
    assert (gap.start_time, gap.end_time) == pytest.approx((1001, 1061.2))


def test_sighting_is_open_only_in_the_tab_that_watches():
    webcam = Webcam(session=(tab := Tab()).session)
    webcam.send_cat()
    tab.run_page()
    assert Webcam(session=Tab(tab.store).session).list_sightings() == [("cat", False)]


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
    [sighting] = webcam.live.sightings.values()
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


def test_oldest_sightings_are_removed_and_counted(monkeypatch):
    monkeypatch.setattr(live_state, "MAX_ENTRIES", 2)
    webcam = Webcam()
    for _ in range(3):
        webcam.send_cat()
        webcam.time += 10
    assert (len(webcam.live.sightings), webcam.live.removed_count) == (2, 1)
    assert webcam.first_sighting.start_time > 1010


def test_another_visitors_memory_use_removes_no_sighting(monkeypatch):
    monkeypatch.setenv("CATLR_MEMORY_MB", "1")
    memory.reserve_memory(other := SessionState(), "blobs", 1_000_000, is_forced=True)
    webcam = Webcam(session=(tab := Tab()).session)
    for _ in range(3):
        webcam.send_cat()
        webcam.time += 10
        tab.run_page()
    memory.reserve_memory(other, "blobs", 0)
    monkeypatch.undo()
    tab = Tab(tab.store)
    snapshots = [
        tab.run_page(read_blob, each.snapshot) for each in tab.session.live.sightings.values()
    ]
    assert len(snapshots) == 3 and all(snapshots)


def test_wrong_name_adds_the_crop_to_the_other_cats_training_images(tab):
    session = tab.session
    for class_id, name in enumerate(IDENTITY_MODEL.classes):
        projects.rename_class(session, "first", class_id, name)
    Webcam(LiveModels(RED_MODEL, convert_model(IDENTITY_MODEL), True, "first"), session).send_cat(
        MAGENTA
    )
    [(sighting_id, sighting)] = session.live.sightings.items()
    assert sighting.label == "Tom"
    assert list_corrections(session, sighting) == {"Felix": 0, "not cat": None}
    assert list(list_corrections(session, replace(sighting, label="unknown"))) == [
        "Felix",
        "Tom",
        "not cat",
    ]
    for _ in range(2):  # a double click
        correct_sighting(session, sighting_id, "Felix")
    examples = tab.load_project().dataset_cache.dataset.train.examples
    assert [example.label for example in examples if "sighting" in example.name] == [0]
    assert not session.live.false_alarms


def test_false_alarm_retrains_only_this_visitors_checker(backbone_session):
    session, crop = SessionState(), create_blob((SAMPLES_DIRECTORY / "cat.jpg").read_bytes())
    snapshot = create_blob(make_noise_image(0))
    session.live.sightings["a"] = sighting = Sighting(0, 0, "cat", 0.9, snapshot, crop, True)
    assert get_corrected_checker(session) is checker()
    correct_sighting(session, "a", *list_corrections(session, sighting))
    assert not session.projects and not session.uploads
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
