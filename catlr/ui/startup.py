"""Process-wide settings, applied when the app starts and never on import."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import streamlit as st
from threadpoolctl import threadpool_limits

from catlr.classroom.cleanup import clean_up_forever
from catlr.ui import eviction, streamlit_compat


def configure_process() -> None:
    """Apply the settings. Called on every run, because Streamlit may reload its options."""
    st.set_option("client.showErrorDetails", "none")  # Community Cloud overrides config.toml
    _configure_libraries()


@cache
def _configure_libraries() -> None:
    eviction.start_eviction()
    streamlit_compat.defer_fragment_runs()
    streamlit_compat.ignore_clicks_in_timer_requests()
    streamlit_compat.ignore_fragment_requests_of_previous_page()
    if streamlit_compat.has_server():
        threading.Thread(target=clean_up_forever, name="catlr-rooms", daemon=True).start()
    # With one BLAS thread, a heavy job leaves the other cores to other sessions. The call gets its
    # own thread because threadpoolctl retains its caller, and a script thread retains its session.
    with ThreadPoolExecutor(1) as executor:
        executor.submit(threadpool_limits, 1, "blas")
