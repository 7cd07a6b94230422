"""Downloads that travel as blobs of the workspace's exchange.

st.download_button puts the file at a /media URL, which needs no cookie and which any other
session's run may delete. Here a click stays in the component's state, which is sent with every
rerun, until the browser has the file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from catlr.cache import Cache
from catlr.errors import CatlrError
from catlr.sessions.blobs import NotLoadedError
from catlr.sessions.serialization import create_blob
from catlr.ui.session import get_cache, get_channel
from catlr.ui.widgets.components import mount_component


def render_download_button(
    label: str, build_contents: Callable[[], str | bytes], file_name: str, key: str | None = None
) -> None:
    """Show a button that saves the result of `build_contents` as `file_name`.

    Args:
        label: Plain text.
        build_contents: Called once per click, and again after a NotLoadedError. Text is saved as
            UTF-8. The message of a CatlrError is shown beside the button.
        file_name: The suggested name.
        key: Needed if `file_name` varies, or occurs twice on the page.
    """
    key = f"download-{key or file_name}"
    data: dict[str, Any] = {"key": key, "label": label, "fileName": file_name}

    def queue_download() -> None:
        contents = build_contents()
        encoded = encode_text(contents, file_name) if isinstance(contents, str) else contents
        get_channel().session.downloads[request_id] = create_blob(encoded)

    match st.session_state.get(key, {}).get("request"):
        case {"id": str(request_id)}:
            try:  # the cache makes a retry wait for the build that is under way
                with suppress(NotLoadedError):
                    queued = get_cache().objects.setdefault(key, Cache(1))
                    queued.get_or_compute(request_id, queue_download)
            except CatlrError as error:
                data["failure"] = {"id": request_id, "message": str(error)}
            data["reply"] = get_channel().build_reply()  # a fragment's run sends no other
    mount_component("download", key, data, width="content", request=lambda _: None)


def encode_text(contents: str, file_name: str) -> bytes:
    """Return `contents` as UTF-8, with a byte order mark if Excel would garble it without one."""
    needs_bom = file_name.endswith(".csv") and not contents.isascii()
    return contents.encode("utf-8-sig" if needs_bom else "utf-8")
