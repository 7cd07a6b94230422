"""/class outside a room: join one, open one, or return through a host link."""

import secrets

import streamlit as st

from catlr import CatlrError, classroom
from catlr.classroom.errors import AccessError, DatabaseUnavailableError
from catlr.classroom.identifiers import (
    MAX_NAME_LENGTH,
    RETURN_CODE_LENGTH,
    generate_token,
    normalize_code,
)
from catlr.classroom.limits import ROOM_LIFETIME, find_client_address
from catlr.classroom.records import Position
from catlr.sessions.classroom_state import ClassroomState
from catlr.ui.session import get_cache, get_opening_query, get_session
from catlr.ui.text import escape_markdown, format_count, quote_name
from catlr.ui.views.classroom.following import get_shared_source
from catlr.ui.views.classroom.membership import set_membership

MAX_CODE_INPUT_LENGTH = 20


def apply_host_link() -> None:
    """Make the visitor the host of the room in `?host=`, once per session."""
    session, token = get_session(), get_opening_query().get("host")
    if not token or get_cache().objects.get("is_link_applied"):
        return
    try:
        set_membership(ClassroomState(classroom.find_room_code(token), token, is_host=True))
    except DatabaseUnavailableError as error:
        session.notices.append(f"{error} Open the host link again in a moment.")
        return
    except AccessError:
        session.notices.append("This host link is incomplete, or its room is closed.")
    get_cache().objects["is_link_applied"] = True


def get_invited_code() -> str:
    """Return the code in `?code=` if the visitor has yet to join that room.

    If this browser is in that room already, as its host or as a student, it returns there instead.
    """
    code = normalize_code(get_opening_query().get("code", ""))[:MAX_CODE_INPUT_LENGTH]
    if not code or get_cache().objects.get("is_link_applied"):
        return ""
    if room := _find_room(code):
        _select_room(room)
    return "" if room else code


def render_other_rooms() -> None:
    """Render a button for each room that this browser is in, besides the current one."""
    session = get_session()
    with st.container(horizontal=True):
        for room_id, room in session.rooms.items():
            if room.code and room_id != session.room_id:
                role = "its host" if room.is_host else quote_name(room.name)
                label = f"Return to room {room.code} as {role}"
                st.button(label, f"room-{room_id}", on_click=_select_room, args=[room])


def render_entry() -> None:
    """Render the student's form beside the teacher's button."""
    student_column, teacher_column = st.columns(2, gap="large")
    with student_column:
        _render_join_form()
    with teacher_column, st.container(border=True):
        st.subheader("Teach a class", anchor=False)
        st.markdown(
            "Students follow your step of the lesson and vote on its questions. You see the votes "
            "arrive, reveal answers, and set a learning-rate challenge. Nobody needs an account."
        )
        if st.button("Open a room"):
            _create_room()
        st.caption(f"A room expires {_format_lifetime()} after it opens.")


def _render_join_form() -> None:
    with st.form("join"):
        st.subheader("Join a room", anchor=False)
        code = st.text_input(
            "Room code", get_invited_code(), max_chars=MAX_CODE_INPUT_LENGTH, autocomplete="off"
        )
        name = st.text_input("Your name", max_chars=MAX_NAME_LENGTH, autocomplete="off")
        if st.form_submit_button("Join", type="primary"):
            _join_room(code, name)
        st.caption("This server stores your name and answers. Only your teacher sees your name.")


def _join_room(code: str, name: str) -> None:
    # A double click starts two runs, and may stop the first just after it has added the student.
    # So both use one token, which is dropped only after the membership is set.
    code, tokens = normalize_code(code), get_cache().objects.setdefault("join_tokens", {})
    token = tokens.setdefault(code, generate_token())
    if room := _find_room(code):
        tokens.clear()
        _enter_room(room)
    client = st.session_state.setdefault("rate_limit_id", secrets.token_hex()), _get_address()
    try:
        if len(code) == RETURN_CODE_LENGTH:
            code, name = classroom.redeem_return_code(code, token, *client)
        else:
            code, name = classroom.join_room(code, name, token, *client)
    except CatlrError as error:
        st.error(escape_markdown(str(error)))
        return
    if (previous := _find_room(code)) and not previous.is_host:  # the return code replaces it
        get_session().rooms.pop(previous.id, None)
    _select_room(ClassroomState(code, token, name=name))
    tokens.clear()
    st.rerun()


def _get_address() -> str | None:
    forwarded_headers = st.context.headers.get_all("X-Forwarded-For")
    return find_client_address(st.context.ip_address, forwarded_headers)


def _create_room() -> None:
    position = Position("class", 1, get_shared_source())
    try:
        code, token = classroom.create_room(position, _get_address())
    except CatlrError as error:
        st.error(escape_markdown(str(error)))
    else:
        _enter_room(ClassroomState(code, token, is_host=True))


def _find_room(code: str) -> ClassroomState | None:
    rooms = get_session().classroom, *get_session().rooms.values()
    return next((room for room in rooms if code and room.code == code), None)


def _select_room(state: ClassroomState) -> None:
    set_membership(state)
    get_cache().objects["is_link_applied"] = True


def _enter_room(state: ClassroomState) -> None:
    _select_room(state)
    st.rerun()


def _format_lifetime() -> str:
    days, hours = divmod(ROOM_LIFETIME.value, 24)
    return format_count(ROOM_LIFETIME.value, "hour") if hours else format_count(days, "day")
