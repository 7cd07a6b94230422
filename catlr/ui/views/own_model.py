"""The second and third steps of My pictures: training on the visitor's images, and trying it."""

import time
from functools import partial

import streamlit as st
from PIL import Image

from catlr import CatlrError, Model, Run, read_image
from catlr.features.registry import get_extractor
from catlr.models.export import export_onnx
from catlr.models.prediction import classify_probability, format_label, is_underexposed
from catlr.sessions import own_images
from catlr.sessions.caches import DatasetCache
from catlr.sessions.training_job import TrainingJob
from catlr.training.evaluation import evaluate_features
from catlr.training.matrices import get_feature_matrices
from catlr.ui import drawing, text, training
from catlr.ui.navigation import get_page
from catlr.ui.scheduler import acquire_heavy_slot, show_progress
from catlr.ui.session import get_cache, get_session, update_settings
from catlr.ui.widgets import components, controls, intake
from catlr.ui.widgets.backbone_status import check_backbone
from catlr.ui.widgets.downloads import render_download_button

RECOMMENDED_CLASS_SIZE = 30
THUMBNAIL_SIZE = (320, 320)


def get_own_model() -> Model | None:
    """Return the model of the visitor's images, retrained if they changed; None if too few.

    Raises DownloadError if its features need the backbone, and that is unavailable.
    """
    own_dataset = get_cache().own_dataset
    return training.get_session_model(_train_run(own_dataset)) if own_dataset else None


def render_training() -> Model | None:
    """Show what is missing, or else train and show the result. Return the model, if any."""
    st.subheader("2. Train", anchor=False)
    own_dataset = get_cache().own_dataset
    if intake.get_pending_file_count():
        st.info("Training starts when all the files have arrived.")
        return None
    if not own_dataset:
        st.info(_describe_missing_images())
        return None

    features = own_images.get_own_settings(get_session()).features
    controls.render_features_control("own_features", features, _select_features)
    if not check_backbone(get_extractor(features), "Pixels work without it."):
        return None
    with st.container():  # always one element, whatever progress bars it shows
        run = _train_run(own_dataset)
        model = training.get_session_model(run)
        _render_accuracy(run, model)
    if st.button("See how it learned", icon=":material/trending_down:"):
        own_images.select_own_dataset(get_session())
        st.switch_page(get_page("train"))
    return model


def render_trial(model: Model | None, uses_webcam: bool) -> None:
    """Show the answer of `model` for the webcam, the visitor's trial image, or a test image."""
    st.subheader("3. Try", anchor=False)
    own_dataset = get_cache().own_dataset
    if not model or not own_dataset:
        st.caption("Once it is trained, try it here on a new image or on the webcam.")
    elif uses_webcam:
        _render_webcam_trial(model)
    else:
        data = get_session().trial_image
        image = read_image(data) if data else own_dataset.dataset.test.examples[0].load_image()
        image_column, answer_column = st.columns([2, 3])
        with answer_column:
            _render_answer(model, image)
        image.thumbnail(THUMBNAIL_SIZE)
        caption = "Your image" if data else "A test image"
        image_column.image(drawing.encode_jpeg_url(image), caption, width="stretch")
        intake.render_file_intake("trial", "Drop a new image here.")


def render_downloads(model: Model) -> None:
    """Show the downloads of `model`."""
    with st.container(horizontal=True):
        render_download_button("Download the model", model.serialize, "model.npz")
        render_download_button("Download as ONNX", partial(export_onnx, model), "model.onnx")


def _train_run(own_dataset: DatasetCache) -> Run:
    session = get_session()
    settings = own_images.get_own_settings(session)
    if session.uses_own_images:
        return training.get_session_run(settings.features)
    with acquire_heavy_slot(), show_progress("Computing features") as progress:
        data = get_feature_matrices(own_dataset.dataset, settings.features, progress)
    job = own_dataset.jobs.get_or_compute(settings, lambda: TrainingJob(data, settings))
    return training.complete_job(job)


def _select_features(features: str) -> None:
    own_images.select_own_dataset(get_session())
    update_settings(features=features)


def _describe_missing_images() -> str:
    collection = get_session().collection
    counts = collection.count_missing_images()
    needs = [
        f"{text.format_count(count, 'more image')} of {text.quote_name(name)}"
        for name, count in zip(collection.classes[::-1], counts[::-1], strict=True)
        if count
    ]
    return (
        f"Add {' and '.join(needs)}, and training starts by itself. Copies count once. "
        f"{RECOMMENDED_CLASS_SIZE} images in each class work far better than a few."
    )


def _render_accuracy(run: Run, model: Model) -> None:
    evaluation = evaluate_features(model, run.data.X_test, run.data.y_test)
    correct_count = evaluation.image_count - len(evaluation.error_indices)
    st.markdown(
        f"**{correct_count:,} of {evaluation.image_count:,} correct** on images kept aside. "
        f"It had {len(run.data.y):,} images to learn from, {evaluation.image_count:,} to test on."
    )


@st.fragment
def _render_webcam_trial(model: Model) -> None:
    """Show the answer for the latest frame of the camera in step 1."""
    answer_area, answer = st.container(), ""
    with answer_area:
        try:
            image = read_image(components.decode_frame(st.session_state.get("trial_frame", "")))
            answer = _render_answer(model, image)
        except CatlrError:
            st.caption("Waiting for the camera…")
    on_frame = partial(st.session_state.__setitem__, "trial_frame")
    data = {"answer": answer, "time": time.monotonic()}
    components.mount_component("sampler", "sampler", data, frame=on_frame)


def _render_answer(model: Model, image: Image.Image) -> str:
    """Show the class of `image` and each class's probability. Return the class as plain text."""
    probability = model.compute_probability(image)
    label = classify_probability(probability, model.threshold)
    answer = format_label(label, model.classes, is_underexposed(image))
    st.markdown(f"### {text.escape_markdown(answer)}", anchors=False)
    for name, value in zip(model.classes[::-1], (probability, 1 - probability), strict=True):
        st.progress(value, f"{text.quote_name(name)}: {text.format_probability(value)}")
    return answer
