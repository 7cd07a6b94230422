"""The sections of the Predict page: the choice of model, uploads and snapshots."""

from functools import cache
from typing import get_args

import streamlit as st

from catlr import Model, checker
from catlr.features.registry import get_extractor
from catlr.io.paths import DATA_DIRECTORY
from catlr.sessions.predict_results import compute_results
from catlr.sessions.predict_state import ImageSource, ModelChoice, UploadedImage
from catlr.sessions.predict_uploads import load_backbone_extractors, read_uploaded_image
from catlr.training.evaluation import evaluate_features
from catlr.ui import text, training
from catlr.ui.session import get_dataset, get_session
from catlr.ui.views import predict_batch
from catlr.ui.widgets import controls, intake, predictions
from catlr.ui.widgets.backbone_status import check_backbone
from catlr.ui.widgets.bindings import bind_attribute, bind_value
from catlr.ui.widgets.components import mount_component

MODEL_NAMES: dict[ModelChoice, str] = {
    "checker": "The cat checker",
    "trained": "My model from Train",
    "loaded": "A loaded file",
}
PIXEL_MODEL_NAME = "The pixel model"
NO_VERDICT_MESSAGE = "This model gives no verdict without it."
SAMPLE_NAMES = ("cat", "coffee", "astronaut", "rocket")


def render_controls() -> ModelChoice:
    """Show the choices of model and image source. Return the model's."""
    session = get_session()
    state = session.predict
    choice = state.model_choice or ("trained" if session.uses_own_images else "checker")
    if state.image_source == "Live":  # correcting a sighting there may select another dataset
        state.model_choice = choice
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        st.segmented_control(
            "Model",
            list(MODEL_NAMES),
            default=choice,
            format_func=MODEL_NAMES.__getitem__,
            required=True,
            wrap=True,
            **bind_value("model_choice", choice, lambda new: setattr(state, "model_choice", new)),
        )
        st.segmented_control(
            "Image",
            get_args(ImageSource),
            default=state.image_source,
            required=True,
            **bind_attribute("predict.image_source"),
        )
        binding = bind_attribute("predict.compares_with_pixels")
        st.toggle("Pixel model beside it", state.compares_with_pixels, **binding)
    return choice


def resolve_models(choice: ModelChoice) -> dict[str, Model]:
    """Describe and return the models by name: `choice`, then the pixel model if it is requested.

    The result is empty while the chosen model's file or backbone is missing.
    """
    session = get_session()
    state = session.predict
    name, stored_model = MODEL_NAMES[choice], checker() if choice == "checker" else None
    if choice == "loaded":
        intake.render_file_intake("model", "A model file from Train, or from catlr train --out")
        name, stored_model = state.loaded_model_name or name, state.loaded_model
        if not stored_model:
            return {}

    extractor = get_extractor(stored_model.features if stored_model else session.settings.features)
    if not check_backbone(extractor, NO_VERDICT_MESSAGE):
        return {}
    if stored_model:
        st.caption(
            f"{text.escape_markdown(name)}: one neuron on {extractor.description}, "
            f"looking for {text.quote_name(stored_model.classes[1])}."
        )
    models = {name: stored_model or _train_model(name, extractor.name)}
    if state.compares_with_pixels:
        models[PIXEL_MODEL_NAME] = _train_model(PIXEL_MODEL_NAME, "pixels")
    return models


def render_image_mode(models: dict[str, Model]) -> None:
    """Take uploads or snapshots, and show the verdicts of `models` on them, or on a sample."""
    state = get_session().predict
    model = next(iter(models.values()))
    results = compute_results(state.images, model)
    image = state.selected_image
    input_column, verdict_column = st.columns([2, 3], gap="medium")
    with input_column:
        if state.image_source == "Snapshot":
            mount_component("snapshot", "snapshot", {})
        else:
            intake.render_file_intake("predict", "Drop your images here")
        controls.render_skipped_files(state.skipped)
        if state.images or state.skipped:
            predict_batch.render_summary(results, models)
        elif state.image_source == "Upload":
            name = st.pills("Or a sample", SAMPLE_NAMES, default=SAMPLE_NAMES[0], required=True)
            image = _read_sample(name, model.extractor.requires_backbone)
    with verdict_column:
        if image:
            verdicts = {name: compute_results([image], model)[0] for name, model in models.items()}
            predictions.render_verdicts(verdicts, models)
    with st.container():  # always one element, so that nothing below it remounts
        if len(results) > 1 or (results and not image):
            predict_batch.render_thumbnails(results, model.classes[1])


@cache
def _read_sample(name: str, requires_backbone: bool) -> UploadedImage:
    data = (DATA_DIRECTORY / "samples" / f"{name}.jpg").read_bytes()
    extractors = load_backbone_extractors() if requires_backbone else []
    return read_uploaded_image(f"Sample: {name}", data, extractors)


def _train_model(name: str, features: str) -> Model:
    run = training.get_session_run(features)
    model = training.get_session_model(run)
    evaluation = evaluate_features(model, run.data.X_test, run.data.y_test)
    st.caption(
        f"{name}: {text.format_count(run.steps, 'step')} on "
        f"{text.quote_name(get_dataset().name)} with {model.extractor.description} as inputs; "
        f"test accuracy {text.format_percent(evaluation.accuracy)}."
    )
    return model
