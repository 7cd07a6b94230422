"""Lesson: from a puzzle to a cat checker, one screen at a time."""

import streamlit as st

from catlr.lesson.steps import STEPS
from catlr.ui.navigation import render_page
from catlr.ui.session import get_session
from catlr.ui.views.classroom import follower, hooks
from catlr.ui.views.lesson.steps import render_step
from catlr.ui.widgets.bindings import bind_attribute
from catlr.ui.widgets.components import mount_component


def render_lesson() -> None:
    """Render the navigation bar and the session's current step."""
    session = get_session()
    step = session.lesson.step
    with st.bottom, st.container(key="lesson-bar", horizontal=True, vertical_alignment="center"):
        render_step_button("Back", -1)
        st.selectbox(
            "Step",
            range(1, len(STEPS) + 1),
            index=step - 1,
            format_func=lambda index: STEPS[index - 1].heading,
            label_visibility="collapsed",
            **bind_attribute("lesson.step"),
        )
        render_step_button("Next", +1)
        hooks.render_room_bar()
        data = {"step": step, "stepCount": len(STEPS), "isPresenting": session.is_presenting}
        mount_component("lesson", "lesson-keys", data, navigated=set_step)
    render_step(STEPS[step - 1])


def render_step_button(label: str, offset: int) -> None:
    """Render a button that adds `offset` to the step."""
    lesson = get_session().lesson
    st.button(
        label,
        type="primary" if offset > 0 else "secondary",
        disabled=not 1 <= lesson.step + offset <= len(STEPS),
        on_click=lambda: set_step(lesson.step + offset),
    )


def set_step(step: object) -> None:
    """Go to the 1-based index `step`. Anything else is ignored."""
    if isinstance(step, int) and 1 <= step <= len(STEPS):
        get_session().lesson.step = step


hooks.follow_room()
if hooks.is_follower():
    render_page("lesson", None, follower.render_follower_page)
else:
    render_page("lesson", STEPS[get_session().lesson.step - 1].heading, render_lesson)
