"""The exchange: merging, transfer on demand, and bad input."""

import random

import pytest

from catlr.errors import LimitError
from catlr.sessions import channel, projects
from catlr.sessions.blobs import drop_blobs, read_blob
from catlr.sessions.caches import get_session_cache
from catlr.sessions.lesson_state import Answer
from catlr.sessions.serialization import create_blob
from tests.sessions.tabs import Tab, make_files

ANSWER = Answer("How many?", "64", "12,288")


def test_new_session_stores_nothing():
    tab = Tab()
    tab.session.page, tab.session.lesson.step, tab.session.notices = "train", 3, ["x"]
    tab.run_page()
    assert tab.store.records == {}


def test_concurrent_changes_to_different_records_merge(tab):
    other = Tab(tab.store)
    tab.session.lesson.answers["a"] = other.session.lesson.answers["b/c"] = ANSWER
    projects.rename_class(tab.session, "first", 0, "Felix")
    projects.rename_class(other.session, "first", 1, "Tom")
    for each in (tab, other, tab):
        each.run_page()
    for each in (tab, other, Tab(tab.store)):
        assert each.session.lesson.answers.keys() == {"a", "b/c"}
        assert each.session.project.classes == ("Felix", "Tom")


def test_concurrent_changes_to_one_record_converge(tab):
    other = Tab(tab.store)
    tab.session.live.sensitivity = 10
    tab.run_page()
    message = other.client.build_message()  # in transit while the other tab changes the record
    other.session.live.sensitivity = 20
    other.channel.receive_message(message)
    for each in (other, tab):
        each.run_page()
    assert tab.session.live.sensitivity == other.session.live.sensitivity == 20


def test_image_records_and_blobs_are_sent_only_on_request(tab):
    other = Tab(tab.store)
    assert other.session.projects and not other.session.project.images
    assert other.list_names() == tab.list_names() and other.client.sent_keys == []
    assert len(other.load_project().collection.examples) == 6


def test_large_blob_crosses_in_chunks_in_both_directions(monkeypatch):
    monkeypatch.setattr(channel, "MAX_REPLY_BYTES", 1000)
    tab, data = Tab(), random.Random(0).randbytes(10_500)
    tab.session.live.false_alarms["a"] = blob = create_blob(data)
    tab.run_page()
    other = Tab(tab.store, chunk_bytes=1000)
    assert other.run_page(read_blob, blob) == data
    assert len(other.client.sent_keys) == 11


def test_lost_reply_loses_no_change():
    tab = Tab()
    tab.session.live.false_alarms["a"] = blob = create_blob(b"crop")
    tab.channel.build_reply()
    tab.run_page()
    assert tab.store.blobs[blob.key] == b"crop" and "live/false_alarms/a" in tab.store.records


def test_only_saved_blobs_are_dropped_and_they_return_on_request(tab):
    tab.session.live.false_alarms["a"] = blob = create_blob(b"crop")
    tab.channel.build_reply()
    drop_blobs(tab.session)
    assert get_session_cache(tab.session).blobs == {blob.key: b"crop"}
    assert len(tab.load_project().collection.examples) == 6


def test_blobs_of_removed_records_are_freed(tab):
    projects.delete_project(tab.session, "first")
    tab.run_page()
    assert tab.store.records == get_session_cache(tab.session).blobs == {}


def test_blob_over_the_quota_is_refused_and_stays_in_the_browser(monkeypatch):
    tab = Tab()
    tab.session.live.false_alarms["a"] = blob = create_blob(bytes(1_500_000))
    tab.run_page()
    other = Tab(tab.store)
    with monkeypatch.context() as patch, pytest.raises(LimitError, match="CATLR_VISITOR_MB"):
        patch.setenv("CATLR_VISITOR_MB", "1")
        other.run_page(read_blob, blob)
    assert len(other.run_page(read_blob, blob)) == 1_500_000


def test_repeated_stale_and_malformed_messages_are_ignored():
    tab = Tab()
    message = {"id": 5, "channel": tab.channel.id, "records": {"live/sensitivity": "7"}}
    for ignored in (None, [], {"id": "5"}, message | {"channel": "old"}, message | {"id": 1}):
        tab.channel.receive_message(ignored)
    assert tab.session.live.sensitivity is None
    tab.channel.receive_message(message)
    assert tab.session.live.sensitivity == 7


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("live/sensitivity", "100"),
        ("live/zone", "[0, 1]"),
        ("live/sensitivity/x", "5"),
        ("projects/first/threshold", "NaN"),
        ("projects/first/settings", '{"steps": 1000000000}'),
        ("projects/other/images/a", '{"name": "a"}'),
        ("rooms/a/code", '"<b>"'),
        ("pins/a", "{"),
        ("source", '"/etc"'),
        ("lesson", "{}"),
        ("unknown/kind", "1"),
    ],
)
def test_invalid_record_is_reported_and_kept(tab, key, text):
    tab.store.records[key] = text
    records, other = dict(tab.store.records), Tab(tab.store)
    other.load_project("other")
    assert other.list_names() == tab.list_names()
    assert "not valid: 1" in other.session.notices[0] and tab.store.records == records


@pytest.mark.parametrize("seed", range(10))
def test_interleaved_edits_and_restarts_lose_nothing(seed):
    generator, tabs = random.Random(seed), [Tab()]
    tabs.append(Tab(tabs[0].store))
    expected_images, expected_answers = {}, set()
    for step in range(30):
        tab, class_id = tabs[index := generator.randrange(2)], generator.randrange(2)
        action = generator.choice(["add", "add", "remove", "move", "answer", "restart", "evict"])
        if action == "add":
            tab.store.add_upload("class", make_files([step]), "first", class_id)
            expected_images[f"{step}.png"] = class_id
        elif action == "answer":
            tab.session.lesson.answers[str(step)] = ANSWER
            expected_answers.add(str(step))
        elif action == "evict":
            drop_blobs(tab.session)
        elif action == "restart":
            tab.run_page()
            tabs[index] = Tab(tab.store)
        elif any(tab.list_names()):
            image_id, image = generator.choice(sorted(tab.session.project.images.items()))
            if action == "move":
                projects.move_images(tab.session, "first", [image_id], class_id)
                expected_images[image.name] = class_id
            else:
                projects.remove_images(tab.session, "first", [image_id])
                del expected_images[image.name]
            tab.run_page()
    for tab in tabs:
        tab.run_page()
    for tab in (*tabs, Tab(tabs[0].store)):
        examples = tab.load_project().collection.examples
        assert sorted((e.name, e.label) for e in examples) == sorted(expected_images.items())
        assert tab.session.lesson.answers.keys() == expected_answers
