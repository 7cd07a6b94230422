"""A session's round trip through its stored form, and damaged or hostile documents."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import catlr
from catlr.sessions import document, restoration
from catlr.sessions.caches import get_session_cache
from catlr.sessions.serialization import Decoder, Encoder, compute_hash, serialize_blob
from catlr.sessions.state import SessionState
from catlr.training.matrices import get_feature_matrices

FIXTURES_DIRECTORY = Path(__file__).parent / "fixtures"


def save_session(session):
    """Return (manifest, blobs), as a browser would send them."""
    sections = document.DocumentEncoder().encode_sections(session)
    blobs = {key: serialize_blob(blob) for key, blob in document.collect_blobs(sections).items()}
    return json.dumps(document.build_manifest(sections)).encode(), blobs


def load_session(manifest, blobs):
    restoration.restore_session(session := SessionState(), manifest, blobs)
    return session


def read_fixture(version):
    with zipfile.ZipFile(FIXTURES_DIRECTORY / f"store-v{version}.zip") as archive:
        blobs = {name: archive.read(name) for name in archive.namelist()}
    return blobs.pop("manifest.json"), blobs


def replace_value(manifest, blobs, path, value):
    """Return the document with `value` at `path`: a section's name, then keys in its JSON."""
    root = json.loads(manifest)
    sections = parent = {name: json.loads(blobs[key]) for name, key in root["sections"].items()}
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    text = json.dumps(sections[path[0]]).encode()
    root["sections"][path[0]] = compute_hash(text)
    return json.dumps(root).encode(), blobs | {compute_hash(text): text}


def list_paths(data, path=()):
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    return [path, *(child for key in keys for child in list_paths(data[key], (*path, key)))]


@dataclass
class Sample:
    mode: Literal["a", "b"] = "a"
    size: tuple[int, float] | None = None
    items: dict[tuple[str, int], list[bytes]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)


def test_supported_types_round_trip():
    sample = Sample("b", (1, 2.5), {("“x”", 2): [b"", b"\0"]}, {"$blob": [{"a": None}]})
    text, blobs = Encoder().encode(sample)
    assert Decoder(blobs).decode(json.loads(text), Sample) == sample


def test_missing_field_gets_its_default_and_unknown_field_is_ignored():
    assert Decoder({}).decode({"mode": "b", "removed": 1}, Sample) == Sample("b")


def test_new_session_stores_nothing():
    assert save_session(SessionState(page="train", notices=["x"]))[1] == {}


def test_restored_session_trains_the_same_model_without_extracting_features(
    session, backbone_session, monkeypatch
):
    expected = catlr.train(get_session_cache(session).own_dataset.dataset, session.settings).model
    restored = load_session(*save_session(session))
    monkeypatch.delattr("catlr.features.backbone.Backbone.compute_output")
    model = catlr.train(get_session_cache(restored).own_dataset.dataset, restored.settings).model
    assert model.features == "pretrained"
    np.testing.assert_array_equal(model.w, expected.w)
    assert save_session(restored) == save_session(session)


def test_features_computed_after_a_save_are_saved_next(session, backbone_session):
    encoder = document.DocumentEncoder()
    before = encoder.encode_sections(session)["collection"]
    assert encoder.encode_sections(session)["collection"] is before
    get_feature_matrices(get_session_cache(session).own_dataset.dataset, "pretrained")
    assert len(encoder.encode_sections(session)["collection"].blobs) == len(before.blobs) + 6


@pytest.mark.parametrize("version", range(1, document.VERSION + 1))
def test_fixture_of_each_version_is_restored_whole(version):
    manifest, blobs = read_fixture(version)
    session = load_session(manifest, blobs)
    assert (session.source, session.settings.steps, session.threshold) == ("own", 20, 0.6)
    assert (session.collection.classes, len(session.collection.examples)) == (("Jerry", "Tom"), 6)
    assert [history.steps for history in session.pinned_runs.values()] == [20]
    assert session.predict.loaded_model.classes == ("Jerry", "Tom")
    assert (session.lesson.step, len(session.lesson.answers)) == (9, 1)
    assert (session.classroom.code, len(session.classroom.responses)) == ("ABCD", 1)
    assert [sighting.label for sighting in session.live.sightings] == ["Tom"]
    assert len(session.predict.images) == 1
    # No image, array or model is dropped, as it would be if its field were renamed.
    section_hashes = json.loads(manifest)["sections"].values()
    assert blobs.keys() - section_hashes <= save_session(session)[1].keys()


def test_migrations_run_in_order_from_the_stored_version(monkeypatch):
    migrations = {
        1: lambda sections: sections | {"threshold": sections["threshold"] / 2},
        2: lambda sections: sections | {"threshold": sections["threshold"] + 0.5},
    }
    monkeypatch.setattr(restoration, "VERSION", 3)
    monkeypatch.setattr(restoration, "MIGRATIONS", migrations)
    assert load_session(*read_fixture(1)).threshold == pytest.approx(0.8)


def test_newer_version_is_refused_and_changes_nothing(session):
    manifest = json.dumps({"version": document.VERSION + 1, "sections": {}}).encode()
    with pytest.raises(catlr.CatlrError, match="newer version"):
        restoration.restore_session(session, manifest, {})
    assert len(session.collection.examples) == 6


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("collection", "examples", 0, "label"), 2),
        (("collection", "examples", 0, "pixels", "shape"), [128, 32, 3]),
        (("collection", "examples", 0, "pixels", "dtype"), "O"),
        (("collection", "examples", 0, "encoded", "$blob"), "absent"),
        (("collection", "classes"), ["same", "same"]),
        (("settings", "steps"), 10**9),
        (("threshold",), float("nan")),
        (("source",), "/etc"),
        (("lesson", "step"), 99),
    ],
)
def test_damaged_section_is_reported_and_the_others_are_restored(path, value):
    session = SessionState()
    with pytest.raises(catlr.CatlrError):
        restoration.restore_session(session, *replace_value(*read_fixture(1), path, value))
    assert path[0] not in json.loads(save_session(session)[0])["sections"]
    assert session.pinned_runs


@given(
    data=st.data(),
    value=st.sampled_from(
        [None, True, -1, 10**400, 0.5, "", "x", "f8,(9", [], [[]], {}, {"$items": 1}]
    ),
)
def test_any_corruption_raises_only_catlr_error(data, value):
    manifest, blobs = read_fixture(1)
    sections = {
        name: json.loads(blobs[key]) for name, key in json.loads(manifest)["sections"].items()
    }
    path = data.draw(st.sampled_from(list_paths(sections)[1:]))
    session = SessionState()
    try:
        restoration.restore_session(session, *replace_value(manifest, blobs, path, value))
    except catlr.CatlrError:
        assert path[0] not in json.loads(save_session(session)[0])["sections"]
    else:
        load_session(*save_session(session))


def test_repeated_references_count_against_the_memory_share(session, monkeypatch):
    manifest, blobs = save_session(session)
    [example, *_] = json.loads(blobs[json.loads(manifest)["sections"]["collection"]])["examples"]
    monkeypatch.setenv("CATLR_VISITOR_MB", "1")
    with pytest.raises(catlr.CatlrError, match="CATLR_VISITOR_MB"):
        load_session(*replace_value(manifest, blobs, ("collection", "examples"), [example] * 100))
