"""A student's controls, and their view of /class."""

import random
from functools import partial

import streamlit as st

from catlr.sessions.classroom_state import ClassroomState
from catlr.ui.navigation import get_page
from catlr.ui.session import get_session
from catlr.ui.text import quote_name
from catlr.ui.views.classroom import challenge, membership
from catlr.ui.widgets.bindings import bind_value

POLL_INTERVAL_RANGE = (1.5, 3.5)  # seconds


def render_student_page() -> None:
    """Render the challenge if there is one, and the student's controls."""
    state, room = get_session().classroom, membership.get_status().room
    st.markdown(f"You are in room **{state.code}** as {quote_name(state.name)}.")
    activity_area = st.container()  # filled last, so that an error in it cannot stop the polling
    with st.container(horizontal=True, vertical_alignment="center"):
        render_controls()
        st.page_link(get_page("lesson"), label="Go to the lesson")
        st.page_link(get_page("homework"), label="Go to the homework")
        with st.popover("Leave"):
            st.markdown("Your teacher keeps your answers. If you join again, you start afresh.")
            st.button("Leave the room", on_click=membership.set_membership, args=[ClassroomState()])
    with activity_area:
        if room and room.challenge:
            challenge.render_attempts(room, room.challenge)
        elif room and room.position.page == "class" and state.is_following:
            st.info("This page moves on when your teacher starts.", icon=":material/hourglass_top:")


def render_controls() -> None:
    """Render the Follow and Stuck toggles, and poll the room."""
    state = get_session().classroom
    set_stuck = partial(setattr, state, "is_stuck")
    following = bind_value("is_following", state.is_following, partial(_set_following, state))
    st.toggle("Follow teacher", state.is_following, **following)
    st.toggle("I'm stuck", state.is_stuck, **bind_value("is_stuck", state.is_stuck, set_stuck))
    # A step change restarts every timer together, so equal intervals would poll in bursts.
    st.fragment(membership.poll_for_changes, run_every=random.uniform(*POLL_INTERVAL_RANGE))()


def _set_following(state: ClassroomState, is_following: bool) -> None:
    state.is_following = is_following
    state.position = None  # so that the room's position is applied again
