"""The learning-rate challenge: the host's controls, a student's attempts, and the class chart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from catlr import Dataset, classroom
from catlr.classroom import challenge as rules
from catlr.classroom.records import ATTEMPT_COUNT, Challenge, RoomSnapshot
from catlr.ui import figures
from catlr.ui.drawing import BLUE, ORANGE
from catlr.ui.session import get_session, load_built_in_dataset
from catlr.ui.text import format_count, format_setting
from catlr.ui.views.classroom import membership
from catlr.ui.views.classroom.following import get_shared_source
from catlr.ui.widgets.chart_export import render_image_export

Runs = Sequence[tuple[float, float]]  # (learning rate, cost)


def render_host_challenge(room: RoomSnapshot) -> None:
    """Render the controls that start and end a challenge, beside its live chart."""
    current = room.challenge
    controls_column, chart_column = st.columns([2, 3], gap="large")
    if current:
        controls_column.markdown(f"**{rules.describe_challenge(current)}**")
        with chart_column:
            _render_live_chart(current)
            render_image_export("class-chart", "challenge")
    with controls_column:
        if current and current.is_open:
            _render_set_button("End the challenge", replace(current, is_open=False))
            return
        st.markdown(
            f"Each student gets {ATTEMPT_COUNT} runs to find the learning rate with the "
            "lowest training cost. Every run is a dot on the class chart."
        )
        step_count = st.radio("Steps in a run", rules.STEP_COUNTS, index=1, horizontal=True)
        number = current.number + 1 if current else 1
        label = "Start another challenge" if current else "Start the challenge"
        _render_set_button(label, Challenge(number, get_shared_source(), step_count))


def render_attempts(room: RoomSnapshot, challenge: Challenge) -> None:
    """Render a student's form and runs, with the whole class's once the challenge has ended."""
    st.markdown(f"**{rules.describe_challenge(challenge)}**")
    if challenge.is_open:
        _render_attempt_form(challenge, load_built_in_dataset(challenge.source).dataset)
    else:
        class_runs = rules.list_class_runs(room, challenge)
        st.markdown(f"The challenge has ended. {_summarize_runs(class_runs)}")
        figures.render_figure(plot_runs(class_runs, _list_own_runs(challenge)), "class-chart")


def plot_runs(class_runs: Runs, own_runs: Runs = ()) -> go.Figure:
    """Plot each run's final cost against its learning rate."""
    markers = {
        "The class": (class_runs, {"size": 13, "color": BLUE, "opacity": 0.75}),
        "You": (own_runs, {"size": 17, "color": ORANGE, "symbol": "diamond"}),
    }
    traces = [
        go.Scatter(
            x=[rate for rate, _ in runs],
            y=[cost for _, cost in runs],
            name=name,
            mode="markers",
            marker=marker,
            cliponaxis=False,
            hovertemplate="α = %{x}<br>cost %{y:.4f}",
        )
        for name, (runs, marker) in markers.items()
    ]
    exponents = np.log10([rules.LEARNING_RATES[0] / 2, rules.LEARNING_RATES[-1] * 2])
    x_axis = {"type": "log", "range": exponents.tolist(), "dtick": 1}
    x_axis |= {"exponentformat": "power", "minexponent": 0}  # decimals would overlap on a phone
    costs = np.array([np.log(2), *(cost for _, cost in [*class_runs, *own_runs])])
    y_axis = figures.build_cost_axis(costs)
    return figures.build_figure(
        traces, "Learning rate α", "Final training cost", xaxis=x_axis, yaxis=y_axis
    )


def _render_set_button(label: str, challenge: Challenge) -> None:
    arguments = classroom.set_challenge, challenge
    st.button(label, type="primary", on_click=membership.run_host_action, args=arguments)


@st.fragment(run_every=membership.HOST_POLL_INTERVAL)
def _render_live_chart(challenge: Challenge) -> None:
    room = membership.sync_room().room
    runs = rules.list_class_runs(room, challenge) if room else []
    figures.render_figure(plot_runs(runs), "class-chart")
    st.markdown(_summarize_runs(runs))


@st.fragment
def _render_attempt_form(challenge: Challenge, dataset: Dataset) -> None:
    own_runs = _list_own_runs(challenge)
    remaining_count = ATTEMPT_COUNT - len(own_runs)
    form_column, chart_column = st.columns([2, 3], gap="large")
    with form_column, st.form("attempt", border=False):
        st.select_slider(
            "Learning rate α", rules.LEARNING_RATES, 0.0001, format_func=format_setting, key="rate"
        )
        st.form_submit_button(
            f"Run ({remaining_count} left)",
            key="run",
            type="primary",
            disabled=not remaining_count,
            on_click=_run_attempt,
            args=(challenge, dataset),
        )
        st.markdown("\n".join(f"1. {_format_run(*run)}" for run in own_runs))
    with chart_column:
        figures.render_figure(plot_runs((), own_runs), "own-chart")


def _run_attempt(challenge: Challenge, dataset: Dataset) -> None:
    state, rate = get_session().classroom, st.session_state["rate"]
    unused_ids = [key for key in challenge.attempt_ids if key not in state.responses]
    is_repeat = rate in dict(_list_own_runs(challenge))  # such as a double click
    if state.code and unused_ids and not is_repeat:
        membership.submit_response(unused_ids[0], rules.run_attempt(challenge, dataset, rate))


def _list_own_runs(challenge: Challenge) -> Runs:
    responses = map(get_session().classroom.responses.get, challenge.attempt_ids)
    return [(float(run.answer), run.cost) for run in responses if run and run.cost is not None]


def _summarize_runs(runs: Runs) -> str:
    if not runs:
        return "No runs."
    best_run = min(runs, key=lambda run: run[1])
    return f"{format_count(len(runs), 'run')}. The best: {_format_run(*best_run)}."


def _format_run(rate: float, cost: float) -> str:
    return f"α = {format_setting(rate)} ends at a cost of **{cost:.4g}**"
