"""Native widgets that several pages share."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from catlr.features.registry import EXTRACTOR_NAMES
from catlr.io.batch import SkippedFile
from catlr.training.settings import COURSE_SETTINGS, SLIDER_STOPS, STARTS, Settings
from catlr.ui import text
from catlr.ui.session import get_cache, get_session, update_settings
from catlr.ui.text import format_setting
from catlr.ui.widgets.bindings import bind_value

SLIDER_TEXTS = {
    "learning_rate": ("Learning rate α", "How far each step moves the weights."),
    "steps": ("Steps", "How many times the weights are updated."),
    "l2": (
        "Penalty λ",
        "L2 regularisation: the cost also counts large weights. Above 0, the cost has an exact "
        "minimum, which the chart can mark.",
    ),
}


def render_setting_slider(name: str, value: float | None = None, suffix: str = "") -> None:
    """Show a logarithmic slider for setting `name`, with `suffix` after its label.

    `value` overrides the session's value, for a setting that is automatic.
    """
    if value is None:
        value = getattr(get_session().settings, name)
    label, help_text = SLIDER_TEXTS[name]
    st.select_slider(
        label + suffix,
        sorted({*SLIDER_STOPS[name], value}),
        value,
        format_func=format_setting,
        help=help_text,
        **_bind_setting(name, value),
    )


def render_features_control(key: str, features: str, on_change: Callable[[str], None]) -> None:
    """Show the choice of feature extractor, with the one named `features` selected."""
    st.segmented_control(
        "Inputs",
        EXTRACTOR_NAMES,
        default=features,
        format_func=lambda name: "DINOv2" if name == "dinov2" else name.capitalize(),
        required=True,
        help="12,288 pixel values, or the features of a pretrained network: 1,280 from "
        "EfficientNet, or 1,536 from the larger DINOv2.",
        **bind_value(key, features, on_change),
    )


def render_start_control() -> None:
    """Show the choice of initial weights and, for random ones, the seed."""
    settings = get_session().settings
    with st.container(horizontal=True):
        st.segmented_control(
            "Start",
            STARTS,
            default=settings.start,
            format_func=str.capitalize,
            required=True,
            **_bind_setting("start", settings.start),
        )
        if settings.start == "random":
            binding = _bind_setting("seed", settings.seed)
            st.number_input("Seed", 0, 2**32 - 1, settings.seed, width=100, **binding)


def render_presets() -> None:
    """Show the buttons that replace all settings. The course's also selects its dataset."""
    with st.container(horizontal=True):
        st.button("Course settings", on_click=_apply_preset, args=[COURSE_SETTINGS, "course"])
        st.button("Reset", on_click=_apply_preset, args=[Settings(), get_session().source])


def render_skipped_files(
    skipped: Sequence[SkippedFile], on_dismiss: Callable[[], None], notes: Sequence[str] = ()
) -> None:
    """List every file that could not be used, with the reason, then `notes`, until dismissed."""
    if skipped:
        st.warning(f"Skipped {text.format_count(len(skipped), 'file')}:")
        with st.container(height=200 if len(skipped) > 5 else "content", border=True):
            st.text("\n".join(f"{file.name}: {file.reason}" for file in skipped))
    for note in notes:
        st.caption(text.escape_markdown(note))
    if skipped or notes:
        st.button("Dismiss", key="dismiss-skipped", on_click=on_dismiss)


def render_confirmed_button(
    label: str, key: str, warning: str, on_confirm: Callable[[], object], disabled: bool = False
) -> None:
    """Show a button that asks, with the Markdown `warning`, before it calls `on_confirm`."""

    def confirm() -> None:
        on_confirm()
        st.session_state[f"{key}-count"] = count + 1

    # A new key closes the popover, so that the second click of a double click confirms nothing.
    count = st.session_state.get(f"{key}-count", 0)
    with st.popover(label, key=f"{key}-popover-{count}", disabled=disabled):
        st.markdown(warning)
        st.button("Yes, delete", key=key, type="primary", on_click=confirm)


def _apply_preset(settings: Settings, source: str) -> None:
    session = get_session()
    session.settings, session.source = settings, source
    session.threshold = 0.5
    get_cache().stopped_run = None


def _bind_setting(name: str, value: object) -> dict[str, Any]:
    return bind_value(name, value, lambda new_value: update_settings(**{name: new_value}))
