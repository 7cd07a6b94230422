"""The homework page's server side. It stores and converts the student's code, and never runs it.

The component sends one message at a time, and repeats it until `response` has its id. So each
request is idempotent, and a student who types or checks costs the server almost nothing.
"""

import base64
import io
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from catlr import CatlrError, classroom, read_image
from catlr.homework import exercise
from catlr.homework.mistakes import Mistake
from catlr.homework.results import UNWRITTEN_MISTAKES
from catlr.homework.sandbox.web import prepare_web_directory
from catlr.homework.sources import read_text
from catlr.io.files import wrap_bytes
from catlr.io.images import resize_to_input
from catlr.io.paths import get_home_directory
from catlr.sessions.blobs import NotLoadedError
from catlr.ui.browser_store import save_from_fragment
from catlr.ui.session import get_dataset, get_session, require_workspace
from catlr.ui.widgets.components import encode_base64, mount_component, serve_directory
from catlr.ui.widgets.homework import render_homework_download

MAX_FILE_SIZE = 15_000_000  # bytes; a message must stay under 25 MB
MAX_IMAGE_COUNTS = {"train": 1000, "test": 300}  # for the same reason
COURSE_SETTINGS = {"num_iterations": 2000, "learning_rate": 0.005}
OTHER_SETTINGS = {"num_iterations": 1000, "learning_rate": 0.002}
ABORT_MISTAKES = (Mistake.TIMEOUT, Mistake.MEMORY_LIMIT, Mistake.EXIT)


def render_homework() -> None:
    """Render the editor or, if Python for the browser is unavailable, the exercise's download."""
    require_workspace()  # an empty editor must not overwrite the draft
    get_dataset()  # here, because a fragment would show a NotLoadedError as an exception
    try:
        with st.container():  # with or without the spinner, so that the editor does not remount
            directory = _prepare_runtime(get_home_directory())
    except (CatlrError, OSError):
        st.warning(
            "Python for the browser could not be downloaded or saved. Run `catlr fetch` on the "
            "computer that runs this app. Until then, you can do the homework on your own computer."
        )
        render_homework_download()
    else:
        _render_editor(directory)


@st.cache_resource(show_spinner="Getting Python for the browser…", validate=Path.exists)
def _prepare_runtime(home_directory: Path) -> Path:
    return prepare_web_directory()


@st.fragment
def _render_editor(directory: Path) -> None:
    try:
        session, dataset = get_session(), get_dataset()
    except NotLoadedError:  # the project's images have been evicted since the page was drawn
        st.rerun()
    room, message = session.classroom, st.session_state.get("homework_message")
    response = _answer_message(message) if isinstance(message, dict) else None
    st.session_state.pop("homework_message", None)  # only now: a newer run may interrupt this one
    data = {
        "runtimeUrl": serve_directory(directory, version=directory.parent.name),
        "template": exercise.build_editor_template(),
        "sections": list(map(asdict, exercise.list_sections())),
        "shapes": exercise.list_shapes(),
        "explanations": {mistake.name: mistake.value for mistake in ABORT_MISTAKES},
        "unwrittenMistakes": sorted(UNWRITTEN_MISTAKES),
        "maxDraftLength": exercise.MAX_DRAFT_LENGTH,
        "maxFileSize": MAX_FILE_SIZE,
        "draft": session.homework.draft,
        "datasetId": f"{dataset.name} {id(dataset)}",
        "settings": COURSE_SETTINGS if session.source == "course" else OTHER_SETTINGS,
        "room": "" if room.is_host else room.code,
        "response": response,
    }

    def store_message(message: object) -> None:
        st.session_state.homework_message = message

    mount_component("homework", "homework", data, message=store_message)
    save_from_fragment("homework", is_due=bool(response))


def _answer_message(message: dict[str, Any]) -> dict[str, Any]:
    """Apply a message's `draft` and `progress`, and answer its `request`. Each is optional."""
    session, response = get_session(), {"id": message.get("id")}
    if isinstance(draft := message.get("draft"), str):
        draft = draft[: exercise.MAX_DRAFT_LENGTH]
        session.homework.draft = draft.encode(errors="replace").decode()
    if "progress" in message and session.classroom.code and not session.classroom.is_host:
        try:
            classroom.homework.save_progress(session.classroom.token, message["progress"])
        except CatlrError as error:
            response["roomError"] = str(error)
    if handler := REQUEST_HANDLERS.get(str(message.get("request"))):
        try:
            response["result"] = handler(str(message.get("argument", "")))
        except CatlrError as error:
            response["error"] = str(error)
    return response


def _decode_file(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError as error:
        raise CatlrError("The file did not arrive whole.") from error


def _open_file(argument: str) -> str:
    return exercise.convert_to_script(read_text(wrap_bytes("draft", _decode_file(argument))))


def _read_photo(argument: str) -> str:
    return encode_base64(resize_to_input(read_image(_decode_file(argument))).tobytes())


def _pack_dataset(_: str) -> dict[str, Any]:
    """Return the selected dataset as an .npz file, with an even sample of a large split."""
    dataset, arrays, counts = get_dataset(), dict[str, Any](), {}
    for name, split in ("train", dataset.train), ("test", dataset.test):
        if not len(split):
            raise CatlrError(f"This data set has no {name} images.")
        counts[name] = min(len(split), MAX_IMAGE_COUNTS[name])
        indices = np.linspace(0, len(split) - 1, counts[name]).round().astype(int)
        arrays[name] = np.stack([split.examples[index].pixels for index in indices])
        arrays[f"{name}_labels"] = split.labels[indices]
    np.savez(file := io.BytesIO(), **arrays)
    return {"file": encode_base64(file.getvalue()), "classes": dataset.classes, "counts": counts}


def _hand_in(source: str) -> None:
    classroom.homework.hand_in(get_session().classroom.token, source)


REQUEST_HANDLERS: dict[str, Callable[[str], object]] = {
    "open": _open_file,
    "notebook": exercise.convert_to_notebook,
    "photo": _read_photo,
    "dataset": _pack_dataset,
    "hand_in": _hand_in,
}
