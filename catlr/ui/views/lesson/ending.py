"""Steps 13 and 14: the limit of one neuron, and the recap."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from catlr.io.images import INPUT_SIZE
from catlr.io.tables import format_csv
from catlr.lesson import logic_gates
from catlr.lesson.context import LessonContext
from catlr.lesson.handout import build_handout
from catlr.sessions.lesson_state import Answer
from catlr.ui import drawing, figures
from catlr.ui.navigation import get_page
from catlr.ui.views.lesson.markup import format_card, format_group
from catlr.ui.views.lesson.questions import is_withheld_from_student, list_shown_answers
from catlr.ui.views.lesson.slide import Slide, format_task
from catlr.ui.widgets.downloads import render_download_button
from catlr.ui.widgets.homework import render_homework_download


def render_xor(slide: Slide) -> None:
    """Show what a neuron learns for a selected logic gate."""
    label = format_task("Choose what to learn")
    names = logic_gates.GATE_NAMES
    name = slide.controls.pills(label, names, default="OR", required=True, wrap=True)
    slide.render_chart(_plot_gate, name, alt=f"The four inputs of {name}, and the learned regions")
    slide.render_claim(logic_gates.train_gate(name).claim)


def render_recap(slide: Slide) -> None:
    """Show the whole method with this dataset's numbers, the visitor's score, and the downloads."""
    run, answers = slide.context.run, list_shown_answers(slide.context)
    is_withheld = is_withheld_from_student("test-accuracy")
    test_result = "not revealed yet" if is_withheld else f"{run.test_accuracy[-1]:.1%} right"
    cards = {
        "1. Unroll": ("x = pixels / 255", f"{INPUT_SIZE:,} numbers"),
        "2. Forward": ("a = σ(wᵀx + b)", "a chance"),
        "3. Cost": ("J = mean loss", f"{run.train_cost[0]:.3f} at first"),
        "4. Backward": ("dz = a − y", "the slopes dw, db"),
        "5. Update, and repeat": ("w ← w − α dw", f"until J = {run.train_cost[-1]:.3g}"),
        "6. Test on new images": ("Is a > 0.5?", test_result),
    }
    boxes = (format_card(title, f"<b>{rule}</b>", value) for title, (rule, value) in cards.items())
    slide.figure.html(format_group(boxes, "recap"))
    if answers:
        correct_count = sum(answer.is_correct for answer in answers.values())
        slide.render_claim(
            f"Your guesses and answers: **{correct_count} of {len(answers)}** right."
        )
    with slide.controls:
        st.page_link(get_page("homework"), label="**Now write the neuron yourself**")
        with st.container(horizontal=True):
            render_homework_download()
            render_download_button("Printable handout", build_handout, "handout.html")
            if answers:
                render_download_button("My answers", lambda: _format_answers(answers), "lesson.csv")


def _format_answers(answers: dict[str, Answer]) -> str:
    rows = [
        (
            question_id,
            answer.prompt,
            answer.option,
            "right" if answer.is_correct else f"wrong: it is {answer.correct_option}",
        )
        for question_id, answer in answers.items()
    ]
    return format_csv(["topic", "question", "answer", "result"], rows)


def _plot_gate(context: LessonContext, name: str) -> go.Figure:
    gate = logic_gates.train_gate(name)
    values = np.linspace(-0.3, 1.3, 49)
    grid = np.stack(np.meshgrid(values, values))  # (2, x₂, x₁)
    regions = go.Heatmap(
        x=values,
        y=values,
        z=gate.predict(grid.reshape(2, -1)).reshape(grid.shape[1:]).round(3),
        zmin=0,
        zmax=1,
        zsmooth="best",
        colorscale=[[0, "#a9cff3"], [0.5, "#f4f4f4"], [1, "#f7c08e"]],
        colorbar={"title": {"text": "a"}, "tickvals": [0, 0.5, 1], "thickness": 14},
    )
    points = go.Scatter(
        x=logic_gates.INPUTS[0],
        y=logic_gates.INPUTS[1],
        text=[f"{label:g}" for label in gate.y],
        mode="markers+text",
        textfont={"color": "black", "size": 24},
        marker={
            "size": 44,
            "color": np.where(gate.y, drawing.ORANGE, drawing.BLUE),
            "symbol": np.where(gate.y, "circle", "square"),
        },
    )
    axis = {"tickvals": [0, 1], "range": values[[0, -1]], "zeroline": False, "showgrid": False}
    return figures.build_figure([regions, points], "Input x₁", "Input x₂", xaxis=axis, yaxis=axis)
