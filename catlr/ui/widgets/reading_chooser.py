"""The choice among the readings of an uploaded dataset, each shown with a few of its images."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from weakref import WeakKeyDictionary

import streamlit as st
from PIL import Image

from catlr.datasets.readings import (
    MAX_LISTED_COUNT,
    NO_COLUMN,
    AmbiguousDatasetError,
    Reading,
    ReadingOptions,
)
from catlr.errors import CatlrError
from catlr.io.images import INPUT_SIDE, read_image, resize_to_input
from catlr.ui import drawing, text

THUMBNAIL_COUNT, THUMBNAIL_GAP = 4, 4  # images of each class; pixels

_strip_urls: WeakKeyDictionary[Reading, dict[str, str]] = WeakKeyDictionary()  # by class name


def render_reading_chooser(
    error: AmbiguousDatasetError,
    on_choose: Callable[[ReadingOptions], None],
    on_cancel: Callable[[], None],
) -> None:
    """Show the readings of `error`. The callbacks run before the page's next run."""
    st.warning(f"**Which classes should it learn?** {text.escape_markdown(error.cause)}")
    grid = st.grid(min_column_width=300)
    for index, reading in enumerate(error.readings[:MAX_LISTED_COUNT]):
        with grid.container(border=True):
            _render_reading(reading, f"reading-{index}", on_choose)
    st.button("Cancel the upload", key="reading-cancel", on_click=on_cancel)


def _render_reading(
    reading: Reading, key: str, on_choose: Callable[[ReadingOptions], None]
) -> None:
    options, classes = reading.options, list(reading.class_sizes)
    st.markdown(f"**Labels from {text.escape_markdown(reading.source)}**")
    if options.label_column == NO_COLUMN:
        st.caption("No table gives the labels.")
    if options.image_column:
        st.caption(f"The column {text.quote_name(options.image_column)} names the images.")
    if options.split_column == NO_COLUMN:
        st.caption("No column gives the split.")
    elif options.split_column:
        st.caption(f"The column {text.quote_name(options.split_column)} gives the split.")
    if len(classes) > 2:
        label = f"Two of its {len(classes):,} classes"
        classes = st.multiselect(label, classes, classes[:2], key=f"{key}-classes")
    for name in classes[:2]:
        size = text.format_count(reading.class_sizes[name], "image")
        st.markdown(f"{text.quote_name(name)}: {size}")
        st.image(_get_strip_url(reading, name))
    if len(reading.class_sizes) > 2 and len(classes) == 2:
        options = replace(options, classes=tuple(classes))
    st.button(
        f"Use {' and '.join(map(text.quote_name, classes))}" if len(classes) == 2 else "Pick two",
        key=key,
        disabled=len(classes) != 2,
        on_click=on_choose,
        args=[options],
    )


def _get_strip_url(reading: Reading, class_name: str) -> str:
    """Return a row of thumbnails from throughout the class. An unreadable image leaves a gap."""
    urls = _strip_urls.setdefault(reading, {})
    if class_name not in urls:
        files = [file for file, name in reading.class_names.items() if name == class_name]
        stride = INPUT_SIDE + THUMBNAIL_GAP
        strip = Image.new("RGBA", (THUMBNAIL_COUNT * stride - THUMBNAIL_GAP, INPUT_SIDE))
        for index, file in enumerate(
            files[:: len(files) // THUMBNAIL_COUNT or 1][:THUMBNAIL_COUNT]
        ):
            with suppress(CatlrError):
                pixels = resize_to_input(read_image(file.read()))
                strip.paste(Image.fromarray(pixels), (index * stride, 0))
        urls[class_name] = drawing.encode_png_url(strip)
    return urls[class_name]
