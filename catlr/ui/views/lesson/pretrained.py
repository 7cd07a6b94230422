"""Step 11: the same neuron on the features of a pretrained network."""

import streamlit as st

from catlr import Run, Settings, checker
from catlr.features.registry import get_extractor
from catlr.lesson.comparisons import describe_features
from catlr.lesson.context import LessonContext, cache_result
from catlr.ui import training
from catlr.ui.session import get_session
from catlr.ui.views.lesson import markup
from catlr.ui.views.lesson.slide import Slide, format_task
from catlr.ui.views.live_camera import render_comparison
from catlr.ui.widgets.backbone_status import check_backbone
from catlr.ui.widgets.intake import render_privacy_notice

CHECKER_NOTICE = "This is the cat checker: such a neuron, on a stronger network."


def render_pretrained_features(slide: Slide) -> None:
    """Compare pixels with pretrained features, on the test images or on the camera."""
    with slide.figure:
        if not check_backbone(
            get_extractor("pretrained"), "You can go on to the next step without it."
        ):
            return
        is_camera_on = slide.controls.toggle(format_task("Try both on the webcam"))
        with st.spinner("The first visit computes every image's features…"):
            pixel_run, feature_run = slide.context.run, _train_on_features(slide.context)
        if is_camera_on:
            is_own = get_session().uses_own_images
            model = feature_run.model if is_own else checker()
            if not check_backbone(model.extractor, "The webcam gives no verdict without it."):
                return
            with slide.controls:
                if not is_own:
                    st.caption(CHECKER_NOTICE)
                render_privacy_notice()
            render_comparison({"Features": model, "Pixels": pixel_run.model})
            return
        accuracies = {
            "Test accuracy on pixels": pixel_run.test_accuracy[-1],
            "On pretrained features": feature_run.test_accuracy[-1],
        }
        st.html(markup.format_bars(accuracies))
    slide.render_claim(describe_features(*accuracies.values()))


@cache_result
def _train_on_features(context: LessonContext) -> Run:
    """Cached, so that only the first visitor queues for the scheduler's heavy slot."""
    return training.complete_job(training.get_shared_job(Settings(features="pretrained")))
