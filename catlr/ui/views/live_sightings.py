"""Live mode's list of sightings and gaps, with its corrections and its download."""

import io
import math
import time
import zipfile
from datetime import UTC, datetime, timedelta
from functools import partial

import streamlit as st

from catlr import CatlrError, read_image
from catlr.io.tables import format_csv
from catlr.monitoring.config import CONFIG
from catlr.sessions import live_corrections
from catlr.sessions.live_monitor import MAX_ENTRIES
from catlr.sessions.live_state import Gap, LiveState, Sighting
from catlr.ui import drawing, text
from catlr.ui.session import get_session
from catlr.ui.widgets.downloads import encode_text, render_download_button

INDEX_NAME = "sightings.csv"
PAGE_SIZE = 6
THUMBNAIL_SIDE = 96  # pixels


def render_sightings() -> None:
    """Show the sightings and the gaps, the latest first."""
    live = get_session().live
    st.subheader("Sightings", anchor=False)
    st.caption(
        f"A sighting starts when frames agree, and ends after {CONFIG.end_timeout:.0f} s out of "
        f"view. The latest {MAX_ENTRIES} are kept in this browser."
    )
    if live.removed_count:
        st.warning(f"Older entries removed, to stay within the limits: {live.removed_count:,}.")
    entries = _list_entries(live)[::-1]
    if entries:
        _render_entries(entries)
        with st.container(horizontal=True):
            render_download_button("Download", partial(_export_entries, live), "sightings.zip")
            st.button("Clear the list", on_click=_clear_entries)
    if live.false_alarms:
        st.caption(f"False alarms that the checker here is retrained on: {len(live.false_alarms)}.")
        with st.container(horizontal=True):
            model = live_corrections.get_corrected_checker(get_session())
            render_download_button("Download this checker", model.serialize, "checker.npz")
            st.button("Reset the checker", on_click=live.false_alarms.clear)


def _list_entries(live: LiveState) -> list[Sighting | Gap]:
    entries: list[Sighting | Gap] = [*live.sightings, *live.gaps]
    return sorted(entries, key=lambda entry: entry.start_time)


def _render_entries(entries: list[Sighting | Gap]) -> None:
    list_area, page_count, page = st.container(), math.ceil(len(entries) / PAGE_SIZE), 1
    if page_count > 1:
        page = st.pagination(page_count, max_visible_pages=5, key=f"sightings-of-{page_count}")
    with list_area:
        for entry in entries[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]:
            if isinstance(entry, Gap):
                st.caption(f":material/videocam_off: Not watching, {_format_period(entry)}")
            else:
                _render_sighting(entry)


def _render_sighting(sighting: Sighting) -> None:
    thumbnail = drawing.resize_for_display(read_image(sighting.crop), 2 * THUMBNAIL_SIDE)
    row = st.container(horizontal=True, vertical_alignment="center")
    row.image(drawing.encode_jpeg_url(thumbnail), width=THUMBNAIL_SIDE)
    with row.container(gap="xsmall"):
        st.markdown(f"**{text.quote_name(sighting.label)}**, {_format_period(sighting)}")
        if sighting.correction:
            st.caption(f"Corrected to {text.quote_name(sighting.correction)}.")
            return
        buttons = st.container(horizontal=True, gap="xsmall")
        for class_name in live_corrections.list_corrections(get_session(), sighting):
            buttons.button(
                f"Wrong: {text.escape_markdown(class_name)}",
                key=f"wrong-{sighting.start_time}-{sighting.label}-{class_name}",
                on_click=_correct_sighting,
                args=(sighting, class_name),
            )


def _correct_sighting(sighting: Sighting, class_name: str) -> None:
    session = get_session()
    try:
        live_corrections.correct_sighting(session, sighting, class_name)
    except CatlrError as error:
        session.notices.append(text.escape_markdown(str(error)))


def _clear_entries() -> None:
    live = get_session().live
    live.sightings = [sighting for sighting in live.sightings if sighting.is_open]
    live.gaps, live.removed_count = [], 0


def _format_period(entry: Sighting | Gap) -> str:
    today = _convert_to_local_time(time.time()).date()
    start, end = (
        f"{moment:%H:%M:%S}" if moment.date() == today else f"{moment:%d %b %H:%M:%S}"
        for moment in map(_convert_to_local_time, (entry.start_time, entry.end_time))
    )
    return f"{start} to {'now' if isinstance(entry, Sighting) and entry.is_open else end}"


def _convert_to_local_time(timestamp: float) -> datetime:
    """Return the time on the browser's clock."""
    offset = timedelta(minutes=st.context.timezone_offset or 0)
    return (datetime.fromtimestamp(timestamp, UTC) - offset).replace(tzinfo=None, microsecond=0)


def _export_entries(live: LiveState) -> bytes:
    """Return a ZIP of the full-size snapshots, with a CSV index that includes the gaps."""
    buffer, rows = io.BytesIO(), []
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, entry in enumerate(_list_entries(live), start=1):
            period = list(map(_convert_to_local_time, (entry.start_time, entry.end_time)))
            if isinstance(entry, Gap):
                rows.append(["not watching", *period, "", "", ""])
                continue
            file_name = f"{number:03}.jpg"
            archive.writestr(file_name, entry.snapshot)
            rows.append([entry.label, *period, entry.probability, file_name, entry.correction])
        header = ["label", "start", "last_seen", "probability", "snapshot", "correction"]
        archive.writestr(INDEX_NAME, encode_text(format_csv(header, rows), INDEX_NAME))
    return buffer.getvalue()
