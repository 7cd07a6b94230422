"""A student's controls, and /class for a student who does not follow."""

from contextlib import suppress
from functools import partial

import streamlit as st

from catlr import CatlrError, classroom
from catlr.sessions.classroom_state import ClassroomState
from catlr.ui.navigation import get_page
from catlr.ui.session import get_cache, get_session
from catlr.ui.text import quote_name
from catlr.ui.views.classroom import broadcast, challenge, membership
from catlr.ui.widgets.bindings import bind_value


def render_student_page() -> None:
    """Render the challenge if there is one, and the student's controls."""
    if get_cache().objects.pop("has_left_step", False):  # the step stays, now with Back and Next
        st.switch_page(get_page("lesson"))
    room = membership.get_status().room
    activity_area = st.container()  # filled last, so that an error in it cannot stop the updates
    with st.container(horizontal=True, vertical_alignment="center"):
        render_controls()
        st.page_link(get_page("lesson"), label="Go to the lesson")
    render_membership()
    if room and room.challenge:
        with activity_area:
            challenge.render_attempts(room, room.challenge)


def describe_membership() -> str:
    """Return the student's room and name, as Markdown."""
    state = get_session().classroom
    return f"You are in room **{state.code}** as {quote_name(state.name)}."


def render_membership() -> None:
    """Render the student's name, the link to the homework, and the way out of the room."""
    st.markdown(describe_membership())
    st.page_link(get_page("homework"), label="Go to the homework")
    with st.expander("Leave"):
        st.markdown(
            "Your teacher keeps your answers. To continue with them later, you need a return code "
            "from your teacher."
        )
        st.button("Leave the room", on_click=_leave_room)


def render_toggles() -> None:
    """Render Follow teacher, which nothing else turns off, and I'm stuck."""
    state = get_session().classroom
    set_stuck = partial(setattr, state, "is_stuck")
    following = bind_value("is_following", state.is_following, partial(_set_following, state))
    st.toggle("Follow teacher", state.is_following, **following)
    st.toggle("I'm stuck", state.is_stuck, **bind_value("is_stuck", state.is_stuck, set_stuck))


def render_controls() -> None:
    """Render the toggles, and rerun the whole page when the room changes."""
    get_cache().objects.pop("has_left_step", None)
    render_toggles()
    _watch_room()


@st.fragment
def _watch_room() -> None:
    with broadcast.subscribe_fragment() as subscription:
        room = membership.poll_for_changes()
        subscription.version = broadcast.get_version(room, membership.get_status().error)
        subscription.has_pending_figure = False


def _set_following(state: ClassroomState, is_following: bool) -> None:
    state.is_following, room = is_following, membership.get_status().room
    if room and not is_following:
        get_session().lesson.step = room.position.step
        get_cache().objects["has_left_step"] = room.position.page == "lesson"


def _leave_room() -> None:
    with suppress(CatlrError):  # the missing heartbeats will have the same effect
        classroom.leave_room(get_session().classroom.token)
    membership.set_membership(ClassroomState())
