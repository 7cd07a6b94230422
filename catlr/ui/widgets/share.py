"""The link and QR code that open the current page on another device."""

from ipaddress import ip_address
from urllib.parse import urlencode, urlsplit

import segno
import streamlit as st

from catlr.sessions.state import DEFAULT_SOURCE, SessionState
from catlr.ui import streamlit_compat
from catlr.ui.query_params import build_query

LOCAL_LINK_NOTE = "This link works only on this computer."
NETWORK_LINK_NOTE = (
    "This is your computer's address on the local network. Cameras need https, "
    "so students who use it must upload their images."
)


def build_share_link(query: dict[str, str]) -> tuple[str, str]:
    """Return the address of the current page with exactly `query`, and a note on it or "".

    It is the address that the browser sees. A loopback host is replaced with the local network
    address if the server is reachable there.
    """
    url = urlsplit(st.context.url or "http://localhost")._replace(query=urlencode(query))
    if not _is_local_host(url.hostname):
        return url.geturl(), ""
    if st.context.ip_address:  # a container's own address is of no use outside it
        advice = "Open the app at this computer's network address, and share it from there."
    elif _is_loopback_host(st.get_option("server.address")):
        advice = "To share it, start the app without `--server.address`."
    elif _is_local_host(host := streamlit_compat.get_internal_ip() or "localhost"):
        advice = "No network address was found for it."
    else:
        url = url._replace(netloc=f"{host}:{url.port}" if url.port else host)
        return url.geturl(), NETWORK_LINK_NOTE if url.scheme == "http" else ""
    return url.geturl(), f"{LOCAL_LINK_NOTE} {advice}"


def render_share_link(session: SessionState) -> None:
    """Show the link to the current page with the settings of `session`."""
    # Default values are included, so that the link keeps its meaning if a default changes.
    query = build_query(session) | {"present": "0"}
    query.pop("project", None)  # it and its model exist only in this browser
    if session.uses_own_images:
        query["data"] = DEFAULT_SOURCE
    if query.get("model") not in ("checker", "trained"):
        query.pop("model", None)
    link, note = build_share_link(query)
    st.image(segno.make(link).png_data_uri(scale=6), alt="A QR code of the link")
    st.code(link, language=None, wrap_lines=True)
    if note:
        st.caption(note)
    if session.uses_own_images:
        st.caption("Your own images stay with you: the link opens on the starter set.")


def _is_loopback_host(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return f".{host}".endswith(".localhost")


def _is_local_host(host: str | None) -> bool:
    return host in ("0.0.0.0", "::") or _is_loopback_host(host)
