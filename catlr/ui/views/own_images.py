"""The first step of My pictures: collecting the images of a project's two classes."""

from functools import partial

import streamlit as st

from catlr.datasets.readings import ReadingOptions
from catlr.sessions import projects
from catlr.sessions.blobs import read_blobs
from catlr.sessions.images import decode_pixels
from catlr.sessions.project_state import ClassId, Project
from catlr.sessions.uploads import apply_upload
from catlr.ui import text
from catlr.ui.scheduler import schedule_reading
from catlr.ui.session import get_cache, get_channel, get_session, show_loading
from catlr.ui.widgets import components, controls
from catlr.ui.widgets.bindings import bind_value
from catlr.ui.widgets.downloads import render_download_button
from catlr.ui.widgets.intake import render_file_intake
from catlr.ui.widgets.notices import export_project
from catlr.ui.widgets.project_controls import bind_operation
from catlr.ui.widgets.reading_chooser import render_reading_chooser

FILES, WEBCAM, ARCHIVE = INPUT_METHODS = ("Files", "Webcam", "ZIP or .h5")


def render_collection() -> str:
    """Show the two classes and the ways to add images. Return the selected one of INPUT_METHODS."""
    session = get_session()
    project, project_id = session.project, session.project_id
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("1. Collect", anchor=False)
        input_method = st.segmented_control(
            "Add images from",
            INPUT_METHODS,
            default=FILES,
            required=True,
            key="input_method",
            label_visibility="collapsed",
            persist_state="session",
        )
    with st.container():  # always one element, so that the classes below never remount
        if input_method == ARCHIVE:
            prompt = (
                "Drop a ZIP or tar of a dataset, one ZIP for each class, or both course .h5 files."
            )
            outcome = " It becomes a new project." if project.images else ""
            render_file_intake("archive", prompt + outcome, project_id)
        elif input_method == WEBCAM:
            data = {"classes": project.classes, "classIds": project.class_ids}
            components.mount_component("capture", "capture", data | {"projectId": project_id})
        _render_reports(project)
        with show_loading():
            _render_ambiguous_upload()
    for column, label in zip(st.columns(2, border=True), (1, 0), strict=True):
        with column:
            _render_class(project, label, has_intake=input_method == FILES)
    with st.container(horizontal=True):
        on_swap = bind_operation(projects.set_positive_class, project.class_ids[0])
        st.button("Swap the classes", on_click=on_swap)
        if project.images:
            build_zip = partial(export_project, session, project_id)
            render_download_button("Download as a ZIP", build_zip, "pictures.zip")
    return input_method


def _render_ambiguous_upload() -> None:
    session, cache = get_session(), get_cache()
    if not session.ambiguous_uploads:
        return
    upload_id, upload = min(session.ambiguous_uploads.items())
    if upload_id not in cache.ambiguities:  # a reading has been chosen, or the session is new
        with get_channel().lock:
            apply_upload(session, upload_id, upload, schedule_reading)
        st.rerun()

    def choose_reading(options: ReadingOptions) -> None:
        cache.reading_options[upload_id] = options
        cache.ambiguities.pop(upload_id, None)

    def cancel_upload() -> None:
        session.ambiguous_uploads.pop(upload_id, None)
        cache.ambiguities.pop(upload_id, None)

    render_reading_chooser(cache.ambiguities[upload_id], choose_reading, cancel_upload)


def _render_reports(project: Project) -> None:
    reports = dict(sorted(project.reports.items()))
    controls.render_skipped_files(
        [file for report in reports.values() for file in report.skipped],
        bind_operation(projects.dismiss_reports, list(reports)),
        [note for report in reports.values() for note in report.notes],
    )


def _render_class(project: Project, label: int, has_intake: bool) -> None:
    project_id, class_id = get_session().project_id, project.class_ids[label]
    name, key = project.classes[label], f"{project_id}-{class_id}"
    title = "The class to look for (y = 1)" if label else "The other class (y = 0)"
    on_rename = bind_operation(projects.rename_class, class_id)
    st.text_input(title, name, **bind_value(f"class-{key}", name, on_rename))
    if has_intake:
        render_file_intake("class", f"Drop images of “{name}” here.", project_id, class_id)
    # Newest first, so that a new image appears on the first page.
    if image_ids := project.list_image_ids(class_id)[::-1]:
        marked_ids = _render_gallery(project, image_ids, key)
        _render_actions(project.class_ids[1 - label], name, image_ids, marked_ids, key)


def _render_gallery(project: Project, image_ids: list[str], key: str) -> list[str]:
    """Show one page of the images with `image_ids`. Return the ids of the marked ones."""
    marked_ids = st.session_state.setdefault(f"marked-{key}", set())
    marked_ids.intersection_update(image_ids)
    st.markdown(f"**{len(image_ids):,}** in this class. Click to mark.")
    grid = st.container()
    page_ids = components.select_page(f"gallery-{key}", image_ids)
    images = {image_id: project.images[image_id] for image_id in page_ids}
    with grid, show_loading():
        contents = read_blobs(get_session(), (image.pixels for image in images.values()))
        tiles = {
            i: (image.name, decode_pixels(contents[image.pixels])) for i, image in images.items()
        }
        components.render_gallery(
            f"gallery-{key}",
            tiles,
            marked_ids,
            lambda i: marked_ids.symmetric_difference_update({i}),
        )
    return list(marked_ids)


def _render_actions(
    other_class_id: ClassId, name: str, image_ids: list[str], marked_ids: list[str], key: str
) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            f"Move {len(marked_ids):,} marked",
            key=f"move-{key}",
            help="To the other class.",
            disabled=not marked_ids,
            on_click=bind_operation(projects.move_images, marked_ids, other_class_id),
        )
        for label, ids, action in (
            (f"Remove {len(marked_ids):,} marked", marked_ids, "remove"),
            ("Remove all", image_ids, "clear"),
        ):
            warning = (
                f"This deletes {text.format_count(len(ids), 'image')} of {text.quote_name(name)}."
            )
            on_remove = bind_operation(projects.remove_images, ids)
            controls.render_confirmed_button(label, f"{action}-{key}", warning, on_remove, not ids)
