"""The frame of every page: navigation, title, dataset selector, notices and errors."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path

import streamlit as st

from catlr import CatlrError
from catlr.datasets import course
from catlr.errors import DownloadError, LimitError
from catlr.io.paths import DATA_DIRECTORY, SITE_DIRECTORY
from catlr.sessions import projects
from catlr.sessions.blobs import NotLoadedError
from catlr.sessions.state import DEFAULT_SOURCE, OWN_SOURCE, SessionState
from catlr.ui import text
from catlr.ui.browser_store import run_with_store
from catlr.ui.query_params import PARAMETER_NAMES, apply_history_step, write_query_params
from catlr.ui.session import get_cache, get_dataset_cache, get_session, show_loading
from catlr.ui.startup import configure_process
from catlr.ui.widgets.bindings import bind_attribute, bind_value
from catlr.ui.widgets.components import mount_component
from catlr.ui.widgets.notices import expire_notices, render_notices
from catlr.ui.widgets.share import render_share_link

PAGES = {
    "home": ("catlr", None),
    "explore": ("Explore", ":material/grid_view:"),
    "train": ("Train", ":material/trending_down:"),
    "predict": ("Predict", ":material/photo_camera:"),
    "lesson": ("Lesson", ":material/school:"),
    "homework": ("Homework", ":material/code:"),
    "class": ("Class", ":material/groups:"),
    "pictures": ("My pictures", ":material/add_photo_alternate:"),
}
SOURCE_LABELS = {"starter": "Starter set", "course": "Course set"}
DATASET_PAGES = ("explore", "train", "lesson", "homework")  # others need no project's images
LOGO_PATH = DATA_DIRECTORY / "logo.svg"
HIDDEN_STYLE = "<style>.st-key-history { display: none; }</style>"
PRESENTING_STYLE = """<style>
html { font-size: max(19px, 1.4vw); }
body :is([data-testid=stHeader], .st-key-store-footer) { display: none; }
body [data-testid=stMainBlockContainer] { padding-top: 0.8rem; }
body :is([data-testid=stMainBlockContainer], [data-testid=stBottomBlockContainer]) {
  padding-inline: min(2.5rem, 4vw);
}
</style>"""

_is_routed = ContextVar("is_routed", default=False)


def run_app() -> None:
    """Run the page that the URL requests."""
    configure_process()
    st.set_page_config(page_title="catlr", page_icon=DATA_DIRECTORY / "icon.png", layout="wide")
    st.logo(LOGO_PATH, size="large")
    session = get_session()
    expire_notices()
    pages = list(map(get_page, PAGES))
    page = st.navigation(pages, position="hidden" if session.is_presenting else "top")
    if page.url_path == "lesson":
        apply_history_step(session)
    elif not page.url_path:
        _prepare_home_page(session)
    cache, view = get_cache(), (page.url_path, session.project_id)
    if cache.objects.get("view") != view:  # what the previous view needed is neither sent nor kept
        cache.objects["view"], cache.used_keys, cache.incoming = view, set(), {}
    st.html(HIDDEN_STYLE)
    mount_component("history", "history", {})
    token = _is_routed.set(True)
    try:
        run_with_store(page.run)
    finally:
        _is_routed.reset(token)


def get_page(name: str) -> st.Page:
    """Return the page for `name`, a key of PAGES."""
    title, icon = PAGES[name]
    path = SITE_DIRECTORY / "pages" / f"{name}.py"
    return st.Page(path, title=title, icon=icon, url_path=name, default=name == "home")


def render_page(name: str, title: str | None, body: Callable[[], None]) -> None:
    """Render the header, then `body`, showing any CatlrError. Every page ends with this call.

    A page with no `title` has no header, and needs no dataset.
    """
    if not _is_routed.get():  # on a cold server, a direct link to a page skips app.py
        run_app()
        return
    session = get_session()
    session.page = name
    with st.container(gap="xsmall"):  # always one element, so that nothing below it remounts
        if title:
            _ensure_source_available(session)
            _render_header(session, title)
        write_query_params(session)
        render_notices()
    try:
        with show_loading():
            body()
    except CatlrError as error:
        st.error(text.escape_markdown(str(error)))


def _prepare_home_page(session: SessionState) -> None:
    """Open Explore for a link with settings. Otherwise end presenting, which hides the menu."""
    if not session.page and PARAMETER_NAMES & st.query_params.keys():
        st.switch_page(get_page("explore"))
    if session.is_presenting:
        session.is_presenting = False
        st.rerun()


def _ensure_source_available(session: SessionState) -> None:
    was_own = session.uses_own_images
    if was_own and session.page not in DATASET_PAGES:
        return
    try:
        get_dataset_cache()
        if was_own and not session.uses_own_images:
            is_known = session.project_id in session.projects
            cause = "has too few images" if is_known else "is not saved in this browser"
            session.notices.append(f"That project {cause}, so the starter set is shown.")
    except NotLoadedError:
        pass  # the page's body shows it
    except LimitError as error:
        session.source = DEFAULT_SOURCE
        session.notices.append(f"{text.escape_markdown(str(error))} The starter set is shown.")
    except DownloadError:
        session.source = DEFAULT_SOURCE
        session.notices.append(
            f"The course set could not be downloaded. Put `{'` and `'.join(course.SHA256)}` in "
            f"`{_describe_course_directory()}` on the computer that runs this app, or upload them "
            "under My pictures."
        )


def _describe_course_directory() -> str:
    """Identify the directory to the host, without revealing the server's paths to visitors."""
    if os.environ.get("CATLR_HOME"):
        return "$CATLR_HOME/course"
    return str(course.get_directory()).replace(str(Path.home()), "~")


def _render_header(session: SessionState, title: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.title(title, anchor=False)
        _render_source_control(session)
        if session.page != "class":  # that page shows the room's own link
            popover = st.popover("Share", key="share", on_change="rerun")
            if popover.open:
                with popover:
                    render_share_link(session)
        if session.is_presenting or session.page in ("lesson", "class"):
            st.toggle("Present", session.is_presenting, **bind_attribute("is_presenting"))
    if session.is_presenting:
        st.html(PRESENTING_STYLE)


def _render_source_control(session: SessionState) -> None:
    labels = dict(SOURCE_LABELS)
    newest_id = session.project_id or "".join(session.list_project_ids()[-1:])
    project = session.projects.get(newest_id)
    if session.uses_own_images or (project and project.model):
        labels[OWN_SOURCE] = text.escape_markdown((project or session.project).name)

    def select_source(source: str) -> None:
        if source == OWN_SOURCE:
            projects.select_for_training(get_session(), newest_id)
        get_session().source = source

    st.segmented_control(
        "Data set",
        list(labels),
        format_func=labels.__getitem__,
        default=session.source,
        required=True,
        label_visibility="collapsed",
        **bind_value("source", session.source, select_source),
    )
