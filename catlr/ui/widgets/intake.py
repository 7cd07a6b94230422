"""The widget that takes files in. The browser saves them as uploads, which the server applies."""

import streamlit as st

from catlr.sessions.project_state import ClassId
from catlr.sessions.upload_state import TargetName
from catlr.sessions.uploads import TARGETS
from catlr.ui.widgets.components import mount_component

PRIVACY_NOTICE = (
    "Your images and other work are saved in this browser until you clear them. The server that "
    "runs this app works on a copy in its memory, and drops it within minutes after you leave. "
    "The app never writes your images to the server's disk, logs them, or shows them to anyone "
    "else."
)
USAGE_STATISTICS_NOTICE = (
    "This server also sends usage statistics to Streamlit, such as which widgets a page draws. "
    "They contain no images."
)


def render_file_intake(
    target: TargetName, label: str, project_id: str = "", class_id: ClassId = 0
) -> None:
    """Show a drop zone for `target`, captioned with the plain text `label`."""
    options = TARGETS[target]
    data = {
        "destination": {"target": target, "project_id": project_id, "class_id": class_id},
        "label": label,
        "maxFileSize": options.size_limit.value * options.size_limit.scale,
        "isSingle": options.is_single,
        "isIndivisible": options.is_indivisible,
    }
    mount_component("intake", f"intake-{target}-{project_id}-{class_id}", data)


def render_privacy_notice() -> None:
    """Say where a visitor's images go, and whether this server reports usage statistics."""
    reports_usage = st.get_option("browser.gatherUsageStats")
    st.caption(f"{PRIVACY_NOTICE} {USAGE_STATISTICS_NOTICE}" if reports_usage else PRIVACY_NOTICE)
