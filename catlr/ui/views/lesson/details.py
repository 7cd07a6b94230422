"""What is one click away from each step: its maths and code, and the speaker's notes."""

from collections.abc import Callable, Sequence

import streamlit as st

from catlr.lesson.handout import build_handout, build_speaker_notes
from catlr.lesson.steps import Step
from catlr.ui.views.classroom import hooks
from catlr.ui.widgets.chart_export import render_image_export
from catlr.ui.widgets.downloads import render_download_button
from catlr.ui.widgets.formulas import render_formulas


def render_detail_buttons(
    step: Step, functions: Sequence[Callable[..., object]], has_chart: bool
) -> None:
    """Render the buttons that open the dialogs. `functions` are those whose source to show."""
    has_maths = bool(step.maths or functions)
    if has_maths and st.button("Maths and code", icon=":material/function:", type="tertiary"):
        _show_maths(step, functions)
    is_student = hooks.get_role() == "student"  # the notes give answers away
    if not is_student and st.button("Notes", icon=":material/speaker_notes:", type="tertiary"):
        _show_notes(step, has_chart)


@st.dialog("Maths and code", width="large")
def _show_maths(step: Step, functions: Sequence[Callable[..., object]]) -> None:
    st.session_state.has_opened_dialog = True  # a follower's page closes it at the next step
    st.markdown(step.maths)
    render_formulas(*functions)


@st.dialog("Speaker notes", width="medium")
def _show_notes(step: Step, has_chart: bool) -> None:
    st.markdown(f"**About {step.minutes} min.** {step.notes}")
    with st.container(horizontal=True):
        render_download_button("All notes, to print", build_speaker_notes, "notes.html")
        render_download_button("Students' handout", build_handout, "handout.html", "notes-handout")
        if has_chart:
            render_image_export("lesson-chart", f"step-{step.label}")
