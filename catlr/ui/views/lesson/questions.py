"""A question that takes one answer, alone or in a classroom."""

import threading
from collections.abc import Callable
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from catlr.lesson.context import LessonContext
from catlr.lesson.experiments import Outcome
from catlr.lesson.questions import QUESTIONS, Question
from catlr.sessions.lesson_state import Answer
from catlr.training.run import run_training
from catlr.ui.browser_store import save_from_fragment
from catlr.ui.session import get_dataset_cache, get_session, is_workspace_loaded
from catlr.ui.views.classroom import hooks
from catlr.ui.views.lesson.slide import Slide, get_lesson_context


def ask_question(slide: Slide, container: DeltaGenerator) -> Outcome | None:
    """Render the step's question in `container`. Return its outcome once that may be shown."""
    question, question_id = QUESTIONS[slide.step.id], get_question_id(slide.step.id)
    if hooks.get_role() == "host":
        is_withheld = hooks.is_answer_withheld(question_id)
        outcome = None if is_withheld else question.get_outcome(slide.context)
        with container.container(key="lesson-question", gap="xsmall"):
            st.markdown(f"**{question.prompt}**")
            correct_option = outcome.correct_option if outcome else None
            hooks.render_tally(question_id, question.options, correct_option)
        return outcome
    outcome, is_shown = question.get_outcome(slide.context), _is_outcome_shown(question_id)
    if not hooks.is_follower():  # their question is above the slide
        with container.container(key="lesson-question", gap="xsmall"):
            st.markdown(f"**{question.prompt}**")
            if is_shown:
                _render_mark(_get_choice(question_id), outcome.correct_option)
            else:
                _render_options_fragment(question_id, question, outcome.correct_option)
    return outcome if is_shown else None


def render_follower_question(step_id: str) -> None:
    """Render the question of a step. Only a vote or a reveal needs the experiment's outcome."""
    question, question_id = QUESTIONS[step_id], get_question_id(step_id)
    context = replace(get_lesson_context(), train=run_training)  # a callback shows no progress

    def get_correct_option() -> str:
        return question.get_outcome(context).correct_option

    with st.container(key="follower-question", horizontal=True, gap="xsmall"):
        st.markdown(f"**{question.prompt}**")
        if _is_outcome_shown(question_id):
            _render_mark(_get_choice(question_id), get_correct_option())
        else:
            _render_options(question_id, question, get_correct_option)
    if st.session_state.pop("has_new_answer", False):
        save_from_fragment(question_id)


def start_experiments() -> None:
    """Run the dataset's experiments in the background, once, so that no vote waits for one."""
    context = replace(get_lesson_context(), train=run_training)

    def run_experiments() -> None:
        for question in QUESTIONS.values():
            question.get_outcome(context)

    thread = threading.Thread(target=run_experiments, name="catlr-experiments", daemon=True)
    context.get_cache(start_experiments).get_or_compute(None, thread.start)


def render_quiz_question(slide: Slide) -> None:
    """Show a question that needs no figure, then its explanation."""
    if outcome := ask_question(slide, slide.figure):
        slide.render_claim(outcome.claim)


def get_question_id(step_id: str) -> str:
    """Return the id under which answers are stored. An experiment's includes the dataset."""
    return f"{step_id}:{_get_dataset_id()}" if QUESTIONS[step_id].is_experiment else step_id


def list_shown_answers(context: LessonContext) -> dict[str, Answer]:
    """Return the visitor's answers by question id: for a student, this room's unwithheld votes."""
    if hooks.get_role() != "student":
        return get_session().lesson.answers
    answers = {}
    for step_id, question in QUESTIONS.items():
        question_id = get_question_id(step_id)
        if (vote := hooks.get_vote(question_id)) and not hooks.is_answer_withheld(question_id):
            correct_option = question.get_outcome(context).correct_option
            answers[question_id] = Answer(question.prompt, vote, correct_option)
    return answers


def is_withheld_from_student(step_id: str) -> bool:
    """Return whether the visitor is a student who must not see the outcome of `step_id` yet."""
    return hooks.get_role() == "student" and hooks.is_answer_withheld(get_question_id(step_id))


@st.fragment  # a withheld vote reruns only this
def _render_options_fragment(question_id: str, question: Question, correct_option: str) -> None:
    if _is_outcome_shown(question_id):
        st.rerun()
    _render_options(question_id, question, lambda: correct_option)
    if _get_choice(question_id):
        save_from_fragment(question_id)


def _render_options(
    question_id: str, question: Question, get_correct_option: Callable[[], str]
) -> None:
    if choice := _get_choice(question_id):
        st.info(f"You said: **{choice}**. Waiting for the teacher.")
        return
    is_loaded = is_workspace_loaded()  # it may hold an answer, or a room to vote in
    # Buttons, because a radio group selects each option that the arrow keys pass.
    for index, option in enumerate(question.options):
        st.button(
            option,
            key=f"option-{question_id}-{index}",
            on_click=_record_answer,
            args=(question_id, question.prompt, option, get_correct_option),
            width="stretch",
            disabled=not is_loaded,
        )


def _render_mark(choice: str | None, correct_option: str) -> None:
    if choice == correct_option:
        st.success(f"You said: **{choice}**. Right!", icon=":material/check:")
    else:
        message = f"You said: **{choice}**. The answer is: **{correct_option}**."
        st.warning(message, icon=":material/close:")


def _record_answer(
    question_id: str, prompt: str, option: str, get_correct_option: Callable[[], str]
) -> None:
    answer = Answer(prompt, option, get_correct_option())
    get_session().lesson.answers.setdefault(question_id, answer)
    st.session_state.has_new_answer = True
    hooks.submit_vote(question_id, prompt, option, answer.is_correct)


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
