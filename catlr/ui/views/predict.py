"""The sections of the Predict page: the choice of model, uploads and snapshots."""

from functools import cache, partial
from typing import get_args

import streamlit as st

from catlr import Model, checker, load_model
from catlr.features.registry import get_extractor
from catlr.io.paths import DATA_DIRECTORY
from catlr.sessions.blobs import read_blob
from catlr.sessions.predict_results import compute_results
from catlr.sessions.predict_state import ImageSource, UploadedImage
from catlr.sessions.predict_uploads import (
    load_backbone_extractors,
    load_images,
    read_uploaded_image,
)
from catlr.training.evaluation import evaluate_test_split
from catlr.ui import text, training
from catlr.ui.project_training import load_stored_model, train_project
from catlr.ui.session import get_cache, get_dataset, get_session, require_workspace
from catlr.ui.views import predict_batch
from catlr.ui.widgets import controls, intake, predictions
from catlr.ui.widgets.backbone_status import check_backbone
from catlr.ui.widgets.bindings import bind_attribute, bind_value
from catlr.ui.widgets.components import mount_component

CHECKER, TRAINED, LOADED = "checker", "trained", "loaded"
MODEL_NAMES = {CHECKER: "The cat checker", TRAINED: "My model from Train", LOADED: "A loaded file"}
PIXEL_MODEL_NAME = "The pixel model"
NO_VERDICT_MESSAGE = "This model gives no verdict without it."
SAMPLE_NAMES = ("cat", "coffee", "astronaut", "rocket")


def render_controls() -> str:
    """Show the choices of model and image source. Return a key of MODEL_NAMES, or a project id."""
    session = get_session()
    state = session.predict
    default_choice = session.project_id if session.uses_own_images else CHECKER
    choice = state.model_choice or default_choice
    if choice not in MODEL_NAMES:
        require_workspace()
        if choice not in session.projects:
            st.warning("That project is not saved in this browser, so the cat checker is used.")
            choice = CHECKER
    names = MODEL_NAMES | {key: session.projects[key].name for key in session.list_project_ids()}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        st.segmented_control(
            "Model",
            list(names),
            default=choice,
            format_func=lambda key: text.escape_markdown(names[key]),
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


def resolve_models(choice: str) -> dict[str, Model]:
    """Describe and return the models by name: `choice`, then the pixel model if it is requested.

    The result is empty while the chosen model's file, images or backbone are missing.
    """
    session = get_session()
    name, model = MODEL_NAMES.get(choice, ""), checker() if choice == CHECKER else None
    if choice == LOADED:
        name, model = _render_model_files()
    elif choice not in MODEL_NAMES:
        name, model = session.projects[choice].name, get_project_model(choice)
    if not model and choice != TRAINED:
        return {}

    extractor = model.extractor if model else get_extractor(session.settings.features)
    get_cache().predict_extractors = [extractor]
    if not check_backbone(extractor, NO_VERDICT_MESSAGE):
        return {}
    if model:
        st.caption(
            f"{text.escape_markdown(name)}: one neuron on {extractor.description}, "
            f"looking for {text.quote_name(model.classes[1])}."
        )
    models = {name: model or _train_model(name, extractor.name)}
    if session.predict.compares_with_pixels:
        models[PIXEL_MODEL_NAME] = _train_model(PIXEL_MODEL_NAME, "pixels")
    return models


def get_project_model(project_id: str) -> Model | None:
    """Return a project's model, trained again if it has changed. If there is none, show why."""
    if model := load_stored_model(project_id):
        return model
    project = get_session().projects[project_id]
    if not check_backbone(get_extractor(project.settings.features), NO_VERDICT_MESSAGE):
        return None
    if not (model := train_project(project_id)):
        st.info(f"{text.quote_name(project.name)} has too few images. Add some on My pictures.")
    return model


def render_image_mode(models: dict[str, Model]) -> None:
    """Take uploads or snapshots, and show the verdicts of `models` on them, or on a sample."""
    state, model = get_session().predict, next(iter(models.values()))
    input_column, verdict_column = st.columns([2, 3], gap="medium")
    with input_column:
        if state.image_source == "Snapshot":
            mount_component("snapshot", "snapshot", {})
        else:
            intake.render_file_intake("predict", "Drop your images here")
        controls.render_skipped_files(state.list_skipped_files(), state.skipped.clear)
        images = load_images(get_session())
        results = dict(zip(images, compute_results(list(images.values()), model), strict=True))
        selected_id = max(images, default="") if state.selected_id is None else state.selected_id
        image = images.get(selected_id)
        if images or state.skipped:
            predict_batch.render_summary(results, models)
        elif state.image_source == "Upload":
            name = st.pills("Or a sample", SAMPLE_NAMES, default=SAMPLE_NAMES[0], required=True)
            image = _read_sample(name, model.features)
    with verdict_column:
        if image:
            verdicts = {name: compute_results([image], model)[0] for name, model in models.items()}
            predictions.render_verdicts(verdicts, models)
    with st.container():  # always one element, so that nothing below it remounts
        if len(results) > 1 or (results and not image):
            predict_batch.render_thumbnails(results, selected_id, model.classes[1])


def _render_model_files() -> tuple[str, Model | None]:
    """Take model files. Return the name and the model of the selected one, if there is one."""
    session = get_session()
    files = session.predict.model_files
    intake.render_file_intake("model", "A model file from Train, or from catlr train --out")
    if not files:
        return "", None
    with st.container(horizontal=True, vertical_alignment="center"):
        file_id = st.selectbox(
            "Model file",
            sorted(files, reverse=True),
            format_func={key: file.name for key, file in files.items()}.__getitem__,
            key=f"model-file-{max(files)}",  # so that a new file is selected
            label_visibility="collapsed",
            width=260,
        )
        warning = f"This deletes {text.quote_name(files[file_id].name)} from this browser."
        on_remove = partial(files.pop, file_id, None)
        controls.render_confirmed_button("Remove", f"remove-{file_id}", warning, on_remove)
    return files[file_id].name, load_model(read_blob(session, files[file_id].contents))


@cache
def _read_sample(name: str, features: str) -> UploadedImage:
    data = (DATA_DIRECTORY / "samples" / f"{name}.jpg").read_bytes()
    extractors = load_backbone_extractors([get_extractor(features)])
    return read_uploaded_image(f"Sample: {name}", data, extractors)


def _train_model(name: str, features: str) -> Model:
    run = training.get_session_run(features)
    model = training.get_session_model(run)
    evaluation = evaluate_test_split(model, run.data)
    st.caption(
        f"{name}: {text.format_count(run.steps, 'step')} on "
        f"{text.quote_name(get_dataset().name)} with {model.extractor.description} as inputs; "
        f"test accuracy {text.format_percent(evaluation.accuracy)}. "
        + text.escape_markdown(" ".join(evaluation.notes))
    )
    return model
