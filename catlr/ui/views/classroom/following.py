"""The room's position: the host's page, step and dataset, which followers see."""

from contextlib import suppress

import streamlit as st

from catlr import CatlrError, classroom
from catlr.classroom.records import Position
from catlr.sessions.state import DEFAULT_SOURCE, SessionState
from catlr.ui.navigation import get_page
from catlr.ui.session import get_session
from catlr.ui.views.classroom import membership

HOST_OUTAGE_NOTICE = "Students' votes will arrive when it is back."
STUDENT_OUTAGE_NOTICE = "Carry on: your answers are kept, and are sent when it is back."
OWN_IMAGES_NOTICE = (
    "Everyone in a room sees one data set, and your own images are never shared. So the lesson "
    "stays on the {source} set while you host this room."
)


def follow_room(page: str) -> None:
    """Read the room. A host's tab takes the room's position if it moved, or else publishes its own.

    Call it before rendering `page`, which is "lesson" or "class". It may switch to the other.
    """
    session = get_session()
    state = session.classroom
    if not state.code:
        return
    # Quick key presses start overlapping runs. Without the lock and a fresh read, a host's run
    # could take their own previous step for another device's, and go back to it.
    with membership.get_status().position_lock:
        room = membership.sync_room(refresh=state.is_host).room
        if room and state.is_host:
            if page == "lesson" and session.uses_own_images:
                session.source = room.position.source
                session.notices.append(OWN_IMAGES_NOTICE.format(source=session.source))
            if room.position != state.position:
                _apply_position(session, room.position, page)
            elif page == "lesson":
                _publish_position(session)

    status = membership.get_status()
    status.rendered_version = membership.get_version()
    if status.error:
        advice = HOST_OUTAGE_NOTICE if state.is_host else STUDENT_OUTAGE_NOTICE
        if (notice := f"{status.error} {advice}") not in session.notices:
            session.notices.append(notice)


def get_shared_source() -> str:
    """Return the host's dataset or, since own images are never shared, the room's last one."""
    session = get_session()
    if not session.uses_own_images:
        return session.source
    position = session.classroom.position
    return position.source if position else DEFAULT_SOURCE


def _apply_position(session: SessionState, position: Position, page: str) -> None:
    session.classroom.position = position
    session.lesson.step, session.source = position.step, position.source
    # A host's second device, such as a phone that shows the roster, stays on /class.
    if page == "lesson" and position.page == "class":
        st.switch_page(get_page("class"))


def _publish_position(session: SessionState) -> None:
    state = session.classroom
    position = Position("lesson", session.lesson.step, session.source)
    if position != state.position:
        with suppress(CatlrError):  # sync_room reports the cause, and the next run tries again
            classroom.set_position(state.token, position)
            state.position = position
        membership.sync_room(refresh=True)
