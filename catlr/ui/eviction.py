"""Frees the memory of idle and departed visitors. Their browsers send again what a page needs."""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from weakref import WeakSet

import streamlit as st

from catlr.features import backbone
from catlr.sessions import allocator, memory
from catlr.sessions.blobs import drop_blobs
from catlr.sessions.channel import StoreChannel
from catlr.ui import streamlit_compat

MIN_IDLE_SECONDS = 120  # after which a connected session's blobs may make room for another's
SWEEP_INTERVAL = 5  # seconds


@dataclass(eq=False)
class Visitor:
    channel: StoreChannel
    session_id: str  # Streamlit's
    clear_session: Callable[[], None]
    run_time: float = 0  # of the latest script run
    connected_time: float = 0  # when it was last seen connected


_visitors: WeakSet[Visitor] = WeakSet()
_lock = threading.Lock()


def record_activity(channel: StoreChannel) -> None:
    """Record that the current script run uses `channel`."""
    if not (visitor := st.session_state.get("visitor")):
        session_id = streamlit_compat.get_session_id()
        visitor = Visitor(channel, session_id, streamlit_compat.make_session_clearer())
        st.session_state.visitor = visitor
    visitor.run_time = visitor.connected_time = time.monotonic()
    with _lock:
        _visitors.add(visitor)


def start_eviction() -> None:
    """Drop blobs when memory is short, and free expired sessions in the background."""
    allocator.configure_allocator()
    memory.register_eviction_callback(evict_blobs)
    timeout = st.get_option("server.disconnectedSessionTTL") + SWEEP_INTERVAL
    threading.Thread(
        target=_sweep_forever, args=[timeout], name="catlr-sweeper", daemon=True
    ).start()


def evict_blobs() -> Iterator[None]:
    """Drop the blobs of disconnected and idle sessions, longest idle first; yield after each."""
    for visitor in _list_visitors():
        is_idle = time.monotonic() - visitor.run_time > MIN_IDLE_SECONDS
        is_current = visitor.session_id == streamlit_compat.get_session_id()
        if not is_current and (is_idle or not streamlit_compat.is_connected(visitor.session_id)):
            drop_blobs(visitor.channel.session)
            yield


def _list_visitors() -> list[Visitor]:
    with _lock:
        return sorted(_visitors, key=lambda visitor: visitor.run_time)


def _clear_expired_sessions(timeout: float) -> None:
    """Empty the sessions that have been disconnected for `timeout` seconds."""
    for visitor in _list_visitors():
        if streamlit_compat.is_connected(visitor.session_id):
            visitor.connected_time = time.monotonic()
        elif time.monotonic() - visitor.connected_time > timeout:
            visitor.clear_session()
            with _lock:
                _visitors.discard(visitor)


def _sweep_forever(timeout: float) -> None:
    while True:
        previous_count = len(_visitors)
        time.sleep(SWEEP_INTERVAL)
        previous_count = max(previous_count, len(_visitors))
        _clear_expired_sessions(timeout)
        if len(_visitors) < previous_count:
            gc.collect()  # a session is a reference cycle
            if not _visitors:
                backbone.release_buffers()
            allocator.trim_heap()
