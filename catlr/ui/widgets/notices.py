"""The warnings above every page."""

from functools import partial

import streamlit as st

from catlr.datasets.export import export_zip
from catlr.sessions.project_data import load_project_data
from catlr.sessions.state import SessionState
from catlr.ui import text
from catlr.ui.session import get_channel
from catlr.ui.widgets.downloads import render_download_button

STORAGE_ERRORS = {
    "full": "storage is full",
    "refused": "storage is switched off for this site",
    "newer": "storage holds the work of a newer version of catlr",
}


def expire_notices() -> None:
    """Remove the notices that have been shown, unless only the store has started this run."""
    channel = get_channel()
    message_id, shown = st.session_state.pop("shown_notices", (0, []))
    if message_id == channel.message_id:
        channel.session.notices[:] = [n for n in channel.session.notices if n not in shown]


def render_notices() -> None:
    """Show the notices, the rejected uploads, and any failure of the browser's storage."""
    channel = get_channel()
    session = channel.session
    for notice in dict.fromkeys(session.notices):
        st.warning(notice)
    st.session_state.shown_notices = channel.message_id, list(session.notices)
    for key, message in list(session.upload_errors.items()):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(text.escape_markdown(message))
            st.button("Dismiss", f"dismiss-{key}", on_click=_dismiss_error, args=[key])
    if channel.storage_error:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(
                f"This browser's {STORAGE_ERRORS[channel.storage_error]}, so your latest work will "
                "be lost if you reload or close this tab. Download what you want to keep."
            )
            if session.project.images:
                build_zip = partial(export_project, session, session.project_id)
                render_download_button("Download my images", build_zip, "pictures.zip", "export")


def export_project(session: SessionState, project_id: str) -> bytes:
    """Return the ZIP of a project's images. Raises as `load_project_data`."""
    return export_zip(load_project_data(session, project_id).collection)


def _dismiss_error(key: str) -> None:
    get_channel().session.upload_errors.pop(key, None)
