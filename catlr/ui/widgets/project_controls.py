"""The widgets that select, create, rename and delete a project."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from catlr import CatlrError
from catlr.sessions import projects
from catlr.sessions.blobs import require_records
from catlr.sessions.state import DEFAULT_SOURCE
from catlr.ui import text
from catlr.ui.session import get_session, require_workspace
from catlr.ui.widgets.bindings import bind_value
from catlr.ui.widgets.controls import render_confirmed_button


def render_project_controls() -> None:
    """Show the tab's project, and the ways to change it. Raises NotLoadedError."""
    session = get_session()
    require_workspace()
    project_id = projects.resolve_project_id(session)
    require_records(session, project_id)
    project = session.project
    names = {key: session.projects[key].name for key in session.list_project_ids()}
    names.setdefault(project_id, project.name)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.selectbox(
            "Project",
            list(names),
            list(names).index(project_id),
            format_func=names.__getitem__,
            label_visibility="collapsed",
            width=260,
            **bind_value("project", project_id, _select_project),
        )
        with st.popover("Rename"):
            on_rename = bind_operation(projects.rename_project)
            binding = bind_value(f"name-{project_id}", project.name, on_rename)
            st.text_input("Project name", project.name, projects.MAX_NAME_LENGTH, **binding)
        # Disabled in an empty project, so that a double click makes one.
        is_empty = not project.images and not project.class_names
        st.button("New project", on_click=_create_project, args=[project_id], disabled=is_empty)
        if project_id in session.projects:
            images = text.format_count(len(project.images), "image")
            warning = f"This deletes {text.quote_name(project.name)}, with {images} and any model."
            on_delete = bind_operation(projects.delete_project)
            render_confirmed_button("Delete", f"delete-{project_id}", warning, on_delete)


def bind_operation(operation: Callable[..., None], *arguments: Any) -> Callable[..., None]:
    """Return a callback that applies `operation` to the project that is being drawn."""
    return partial(_apply_operation, operation, get_session().project_id, *arguments)


def _apply_operation(operation: Callable[..., None], project_id: str, *arguments: Any) -> None:
    session = get_session()
    try:
        operation(session, project_id, *arguments)
    except CatlrError as error:
        session.notices.append(f"{text.escape_markdown(str(error))} Nothing was changed.")


def _select_project(project_id: str) -> None:
    session = get_session()
    if session.uses_own_images and project_id in session.projects:
        projects.select_for_training(session, project_id)
    session.project_id = project_id


def _create_project(shown_id: str) -> None:
    session = get_session()
    if session.project_id == shown_id:
        projects.create_project(session)
        session.source = DEFAULT_SOURCE if session.uses_own_images else session.source
