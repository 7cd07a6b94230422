"""Live mode: its controls and models. The camera and the sightings have a module each."""

import time
from dataclasses import replace
from typing import cast

import streamlit as st

from catlr import Model, checker
from catlr.monitoring.identification import UNKNOWN, Identifier, convert_model
from catlr.sessions.live_corrections import get_corrected_checker
from catlr.sessions.live_identification import enroll_project
from catlr.sessions.live_monitor import LiveModels, LiveMonitor
from catlr.sessions.project_data import load_project_data
from catlr.sessions.projects import resolve_project_id
from catlr.ui import text
from catlr.ui.scheduler import acquire_compute_lock, show_progress
from catlr.ui.session import get_cache, get_session, require_workspace
from catlr.ui.views.live_camera import render_camera
from catlr.ui.views.live_sightings import render_sightings
from catlr.ui.views.predict import CHECKER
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
            help="The cat checker finds each cat. Only then do your images or model name it.",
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

    identifier = None
    if is_checker and session.live.identifies_cat:
        project_id = resolve_project_id(session)
    if project_id:
        identifier = _enroll_project(project_id)
    elif not is_checker:
        identifier = convert_model(selected_model)
    if identifier:
        names = [*identifier.names, UNKNOWN] if project_id else identifier.names
        options = " or ".join(map(text.quote_name, names))
        st.caption(f"The cat checker finds a cat, and then it is called {options}.")
    elif session.live.identifies_cat:
        st.info("On My pictures, name the two classes after your cats, and add images of each.")
    detector = get_corrected_checker(session)
    return LiveModels(detector, identifier, True, project_id if identifier else "")


def _enroll_project(project_id: str) -> Identifier | None:
    """Return the project's cats, enrolled again only if its images or names have changed."""
    session, objects = get_session(), get_cache().objects
    if project_id not in session.projects:
        return None
    data = load_project_data(session, project_id)
    if objects.get("enrolled_key") != data.key:
        with acquire_compute_lock(), show_progress("Learning your cats") as progress:
            identifier = enroll_project(data, objects.setdefault("cat_features", {}), progress)
        objects.update(identifier=identifier, enrolled_key=data.key)
    return cast(Identifier | None, objects["identifier"])


def _configure_monitor(models: LiveModels) -> LiveMonitor:
    session, objects = get_session(), get_cache().objects
    if "live_monitor" not in objects:
        objects["live_monitor"] = LiveMonitor(session, models)
    monitor: LiveMonitor = objects["live_monitor"]
    monitor.configure_pipeline(session, models)
    monitor.check_timeout(session, time.monotonic(), time.time())
    return monitor
