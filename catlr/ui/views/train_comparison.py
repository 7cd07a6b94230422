"""The Train page's comparison of the current run with pinned runs."""

import time
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import numpy as np
import streamlit as st

from catlr import CatlrError
from catlr.io.tables import format_csv
from catlr.linear.logistic import Vector
from catlr.sessions.blobs import NotLoadedError, read_blobs
from catlr.sessions.images import FLOAT_BYTES
from catlr.sessions.serialization import Blob, compute_hash, create_blob
from catlr.sessions.state import CURVE_NAMES, Pin
from catlr.ui import figures, text
from catlr.ui.session import get_dataset, get_session, show_loading
from catlr.ui.training import RunResult
from catlr.ui.widgets.chart_export import render_chart_export

Curves = dict[str, Vector]  # by CURVE_NAMES

MAX_PINNED_RUNS = len(figures.LINE_STYLES) - 1  # the solid line is the current run's
CURRENT_RUN = "Current run"
CHART_TITLES = {"train_cost": "Training cost", "test_cost": "Test cost"}


def render_comparison(result: RunResult) -> None:
    """Show the buttons that pin runs and, once one is pinned, the charts and each run's results."""
    session = get_session()
    _remove_pins(st.session_state.pop("pins_to_remove", []))
    description, curves = _describe_run(result), _build_curves(result)
    is_pinned = any(pin.description == description for pin in session.pins.values())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Pin this run",
            icon=":material/push_pin:",
            on_click=_add_pin,
            args=[description, curves],
            disabled=is_pinned or len(session.pins) >= MAX_PINNED_RUNS,
        )
        pin_ids = list(session.pins)
        st.button("Clear pins", on_click=_remove_pins, args=[pin_ids], disabled=not pin_ids)
        st.caption(f"Pin up to {MAX_PINNED_RUNS} runs, then move a slider to compare.")
    # A removed pin keeps its row, so that a double click cannot reach the next pin's button.
    rows = sorted((session.removed_pins | session.pins).items(), key=lambda item: item[1].time)
    if not rows:
        return
    names = {pin_id: f"Pin {number}" for number, (pin_id, _) in enumerate(rows, start=1)}
    with show_loading():
        pins = {names[pin_id]: _read_curves(pin) for pin_id, pin in rows if pin_id in session.pins}
        _render_charts(dict([(CURRENT_RUN, curves), *list(pins.items())[-MAX_PINNED_RUNS:]]))
        st.markdown(_format_row(CURRENT_RUN, description, curves))
        for pin_id, pin in rows:
            name = names[pin_id]
            with st.container(horizontal=True, vertical_alignment="center"):
                if name in pins:
                    st.markdown(_format_row(name, pin.description, pins[name]), width="stretch")
                    label, key = f"Remove {name.lower()}", f"remove-{pin_id}"
                    st.button(label, key, on_click=_remove_pins, args=[[pin_id]])
                else:
                    st.button("Undo", f"undo-{pin_id}", on_click=_restore_pin, args=[pin_id])
                    st.markdown(
                        f"**{name}** is removed:  \n{text.escape_markdown(pin.description)}"
                    )


def _add_pin(description: str, curves: Curves) -> None:
    session = get_session()
    blobs = {name: create_blob(curve.astype("<f8").tobytes()) for name, curve in curves.items()}
    session.pins[compute_hash(ascii(description).encode())[:12]] = Pin(
        description, time.time(), blobs
    )
    session.removed_pins = {}


def _remove_pins(pin_ids: list[str]) -> None:
    session = get_session()
    pins = {pin_id: session.pins[pin_id] for pin_id in pin_ids if pin_id in session.pins}
    try:
        contents = read_blobs(session, (b for pin in pins.values() for b in pin.curves.values()))
    except (NotLoadedError, CatlrError):  # evicted: they are removed once they have arrived
        st.session_state.pins_to_remove = pin_ids
        return
    for pin_id, pin in pins.items():  # the browser deletes the blobs, so Undo holds new ones
        curves = {name: create_blob(contents[blob]) for name, blob in pin.curves.items()}
        session.removed_pins[pin_id] = replace(session.pins.pop(pin_id), curves=curves)


def _restore_pin(pin_id: str) -> None:
    session = get_session()
    if pin := session.removed_pins.pop(pin_id, None):
        session.pins[pin_id] = pin


def _read_curves(pin: Pin) -> Curves:
    contents = read_blobs(get_session(), pin.curves.values())
    data = {name: contents.get(pin.curves.get(name, Blob("")), b"") for name in CURVE_NAMES}
    if any(not curve or len(curve) % FLOAT_BYTES for curve in data.values()):
        raise CatlrError(f"The saved curves of “{pin.description}” are damaged. Clear the pins.")
    return {name: np.frombuffer(curve, "<f8") for name, curve in data.items()}


def _describe_run(result: RunResult) -> str:
    run, settings = result.run, result.run.settings
    seed = f", seed {settings.seed}" if settings.start == "random" else ""
    threshold = "" if result.has_default_threshold else f", threshold {result.threshold:g}"
    return (
        f"{get_dataset().name}, {settings.features}, α {run.learning_rate:g}, "
        f"λ {settings.l2:g}, {text.format_count(run.steps, 'step')}{seed}{threshold}"
    )


def _build_curves(result: RunResult) -> Curves:
    """Return the run's curves, ending in the accuracies at `result.threshold`."""
    run = result.run
    return {
        "train_cost": run.train_cost,
        "test_cost": run.test_cost,
        "train_accuracy": np.append(run.train_accuracy[:-1], result.train.accuracy),
        "test_accuracy": np.append(run.test_accuracy[:-1], result.test.accuracy),
    }


def _format_row(name: str, description: str, curves: Curves) -> str:
    return (
        f"**{name}:** {text.escape_markdown(description)}  \n"
        f"Training: cost {curves['train_cost'][-1]:.6g}, "
        f"{text.format_percent(curves['train_accuracy'][-1])} right. "
        f"Test: cost {curves['test_cost'][-1]:.6g}, "
        f"{text.format_percent(curves['test_accuracy'][-1])} right."
    )


def _render_charts(runs: dict[str, Curves]) -> None:
    for column, (field, title) in zip(st.columns(2), CHART_TITLES.items(), strict=True):
        curves = {name: run[field] for name, run in runs.items()}
        with column:
            figure = figures.plot_cost_curves(curves, title)
            figure.update_traces(line_width=5, selector={"name": CURRENT_RUN})
            figures.render_figure(figure, field)
            render_chart_export(field, field, partial(_format_curves, curves))


def _format_curves(curves: dict[str, Vector]) -> str:
    rows = zip_longest(*(curve.tolist() for curve in curves.values()), fillvalue="")
    return format_csv(["step", *curves], ((step, *row) for step, row in enumerate(rows)))
