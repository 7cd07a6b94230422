"""The host's list of students: who is stuck, behind or away, return codes, and removal."""

import html
import textwrap
from collections.abc import Sequence

import streamlit as st

from catlr import CatlrError, classroom
from catlr.classroom.records import Participant, RoomSnapshot
from catlr.lesson.steps import STEPS
from catlr.ui.session import get_session
from catlr.ui.text import escape_markdown
from catlr.ui.views.classroom import membership

POLL_INTERVAL = 2  # seconds
HEADER = ("Student", "Step", "Right answers")
CELL_STYLE = (
    "padding: 0.3rem; text-align: left; overflow-wrap: anywhere; border-bottom: 1px solid #8884"
)


@st.fragment(run_every=POLL_INTERVAL)
def render_roster(room: RoomSnapshot) -> None:
    """Render the live table, and the controls that act on one student."""
    try:
        students = classroom.read_roster(get_session().classroom.token)
    except CatlrError:
        return  # the page's poll reports the cause
    if not students:
        st.info("Nobody has joined yet.")
        return
    labels = {student.id: f"{student.name} (#{student.id})" for student in students}  # unique
    rows = [
        (
            labels[student.id],
            describe_progress(student, room.position.step),
            f"{student.correct_count} of {student.vote_count}",
        )
        for student in students
    ]
    table_column, action_column = st.columns([2, 1], gap="large")
    table_column.html(format_table(HEADER, rows))
    with action_column:
        selected_id = st.selectbox(
            "Student",
            sorted(labels),
            index=None,
            format_func=lambda student_id: labels.get(student_id, ""),
            key="selected_student",
            on_change=lambda: st.session_state.pop("return_code", None),
        )
        _render_return_code(selected_id)
        if st.button("Remove, with their answers", disabled=selected_id is None):
            membership.run_host_action(classroom.remove_participant, selected_id)
            st.rerun()


def describe_progress(student: Participant, host_step: int) -> str:
    """Return where `student` is, relative to `host_step`."""
    step = student.presence.step
    label = STEPS[(step or host_step) - 1].label
    if not student.is_present:
        return "Away"
    if student.presence.is_stuck:
        return f"Stuck on {label}"
    if step is None:
        return "Following"
    return f"Behind, on {label}" if step < host_step else f"On {label}"


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return HTML: st.table would read names as Markdown, and st.dataframe draws on a canvas."""

    def format_row(cells: Sequence[str], tag: str = "td") -> str:
        elements = (f'<{tag} style="{CELL_STYLE}">{html.escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(elements)}</tr>"

    body = format_row(header, "th") + "".join(map(format_row, rows))
    return f'<table style="width: 100%; table-layout: fixed">{body}</table>'


def _render_return_code(student_id: int | None) -> None:
    """Render the button that creates a return code for the student, and then the code."""
    if st.button("Create a return code", disabled=student_id is None) and student_id is not None:
        try:
            code = classroom.create_return_code(get_session().classroom.token, student_id)
            st.session_state.return_code = student_id, code
        except CatlrError as error:
            st.toast(escape_markdown(str(error)))
    owner_id, code = st.session_state.get("return_code", (None, ""))
    if code and owner_id == student_id:
        st.code("-".join(textwrap.wrap(code, 3)), language=None)
    st.caption(
        "For a student whose browser has forgotten the room. They enter the return code as the "
        "room code, and continue with their answers. It works once, even in a locked room."
    )
