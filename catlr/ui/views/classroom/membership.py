"""Keeping a session and its room in step: reading it, sending responses, and leaving."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from catlr import CatlrError, classroom
from catlr.classroom.errors import AccessError
from catlr.classroom.records import Presence, Response, RoomSnapshot
from catlr.sessions.classroom_state import IDENTIFIER_PATTERN, ClassroomState
from catlr.sessions.state import SessionState
from catlr.ui.session import get_cache, get_session
from catlr.ui.text import escape_markdown
from catlr.ui.views.classroom import broadcast

HOST_POLL_INTERVAL = 1  # seconds
MEMBERSHIP_ENDED = "You are no longer in the room: it has closed, or you were removed from it."


@dataclass
class SyncStatus:
    """What this server session knows of the database. It starts empty after a reload."""

    room_id: str = ""
    room: RoomSnapshot | None = None
    error: str = ""  # empty while the database answers
    saved_ids: frozenset[str] | None = None  # of the responses in the database
    saved_presence: Presence = field(default_factory=lambda: Presence(step=0))  # equals none
    rendered_version: object = None
    position_lock: threading.Lock = field(default_factory=threading.Lock)


def get_status() -> SyncStatus:
    """Return the session's SyncStatus."""
    objects, room_id = get_cache().objects, get_session().room_id
    status: SyncStatus = objects.get("classroom") or SyncStatus()
    # The visitor may have changed rooms, in this tab or in another.
    if status.room_id != room_id:
        status = SyncStatus(room_id)
        broadcast.unsubscribe()
    objects["classroom"] = status
    return status


def is_follower() -> bool:
    """Return whether the visitor is a student who follows the host."""
    state = get_session().classroom
    return bool(state.code) and not state.is_host and state.is_following


def set_membership(state: ClassroomState) -> None:
    """Take part in the room of `state`, and keep the others. An empty `state` leaves the room."""
    session = get_session()
    if state.code:
        session.rooms.setdefault(state.id, state)
    else:
        session.rooms.pop(session.room_id, None)
    session.room_id = state.id if state.code else ""
    get_status()  # which ends the previous room's subscription


def sync_room(refresh: bool = False) -> SyncStatus:
    """Poll the room and send a student's changes. If the room or the student is gone, leave it.

    `refresh` bypasses the process's cache. Raises nothing: a failure is in the result's `error`.
    """
    session, status = get_session(), get_status()
    state = session.classroom
    try:
        if state.code:
            status.room, status.error = classroom.poll_room(state.code, state.token, refresh)
            if not state.is_host and not status.error:
                _send_changes(session, status)
    except AccessError as error:
        set_membership(ClassroomState())
        # Only a verified member learns the cause, which tells whether a room has this code.
        session.notices.append(str(error) if status.room else MEMBERSHIP_ENDED)
    except CatlrError as error:
        status.error = str(error)
    return get_status()


def submit_response(question_id: str, response: Response) -> None:
    """Record a student's first response to a question. `sync_room` sends it until it is stored."""
    get_session().classroom.responses.setdefault(question_id, response)
    if sync_room().error:
        st.rerun()  # only a full run saves to the browser, which must now hold the response


def run_host_action(action: Callable[..., None], *arguments: Any) -> None:
    """Call `action` with the host's token and `arguments`. A failure becomes a notice."""
    session = get_session()
    try:
        action(session.classroom.token, *arguments)
    except CatlrError as error:
        session.notices.append(f"That change was not saved. {escape_markdown(str(error))}")
    sync_room(refresh=True)


def get_version() -> object:
    """Return a value that changes when the whole page must be rendered again."""
    status = get_status()
    if is_follower():  # their fragment draws everything but the notices
        return status.error
    shows_lock = get_session().classroom.is_host and status.room and status.room.is_locked
    return broadcast.get_version(status.room, status.error), shows_lock


def poll_for_changes() -> RoomSnapshot | None:
    """In a fragment: return the room, or rerun the page if it is out of date."""
    status = sync_room()
    if get_version() != status.rendered_version:
        st.rerun()
    return status.room


def _send_changes(session: SessionState, status: SyncStatus) -> None:
    state = session.classroom
    if status.saved_ids != state.responses.keys():
        sent = dict(state.responses)
        valid = {key: sent[key] for key in filter(IDENTIFIER_PATTERN.fullmatch, sent)}
        with broadcast.pause_broadcast():
            stored = classroom.save_responses(state.token, valid)
        state.responses.update(stored)
        for key in sent.keys() - stored.keys():  # such as a run after its challenge has ended
            state.responses.pop(key, None)
        status.saved_ids = frozenset(stored)
    presence = Presence(None if state.is_following else session.lesson.step, state.is_stuck)
    if presence != status.saved_presence:
        classroom.set_presence(state.token, presence)
        status.saved_presence = presence
