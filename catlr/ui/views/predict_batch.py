"""The Predict page's list of images: a summary, and thumbnails to sort, filter and select."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from catlr import Model
from catlr.sessions import predict_uploads
from catlr.sessions.predict_results import ImageResult, format_results_csv
from catlr.ui import drawing, text
from catlr.ui.session import get_session
from catlr.ui.widgets.components import mount_component, select_page
from catlr.ui.widgets.controls import render_confirmed_button
from catlr.ui.widgets.downloads import render_download_button

SORT_KEYS: dict[str, Callable[[ImageResult], Any]] = {
    "Newest first": lambda result: 0,  # the sort is stable
    "Highest chance first": lambda result: -result.logit,
    "Lowest chance first": lambda result: result.logit,
    "Name": lambda result: result.image.example.name.casefold(),
}


def render_summary(results: dict[str, ImageResult], models: dict[str, Model]) -> None:
    """Count the verdicts in `results`, by image id, and offer the CSV of all `models`."""
    session = get_session()
    if len(results) > 1:
        counts = Counter(result.verdict for result in results.values()).most_common()
        parts = (f"{count:,} × {text.quote_name(verdict)}" for verdict, count in counts)
        st.markdown(f"**{len(results):,} images:** {', '.join(parts)}.")

    def build_csv() -> str:
        images = [result.image for result in results.values()]
        return format_results_csv(images, session.predict.list_skipped_files(), models)

    with st.container(horizontal=True):
        render_download_button("Download as CSV", build_csv, "verdicts.csv")
        if results:
            warning = f"This deletes {text.format_count(len(results), 'image')} from this browser."
            on_clear = partial(predict_uploads.remove_images, session, list(results))
            render_confirmed_button("Clear the list", "clear-images", warning, on_clear)


def render_thumbnails(
    results: dict[str, ImageResult], selected_id: str, positive_class: str
) -> None:
    """Show one page of `results`, which are by image id, oldest first."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sort_order = st.selectbox("Sort by", list(SORT_KEYS), key="sort_order", width=200)
        verdicts = sorted({result.verdict for result in results.values()})
        verdict = st.pills("Show only", verdicts, format_func=text.escape_markdown, key="verdict")
    image_ids = [key for key in reversed(results) if verdict in (None, results[key].verdict)]
    image_ids.sort(key=lambda key: SORT_KEYS[sort_order](results[key]))

    st.caption(f"Each percentage is the chance of {text.quote_name(positive_class)}.")
    grid = st.container()
    # The key changes with the list, which returns to the first page.
    page_ids = select_page(f"results-{sort_order}-{verdict}-{len(image_ids)}", image_ids)
    tiles = [_build_tile(results[key], key, key == selected_id) for key in page_ids]
    with grid:
        mount_component("results", "results", {"tiles": tiles}, clicked=_select_image)


def _select_image(image_id: object) -> None:
    get_session().predict.selected_id = str(image_id)


def _build_tile(result: ImageResult, image_id: str, is_selected: bool) -> dict[str, object]:
    return {
        "id": image_id,
        "url": drawing.build_data_url(result.image.thumbnail),
        "name": result.image.example.name,
        "verdict": result.verdict,
        "probability": text.format_probability(result.probability),
        "isSelected": is_selected,
    }
