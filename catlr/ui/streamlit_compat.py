"""Every use of a private Streamlit API.

Each has a contract test in tests/ui, which fails if the API changes.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from streamlit import net_util, runtime
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import RerunData, get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_run_context import ThreadState

RUNNER_RETRY_DELAY = 0.005  # seconds
TRIGGER_FIELDS = ("trigger_value", "json_trigger_value")  # of a button, and of a component


def get_session_id() -> str:
    """Return the id of the current Streamlit session, or "" outside a script run."""
    context = get_script_run_ctx()
    return context.session_id if context else ""


def is_connected(session_id: str) -> bool:
    """Return whether a session's browser is connected. Without a server, every one counts."""
    return not runtime.exists() or runtime.get_instance().is_active_session(session_id)


def has_server() -> bool:
    """Return whether a server runs the script. AppTest has only a mock in its place."""
    return runtime.exists() and type(runtime.get_instance()) is runtime.Runtime


def is_fragment_run() -> bool:
    """Return whether the current run executes only fragments."""
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


class FragmentHandle:
    """Lets any thread run the fragment that was executing when the handle was created.

    The fault: only a browser can start a run, so the public way to show a change is to poll.
    """

    def __init__(self) -> None:
        context: Any = get_script_run_ctx()
        self.session_id: str = context.session_id
        self.request = RerunData(
            query_string=context.query_string,
            page_script_hash=context.page_script_hash,
            context_info=context.context_info,
            fragment_id=ThreadState.get().fragment_id,
        )

    def request_run(self, interrupts: bool) -> None:
        """Start a run from the server's event loop, if `find_session` succeeds there."""

        def start_run() -> None:
            if session := self.find_session(interrupts):
                request = replace(self.request, is_fragment_scoped_rerun=interrupts)
                session._create_scriptrunner(request)  # as patched by defer_fragment_runs

        runtime.get_instance().stopped.get_loop().call_soon_threadsafe(start_run)  # type: ignore[attr-defined]

    def find_session(self, interrupts: bool) -> AppSession | None:
        """Return the session if its page is open and, unless a run `interrupts`, idle."""
        info = runtime.get_instance()._session_mgr.get_active_session_info(self.session_id)
        if not info or not info.session.has_fragment(self.request.fragment_id or ""):
            return None
        return info.session if interrupts or info.session._scriptrunner is None else None


def has_change_outside_fragment() -> bool:
    """Return whether the current fragment run also carries a click or an edit from outside it.

    The fault: the browser merges simultaneous events into one request, which runs only their
    fragment, so the rest of the page does not show the change.
    """
    context: Any = get_script_run_ctx()
    state = context.session_state._state
    return bool(context.fragment_ids_this_run) and any(
        metadata.fragment_id not in context.fragment_ids_this_run
        and widget_id in state._new_widget_state.states
        and state._widget_changed(widget_id)
        for widget_id, metadata in list(state._new_widget_state.widget_metadata.items())
    )


def is_history_navigation() -> bool:
    """Return whether the browser's Back or Forward started the current run."""
    context = get_script_run_ctx()
    return bool(context and context.is_history_navigation)


def make_session_clearer() -> Callable[[], None]:
    """Return a function that frees all that the current session holds, from any thread.

    The fault: Streamlit keeps an expired session until another one disconnects.
    """
    context: Any = get_script_run_ctx()
    state, fragments = context.session_state._state, context.fragment_storage

    def clear_session() -> None:
        state.clear()
        state._new_widget_state.widget_metadata.clear()  # its callbacks hold the visitor's data
        fragments.clear()

    return clear_session


def defer_fragment_runs() -> None:
    """Make a fragment run wait until the previous run's output has reached the event loop.

    The fault: if a fragment's timer fires just as a run ends, Streamlit replaces that run's
    ScriptRunner and discards its remaining output. On a busy server, pages stay half drawn.
    """
    create_runner = AppSession._create_scriptrunner

    def create_runner_when_idle(session: AppSession, rerun_data: RerunData) -> None:
        if session._scriptrunner is None:  # the runner's last event resets it
            create_runner(session, rerun_data)
        elif not session._scriptrunner.request_rerun(rerun_data):
            retry = partial(retry_if_connected, session, rerun_data)
            asyncio.get_running_loop().call_later(RUNNER_RETRY_DELAY, retry)

    def retry_if_connected(session: AppSession, rerun_data: RerunData) -> None:
        if is_connected(session.id):
            create_runner_when_idle(session, rerun_data)

    AppSession._create_scriptrunner = create_runner_when_idle  # type: ignore[method-assign, assignment]


def ignore_clicks_in_timer_requests() -> None:
    """Count a click once if a fragment's timer fires just after it.

    The fault: the browser includes the click in the timer's request, and again in its own.
    """
    request_rerun = AppSession.request_rerun

    def request_rerun_without_clicks(session: AppSession, request: ClientState | None) -> None:
        if request and request.is_auto_rerun:
            widgets = request.widget_states.widgets
            for index in reversed(range(len(widgets))):
                if widgets[index].WhichOneof("value") in TRIGGER_FIELDS:
                    del widgets[index]
        request_rerun(session, request)

    AppSession.request_rerun = request_rerun_without_clicks  # type: ignore[method-assign, assignment]


def ignore_fragment_requests_of_previous_page() -> None:
    """Drop a fragment's request that the browser sent before it learned of a page change.

    The fault: Streamlit announces a run of the previous page, which leaves the new one blank.
    """
    request_rerun = AppSession.request_rerun
    # By session: the page at the time of its latest full request, and the page that this named.
    page_changes: WeakKeyDictionary[AppSession, tuple[str, str]] = WeakKeyDictionary()

    def request_rerun_unless_stale(session: AppSession, request: ClientState | None) -> None:
        page_hash = session._pages_manager.current_page_script_hash
        if request and not request.fragment_id:
            page_changes[session] = page_hash, request.page_script_hash
        elif request and request.page_script_hash:
            previous_hash, requested_hash = page_changes.get(session, ("", ""))
            if session._scriptrunner and requested_hash and page_hash == previous_hash:
                page_hash = requested_hash  # its run has not reached st.navigation yet
            if request.page_script_hash != page_hash:
                return
        request_rerun(session, request)

    AppSession.request_rerun = request_rerun_unless_stale  # type: ignore[method-assign, assignment]


def get_internal_ip() -> str | None:
    """Return this computer's IPv4 address on the local network."""
    return net_util.get_internal_ip()
