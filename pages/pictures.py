"""My pictures: collect two classes of images, train on them, and try the model."""

import streamlit as st

from catlr.ui.navigation import render_page
from catlr.ui.session import show_loading
from catlr.ui.views import own_images, own_model
from catlr.ui.widgets.intake import render_privacy_notice
from catlr.ui.widgets.project_controls import render_project_controls


def render_body() -> None:
    render_project_controls()
    collect_column, model_column = st.columns([3, 2], gap="large")
    with collect_column:
        input_method = own_images.render_collection()
    with model_column:
        model = None
        with st.container(), show_loading():
            model = own_model.render_training()
        with st.container(), show_loading():
            own_model.render_trial(model, uses_webcam=input_method == own_images.WEBCAM)
        if model:
            own_model.render_downloads(model)
    render_privacy_notice()


render_page("pictures", "Train on your own images", render_body)
