"""The live camera: one fragment run for each frame that the browser sends."""

import io
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st
from PIL import Image

from catlr import CatlrError, Model
from catlr.models.prediction import CONFIDENT_ODDS, classify_probability, format_label
from catlr.monitoring.boxes import build_zone
from catlr.monitoring.config import CONFIG
from catlr.monitoring.detection import Detection, detect_in_image
from catlr.monitoring.frames import Frame
from catlr.monitoring.tracks import State
from catlr.sessions.live_monitor import GAP_TIMEOUT, LiveMonitor
from catlr.ui import drawing, text
from catlr.ui.browser_store import save_from_fragment
from catlr.ui.session import get_session
from catlr.ui.streamlit_compat import has_change_outside_fragment
from catlr.ui.widgets import components

MAX_FRAME_SIDE = 1920  # pixels
HEATMAP_SIDE = 240  # pixels, for the whole frame
SAVE_INTERVAL = 5.0  # seconds between saves of the latest frame's time, which ends a sighting


def render_camera(monitor: LiveMonitor, other_models: dict[str, Model]) -> None:
    """Show the webcam. `other_models`, by name, add their probabilities for the same region."""
    _render_camera_fragment(monitor, other_models, _summarize_state(monitor))


@st.fragment
def render_comparison(models: dict[str, Model]) -> None:
    """Show the webcam, labelled by the first of `models` on the whole frame, with no sightings."""
    (_, model), *other_models = models.items()

    def handle_message(message: dict[str, Any]) -> dict[str, Any]:
        if (image := _decode_image(message.get("jpeg"))) is None:
            return {}
        detection = detect_in_image(model, image)
        label = classify_probability(detection.prediction.probability, model.threshold)
        return _describe_detections([detection], label, model, dict(other_models))

    _mount_camera(handle_message)


@st.fragment
def _render_camera_fragment(
    monitor: LiveMonitor, other_models: dict[str, Model], rendered_summary: object
) -> None:
    live = get_session().live
    _mount_camera(
        lambda message: _handle_message(message, monitor, other_models),
        lambda: {"zone": live.zone, "chime": live.plays_chime, "startCount": monitor.start_count},
    )
    if _summarize_state(monitor) != rendered_summary:
        st.rerun()  # the sightings are outside this fragment, so that frames do not resend them
    period_index = time.monotonic() // SAVE_INTERVAL
    save_from_fragment("live", is_due=period_index != st.session_state.get("live_saved_period"))
    st.session_state.live_saved_period = period_index


def _mount_camera(
    handle_message: Callable[[dict[str, Any]], dict[str, Any]],
    get_settings: Callable[[], dict[str, Any]] = dict,
) -> None:
    """Answer the browser's latest {id, jpeg, zone}. Without `jpeg`, its camera is off."""
    if has_change_outside_fragment():  # a click that coincided with this frame
        st.rerun()
    state = st.session_state
    if isinstance(message := state.pop("live_message", None), dict):
        state.live_response = handle_message(message) | {"id": message.get("id")}
    data = get_settings() | {
        "response": state.get("live_response"),  # repeated, so that a rerun cannot lose it
        "staleAfter": 1000 * GAP_TIMEOUT,
        "maxSide": MAX_FRAME_SIDE,
    }
    components.mount_component(
        "live", "live", data, frame=lambda value: state.update(live_message=value)
    )


def _summarize_state(monitor: LiveMonitor) -> object:
    """Return a value that changes whenever the rest of the page must be drawn again."""
    live = get_session().live
    return monitor.start_count, len(live.open_ids), max(live.gaps, default=""), tuple(live.zone)


def _handle_message(
    message: dict[str, Any], monitor: LiveMonitor, other_models: dict[str, Model]
) -> dict[str, Any]:
    session = get_session()
    if message.get("zone"):
        with suppress(CatlrError):  # a click without a drag keeps the zone
            session.live.zone = list(build_zone(message["zone"]))
        monitor.configure_pipeline(session, monitor.models)
    image = _decode_image(message.get("jpeg"))
    if image is None:
        monitor.check_timeout(session, time.monotonic(), time.time())
        return {}
    frame = monitor.process_image(session, image, time.monotonic(), time.time())
    return _describe_frame(frame, monitor, other_models)


def _decode_image(url: object) -> Image.Image | None:
    """Return the frame at full size, which read_image would reduce, or None if it is unusable."""
    with suppress(CatlrError, OSError, Image.DecompressionBombError):
        image = Image.open(io.BytesIO(components.decode_frame(url)), formats=["JPEG"])
        if max(image.size) <= MAX_FRAME_SIDE:
            return image.convert("RGB")
    return None


def _describe_frame(
    frame: Frame, monitor: LiveMonitor, other_models: dict[str, Model]
) -> dict[str, Any]:
    """Return what the browser draws over `frame`. All of it was computed from that frame."""
    model, pipeline = monitor.models.detector, monitor.pipeline
    visible = {}
    for track in pipeline.tracks:
        if track.state is not State.CANDIDATE and track.seen_offset == track.checked_offset:
            detection = pipeline.classify_view(frame, track.latest.crop_box)
            is_followed = track.state is State.VISIT and pipeline.uses_crops
            if detection.score > (-CONFIG.hysteresis if is_followed else math.log(CONFIDENT_ODDS)):
                visible[detection] = track.label
    if visible:
        names = " and ".join(sorted(set(visible.values())))
        return _describe_detections(list(visible), 1, model, other_models) | {"label": names}
    detection = pipeline.classify_view(frame, pipeline.zone)
    label = classify_probability(detection.prediction.probability, model.threshold)
    response = _describe_detections([detection], label, model, other_models)
    if response.get("positive"):  # until a track confirms it, and Which cat names it
        return response | {"label": "checking…", "positive": False}
    return response


def _describe_detections(
    detections: list[Detection], label: int | None, model: Model, other_models: dict[str, Model]
) -> dict[str, Any]:
    best = max(detections, key=lambda detection: detection.score)
    label_text = format_label(label, model.classes, best.prediction.is_underexposed)
    if best.prediction.is_underexposed:
        return {"label": label_text}
    lines = [f"{text.format_probability(best.prediction.probability)} {model.classes[1]}"]
    for name, other_model in other_models.items():
        probability = text.format_probability(other_model.compute_probability(best.crop))
        lines.append(f"{name}: {probability} {other_model.classes[1]}")
    return {
        "label": label_text,
        "detail": "\n".join(lines),
        "positive": label == 1,
        "heatmaps": [_draw_heatmap(detection) for detection in detections],
    }


def _draw_heatmap(detection: Detection) -> dict[str, Any]:
    box, (width, height) = detection.crop_box, detection.frame.image.size
    size = round(HEATMAP_SIDE * box.width), round(HEATMAP_SIDE * box.height * height / width)
    heatmap = drawing.draw_heatmap(
        detection.prediction.attribution_map, (max(size[0], 8), max(size[1], 8))
    )
    return {"box": list(box), "url": drawing.encode_png_url(heatmap)}
