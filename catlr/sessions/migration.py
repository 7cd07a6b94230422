"""Browser store 1, in which each tab had its own workspace, as the records of one workspace.

Every id is derived from the data, so that a repeated or concurrent migration adds nothing twice.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from catlr.sessions.blobs import read_blobs
from catlr.sessions.classroom_state import ClassroomState
from catlr.sessions.lesson_state import Answer
from catlr.sessions.live_state import Gap, LiveState, Sighting
from catlr.sessions.predict_state import ModelFile, UploadedImageRecord
from catlr.sessions.project_state import DEFAULT_NAME, ImageRecord, Report
from catlr.sessions.projects import ensure_project
from catlr.sessions.serialization import MALFORMED_DATA_ERRORS, Blob, compute_hash, decode_value
from catlr.sessions.state import CURVE_NAMES, OWN_SOURCE, Pin, SessionState
from catlr.sessions.upload_state import TargetName, Upload, Version1Workspace
from catlr.training.settings import Settings

LIVE_SETTINGS = ("sensitivity", "plays_chime", "identifies_cat", "zone", "last_frame_time")


def migrate_workspaces(session: SessionState) -> None:
    """Merge the workspaces of `session.version_1`, and delete them. Raises as `read_blobs`.

    One with a damaged section is reported and kept, after its other sections have been migrated.
    """
    pending = {key: old for key, old in session.version_1.items() if not old.is_damaged}
    contents = read_blobs(session, (b for old in pending.values() for b in old.sections.values()))
    for key, old in sorted(pending.items(), key=lambda item: item[1].saved_time):
        damaged_names = _Migration(session, old).migrate_sections(contents)
        session.notices += [f"Saved section '{name}' is not valid." for name in damaged_names]
        session.version_1[key] = replace(old, is_damaged=True)
        if not damaged_names:
            del session.version_1[key]


class _Migration:
    """Adds one old workspace to `session`. Its settings replace those of older ones."""

    def __init__(self, session: SessionState, old: Version1Workspace) -> None:
        self.session, self.old = session, old
        self.project_id = _derive_id("empty")  # until its images are known
        self.uses_own_images = False

    def migrate_sections(self, contents: dict[Blob, bytes]) -> list[str]:
        """Migrate the sections and the pending files. Return the names of damaged sections."""
        steps: dict[str, Callable[[Any], None]] = {
            "collection": self._migrate_collection,
            "source": lambda source: setattr(self, "uses_own_images", source == OWN_SOURCE),
            "settings": self._migrate_settings,
            "threshold": lambda value: self._set_project_field("threshold", value, float),
            "trial_image": lambda value: self._set_project_field("trial_image", value, Blob),
            "pinned_runs": self._migrate_pins,
            "lesson": self._migrate_answers,
            "classroom": self._migrate_room,
            "live": self._migrate_live,
            "predict": self._migrate_predict,
        }
        damaged_names = []
        for name, migrate_section in steps.items():
            try:
                if blob := self.old.sections.get(name):
                    migrate_section(json.loads(contents[blob], object_hook=_convert_items))
                elif name == "settings":  # the defaults were not stored
                    migrate_section({})
            except (*MALFORMED_DATA_ERRORS, AttributeError):
                damaged_names.append(name)
        for index, batch in enumerate(self.old.batches):
            target, _, label = batch.target.partition("-")
            upload = Upload(
                decode_value(target, TargetName),
                batch.files,
                batch.contents,
                selection=batch.contents.key,
                time=self.old.saved_time + index,
                project_id=self.project_id,
                class_id=1 if label == "1" else 0,
            )
            if not any(each.contents == upload.contents for each in self.session.uploads.values()):
                self.session.uploads[f"1-{index:05}-{batch.contents.key}"] = upload
        return damaged_names

    def _migrate_collection(self, data: Any) -> None:
        examples = data["examples"]
        images = [
            decode_value(item | {"class_id": item["label"]}, ImageRecord) for item in examples
        ]
        classes, report = decode_value(data["classes"], list[str]), decode_value(data, Report)
        self.project_id = _derive_id(classes, sorted(map(repr, images)))
        name = DEFAULT_NAME if data["name"] == DEFAULT_NAME.lower() else str(data["name"])
        project = ensure_project(self.session, self.project_id, name)
        project.created_time = self.old.saved_time
        project.class_names = {str(label): name for label, name in enumerate(classes)}
        project.reports |= {"0": report} if report != Report() else {}
        if not project.images:
            for index, (image, example) in enumerate(zip(images, examples, strict=True)):
                project.images[image_id := f"0-{index:05}"] = image
                project.features |= _convert_features(image_id, example)

    def _migrate_settings(self, data: Any) -> None:
        if project := self.session.projects.get(self.project_id):
            settings = decode_value(data, Settings)
            features = settings.features if self.uses_own_images else "pretrained"
            project.settings = replace(settings, features=features)

    def _set_project_field(self, name: str, data: Any, annotation: type) -> None:
        if project := self.session.projects.get(self.project_id):
            validated = replace(project, **{name: decode_value(data, annotation)})
            setattr(project, name, getattr(validated, name))

    def _migrate_pins(self, data: Any) -> None:
        for index, (description, history) in enumerate(data.items()):
            curves = {name: decode_value(history[name], Blob) for name in CURVE_NAMES}
            pin = Pin(description, self.old.saved_time + index / 1000, curves)
            self.session.pins.setdefault(_derive_id(description, curves), pin)

    def _migrate_answers(self, data: Any) -> None:
        lesson = self.session.lesson  # the first answer to a question counts
        lesson.answers = decode_value(data["answers"], dict[str, Answer]) | lesson.answers

    def _migrate_room(self, data: Any) -> None:
        room: ClassroomState = decode_value(data, ClassroomState)
        if older := self.session.rooms.get(room.id):
            room.responses |= older.responses
        if room.code:
            self.session.rooms[room.id], self.session.room_id = room, room.id

    def _migrate_live(self, data: Any) -> None:
        live = self.session.live
        settings = decode_value({name: data[name] for name in LIVE_SETTINGS}, LiveState)
        vars(live).update({name: getattr(settings, name) for name in LIVE_SETTINGS})
        live.removed_count = max(live.removed_count, decode_value(data["removed_count"], int))
        live.false_alarms |= {b.key: b for b in decode_value(data["false_alarms"], list[Blob])}
        for gap in decode_value(data["gaps"], list[Gap]):
            live.gaps[_derive_id(gap)] = gap
        for item in data["sightings"]:
            project_id = self.project_id if item["is_from_own_model"] else ""
            sighting = decode_value(item | {"project_id": project_id}, Sighting)
            live.sightings[key := _derive_id(sighting.start_time, sighting.label)] = sighting
            live.corrections |= {key: str(item["correction"])} if item["correction"] else {}

    def _migrate_predict(self, data: Any) -> None:
        state = self.session.predict
        if blob := decode_value(data["loaded_model"], Blob | None):
            name = str(data["loaded_model_name"]) or "model.npz"
            if all(file.contents != blob for file in state.model_files.values()):
                state.model_files[f"0-{len(state.model_files):05}"] = ModelFile(name, blob)
        known_images = set(state.images.values())
        for item in data["images"]:
            image = decode_value(item | {"image": item["example"]}, UploadedImageRecord)
            if image not in known_images:
                state.images[image_id := f"0-{len(state.images):05}"] = image
                state.features |= _convert_features(image_id, item["example"])
        for file in (*data["earlier_skipped"], *data["skipped"]):
            state.skipped[str(file["name"])] = str(file["reason"])


def _convert_items(data: dict[str, Any]) -> dict[str, Any]:
    """Version 1 wrote a dict as {"$items": [[key, value], …]}."""
    return {str(key): value for key, value in data["$items"]} if "$items" in data else data


def _convert_features(image_id: str, example: Any) -> dict[str, Blob]:
    features = decode_value(example["feature_cache"], dict[str, Blob])
    return {f"{image_id}/{name}": blob for name, blob in features.items()}


def _derive_id(*values: object) -> str:
    return compute_hash(ascii(values).encode())[:12]
