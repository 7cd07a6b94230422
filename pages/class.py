"""Class: open a room for a live lesson, or join one."""

from catlr.ui.navigation import render_page
from catlr.ui.session import get_session, is_workspace_loaded, require_workspace
from catlr.ui.views.classroom import entry, follower, following, host, membership, student


def render_body() -> None:
    require_workspace()
    state = get_session().classroom
    if not state.code or entry.get_invited_code():
        entry.render_entry()
    elif state.is_host:
        host.render_host_page()
    else:
        student.render_student_page()
    entry.render_other_rooms()


if is_workspace_loaded():
    entry.apply_host_link()
    if not entry.get_invited_code():
        following.follow_room("class")
if membership.is_follower() and not entry.get_invited_code():
    render_page("class", None, follower.render_follower_page)
else:
    render_page("class", "Class", render_body)
