"""The view of each step in catlr.lesson.steps."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from catlr.io.images import unroll
from catlr.lesson import perturbations
from catlr.lesson.questions import QUESTIONS
from catlr.lesson.steps import Step
from catlr.linear import logistic, metrics
from catlr.ui.views.classroom import hooks
from catlr.ui.views.lesson import cost_surface, descent, ending, inputs, neuron, pretrained, results
from catlr.ui.views.lesson.details import render_detail_buttons
from catlr.ui.views.lesson.experiments import render_experiment
from catlr.ui.views.lesson.questions import render_quiz_question
from catlr.ui.views.lesson.slide import Slide


@dataclass(frozen=True)
class View:
    render: Callable[[Slide], None]
    functions: tuple[Callable[..., object], ...] = ()  # shown under "Maths and code"
    is_wide: bool = False


UPDATE_FUNCTIONS = (logistic.compute_gradients, logistic.update_parameters)
VIEWS = dict.fromkeys(QUESTIONS, View(render_quiz_question)) | {
    "puzzle": View(inputs.render_puzzle),
    "image-vector": View(inputs.render_image_vector, (unroll,)),
    "score": View(neuron.render_score, (logistic.compute_logits,)),
    "sigmoid": View(neuron.render_sigmoid, (logistic.sigmoid,)),
    "loss": View(neuron.render_loss, (logistic.compute_loss, logistic.compute_cost)),
    "cost-surface": View(cost_surface.render_cost_surface, (logistic.update_parameters,)),
    "chain-rule": View(descent.render_chain_rule, (logistic.compute_gradients,), is_wide=True),
    "paper-trace": View(
        descent.render_paper_trace, (logistic.compute_cost, *UPDATE_FUNCTIONS), is_wide=True
    ),
    "gradient-image": View(descent.render_gradient_image, UPDATE_FUNCTIONS),
    "learning-rates": View(descent.render_learning_rates, (logistic.update_parameters,)),
    "prediction": View(results.render_prediction, (logistic.predict_labels,)),
    "test-accuracy": View(render_experiment, (metrics.compute_accuracy, metrics.compute_baseline)),
    "regularization": View(results.render_regularization, (logistic.compute_cost,)),
    "shuffle-pixels": View(render_experiment, (perturbations.shuffle_pixels,)),
    "random-labels": View(render_experiment, (perturbations.randomize_labels,)),
    "mirror-images": View(render_experiment, (perturbations.mirror_images,)),
    "skip-normalization": View(render_experiment, (perturbations.skip_normalization,)),
    "pretrained": View(pretrained.render_pretrained_features, (logistic.compute_logits,)),
    "xor": View(ending.render_xor),
    "recap": View(ending.render_recap),
}


def render_step(step: Step) -> None:
    """Render `step` on the selected dataset."""
    view = VIEWS[step.id]
    with st.container(key=f"step-{step.id}", gap="xsmall"):
        # A follower's question is above the slide, so a quiz has nothing to put its text beside.
        is_empty = view.render is render_quiz_question and hooks.is_follower()
        slide = Slide(step, view.is_wide or is_empty)
        view.render(slide)
        with slide.footer:
            render_detail_buttons(step, view.functions, slide.has_chart)
