"""The controls of the Train page."""

from dataclasses import dataclass, replace

import streamlit as st

from catlr import CatlrError, Run, Settings
from catlr.features.registry import get_extractor
from catlr.linear.learning_rate import compute_automatic_rate
from catlr.linear.logistic import compute_cost
from catlr.sessions import projects
from catlr.sessions.memory import reserve_temporarily
from catlr.sessions.training_job import TrainingJob
from catlr.training.matrices import FeatureMatrices
from catlr.training.solver import solve_matrices
from catlr.ui import text
from catlr.ui.scheduler import acquire_compute_lock
from catlr.ui.session import get_dataset_cache, get_session, update_settings
from catlr.ui.training import resume_run, stop_run
from catlr.ui.widgets import controls
from catlr.ui.widgets.backbone_status import check_backbone
from catlr.ui.widgets.project_controls import bind_operation

MAX_LIGHT_UNKNOWN_COUNT = 600  # a larger solve is a heavy job, and runs only on request


@dataclass(frozen=True)
class SolveResult:
    cost: float | None = None  # at the exact minimum
    error_message: str = ""  # why `cost` is None


def resolve_settings() -> Settings:
    """Return the session's settings, falling back on pixels while the backbone is unavailable."""
    settings = get_session().settings
    extractor = get_extractor(settings.features)
    if not check_backbone(extractor, "This run uses pixels."):
        return replace(settings, features="pixels")
    return settings


def render_features_control() -> None:
    """Show the choice of feature extractor for the session's settings."""
    features = get_session().settings.features
    controls.render_features_control(
        "features", features, lambda name: update_settings(features=name)
    )


def render_settings(job: TrainingJob) -> None:
    """Show the sliders, the initialization and the presets."""
    if job.settings.learning_rate is None:
        automatic_rate = compute_automatic_rate(job.data, job.settings.l2)
        controls.render_setting_slider("learning_rate", automatic_rate, " (automatic)")
    else:
        controls.render_setting_slider("learning_rate")
    controls.render_setting_slider("steps")
    controls.render_setting_slider("l2")
    controls.render_start_control()
    controls.render_presets()
    session = get_session()
    if session.uses_own_images:
        project = session.project
        st.button(
            f"Save this run to {text.quote_name(project.name)}",
            key="save-run",
            help="Its settings and threshold replace those of the project's model.",
            disabled=(session.settings, session.threshold) == (project.settings, project.threshold),
            on_click=bind_operation(projects.save_tab_settings),
        )


def render_stop_or_resume(run: Run, is_streaming: bool) -> None:
    """Show the progress of an unfinished `run`, with a button that stops or resumes it."""
    status, action = ("Training", "Stop") if is_streaming else ("Stopped", "Resume")
    step_count = run.settings.steps
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(run.steps / step_count, f"{status}: step {run.steps:,} of {step_count:,}")
        st.button(
            action, type="primary", on_click=stop_run if is_streaming else resume_run, args=[run]
        )


def find_minimum_cost(data: FeatureMatrices, l2: float) -> float | None:
    """Return the cost at the exact minimum; None if it was not requested or was not found."""
    if l2 == 0:  # there is usually no minimum
        return None
    is_heavy = min(data.X.shape) > MAX_LIGHT_UNKNOWN_COUNT
    if is_heavy and not st.toggle("Find the exact minimum"):
        return None
    result = get_dataset_cache().minima.get_or_compute(
        (data.features, l2), lambda: _solve_for_cost(data, l2, is_heavy)
    )
    if result.cost is None:
        st.caption(result.error_message)
    return result.cost


def _solve_for_cost(data: FeatureMatrices, l2: float, is_heavy: bool) -> SolveResult:
    workspace_bytes = 6 * 8 * min(data.X.shape) * len(data.y)  # six float64 (unknowns, m) arrays
    with (
        acquire_compute_lock(is_heavy),
        reserve_temporarily(get_session(), "solve", workspace_bytes),
    ):
        try:
            model = solve_matrices(data, l2)
        except CatlrError as error:
            return SolveResult(error_message=str(error))
    logits = model.w @ data.X + model.b
    return SolveResult(cost=float(compute_cost(logits, data.y, model.w, l2)))
