"""The experiments whose outcome students guess: steps 9a and 10a to 10d."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from catlr.datasets.dataset import Split
from catlr.features.registry import get_extractor
from catlr.io.images import Pixels
from catlr.lesson import perturbations
from catlr.lesson.context import LessonContext, cache_result
from catlr.linear.logistic import Vector
from catlr.linear.quantized import FeatureMatrix
from catlr.training.diagnosis import count_cost_increases
from catlr.training.evaluation import Evaluation, evaluate_features
from catlr.training.matrices import FeatureMatrices
from catlr.training.settings import Settings

CLASS_PLACEHOLDERS = ("$negative", "$positive")  # by label
ACCURACY_OPTIONS = ("Under 60%", "60% to 75%", "Over 75%, up to 90%", "Over 90%")
CHANGE_OPTIONS = ("It falls", "It stays exactly the same", "It rises")
FLIP_OPTIONS = ("None", "Up to 1 in 10", "More than 1 in 10")
COST_OPTIONS = ("It never goes up", "It jumps up")

MIN_ACCURACY_GAP = 0.1  # a smaller difference is not called overfitting or memorizing
SHORT_STEP_COUNT = 100  # few enough that single steps are visible in a chart
MAX_UNNORMALIZED_IMAGES = 500  # their values are float64, eight times the size of pixels


@dataclass(frozen=True, eq=False)
class Outcome:
    """The correct option of a question, the claim that explains it, and the values to plot."""

    correct_option: str
    claim: str
    accuracies: dict[str, float] = field(default_factory=dict)
    curves: dict[str, Vector] = field(default_factory=dict)  # training cost by step


def classify_accuracy(accuracy: float) -> str:
    """Return the one of ACCURACY_OPTIONS that contains `accuracy`."""
    return ACCURACY_OPTIONS[sum((accuracy >= 0.6, accuracy > 0.75, accuracy > 0.9))]


@cache_result
def evaluate_test_images(context: LessonContext, is_mirrored: bool) -> Evaluation:
    """Evaluate the lesson's model on the test images, or on their mirror images."""
    X = context.data.X_test
    if is_mirrored:
        X = _extract_perturbed(context.dataset.test, perturbations.mirror_images)
    evaluation = evaluate_features(context.run.model, X, context.data.y_test)
    return replace(
        evaluation, groups=context.data.test_groups, shared_count=context.data.shared_count
    )


@cache_result
def measure_test_accuracy(context: LessonContext) -> Outcome:
    """Compare the test accuracy with the training accuracy and the baseline."""
    train_accuracy = float(context.run.train_accuracy[-1])
    test = evaluate_test_images(context, False)
    low, high = test.interval
    if train_accuracy - test.accuracy >= MIN_ACCURACY_GAP:
        verdict = (
            "Far worse than in training: that is **overfitting**, learning the examples and not "
            "the idea."
        )
    else:
        verdict = "A large drop from training would be **overfitting**; there is none here."
    claim = (
        f"{verdict} The **baseline** always says {CLASS_PLACEHOLDERS[test.baseline.label]}. "
        f"With a test set of {test.image_count:,}, the true accuracy could be "
        f"{low:.0%} to {high:.0%}."
    )
    accuracies = {
        "Training images": train_accuracy,
        "Test images": test.accuracy,
        "Baseline on the test images": test.baseline.accuracy,
    }
    return Outcome(classify_accuracy(test.accuracy), claim, accuracies)


@cache_result
def train_on_shuffled_pixels(context: LessonContext) -> Outcome:
    """Train again with the pixels of every image permuted in the same way."""
    before, dataset = context.run, context.dataset
    data = replace(
        context.data,
        X=_extract_perturbed(dataset.train, perturbations.shuffle_pixels),
        X_test=_extract_perturbed(dataset.test, perturbations.shuffle_pixels),
    )
    after = context.train(data, Settings(before.learning_rate))
    old, new = before.test_accuracy[-1], after.test_accuracy[-1]
    change = f"Test accuracy is {old:.1%} before and {new:.1%} after"
    if old != new:
        change += ", through rounding errors alone"
    return Outcome(
        CHANGE_OPTIONS[1 + int(np.sign(new - old))],
        f"{change}: the neuron never knew which pixels were neighbours.",
        curves={"Original": before.train_cost, "Shuffled": after.train_cost},
    )


@cache_result
def train_on_random_labels(context: LessonContext) -> Outcome:
    """Train again with the training labels permuted."""
    y = perturbations.randomize_labels(context.data.y)
    run = context.train(replace(context.data, y=y), Settings())
    accuracy, baseline = float(run.train_accuracy[-1]), max(y.mean(), 1 - y.mean())
    if accuracy - baseline >= MIN_ACCURACY_GAP:
        verdict = "So a high training accuracy alone proves nothing."
    else:
        verdict = f"Always giving one answer gets {baseline:.1%}, so it memorized little here."
    return Outcome(
        classify_accuracy(accuracy),
        f"It gets **{accuracy:.1%}** of the meaningless labels right. {verdict}",
        {"Training, random labels": accuracy, "Test, true labels": float(run.test_accuracy[-1])},
    )


@cache_result
def count_mirror_flips(context: LessonContext) -> Outcome:
    """Count the test predictions that mirroring changes."""
    original, mirrored = (evaluate_test_images(context, flag) for flag in (False, True))
    flip_count = int(np.sum(original.predictions != mirrored.predictions))
    claim = f"The answer flips for **{flip_count:,} of {original.image_count:,}** test images"
    if flip_count:
        claim += ", though the subjects are the same. Each weight belongs to one position."
    else:
        claim += ". On these images, left and right decide nothing."
    return Outcome(FLIP_OPTIONS[(flip_count > 0) + (10 * flip_count > original.image_count)], claim)


@cache_result
def train_without_normalization(context: LessonContext) -> Outcome:
    """Train on values from 0 to 255, at the usual rate and at that rate divided by 255²."""
    split = context.dataset.train
    sample = Split(split.examples[:: 1 + (len(split) - 1) // MAX_UNNORMALIZED_IMAGES])
    X, y = perturbations.skip_normalization(sample.pixels), sample.labels
    data = FeatureMatrices(X, y, X[:, :1], y[:1])  # only the training cost is reported
    rate = context.run.learning_rate
    same, scaled = (
        context.train(data, Settings(learning_rate, SHORT_STEP_COUNT))
        for learning_rate in (rate, rate / 255**2)
    )
    increase_count = count_cost_increases(same)
    if increase_count:
        effect = f"**goes up** on {increase_count} of {same.steps} steps"
    else:
        effect = "happens never to go up on these images"
    return Outcome(
        COST_OPTIONS[increase_count > 0],
        f"The cost {effect}. Inputs 255 times as large act like an α that is 255² times as large.",
        curves={f"Same α = {rate:g}": same.train_cost, "α ÷ 255²": scaled.train_cost},
    )


def _extract_perturbed(split: Split, perturb: Callable[[Pixels], Pixels]) -> FeatureMatrix:
    examples = [
        replace(example, pixels=pixels)
        for example, pixels in zip(split.examples, perturb(split.pixels), strict=True)
    ]
    return get_extractor("pixels").extract_matrix(examples)
