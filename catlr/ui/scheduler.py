"""Slow work on a page: one heavy job runs at a time, and shows its progress."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from catlr.parallel import ProgressCallback

WAIT_NOTICE_INTERVAL = 0.7  # seconds
PROGRESS_INTERVAL = 0.2  # seconds
MAX_LIGHT_FILE_COUNT = 8

_compute_lock = threading.RLock()  # shared by all sessions, so that their light work stays fast


@contextmanager
def acquire_compute_lock(is_heavy: bool = True) -> Iterator[None]:
    """Run the block once no other session runs a heavy job; immediately if not `is_heavy`."""
    if not is_heavy:
        yield
        return
    notice = st.empty()
    start_time = time.monotonic()
    while not _compute_lock.acquire(timeout=WAIT_NOTICE_INTERVAL):
        elapsed = time.monotonic() - start_time
        message = f"Waiting for another visitor's job ({elapsed:.0f} s)…"
        notice.info(message, icon=":material/timer:")
    try:
        notice.empty()
        yield
    finally:
        _compute_lock.release()


@contextmanager
def show_progress(title: str) -> Iterator[ProgressCallback]:
    """Yield a callback that draws a throttled progress bar, which is removed after the block."""
    placeholder = st.empty()
    last_update_time = time.monotonic()

    def update_progress(done_count: int, total_count: int) -> None:
        nonlocal last_update_time
        if time.monotonic() - last_update_time > PROGRESS_INTERVAL:
            last_update_time = time.monotonic()
            label = f"{title}: {done_count:,} of {total_count:,}"
            placeholder.progress(done_count / total_count, label)

    try:
        yield update_progress
    finally:
        placeholder.empty()


@contextmanager
def schedule_reading(file_count: int) -> Iterator[ProgressCallback]:
    """The ReadScheduler of the pages: many files are a heavy job."""
    is_heavy = file_count > MAX_LIGHT_FILE_COUNT
    with acquire_compute_lock(is_heavy), show_progress("Reading images") as progress:
        yield progress
