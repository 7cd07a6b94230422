"""The page of a student who follows: the host's step with its question first, in one fragment.

A change of the room runs it twice (see broadcast.py): for the heading and the question, which need
no computation, and then with the figure.
"""

import streamlit as st

from catlr import CatlrError
from catlr.classroom.records import RoomSnapshot
from catlr.lesson.questions import QUESTIONS
from catlr.lesson.steps import STEPS
from catlr.ui import streamlit_compat
from catlr.ui.session import get_session
from catlr.ui.text import escape_markdown
from catlr.ui.views.classroom import broadcast, challenge, entry, membership, student
from catlr.ui.views.lesson.questions import render_follower_question, start_experiments
from catlr.ui.views.lesson.steps import render_step
from catlr.ui.widgets.components import mount_component


def render_follower_page() -> None:
    """Render what the host shows, above a bar with the student's controls."""
    with st.bottom, st.container(key="lesson-bar", horizontal=True, vertical_alignment="center"):
        student.render_toggles()
        with st.popover("Room", type="tertiary"):
            student.render_membership()
            entry.render_other_rooms()
    _render_live_view()


@st.fragment
def _render_live_view() -> None:
    with broadcast.subscribe_fragment() as subscription:
        room = membership.poll_for_changes()
        version = broadcast.get_version(room, membership.get_status().error)
        is_deferred = version != subscription.version and streamlit_compat.has_server()
        if is_deferred and st.session_state.pop("has_opened_dialog", False):
            st.rerun()  # only a full run closes a dialog, which would cover the new step
        was_pending = subscription.has_pending_figure
        subscription.version, subscription.has_pending_figure = version, is_deferred
        try:
            _render_heading(room)
            if is_deferred:
                st.caption("Loading…")
            elif room:
                subscription.is_drawing_figure = was_pending and streamlit_compat.is_fragment_run()
                _render_content(room)
        except CatlrError as error:
            st.error(escape_markdown(str(error)))
        finally:
            subscription.is_drawing_figure = False


def _render_heading(room: RoomSnapshot | None) -> None:
    if room:
        get_session().source = room.position.source
    if not room or room.position.page != "lesson":
        st.title("Class", anchor=False)
        st.markdown(student.describe_membership())
        return
    step = STEPS[room.position.step - 1]
    st.title(step.heading, anchor=False)
    if step.id in QUESTIONS:
        render_follower_question(step.id)


def _render_content(room: RoomSnapshot) -> None:
    start_experiments()
    if room.position.page == "lesson":
        render_step(STEPS[room.position.step - 1])
        mount_component("lesson", "lesson-keys", {"step": room.position.step})  # scrolls to the top
        if room.challenge and room.challenge.is_open:
            expander = st.expander("The challenge is still open", on_change="rerun")
            if expander.open:
                with expander:
                    challenge.render_attempts(room, room.challenge)
    elif room.challenge:
        challenge.render_attempts(room, room.challenge)
    else:
        st.info("This page moves on when your teacher starts.", icon=":material/hourglass_top:")
