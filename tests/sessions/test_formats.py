"""Every version of the browser store opens whole."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import catlr
from catlr.sessions.blobs import read_blob
from catlr.sessions.channel import BLOB_REFERENCE
from catlr.sessions.predict_uploads import load_images
from harness.store import BrowserStore
from tests.sessions.tabs import Tab, build_version_1_store, read_fixture, read_version_1_sections


def build_version_2_store():
    store = BrowserStore()
    store.blobs = read_fixture(2)
    store.records = json.loads(store.blobs.pop("records.json"))
    return store


def list_paths(data, path=()):
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    return [path, *(child for key in keys for child in list_paths(data[key], (*path, key)))]


def replace_value(sections, path, value):
    """Return a copy of `sections` with `value` at `path`."""
    sections = parent = copy.deepcopy(sections)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return sections


SECTIONS = read_version_1_sections()


@pytest.mark.parametrize(
    "build_store", [lambda: build_version_1_store(SECTIONS), build_version_2_store], ids=["1", "2"]
)
def test_fixture_of_each_version_opens_whole(build_store):
    store = Tab(build_store()).store
    tab = Tab(store)  # a later visit
    session = tab.session
    [(project_id, project)] = session.projects.items()
    assert (project.name, project.classes, project.threshold) == (
        "My pictures",
        ("Jerry", "Tom"),
        0.6,
    )
    assert project.settings == catlr.Settings(steps=20, features="pretrained")
    examples = tab.load_project(project_id).collection.examples
    assert [(e.label, [*e.feature_cache]) for e in examples] == [
        (index // 3, ["pretrained"]) for index in range(6)
    ]
    assert [pin.description for pin in session.pins.values()] == ["first"]
    [file] = session.predict.model_files.values()
    assert catlr.load_model(tab.run_page(read_blob, file.contents)).classes == ("Jerry", "Tom")
    assert [answer.option for answer in session.lesson.answers.values()] == ["Under 60%"]
    assert (session.classroom.code, len(session.classroom.responses)) == ("ABCD", 1)
    [sighting] = session.live.sightings.values()
    assert (sighting.label, sighting.project_id) == ("Tom", project_id)
    assert (session.live.sensitivity, len(session.live.gaps)) == (60, 1)
    assert [image.example.name for image in tab.run_page(load_images).values()] == ["photo.jpg"]
    assert not session.notices and not session.version_1
    # No image, array or model is dropped, as it would be if its field were renamed.
    old_references = BLOB_REFERENCE.findall(json.dumps(SECTIONS, separators=(",", ":")))
    assert set(old_references) <= set(BLOB_REFERENCE.findall("".join(store.records.values())))


def test_workspaces_merge_and_each_distinct_collection_becomes_a_project():
    other = replace_value(
        SECTIONS, ("collection", "examples"), SECTIONS["collection"]["examples"][1:]
    )
    other["lesson"]["answers"]["$items"][0][0] = "weight-count"
    other["classroom"] |= {"code": "WXYZ", "token": "host", "is_host": True}
    other["source"], other["settings"]["features"] = "starter", "pixels"
    tab = Tab(build_version_1_store(SECTIONS, SECTIONS, other))
    session = tab.session
    projects = [session.projects[key] for key in session.list_project_ids()]
    assert [(p.name, len(p.images), p.settings.features) for p in projects] == [
        ("My pictures", 6, "pretrained"),
        ("My pictures 2", 5, "pretrained"),  # pixels were the starter set's setting
    ]
    assert session.lesson.answers.keys() == {"test-accuracy:starter", "weight-count"}
    assert sorted(room.code for room in session.rooms.values()) == ["ABCD", "WXYZ"]
    assert session.classroom.is_host
    assert len(session.pins) == len(session.live.sightings) == len(session.predict.images) == 1


def test_migration_sends_no_image_to_the_server():
    tab = Tab(build_version_1_store(SECTIONS))
    assert len(tab.client.sent_keys) == len(SECTIONS)


def test_damaged_section_is_named_and_kept_and_the_others_are_migrated():
    tab = Tab(build_version_1_store(SECTIONS | {"lesson": []}))
    assert tab.session.notices == ["Saved section 'lesson' is not valid."]
    assert tab.session.projects and "version_1/0" in tab.store.records
    assert not Tab(tab.store).session.notices


@given(
    path=st.sampled_from(list_paths(SECTIONS)[1:]),
    value=st.sampled_from([None, True, -1, 10**400, 0.5, "", "x", [], [[]], {}, {"$items": 1}]),
)
def test_any_corruption_leaves_a_valid_workspace(path, value):
    tab = Tab(Tab(build_version_1_store(replace_value(SECTIONS, path, value))).store)
    for project_id in tab.session.projects:
        tab.load_project(project_id)
    assert not tab.session.notices


def test_image_with_a_damaged_blob_is_skipped_and_named():
    store = build_version_2_store()
    store.blobs[SECTIONS["collection"]["examples"][0]["pixels"]["$blob"]] = b"short"
    tab = Tab(store)
    collection = tab.load_project(*tab.session.projects).collection
    assert (len(collection.examples), collection.skipped[0].name) == (5, "0.png")


def test_project_that_was_trained_on_pixels_keeps_them():
    sections = {name: SECTIONS[name] for name in ("collection", "source")}
    [project] = Tab(build_version_1_store(sections)).session.projects.values()
    assert project.settings == catlr.Settings(features="pixels")
