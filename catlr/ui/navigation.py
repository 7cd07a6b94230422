"""The frame of every page: navigation, title, dataset selector, notices and errors."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path

import streamlit as st

from catlr import CatlrError
from catlr.datasets import course
from catlr.errors import DownloadError
from catlr.io.paths import DATA_DIRECTORY, SITE_DIRECTORY
from catlr.sessions.state import DEFAULT_SOURCE, OWN_SOURCE, SessionState
from catlr.ui import text
from catlr.ui.browser_store import sync_browser_store
from catlr.ui.query_params import PARAMETER_NAMES, apply_history_step, write_query_params
from catlr.ui.session import get_cache, get_dataset_cache, get_session
from catlr.ui.startup import configure_process
from catlr.ui.widgets.bindings import bind_attribute
from catlr.ui.widgets.components import mount_component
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
SOURCE_LABELS = {"starter": "Starter set", "course": "Course set", OWN_SOURCE: "My pictures"}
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
    pages = list(map(get_page, PAGES))
    page = st.navigation(pages, position="hidden" if session.is_presenting else "top")
    if page.url_path == "lesson":
        apply_history_step(session)
    elif not page.url_path:
        _prepare_home_page(session)
    st.html(HIDDEN_STYLE)
    mount_component("history", "history", {})
    token = _is_routed.set(True)
    try:
        with sync_browser_store():
            page.run()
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
        while session.notices:
            st.warning(session.notices.pop(0))
    try:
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
    own_dataset = get_cache().own_dataset
    if session.uses_own_images and not own_dataset:
        session.source = DEFAULT_SOURCE
    try:
        get_dataset_cache()
    except DownloadError:
        session.source = OWN_SOURCE if own_dataset else DEFAULT_SOURCE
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
    st.segmented_control(
        "Data set",
        [source for source in SOURCE_LABELS if source != OWN_SOURCE or get_cache().own_dataset],
        format_func=SOURCE_LABELS.__getitem__,
        default=session.source,
        required=True,
        label_visibility="collapsed",
        **bind_attribute("source"),
    )
