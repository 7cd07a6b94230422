"""The second and third steps of My pictures: training on the visitor's images, and trying it."""

import time
from functools import partial

import streamlit as st
from PIL import Image

from catlr import CatlrError, Model, read_image
from catlr.datasets.collection import ImageCollection
from catlr.features.registry import get_extractor
from catlr.models.export import export_onnx
from catlr.models.prediction import classify_probability, format_label, is_underexposed
from catlr.sessions import projects
from catlr.sessions.blobs import read_blob
from catlr.sessions.images import decode_pixels
from catlr.sessions.project_data import load_project_data
from catlr.sessions.project_state import TrainedModel
from catlr.sessions.state import DEFAULT_SOURCE
from catlr.ui import drawing, text
from catlr.ui.navigation import get_page
from catlr.ui.project_training import load_stored_model, train_project
from catlr.ui.session import get_session, show_loading
from catlr.ui.widgets import components, controls, intake
from catlr.ui.widgets.backbone_status import check_backbone
from catlr.ui.widgets.downloads import render_download_button
from catlr.ui.widgets.project_controls import bind_operation

RECOMMENDED_CLASS_SIZE = 30
THUMBNAIL_SIZE = (320, 320)


def render_training() -> Model | None:
    """Show what is missing, or else train and show the result. Return the model, if any."""
    st.subheader("2. Train", anchor=False)
    session = get_session()
    project, project_id = session.project, session.project_id
    if any(u.project_id == project_id and u.target != "trial" for u in session.uploads.values()):
        st.info("Training starts when all the files have arrived.")
        return None
    model = load_stored_model(project_id)
    if not model and not _check_images():
        return None

    features, on_change = project.settings.features, bind_operation(projects.set_features)
    controls.render_features_control(f"features-{project_id}", features, on_change)
    with st.container():  # always one element, whatever progress bars it shows
        if not model and check_backbone(get_extractor(features), "Pixels work without it."):
            model = train_project(project_id)
            projects.select_for_training(session, project_id)
            if st.query_params.get("data") != session.source:
                st.rerun()  # the header and the address show the dataset
    if not model or not project.model:
        return None
    _render_accuracy(project.model)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("See how it learned", icon=":material/trending_down:"):
            projects.select_for_training(session, project_id)
            st.switch_page(get_page("train"))
        if st.button("Use it on new images", icon=":material/photo_camera:"):
            session.predict.model_choice = project_id
            st.switch_page(get_page("predict"))
    return model


def render_trial(model: Model | None, uses_webcam: bool) -> None:
    """Show the answer of `model` for the webcam, the project's trial image, or a test image."""
    st.subheader("3. Try", anchor=False)
    session = get_session()
    if not model:
        st.caption("Once it is trained, try it here on a new image or on the webcam.")
    elif not check_backbone(model.extractor, "The model gives no answer without it."):
        return
    elif uses_webcam:
        _render_webcam_trial(model)
    else:
        with st.container(), show_loading():
            image = _load_trial_image()
            image_column, answer_column = st.columns([2, 3])
            with answer_column:
                _render_answer(model, image)
            image.thumbnail(THUMBNAIL_SIZE)
            caption = "Your image" if session.project.trial_image else "A test image"
            image_column.image(drawing.encode_jpeg_url(image), caption, width="stretch")
        intake.render_file_intake("trial", "Drop a new image here.", session.project_id)


def render_downloads(model: Model) -> None:
    """Show the downloads of `model`."""
    with st.container(horizontal=True):
        render_download_button("Download the model", model.serialize, "model.npz")
        render_download_button("Download as ONNX", partial(export_onnx, model), "model.onnx")


def _check_images() -> bool:
    """Return whether the project's images suffice for training. If not, show what is missing."""
    session = get_session()
    data = load_project_data(session, session.project_id)
    if data.dataset_cache:
        return True
    session.project.model = None
    if session.uses_own_images:
        session.source = DEFAULT_SOURCE
        st.rerun()
    st.info(_describe_missing_images(data.collection))
    for note in data.collection.remove_conflicts().notes:
        st.caption(text.escape_markdown(note))
    return False


def _load_trial_image() -> Image.Image:
    session = get_session()
    project = session.project
    if project.trial_image:
        return read_image(read_blob(session, project.trial_image))
    image = project.images.get(project.model.test_image_id) if project.model else None
    if not image:
        raise CatlrError("The model's test image is not in the project.")
    data = read_blob(session, image.encoded or image.pixels)
    return read_image(data) if image.encoded else Image.fromarray(decode_pixels(data))


def _describe_missing_images(collection: ImageCollection) -> str:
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


def _render_accuracy(trained: TrainedModel) -> None:
    st.markdown(
        f"**{trained.correct_count:,} of {trained.test_count:,} correct** on images kept aside. "
        f"It had {trained.train_count:,} images to learn from, {trained.test_count:,} to test on."
    )
    st.caption(text.escape_markdown(" ".join(trained.notes)))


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
