"""What the lesson page calls. Outside a room, no hook uses the database."""

from collections.abc import Sequence
from typing import Literal

import streamlit as st

from catlr import classroom
from catlr.classroom.records import Response
from catlr.lesson.steps import STEPS
from catlr.ui.navigation import get_page
from catlr.ui.session import get_session
from catlr.ui.views.classroom import following, membership, student, tally


def get_role() -> Literal["host", "student"] | None:
    """Return the visitor's role in their room, or None outside a room."""
    state = get_session().classroom
    if not state.code:
        return None
    return "host" if state.is_host else "student"


def is_follower() -> bool:
    """Return whether the visitor is a student who follows the host."""
    return membership.is_follower()


def follow_room() -> None:
    """Read the room and, for its host, publish the step and the dataset."""
    following.follow_room("lesson")


def render_room_bar() -> None:
    """Render the room's compact controls, and rerun the page when the room changes."""
    role = get_role()
    if role is None:
        return
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        if role == "host":
            _render_host_link()
            return
        student.render_controls()
        room = membership.get_status().room
        if room and room.challenge and room.challenge.is_open:
            st.page_link(get_page("class"), label="Challenge", icon=":material/trophy:")


def get_vote(question_id: str) -> str | None:
    """Return the option that the student chose in this room, or None."""
    response = get_session().classroom.responses.get(question_id)
    return response.answer if response else None


def submit_vote(question_id: str, prompt: str, option: str, is_correct: bool) -> None:
    """Record the student's first vote on a question. Later calls change nothing."""
    response = Response(prompt, option, bool(is_correct), _is_revealed(question_id))
    membership.submit_response(question_id, response)


def is_answer_withheld(question_id: str) -> bool:
    """Return whether the page must hide the answer until the host reveals it.

    A student who does not follow waits only at the question that the host is asking.
    """
    state, room = get_session().classroom, membership.get_status().room
    if not state.code or _is_revealed(question_id):
        return False
    if state.is_following or not room:
        return state.is_following
    step_id, _, source = question_id.partition(":")
    return step_id == STEPS[room.position.step - 1].id and source in ("", room.position.source)


def render_tally(question_id: str, options: Sequence[str], correct_option: str | None) -> None:
    """Render the host's live count for each option, and Reveal until `correct_option` is given."""
    tally.render_tally(question_id, options, correct_option)
    key = f"reveal-{question_id}"
    if correct_option is None and st.button("Reveal the answer", key, type="primary"):
        membership.run_host_action(classroom.reveal_answer, question_id)
        st.rerun()


def _is_revealed(question_id: str) -> bool:
    room = membership.get_status().room
    return room is not None and question_id in room.revealed


@st.fragment(run_every=membership.HOST_POLL_INTERVAL)
def _render_host_link() -> None:
    room = membership.poll_for_changes()
    label = f"**{get_session().classroom.code}**"
    if room:
        label += f" · {room.present_count} here"
    if room and room.stuck_count:
        label += f" · **{room.stuck_count} stuck**"
    st.page_link(get_page("class"), label=label)
