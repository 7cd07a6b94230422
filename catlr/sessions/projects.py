"""Edits of a project. They need no blob, so a click is applied whatever the server has loaded."""

import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from catlr.datasets.classes import normalize_class_name
from catlr.errors import CatlrError
from catlr.sessions.images import remove_features
from catlr.sessions.project_state import DEFAULT_NAME, ClassId, Project
from catlr.sessions.records import create_id
from catlr.sessions.state import DEFAULT_SOURCE, FIRST_PROJECT_ID, OWN_SOURCE, SessionState
from catlr.training.settings import Settings

MAX_NAME_LENGTH = 60
DEFAULT_FEATURES = "dinov2"  # of a new project: the most accurate with few images


def resolve_project_id(session: SessionState) -> str:
    """Return the tab's project. If it names none that exists, first select the newest."""
    if session.project_id not in session.projects:
        session.project_id = [FIRST_PROJECT_ID, *session.list_project_ids()][-1]
    return session.project_id


def ensure_project(session: SessionState, project_id: str, name: str = DEFAULT_NAME) -> Project:
    """Return the project `project_id`, which is created with `name` if it does not exist."""
    if project_id not in session.projects:
        name, settings = find_unused_name(session, name), Settings(features=DEFAULT_FEATURES)
        session.projects[project_id] = Project(name, time.time(), settings=settings)
    return session.projects[project_id]


def find_unused_name(session: SessionState, name: str) -> str:
    """Return `name`, followed by a number if a project has that name already."""
    name = " ".join(name.split())[:MAX_NAME_LENGTH] or DEFAULT_NAME
    used_names = {project.name.casefold() for project in session.projects.values()}
    candidates = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if candidate.casefold() not in used_names)


def create_project(session: SessionState) -> None:
    """Add an empty project, and select it."""
    ensure_project(session, project_id := create_id())
    session.project_id = project_id


def rename_project(session: SessionState, project_id: str, name: str) -> None:
    """Rename a project. Raises CatlrError if `name` is empty or names another."""
    name = " ".join(name.split())
    other_names = {p.name.casefold() for key, p in session.projects.items() if key != project_id}
    if not name or name.casefold() in other_names:
        raise CatlrError("Each project needs a name of its own.")
    ensure_project(session, project_id).name = name


def delete_project(session: SessionState, project_id: str) -> None:
    """Delete a project, whose image records must be loaded, and its pending uploads."""
    session.projects.pop(project_id, None)
    session.source = DEFAULT_SOURCE if session.uses_own_images else session.source
    session.uploads = {key: u for key, u in session.uploads.items() if u.project_id != project_id}


def select_for_training(session: SessionState, project_id: str) -> None:
    """Make a project the tab's dataset, and copy its settings to the tab."""
    session.source, session.project_id = OWN_SOURCE, project_id
    project = session.project
    session.settings, session.threshold = project.settings, project.threshold


def save_tab_settings(session: SessionState, project_id: str) -> None:
    """Make the run that Train shows a project's model."""
    project = ensure_project(session, project_id)
    project.settings, project.threshold = session.settings, session.threshold


def set_features(session: SessionState, project_id: str, features: str) -> None:
    """Choose the extractor of a project's model."""
    project = ensure_project(session, project_id)
    project.settings = replace(project.settings, features=features)


def rename_class(session: SessionState, project_id: str, class_id: ClassId, name: str) -> None:
    """Rename a class. Raises CatlrError if `name` is empty or names the other class."""
    project, name = ensure_project(session, project_id), " ".join(name.split())
    other_name = project.get_class_name(0 if class_id else 1)
    if normalize_class_name(name) in ("", normalize_class_name(other_name)):
        raise CatlrError("The two classes need different names.")
    project.class_names[str(class_id)] = name


def set_positive_class(session: SessionState, project_id: str, class_id: ClassId) -> None:
    """Give the class `class_id` the label 1."""
    ensure_project(session, project_id).positive_class_id = class_id


def move_images(
    session: SessionState, project_id: str, image_ids: Iterable[str], class_id: ClassId
) -> None:
    """Put the images with `image_ids` in the class `class_id`."""
    images = ensure_project(session, project_id).images
    images |= {key: replace(images[key], class_id=class_id) for key in image_ids if key in images}


def remove_images(session: SessionState, project_id: str, image_ids: list[str]) -> None:
    """Remove the images with `image_ids`, and their features."""
    project = ensure_project(session, project_id)
    for image_id in image_ids:
        project.images.pop(image_id, None)
    remove_features(project.features, image_ids)


def dismiss_reports(session: SessionState, project_id: str, report_ids: list[str]) -> None:
    """Forget the reports with `report_ids`."""
    for report_id in report_ids:
        ensure_project(session, project_id).reports.pop(report_id, None)
