from dataclasses import replace

from catlr import checker
from catlr.monitoring import layout
from catlr.monitoring.boxes import Box
from catlr.monitoring.configuration import Configuration
from catlr.monitoring.event_log import EventLog
from catlr.monitoring.labels import read_labels
from catlr.review import learning
from catlr.review.page import ReviewPage
from harness.paths import load_sample
from tests.monitoring.scenes import RED_MODEL
from tests.monitoring.visits import build_events, write_visit


def undo_last_edit(page):
    page.undo_edit(read_labels(page.directory).last_edit["id"])


def train_pipeline(page, **options):
    page.trainer.update_models()
    assert (page.trainer.error, page.trainer.is_current()) == (None, True)
    return Configuration(page.directory, **options).build_pipeline()


def test_correction_rejects_the_false_alarm_keeps_cats_and_can_be_undone(tmp_path, load_cat_photos):
    false_alarm = load_sample("cat")  # as a picture on the wall, which the checker takes for a cat
    cats = load_cat_photos("coco", 0, 4)
    visit_id = write_visit(EventLog(tmp_path), crops=[false_alarm])["visit_id"]
    page = ReviewPage(tmp_path)
    page.label_visits([visit_id], "not cat")
    assert not page.trainer.is_current()
    model = train_pipeline(page).model
    assert model.probability(false_alarm) < 0.5 < checker().probability(false_alarm)
    assert sum(model.probability(cats) > 0.5) >= sum(checker().probability(cats) > 0.5) > 2
    undo_last_edit(page)
    assert train_pipeline(page).model is checker()


def test_names_reach_the_pipeline_and_are_rebuilt_from_stored_features(
    tmp_path, load_cat_photos, monkeypatch
):
    log, (start, end) = EventLog(tmp_path), build_events(crops=load_cat_photos("fred", 0, 2))
    coco, stranger = (
        write_visit(log, crops=load_cat_photos(name, 0, 2)) for name in ("coco", "pip")
    )
    log.append_event(start)
    page = ReviewPage(tmp_path)
    for visit_id, label in [
        (stranger["visit_id"], "unknown"),
        (coco["visit_id"], "Coco"),
        (start.visit_id, "Fred"),
    ]:
        page.label_visits([visit_id], label)
    from_snapshot = train_pipeline(page).identifier
    assert tuple(from_snapshot.names) == ("Coco", "Fred")
    log.append_event(end)
    from_crops = train_pipeline(page).identifier.serialize()
    assert from_crops != from_snapshot.serialize()

    (tmp_path / layout.IDENTIFIER_PATH).write_bytes(b"damaged")
    monkeypatch.delattr(learning, "extract_crop_features")
    page = ReviewPage(tmp_path)
    assert train_pipeline(page).identifier.serialize() == from_crops
    undo_last_edit(page)
    assert tuple(train_pipeline(page).identifier.names) == ("Coco",)
    undo_last_edit(page)
    assert train_pipeline(page).identifier is None


def test_options_take_precedence_over_the_page_and_exclusions_add_up(tmp_path):
    left, right, corner = Box(0, 0, 0.5, 1), Box(0.5, 0, 1, 1), Box(0, 0, 0.1, 0.1)
    ReviewPage(tmp_path).save_areas(left, [corner])
    configuration = Configuration(tmp_path, RED_MODEL, 0.7)
    pipeline = configuration.build_pipeline()
    assert (pipeline.zone, pipeline.exclusions, pipeline.model.threshold) == (left, (corner,), 0.7)
    replace(configuration, zone=right, exclusions=(left,)).update_pipeline(pipeline)
    assert (pipeline.zone, pipeline.exclusions) == (right, (left, corner))
