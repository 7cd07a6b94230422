"""The URL's query holds all that belongs to one tab, so an address means the same everywhere."""

import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from operator import attrgetter
from typing import Any, get_args

import streamlit as st

from catlr import CatlrError
from catlr.lesson.steps import STEP_INDICES, STEPS
from catlr.sessions.predict_state import ImageSource
from catlr.sessions.state import BUILT_IN_SOURCES, OWN_SOURCE, SessionState
from catlr.training.settings import RULES
from catlr.ui import streamlit_compat, text

AUTOMATIC = "auto"  # stands for a setting of None
BOOLEANS: dict[str, object] = {"0": False, "1": True, "false": False, "true": True}

# For each parameter with fixed choices: its SessionState attribute, and the allowed values.
CHOICES: dict[str, tuple[str, dict[str, object]]] = {
    "data": ("source", {name: name for name in (*BUILT_IN_SOURCES, OWN_SOURCE)}),
    "step": ("lesson.step", {**STEP_INDICES}),
    "present": ("is_presenting", BOOLEANS),
    "input": ("predict.image_source", {name.lower(): name for name in get_args(ImageSource)}),
    "compare": ("predict.compares_with_pixels", BOOLEANS),
}
IDS = {"project": "project_id", "model": "predict.model_choice", "image": "image_id"}
ID_PATTERN = re.compile(r"[\w-]{0,60}", re.ASCII)
PARAMETER_NAMES = {*RULES, *CHOICES, "threshold"}
MIN_THRESHOLD, MAX_THRESHOLD = 0.01, 0.99


def read_query_params(session: SessionState, query: Mapping[str, str]) -> SessionState:
    """Apply `query` to `session` and return it. An invalid value only adds a notice."""
    for name, value in query.items():
        try:
            _apply_parameter(session, name, value)
        except (CatlrError, ValueError):
            parameter = text.quote_name(f"{name}={value[:40]}")
            session.notices.append(f"The link's {parameter} is not valid, so the default is used.")
    return session


def apply_history_step(session: SessionState) -> None:
    """After the browser's Back or Forward, go to the lesson step in the address.

    The settings stay as they are: changing one adds no history entry (see frontend/history.js).
    """
    if streamlit_compat.is_history_navigation():
        session.lesson.step = STEP_INDICES.get(st.query_params.get("step", ""), 1)


def write_query_params(session: SessionState) -> None:
    """Update the address bar from `session`, omitting default values and unknown parameters."""
    defaults = build_query(SessionState(page=session.page))
    query, address = build_query(session), st.query_params.to_dict()
    # An equivalent address is left alone: on the first run, rewriting it adds a history entry.
    linked = read_query_params(SessionState(page=session.page), address)
    if linked.notices or address.keys() - query.keys() or build_query(linked) != query:
        st.query_params.from_dict(
            {name: value for name, value in query.items() if value != defaults.get(name)}
        )


def build_query(session: SessionState) -> dict[str, str]:
    """Return every query parameter of the session's page, including default values."""
    if session.page == "home":
        return {}
    query = {
        "data": session.source,
        **asdict(session.settings),
        "threshold": session.threshold,
        "present": int(session.is_presenting),
    }
    if session.page == "lesson":
        query["step"] = STEPS[session.lesson.step - 1].label
    elif session.page == "predict":
        query["input"] = session.predict.image_source.lower()
        query["compare"] = int(session.predict.compares_with_pixels)
    uses_id = {
        "project": session.uses_own_images or (session.page == "pictures" and session.projects),
        "model": session.page == "predict",
        "image": session.page == "explore",
    }
    ids = {name: attrgetter(path)(session) for name, path in IDS.items() if uses_id[name]}
    query |= {name: value for name, value in ids.items() if value}
    return {name: AUTOMATIC if value is None else str(value) for name, value in query.items()}


def _apply_parameter(session: SessionState, name: str, value: str) -> None:
    if name in RULES:
        parsed: Any = None if value == AUTOMATIC else RULES[name].parse(value)
        session.settings = replace(session.settings, **{name: parsed})
    elif name == "threshold":
        if not MIN_THRESHOLD <= float(value) <= MAX_THRESHOLD:
            raise ValueError(f"threshold must be {MIN_THRESHOLD} to {MAX_THRESHOLD}, not {value}")
        session.threshold = float(value)
    elif name in CHOICES:
        attribute, allowed_values = CHOICES[name]
        if value not in allowed_values:
            raise ValueError(f"{name} cannot be {value!r}")
        session.set_field(attribute, allowed_values[value])
    elif name in IDS:
        if not ID_PATTERN.fullmatch(value):
            raise ValueError(f"{name} must match ID_PATTERN, not {value!r}")
        session.set_field(IDS[name], value)
