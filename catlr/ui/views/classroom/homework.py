"""The host's live view of the homework, and the download of what was handed in."""

from collections import Counter

import streamlit as st

from catlr import CatlrError, classroom
from catlr.classroom.records import RoomSnapshot
from catlr.homework.mistakes import Mistake
from catlr.homework.results import FUNCTION_NAMES, UNWRITTEN_MISTAKES
from catlr.ui.session import get_session
from catlr.ui.text import escape_markdown, format_count
from catlr.ui.views.classroom.roster import POLL_INTERVAL, format_table
from catlr.ui.widgets.downloads import render_download_button

SHOWN_MISTAKE_COUNT = 5


def render_homework_tab(room: RoomSnapshot) -> None:
    """Render the download, and the live counts. Names appear only on request."""
    token = get_session().classroom.token
    with st.container(horizontal=True, vertical_alignment="center"):
        file_name = f"room-{room.code}-homework.zip"
        render_download_button(
            "Download the hand-ins", lambda: classroom.homework.export_homework(token), file_name
        )
        shows_names = st.toggle("Show names")
    _render_progress(token, shows_names)
    st.caption(
        "Students work on the Homework page, and their own browsers report these results. For "
        f"marks, run `catlr grade {file_name} --output-directory marks`."
    )


@st.fragment(run_every=POLL_INTERVAL)
def _render_progress(token: str, shows_names: bool) -> None:
    try:
        students = classroom.homework.read_homework(token)
    except CatlrError:
        return  # the page's poll reports the cause
    hand_in_count = sum(student.handed_in_at is not None for student in students)
    function_column, mistake_column = st.columns([2, 3], gap="large")
    with function_column:
        for name in FUNCTION_NAMES:
            count = sum(student.progress.get(name) == [] for student in students)
            st.progress(count / max(len(students), 1), f"`{name}`: {count} of {len(students)} pass")
    with mistake_column:
        st.markdown(f"**Handed in: {hand_in_count} of {len(students)}**")
        counts = Counter(
            (name, mistake)
            for student in students
            for name, mistakes in student.progress.items()
            for mistake in mistakes
            if mistake not in UNWRITTEN_MISTAKES
        )
        lines = [
            f"- **{format_count(count, 'student')}** in `{name}`: "
            + escape_markdown(Mistake[mistake.upper()].value)
            for (name, mistake), count in counts.most_common(SHOWN_MISTAKE_COUNT)
        ]
        st.markdown("\n".join(["The commonest mistakes now:", *lines]) if lines else "No mistakes.")
    if shows_names:
        header = ("Student", "Passed", "Mistakes", "Handed in")
        st.html(format_table(header, list(map(_format_row, students))))


def _format_row(student: "classroom.homework.HomeworkStatus") -> tuple[str, ...]:
    progress, time = student.progress, student.handed_in_at
    mistakes = {mistake for found in progress.values() for mistake in found} - UNWRITTEN_MISTAKES
    return (
        f"{student.name} (#{student.participant_id})",
        ", ".join(name for name in FUNCTION_NAMES if progress.get(name) == []),
        ", ".join(sorted(mistakes)).replace("_", " "),
        f"{time:%d %b %H:%M} UTC" if time else "No",
    )
