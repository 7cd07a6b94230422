"""Predict: is there a cat in this image?"""

import streamlit as st

from catlr.ui.navigation import render_page
from catlr.ui.session import get_session
from catlr.ui.views import live, predict
from catlr.ui.widgets import intake


def render_body() -> None:
    model_choice = predict.render_controls()
    with st.container():  # always one element, so that the camera below never remounts
        models = predict.resolve_models(model_choice)
    if not models:
        return

    if get_session().predict.image_source == "Live":
        live.render_live_mode(models, model_choice)
    else:
        predict.render_image_mode(models)
    intake.render_privacy_notice()


render_page("predict", "What is in this image?", render_body)
