"""Live mode: its controls and models. The camera and the sightings have a module each."""

import time
from dataclasses import replace

import streamlit as st

from catlr import Model, checker
from catlr.sessions.live_corrections import get_corrected_checker
from catlr.sessions.live_monitor import LiveModels, LiveMonitor
from catlr.sessions.projects import resolve_project_id
from catlr.ui import text
from catlr.ui.session import get_cache, get_session, require_workspace
from catlr.ui.views.live_camera import render_camera
from catlr.ui.views.live_sightings import render_sightings
from catlr.ui.views.predict import CHECKER, get_project_model
from catlr.ui.widgets.backbone_status import check_backbone
from catlr.ui.widgets.bindings import bind_attribute, bind_value


def render_live_mode(models: dict[str, Model], choice: str) -> None:
    """Show the camera, labelled by the first of `models`, which Predict's `choice` selected.

    The other models add their probabilities.
    """
    require_workspace()
    (_, selected_model), *other_models = models.items()
    camera_column, side_column = st.columns([3, 2], gap="medium")
    with side_column:
        live_models = _render_controls(selected_model, choice)
    if not live_models:
        return
    with camera_column:  # first, so that it notices any change after the list below is drawn
        render_camera(_configure_monitor(live_models), dict(other_models))
    with side_column:
        render_sightings()


def _render_controls(selected_model: Model, choice: str) -> LiveModels | None:
    live, slider_area = get_session().live, st.container()
    with st.container(horizontal=True):
        st.toggle(
            "Which cat",
            live.identifies_cat,
            help="The cat checker finds each cat. Only then does your model say which one it is.",
            **bind_attribute("live.identifies_cat"),
        )
        st.toggle("Chime", live.plays_chime, **bind_attribute("live.plays_chime"))
    with st.container():  # always one element, whatever it shows
        models = _select_models(selected_model, choice)
    if not models:
        return None
    sensitivity = live.sensitivity or min(99, max(1, round(100 - 100 * models.detector.threshold)))
    slider_area.slider(
        "Sensitivity",
        1,
        99,
        sensitivity,
        format="%d%%",
        help="Higher misses less, and raises more false alarms.",
        **bind_value("sensitivity", sensitivity, lambda value: setattr(live, "sensitivity", value)),
    )
    return replace(models, detector=replace(models.detector, threshold=1 - sensitivity / 100))


def _select_models(selected_model: Model, choice: str) -> LiveModels | None:
    """Return None if Which cat lacks the checker: alone, a model would name an empty room."""
    session = get_session()
    is_checker, project_id = choice == CHECKER, choice if choice in session.projects else ""
    if not is_checker and not session.live.identifies_cat:
        return LiveModels(selected_model, project_id=project_id)
    if not check_backbone(checker().extractor, "Which cat gives no verdict without it."):
        return None

    identity_model = None if is_checker else selected_model
    if is_checker and session.live.identifies_cat:
        if resolve_project_id(session) in session.projects:
            identity_model = get_project_model(session.project_id)
            project_id = session.project_id if identity_model else ""
        else:
            st.info("On My pictures, name the two classes after your cats, and add images of each.")
    if identity_model:
        names = " or ".join(map(text.quote_name, identity_model.classes[::-1]))
        st.caption(f"The cat checker finds a cat, and then it is called {names}.")
    return LiveModels(get_corrected_checker(session), identity_model, True, project_id)


def _configure_monitor(models: LiveModels) -> LiveMonitor:
    session, objects = get_session(), get_cache().objects
    if "live_monitor" not in objects:
        objects["live_monitor"] = LiveMonitor(session, models)
    monitor: LiveMonitor = objects["live_monitor"]
    monitor.configure_pipeline(session, models)
    monitor.check_timeout(session, time.monotonic(), time.time())
    return monitor
