"""The host's view of /class. Names and the host link are each behind a deliberate click."""

import segno
import streamlit as st

from catlr import classroom
from catlr.classroom.records import RoomSnapshot
from catlr.sessions.classroom_state import ClassroomState
from catlr.ui.navigation import get_page
from catlr.ui.session import get_session
from catlr.ui.text import format_count
from catlr.ui.views.classroom import challenge, homework, membership, roster
from catlr.ui.widgets.downloads import render_download_button
from catlr.ui.widgets.share import build_share_link

CODE_STYLE = "font: 700 min(5rem, 17vw) / 1.1 monospace; letter-spacing: 0.1em"


def render_host_page() -> None:
    """Render the open tab, and poll the room."""
    with st.container(horizontal=True, vertical_alignment="center"):
        _render_counts()
        if st.button("Teach the lesson", icon=":material/school:", type="primary"):
            st.switch_page(get_page("lesson"))
    room = membership.get_status().room
    if not room:
        return
    renderers = {
        "Invite": _render_invitation,
        "Students": roster.render_roster,
        "Challenge": challenge.render_host_challenge,
        "Homework": homework.render_homework_tab,
        "Manage": _render_management,
    }
    # A change of the default resets the selection, so the end of a challenge must not change it.
    default = "Challenge" if room.challenge and room.position.page == "class" else "Invite"
    tabs = st.tabs(list(renderers), default=default, key="host_tab", on_change="rerun")
    for tab, render_tab in zip(tabs, renderers.values(), strict=True):
        if tab.open:
            with tab:
                render_tab(room)


@st.fragment(run_every=membership.HOST_POLL_INTERVAL)
def _render_counts() -> None:
    if room := membership.poll_for_changes():
        students = format_count(room.participant_count, "student")
        if absent_count := room.participant_count - room.present_count:
            students += f" ({absent_count} away)"
        st.markdown(f"Room **{room.code}** · {students} · {room.stuck_count} stuck")


def _render_invitation(room: RoomSnapshot) -> None:
    link, note = build_share_link({"code": room.code})
    code_column, qr_column = st.columns([3, 2], gap="large")
    with code_column:
        st.markdown("Scan the QR code, or open this address and enter the room code.")
        st.code(link.partition("?")[0], language=None, wrap_lines=True)
        st.html(f'<div style="{CODE_STYLE}" data-testid="room-code">{room.code}</div>')
        if room.is_locked:
            st.warning("The room is locked: nobody new can join. Unlock it under Manage.")
        if note:
            st.markdown(note)
        st.caption("To return from another browser, save your private host link under Manage.")
    qr_column.image(segno.make(link).png_data_uri(scale=10), width=340, alt="QR code to join")


def _render_management(room: RoomSnapshot) -> None:
    link_column, room_column = st.columns(2, gap="large")
    with link_column:
        _render_host_link(room)
    with room_column:
        st.subheader("The room", anchor=False)
        st.markdown(f"It expires on {room.expires_at:%d %B %Y at %H:%M} UTC, with all its data.")
        token = get_session().classroom.token
        with st.container(horizontal=True):
            render_download_button(
                "Export CSV", lambda: classroom.export_csv(token), f"room-{room.code}.csv"
            )
            st.button(
                "Unlock the room" if room.is_locked else "Lock the room",
                key="lock",
                on_click=membership.run_host_action,
                args=(classroom.set_locked, not room.is_locked),
            )
            with st.popover("Leave"):
                st.markdown("The room stays open, and only the host link leads back to it.")
                leave = membership.set_membership
                st.button("Leave the room", on_click=leave, args=[ClassroomState()])
            with st.popover("Delete"):
                st.markdown("This erases every name, answer and hand-in, and cannot be undone.")
                delete = membership.run_host_action
                st.button("Delete the room", on_click=delete, args=[classroom.delete_room])


def _render_host_link(room: RoomSnapshot) -> None:
    session = get_session()
    link, _ = build_share_link({"host": session.classroom.token})
    st.subheader("Private host link", anchor=False)
    st.markdown("Whoever has it reads the names and controls the room. Keep it off the projector.")
    render_download_button("Save the host link", lambda: f"{link}\n", f"room-{room.code}-host.txt")
    if session.is_presenting:
        st.caption("It cannot be shown while Present is on.")
    elif st.toggle("Show the host link"):  # off again whenever this tab is left
        st.code(link, language=None, wrap_lines=True)
        st.image(segno.make(link).png_data_uri(scale=4), alt="QR code of the host link")
