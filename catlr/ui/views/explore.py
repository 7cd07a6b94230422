"""The sections of the Explore page."""

from functools import partial

import numpy as np
import streamlit as st

from catlr import Dataset
from catlr.datasets.example import Example
from catlr.io.images import INPUT_SHAPE, INPUT_SIZE, Pixels, unroll
from catlr.sessions.serialization import compute_hash
from catlr.ui import drawing, text
from catlr.ui.session import get_dataset_cache, get_session
from catlr.ui.widgets import components, downloads

TABLE_ROW_COUNT = 384  # the values of two rows of pixels


def select_example(dataset: Dataset) -> Example:
    """Show the gallery with its filters, and return the selected example."""
    splits = {"Training": dataset.train, "Test": dataset.test}
    with st.container(horizontal=True):
        is_linked_test_image = get_session().image_id in map(_get_image_id, dataset.test.examples)
        st.session_state.setdefault("split", "Test" if is_linked_test_image else "Training")
        split = splits[st.segmented_control("Split", splits, key="split", required=True) or ""]
        labels = split.labels
        filters: dict[str, int | None] = {"All": None}
        for label in (1, 0):
            class_name = text.escape_markdown(dataset.classes[label])
            filters[f"{class_name} ({np.sum(labels == label):,})"] = label
        choice = st.segmented_control(
            f"Class, of {text.format_count(len(split), 'image')}", filters, default="All"
        )
    selected_label = filters.get(choice or "All")
    examples = [example for example in split.examples if selected_label in (None, example.label)]

    by_id = {_get_image_id(example): example for example in examples}
    selected = by_id.get(get_session().image_id)
    if selected is None:
        first_page = (examples or split.examples)[: components.GALLERY_PAGE_SIZE]
        selected = max(first_page, key=lambda example: example.label)  # the first positive, if any
    grid = st.container()
    page_ids = components.select_page("gallery", list(by_id))
    images = {key: (by_id[key].name, by_id[key].pixels) for key in page_ids}
    with grid:
        on_click = partial(get_session().set_field, "image_id")
        components.render_gallery("gallery", images, [_get_image_id(selected)], on_click)
    st.caption(text.escape_markdown(" ".join(dataset.notes)))
    return selected


def render_example(example: Example, dataset: Dataset) -> bool:
    """Show `example` in the pixel inspector, and return whether values are divided by 255."""
    name = text.escape_markdown(example.name)
    class_name = text.quote_name(dataset.classes[example.label])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{name}** is {class_name}, so y = {example.label}. Click a pixel.", width="stretch"
        )
        is_normalized = st.toggle("Divide by 255", key="divided", persist_state="session")
    components.render_inspector(example.pixels, is_normalized, _get_pixel(), _store_pixel)
    return is_normalized


def render_summary(dataset: Dataset) -> None:
    """Show the shapes of X and Y, and each class's mean training image."""
    st.subheader("All the images at once", anchor=False)
    table_rows = [
        f"| {name} | ({INPUT_SIZE}, {len(split)}) | (1, {len(split)}) |"
        for name, split in (("Training", dataset.train), ("Test", dataset.test))
    ]
    st.markdown(
        "Each vector is one column of X, and its label is one entry of Y.\n\n"
        "| | X | Y |\n|---|---|---|\n" + "\n".join(table_rows)
    )
    for column, label in zip(st.columns(2), (1, 0), strict=True):
        mean_image = get_dataset_cache().results.get_or_compute(
            ("mean", label), partial(_compute_mean_image, dataset, label)
        )
        with column:
            caption = f"The mean {text.quote_name(dataset.classes[label])} in training"
            drawing.render_pixels(mean_image, caption)


def render_vector_table(example: Example, is_normalized: bool) -> None:
    """Show the unrolled values of `example`, starting at the pixel held in the inspector."""
    import pandas as pd  # imported late, so that a cold server shows the images first

    st.subheader("The vector, value by value", anchor=False)
    values = unroll(example.pixels)
    row, column, channel = np.unravel_index(np.arange(INPUT_SIZE), INPUT_SHAPE)
    table = pd.DataFrame(
        {
            "row": row,
            "column": column,
            "channel": pd.Categorical.from_codes(channel, pd.Index(["red", "green", "blue"])),
            "value": values / 255 if is_normalized else values,
        }
    ).rename_axis("index")
    start = 3 * _get_pixel()
    st.caption(f"From index {start}: the pixel in row {row[start]}, column {column[start]}.")
    value_column = st.column_config.NumberColumn(format="%.2f" if is_normalized else "%d")
    rows = table.iloc[start : start + TABLE_ROW_COUNT]
    st.dataframe(rows, height=320, column_config={"value": value_column})
    label = f"Download all {INPUT_SIZE:,} values"
    downloads.render_download_button(label, table.to_csv, "vector.csv")


def _get_pixel() -> int:
    return int(st.session_state.get("pixel", components.CENTER_PIXEL))


def _store_pixel(pixel: object) -> None:
    if isinstance(pixel, int) and 0 <= 3 * pixel < INPUT_SIZE:
        st.session_state.pixel = pixel


def _get_image_id(example: Example) -> str:
    # The name distinguishes duplicates, which share a pixel hash.
    return compute_hash(f"{example.name!a}{example.pixel_hash}".encode())[:10]


def _compute_mean_image(dataset: Dataset, label: int) -> Pixels:
    mean = dataset.train.pixels[dataset.train.labels == label].mean(axis=0)
    return np.asarray(mean.round(), dtype=np.uint8)
