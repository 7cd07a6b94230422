"""A question that takes one answer, alone or in a classroom."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from catlr.lesson.experiments import Outcome
from catlr.lesson.questions import QUESTIONS, Question
from catlr.sessions.lesson_state import Answer
from catlr.ui.browser_store import save_from_fragment
from catlr.ui.session import get_dataset_cache, get_session, is_workspace_loaded
from catlr.ui.views.classroom import hooks
from catlr.ui.views.lesson.slide import Slide


def ask_question(slide: Slide, container: DeltaGenerator) -> Outcome | None:
    """Render the step's question in `container`. Return its outcome once that may be shown."""
    question = QUESTIONS[slide.step.id]
    question_id = slide.step.id + (f":{_get_dataset_id()}" if question.is_experiment else "")
    outcome = question.get_outcome(slide.context)
    with container.container(key="lesson-question", gap="xsmall"):
        st.markdown(f"**{question.prompt}**")
        if hooks.get_role() == "host":
            hooks.render_tally(question_id, question.options, outcome.correct_option)
            return None if hooks.is_answer_withheld(question_id) else outcome
        is_shown = _is_outcome_shown(question_id)
        if is_shown:
            _render_mark(_get_choice(question_id), outcome.correct_option)
        else:
            _render_options(question_id, question, outcome.correct_option)
    return outcome if is_shown else None


def render_quiz_question(slide: Slide) -> None:
    """Show a question that needs no figure, then its explanation."""
    if outcome := ask_question(slide, slide.figure):
        slide.render_claim(outcome.claim)


@st.fragment  # a withheld vote reruns only this, so a whole class can vote at once
def _render_options(question_id: str, question: Question, correct_option: str) -> None:
    if _is_outcome_shown(question_id):
        st.rerun()
    if choice := _get_choice(question_id):
        st.info(f"You said: **{choice}**. Waiting for the teacher.")
        save_from_fragment(question_id)
        return
    # Buttons, because a radio group selects each option that the arrow keys pass.
    for index, option in enumerate(question.options):
        st.button(
            option,
            key=f"option-{question_id}-{index}",
            on_click=_record_answer,
            args=(question_id, Answer(question.prompt, option, correct_option)),
            width="stretch",
            disabled=not is_workspace_loaded(),  # it may hold an answer, or a room to vote in
        )


def _render_mark(choice: str | None, correct_option: str) -> None:
    if choice == correct_option:
        st.success(f"You said: **{choice}**. Right!", icon=":material/check:")
    else:
        message = f"You said: **{choice}**. The answer is: **{correct_option}**."
        st.warning(message, icon=":material/close:")


def _record_answer(question_id: str, answer: Answer) -> None:
    get_session().lesson.answers.setdefault(question_id, answer)
    hooks.submit_vote(question_id, answer.prompt, answer.option, answer.is_correct)


def _get_choice(question_id: str) -> str | None:
    if hooks.get_role() == "student":
        return hooks.get_vote(question_id)
    answer = get_session().lesson.answers.get(question_id)
    return answer.option if answer else None


def _is_outcome_shown(question_id: str) -> bool:
    return _get_choice(question_id) is not None and not hooks.is_answer_withheld(question_id)


def _get_dataset_id() -> str:
    """Identify the dataset by its source or content, since a visitor chooses its name."""
    session = get_session()
    if session.uses_own_images:
        return f"{session.source}-{get_dataset_cache().content_hash[:8]}"
    return session.source
