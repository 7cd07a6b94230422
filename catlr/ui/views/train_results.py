"""What the Train page reports about a run."""

from functools import partial

import streamlit as st

from catlr.io.tables import format_csv
from catlr.models.export import export_onnx
from catlr.training.diagnosis import diagnose_run
from catlr.ui import drawing, figures, text
from catlr.ui.query_params import MAX_THRESHOLD, MIN_THRESHOLD
from catlr.ui.session import get_dataset
from catlr.ui.training import RunResult
from catlr.ui.views.train_comparison import render_comparison
from catlr.ui.widgets.bindings import bind_attribute
from catlr.ui.widgets.chart_export import render_chart_export
from catlr.ui.widgets.downloads import render_download_button
from catlr.ui.widgets.formulas import FORMULAS, render_formulas

MAX_ERRORS_SHOWN = 12
CURVE_NAMES = ("train_cost", "test_cost", "train_accuracy", "test_accuracy")
STREAMING_NOTE = "The results appear when the run ends, or when you stop it."


def render_summary(result: RunResult) -> None:
    """Show the accuracies, the test accuracy's interval and baseline, and the diagnosis."""
    test = result.test
    low, high = map(text.format_percent, test.interval)
    majority_class = text.quote_name(test.classes[test.baseline.label])
    has_duplicates = test.group_count < test.image_count
    sample = text.format_count(test.group_count, "group" if has_duplicates else "image")
    metrics = {
        "Training accuracy": text.format_percent(result.train.accuracy),
        "Test accuracy": text.format_percent(test.accuracy),
        f"95% interval on {sample}": f"{low} to {high}",
        f"Always {majority_class}": text.format_percent(test.baseline.accuracy),
    }
    if not result.has_default_threshold:
        metrics["Threshold"] = f"{result.threshold:g}"
    with st.container(horizontal=True, gap="medium"):
        for label, value in metrics.items():
            st.metric(label, value, width="content")
    diagnosis = diagnose_run(result.run, result.train, test)
    st.markdown(f"**{diagnosis.name}:** {diagnosis.evidence}.")
    if test.notes:
        st.caption(" ".join(test.notes))


def render_detail_tabs(result: RunResult, is_streaming: bool) -> None:
    """Show the tabs below the player. Only the open one is computed."""
    evaluating_renderers = {
        "Compare runs": render_comparison,
        "Confusion matrix": _render_confusion_matrix,
        "Mistakes": _render_errors,
    }
    renderers = evaluating_renderers | {
        "Maths and code": lambda _: render_formulas(*FORMULAS),
        "Download": _render_downloads,
    }
    tabs = st.tabs(list(renderers), key="details", on_change="rerun")
    for tab, (name, render_tab) in zip(tabs, renderers.items(), strict=True):
        if tab.open and is_streaming and name in evaluating_renderers:
            tab.caption(STREAMING_NOTE)
        elif tab.open:
            with tab.container():
                render_tab(result)


def _render_confusion_matrix(result: RunResult) -> None:
    test, threshold = result.test, result.threshold
    counts = test.confusion_matrix
    chart_column, text_column = st.columns([3, 2], gap="large")
    with chart_column:
        figures.render_figure(figures.plot_confusion_matrix(counts, test.classes), "confusion")
    with text_column:
        binding = bind_attribute("threshold")
        st.slider("Threshold", MIN_THRESHOLD, MAX_THRESHOLD, threshold, 0.01, **binding)
        st.markdown(
            f"The model says {text.quote_name(test.classes[1])} above {threshold:g}, and so gets "
            f"**{counts.trace():,} of {text.format_count(test.image_count, 'test image')}** right. "
            "A higher threshold trades false alarms for misses. Predict and the downloaded model "
            "use it too."
        )
        header = ["label", *(f"predicted {name}" for name in test.classes)]
        rows = [[name, *row] for name, row in zip(test.classes, counts.tolist(), strict=True)]
        render_chart_export("confusion", "confusion-matrix", partial(format_csv, header, rows))


def _render_errors(result: RunResult) -> None:
    error_indices = result.test.error_indices
    class_names = [text.quote_name(name) for name in result.test.classes]
    summary = f"It gets {text.format_count(len(error_indices), 'test image')} wrong."
    st.markdown(summary + (" The most confident come first." if len(error_indices) > 1 else ""))
    grid = st.grid(min_column_width=150)
    for index in error_indices[:MAX_ERRORS_SHOWN]:
        example = get_dataset().test.examples[index]
        probability = text.format_probability(result.test.probabilities[index])
        caption = f"Is {class_names[example.label]}; {probability} {class_names[1]}"
        with grid:
            drawing.render_pixels(example.pixels, caption)


def _render_downloads(result: RunResult) -> None:
    def format_history() -> str:
        curves = [getattr(result.run, name).tolist() for name in CURVE_NAMES]
        steps = range(result.run.steps + 1)
        return format_csv(["step", *CURVE_NAMES], zip(steps, *curves, strict=True))

    with st.container(horizontal=True):
        render_download_button("Download the model", lambda: result.model.serialize(), "model.npz")
        render_download_button("Download as ONNX", lambda: export_onnx(result.model), "model.onnx")
        render_chart_export("player", "history", format_history, "Download the history")
    if not result.has_default_threshold:
        st.caption(f"The model's threshold is {result.threshold:g}; the history's is always 0.5.")
