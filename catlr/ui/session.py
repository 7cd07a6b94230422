"""Access to the current visitor's session state, caches and dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import streamlit as st

from catlr import Dataset, load_dataset
from catlr.sessions.blobs import NotLoadedError, require_records
from catlr.sessions.caches import DatasetCache, SessionCache, get_session_cache
from catlr.sessions.channel import StoreChannel
from catlr.sessions.project_data import load_project_data
from catlr.sessions.state import BUILT_IN_SOURCES, DEFAULT_SOURCE, SessionState
from catlr.ui import eviction
from catlr.ui.query_params import read_query_params

LOADING_MESSAGE = "Opening your saved work…"


def get_session() -> SessionState:
    """Return the current session's state, initialized from the URL on first use."""
    return get_channel().session


def get_channel() -> StoreChannel:
    """Return the current session's connection to the browser's workspace."""
    channel: StoreChannel | None = st.session_state.get("channel")  # once: a lookup is slow
    if channel is None:
        query = st.query_params.to_dict()
        channel = StoreChannel(read_query_params(SessionState(), query))
        st.session_state.update(opening_query=query, channel=channel)
    eviction.record_activity(channel)
    return channel


def get_opening_query() -> dict[str, str]:
    """Return the query parameters with which the current session was opened."""
    get_channel()
    return dict(st.session_state.opening_query)


def get_cache() -> SessionCache:
    """Return the current session's runtime objects."""
    return get_session_cache(get_session())


def require_workspace() -> None:
    """Raise NotLoadedError, which ends the page, until the browser's saved work has arrived."""
    require_records(get_session())


def is_workspace_loaded() -> bool:
    """Return whether the browser's saved work has arrived. If not, a rerun follows when it has."""
    get_cache().requested_scopes.add("")
    return "" in get_cache().loaded_scopes


@contextmanager
def show_loading() -> Iterator[None]:
    """End the block with a caption if it needs saved work that is still arriving."""
    try:
        yield
    except NotLoadedError:
        count = len(get_cache().incoming)
        st.caption(f"{LOADING_MESSAGE} {count:,} parts to go." if count > 100 else LOADING_MESSAGE)


@st.cache_resource(max_entries=len(BUILT_IN_SOURCES), show_spinner="Getting the images…")
def load_built_in_dataset(name: str) -> DatasetCache:
    """Load a built-in dataset once for all sessions. Raises DownloadError."""
    return DatasetCache(load_dataset(name))


def get_dataset_cache() -> DatasetCache:
    """Return the selected dataset with its cached results. Raises CatlrError or NotLoadedError.

    If it is a project with too few images, the starter set is selected instead.
    """
    session = get_session()
    if session.uses_own_images:
        if dataset_cache := load_project_data(session, session.project_id).dataset_cache:
            return dataset_cache
        session.source = DEFAULT_SOURCE
    return load_built_in_dataset(session.source)


def get_dataset() -> Dataset:
    """Return the selected dataset."""
    return get_dataset_cache().dataset


def update_settings(**changes: Any) -> None:
    """Replace fields of the session's Settings. Raises CatlrError on an invalid value."""
    session = get_session()
    session.settings = replace(session.settings, **changes)
