"""Exchanges the session with the browser's workspace, before and after each page is drawn."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from catlr.errors import CatlrError
from catlr.sessions.blobs import NotLoadedError
from catlr.sessions.channel import StoreChannel
from catlr.sessions.migration import migrate_workspaces
from catlr.sessions.uploads import apply_uploads
from catlr.ui import text
from catlr.ui.scheduler import schedule_reading
from catlr.ui.session import get_channel, show_loading
from catlr.ui.widgets.bindings import apply_unreported_changes
from catlr.ui.widgets.components import mount_component, render_style_sheets

# It applies before the components load, so that they take no space and the page does not shift.
HIDDEN_STYLE = "<style>.st-key-store, [class*=st-key-store-reply] { display: none; }</style>"


def run_with_store(render_page: Callable[[], None]) -> None:
    """Apply what the browser has sent, call `render_page`, and send back what has changed."""
    channel = get_channel()
    session = channel.session
    apply_unreported_changes()
    st.html(HIDDEN_STYLE)
    render_style_sheets()
    data = {"reply": channel.build_reply(), "isSender": True}
    mount_component("store", "store", data, message=channel.receive_message)
    status_area = st.empty()
    try:
        with show_loading():
            if session.version_1:
                _migrate_workspaces(channel)
            if session.uploads:
                with status_area.container(), channel.lock, suppress(NotLoadedError):
                    apply_uploads(session, schedule_reading)
                with status_area:  # the browser can send more files while the page is drawn
                    save_from_fragment("uploads")
            render_page()
    except Exception:  # the footer's Clear button must stay available if saved work breaks a page
        _render_footer(channel)
        raise
    if apply_unreported_changes():
        st.rerun()
    _render_footer(channel)


def save_from_fragment(key: str, is_due: bool = True) -> None:
    """Send the session's changes to the browser if `is_due`. Otherwise only a full run does."""
    reply = get_channel().build_reply() if is_due else None
    mount_component("store", f"store-reply-{key}", {"reply": reply})


def _render_footer(channel: StoreChannel) -> None:
    mount_component("store_footer", "store-footer", {"reply": channel.build_reply()})


def _migrate_workspaces(channel: StoreChannel) -> None:
    try:
        with channel.lock:
            migrate_workspaces(channel.session)
    except CatlrError as error:
        cause = text.escape_markdown(str(error))
        channel.session.notices.append(f"Your earlier work stays in this browser for now. {cause}")
