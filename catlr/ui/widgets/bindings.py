"""Two-way binding between widgets and the session's state."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

import streamlit as st

from catlr.ui.session import get_session

MAX_REPLACED_COUNT = 8


def make_callback(key: str, handler: Callable[[Any], object]) -> Callable[[], None]:
    """Return a callback that passes the value of widget `key` to `handler`."""

    def call_handler() -> None:
        if key in st.session_state:  # the widget may be removed while its event is in transit
            handler(st.session_state[key])

    return call_handler


def bind_value(key: str, value: object, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Return keyword arguments for a widget that shows `value` and reports to `on_change`.

    Pass `value` as the widget's default too: the browser falls back on it when it redraws.
    """
    replaced_values = st.session_state.setdefault(f"replaced-{key}", [])
    if key not in st.session_state:
        st.session_state.setdefault("new_bindings", {})[key] = value, on_change
    elif st.session_state[key] != value:
        replaced_values[:] = [*replaced_values[-MAX_REPLACED_COUNT:], st.session_state[key]]
        st.session_state[key] = value  # which sends it to the browser

    def report_change(new_value: object) -> None:
        # Every request carries all widgets' values. The store's may be sent before the browser has
        # applied the server's value, and its stale one would undo, say, another tab's rename.
        if new_value not in replaced_values or not st.session_state.get("store", {}).get("message"):
            replaced_values.clear()
            on_change(new_value)

    return {"key": key, "on_change": make_callback(key, report_change), "persist_state": "session"}


def apply_unreported_changes() -> bool:
    """Report the widgets that arrived changed on their first run. Return whether there were any.

    After a server restart the browser still shows the old page. Streamlit calls no callback for a
    change there, because the new session has not registered the widget yet.
    """
    has_changed, bindings = False, st.session_state.pop("new_bindings", {})
    for key, (value, on_change) in bindings.items():
        if st.session_state.get(key, value) != value:
            on_change(st.session_state[key])
            has_changed = True
    return has_changed


def bind_attribute(path: str) -> dict[str, Any]:
    """Like bind_value, for the SessionState field at the dotted `path`, which is also the key."""
    session = get_session()
    return bind_value(path, attrgetter(path)(session), partial(session.set_field, path))
