"""Live mode's list of sightings and gaps, with its corrections and its download."""

import io
import time
import zipfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import streamlit as st

from catlr import CatlrError, read_image
from catlr.io.tables import format_csv
from catlr.monitoring.config import CONFIG
from catlr.sessions import live_corrections
from catlr.sessions.blobs import read_blobs
from catlr.sessions.live_state import MAX_ENTRIES, Gap, LiveState, Sighting
from catlr.ui import drawing, text
from catlr.ui.session import get_session, show_loading
from catlr.ui.widgets.components import select_page
from catlr.ui.widgets.controls import render_confirmed_button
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
        st.warning(f"Older entries removed, to stay within that limit: {live.removed_count:,}.")
    entries = _list_entries(live)[::-1]
    if entries:
        list_area = st.container()
        page_entries = select_page("sightings", entries, PAGE_SIZE)
        with list_area, show_loading():
            _render_entries(dict(page_entries))
        ended_ids = [key for key, _ in entries if key not in live.open_ids.values()]
        with st.container(horizontal=True):
            render_download_button("Download", partial(_export_entries, live), "sightings.zip")
            count = text.format_count(len(live.sightings.keys() & ended_ids), "ended sighting")
            warning, on_clear = f"This deletes {count}.", partial(_clear_entries, ended_ids)
            render_confirmed_button("Clear the list", "clear-sightings", warning, on_clear)
    if live.false_alarms:
        st.caption(f"False alarms that the checker here is retrained on: {len(live.false_alarms)}.")
        with st.container(horizontal=True):
            model = live_corrections.get_corrected_checker(get_session())
            render_download_button("Download this checker", model.serialize, "checker.npz")
            warning = f"This deletes {text.format_count(len(live.false_alarms), 'false alarm')}."
            render_confirmed_button("Reset the checker", "reset", warning, live.false_alarms.clear)


def _list_entries(live: LiveState) -> list[tuple[str, Sighting | Gap]]:
    entries: list[tuple[str, Sighting | Gap]] = [*live.sightings.items(), *live.gaps.items()]
    return sorted(entries, key=lambda item: item[1].start_time)


def _render_entries(entries: dict[str, Sighting | Gap]) -> None:
    sightings = (entry for entry in entries.values() if isinstance(entry, Sighting))
    crops = read_blobs(get_session(), (sighting.crop for sighting in sightings))
    for entry_id, entry in entries.items():
        if isinstance(entry, Gap):
            st.caption(f":material/videocam_off: Not watching, {_format_period(entry)}")
        else:
            _render_sighting(entry_id, entry, crops[entry.crop])


def _render_sighting(sighting_id: str, sighting: Sighting, crop: bytes) -> None:
    session = get_session()
    row = st.container(horizontal=True, vertical_alignment="center")
    with suppress(CatlrError):  # a damaged crop leaves the rest of the entry
        thumbnail = drawing.resize_for_display(read_image(crop), 2 * THUMBNAIL_SIDE)
        row.image(drawing.encode_jpeg_url(thumbnail), width=THUMBNAIL_SIDE)
    with row.container(gap="xsmall"):
        period = _format_period(sighting, sighting_id in session.live.open_ids.values())
        st.markdown(f"**{text.quote_name(sighting.label)}**, {period}")
        if correction := session.live.corrections.get(sighting_id):
            st.caption(f"Corrected to {text.quote_name(correction)}.")
            return
        buttons = st.container(horizontal=True, gap="xsmall")
        for class_name, class_id in live_corrections.list_corrections(session, sighting).items():
            label = f"Wrong: {text.escape_markdown(class_name)}"
            if class_id is not None:
                label += f", add to {text.quote_name(session.projects[sighting.project_id].name)}"
            buttons.button(
                label,
                key=f"wrong-{sighting_id}-{class_id}",
                on_click=live_corrections.correct_sighting,
                args=(session, sighting_id, class_name),
            )


def _clear_entries(entry_ids: list[str]) -> None:
    live = get_session().live
    live.remove_entries(entry_ids)
    live.removed_count = 0


def _format_period(entry: Sighting | Gap, is_open: bool = False) -> str:
    today = _convert_to_local_time(time.time()).date()
    start, end = (
        f"{moment:%H:%M:%S}" if moment.date() == today else f"{moment:%d %b %H:%M:%S}"
        for moment in map(_convert_to_local_time, (entry.start_time, entry.end_time))
    )
    return f"{start} to {'now' if is_open else end}"


def _convert_to_local_time(timestamp: float) -> datetime:
    """Return the time on the browser's clock."""
    offset = timedelta(minutes=st.context.timezone_offset or 0)
    return (datetime.fromtimestamp(timestamp, UTC) - offset).replace(tzinfo=None, microsecond=0)


def _export_entries(live: LiveState) -> bytes:
    """Return a ZIP of the full-size snapshots, with a CSV index that includes the gaps."""
    snapshots = read_blobs(get_session(), (each.snapshot for each in live.sightings.values()))
    buffer, rows = io.BytesIO(), []
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, (entry_id, entry) in enumerate(_list_entries(live), start=1):
            period = list(map(_convert_to_local_time, (entry.start_time, entry.end_time)))
            if isinstance(entry, Gap):
                rows.append(["not watching", *period, "", "", ""])
                continue
            file_name = f"{number:03}.jpg"
            archive.writestr(file_name, snapshots[entry.snapshot])
            correction = live.corrections.get(entry_id, "")
            rows.append([entry.label, *period, entry.probability, file_name, correction])
        header = ["label", "start", "last_seen", "probability", "snapshot", "correction"]
        archive.writestr(INDEX_NAME, encode_text(format_csv(header, rows), INDEX_NAME))
    return buffer.getvalue()
