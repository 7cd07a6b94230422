"""Browser components: the ES modules in catlr/ui/frontend. They draw and capture, with no maths.

To add one, write frontend/<name>.js (see component.js) and optionally frontend/<name>.css, then
call `mount_component("<name>", ...)`.
"""

import base64
import hashlib
import math
from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import plotly
import streamlit as st
import streamlit.components.v1 as components_v1
from PIL import Image

from catlr.errors import CatlrError
from catlr.io.images import Pixels
from catlr.ui.drawing import encode_jpeg_url
from catlr.ui.widgets.bindings import make_callback

FRONTEND_DIRECTORY = Path(__file__).parent.parent / "frontend"
GALLERY_PAGE_SIZE = 24
CENTER_PIXEL = 32 * 64 + 32

Item = TypeVar("Item")

ENTRY_POINT = """
const loading = importModule(new URL("{url}", document.baseURI).href);
export default async (component) =>
  (await loading).default({{ ...component, data: component.data[0] }});"""


def mount_component(
    name: str,
    key: str,
    data: dict[str, Any],
    *,
    width: Literal["stretch", "content"] = "stretch",
    **handlers: Callable[[Any], object],
) -> None:
    """Render frontend/<name>.js.

    Args:
        name: The module's file name, without ".js".
        key: The widget key.
        data: JSON-serializable data for the module's default export.
        width: Whether to fill the container.
        handlers: By event name, a function to call with the value of `setTriggerValue(event, …)`.
    """

    def make_event_callback(event: str) -> Callable[[], None]:
        return make_callback(key, lambda values: handlers[event](values[event]))

    directory_url = serve_directory(FRONTEND_DIRECTORY, version=_hash_modules())
    component = st.components.v2.component(
        f"catlr_{name}",
        js=_read_loader() + ENTRY_POINT.format(url=f"{directory_url}/{name}.js"),
        isolate_styles=False,
    )
    callbacks: dict[str, Any] = {
        f"on_{event}_change": make_event_callback(event) for event in handlers
    }
    # In a list, since Streamlit would import pandas to search a dict's values for dataframes.
    component(key=key, data=[data], width=width, **callbacks)


def render_style_sheets() -> None:
    """Send every component's CSS, as one constant element that the browser caches."""
    st.html(f"<style>{_read_style_sheets()}</style>")


def encode_base64(data: bytes) -> str:
    """Return `data` as text for `decodeBase64` in frontend/base64.js."""
    return base64.b64encode(data).decode()


def decode_frame(url: object) -> bytes:
    """Return the JPEG in the data URL `url`. Raises CatlrError if its base64 is invalid."""
    try:
        return base64.b64decode(str(url).partition(",")[2])
    except ValueError as error:
        raise CatlrError("The camera's image could not be read.") from error


def get_plotly_url() -> str:
    """Return the relative URL of the installed plotly.js, so that no other host is needed."""
    directory = Path(plotly.__file__).parent / "package_data"
    return f"{serve_directory(directory, version=plotly.__version__)}/plotly.min.js"


def select_page(key: str, items: Sequence[Item], page_size: int = GALLERY_PAGE_SIZE) -> list[Item]:
    """Render page buttons if `items` fill more than one page, and return the selected page."""
    page, page_count = 1, math.ceil(len(items) / page_size)
    if page_count > 1:
        page = st.pagination(page_count, max_visible_pages=5, key=f"{key}-of-{page_count}")
    return list(items[(page - 1) * page_size : page * page_size])


def render_gallery(
    key: str,
    images: dict[str, tuple[str, Pixels]],
    marked_ids: Collection[str],
    on_click: Callable[[str], object],
) -> None:
    """Render thumbnails of `images`, (name, pixels) by id. `on_click` gets a clicked id."""
    tiles = [
        {
            "id": image_id,
            "url": encode_jpeg_url(Image.fromarray(pixels)),
            "name": name,
            "marked": image_id in marked_ids,
        }
        for image_id, (name, pixels) in images.items()
    ]
    mount_component("gallery", key, {"tiles": tiles}, clicked=lambda value: on_click(str(value)))


def render_inspector(
    pixels: Pixels,
    divided: bool,
    pixel: int = CENTER_PIXEL,
    on_pick: Callable[[Any], object] | None = None,
) -> None:
    """Render an image, its three channels and its vector, linked under the pointer.

    Args:
        pixels: uint8, (64, 64, 3).
        divided: Whether to show the values divided by 255.
        pixel: The index, row * 64 + column, of the pixel that is held at first.
        on_pick: Called with the index of a pixel that the visitor holds instead.
    """
    labels = [f"{value / 255:.2f}" if divided else str(value) for value in range(256)]
    data = {"pixels": encode_base64(pixels.tobytes()), "labels": labels, "pixel": pixel}
    handlers = {"picked": on_pick} if on_pick else {}
    mount_component("inspector", "inspector", data, width="stretch", **handlers)


def serve_directory(directory: Path, version: str) -> str:
    """Have Streamlit serve `directory`, and return its URL relative to any page.

    A relative URL also works under `server.baseUrlPath` and behind a proxy. It contains `version`,
    so that no cache returns an earlier release's file. Streamlit itself sets the MIME type of .js,
    whatever the Windows registry says.
    """
    component = components_v1.declare_component(f"{directory.name}-{version}", path=directory)
    return f"component/{component.name}"


@cache
def _hash_modules() -> str:
    sources = (path.read_bytes() for path in sorted(FRONTEND_DIRECTORY.glob("*.js")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]


@cache
def _read_loader() -> str:
    return (FRONTEND_DIRECTORY / "loader.js").read_text("utf-8")


@cache
def _read_style_sheets() -> str:
    return "\n".join(path.read_text("utf-8") for path in sorted(FRONTEND_DIRECTORY.glob("*.css")))
