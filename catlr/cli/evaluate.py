"""catlr evaluate: score a model on a labelled dataset."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from catlr.cli.arguments import (
    add_data_arguments,
    add_model_argument,
    add_threshold_argument,
    load_selected_model,
    parse_reading_options,
)
from catlr.cli.console import print_notes, show_progress
from catlr.datasets.collection import ImageCollection
from catlr.datasets.layout import Assignments
from catlr.datasets.loading import get_source_name, load_source, read_examples
from catlr.datasets.readings import SingleClassError
from catlr.io.text import escape_control_characters, format_table
from catlr.models.model import Model
from catlr.parallel import ProgressCallback
from catlr.training.class_matching import find_class_label
from catlr.training.evaluation import Evaluation, evaluate

THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)
MAX_ERROR_COUNT = 10

Report = dict[str, Any]  # the object that --json prints


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    add_model_argument(parser)
    add_threshold_argument(parser)
    add = parser.add_argument
    add("--positive", metavar="CLASS", help="the class that the model looks for (default: by name)")
    add("--json", action="store_true", help="print the result as one JSON object")


def run_command(arguments: Namespace) -> int:
    """Score the dataset's own test split, or else every image, and print the report."""
    model = load_selected_model(arguments)
    with show_progress("Reading") as progress:
        collection, positive = _load_images(arguments, model, progress)
    print_notes(collection.notes, collection.skipped)
    with show_progress("Scoring") as progress:
        evaluation = evaluate(model, collection, positive, progress=progress)
    report = _build_report(evaluation)
    report["split"] = "test" if any(e.split == "test" for e in collection.examples) else "all"
    report["notes"] = [*collection.notes, *evaluation.notes]
    report["skipped"] = {file.name: file.reason for file in collection.skipped}
    print(json.dumps(report) if arguments.json else _format_report(report, evaluation.notes))
    return 0


def _load_images(
    arguments: Namespace, model: Model, progress: ProgressCallback
) -> tuple[ImageCollection, str | None]:
    """Return the images, of two classes or of one, and their positive class if it is known."""
    options = parse_reading_options(arguments)
    try:
        return load_source(arguments.data, options=options, progress=progress), arguments.positive
    except SingleClassError as error:
        name = error.class_name or get_source_name(arguments.data)
        label = find_class_label(name, model.classes, arguments.positive)
        assignments: Assignments = dict.fromkeys(error.images, (label, None))
        examples, skipped = read_examples(assignments, progress, in_memory=False)
        note = f"All images are in one class, “{name}”, which counts as “{model.classes[label]}”."
        return ImageCollection(name, model.classes, examples, (note,), skipped), model.classes[1]


def _build_report(evaluation: Evaluation) -> Report:
    classes = evaluation.classes
    return {
        "classes": classes,
        "image_count": evaluation.image_count,
        "group_count": evaluation.group_count,
        "shared_count": evaluation.shared_count,
        "excluded_count": evaluation.excluded_count,
        **_summarize_threshold(evaluation),
        "interval": evaluation.interval,
        "roc_auc": evaluation.roc_auc,
        "baseline_answer": classes[evaluation.baseline.label],
        "baseline_accuracy": evaluation.baseline.accuracy,
        "confusion_matrix": evaluation.confusion_matrix.tolist(),
        "thresholds": [
            _summarize_threshold(replace(evaluation, threshold=threshold))
            for threshold in sorted({*THRESHOLDS, evaluation.threshold})
        ],
        "worst_errors": [
            {
                "path": evaluation.names[index],
                "label": classes[int(evaluation.labels[index])],
                "probability": float(evaluation.probabilities[index]),
            }
            for index in evaluation.error_indices[:MAX_ERROR_COUNT]
        ],
    }


def _summarize_threshold(evaluation: Evaluation) -> Report:
    (_, false_positives), (false_negatives, _) = evaluation.confusion_matrix.tolist()
    return {
        "threshold": evaluation.threshold,
        "accuracy": evaluation.accuracy,
        "balanced_accuracy": evaluation.balanced_accuracy,
        "false_negatives": false_negatives,
        "false_positives": false_positives,
    }


def _format_report(report: Report, notes: list[str]) -> str:
    negative, positive = classes = report["classes"]
    low, high = report["interval"]
    auc, scope = report["roc_auc"], "the test split" if report["split"] == "test" else "all"
    scope += ", without the training images" if report["excluded_count"] else ""
    summary = [
        f"Classes: 1 = {positive}, 0 = {negative}",
        f"Images: {report['image_count']:,} ({scope})",
        "Accuracy: {accuracy:.2%} at threshold {threshold:g}".format(**report)
        + f" (95% interval {low:.0%} to {high:.0%})",
        *notes,
        "Always answering “{baseline_answer}” scores {baseline_accuracy:.2%}".format(**report),
        "Balanced accuracy: {balanced_accuracy:.2%}".format(**report),
        f"ROC AUC: {'undefined with one class' if auc is None else format(auc, '.4f')}",
    ]
    confusion = format_table(
        ["Label", *(f"Predicted {name}" for name in classes)],
        [[name, *counts] for name, counts in zip(classes, report["confusion_matrix"], strict=True)],
    )
    formats = ("g", ".2%", ".2%", ",", ",")
    thresholds = format_table(
        ["Threshold", "Accuracy", "Balanced", "Misses", "False alarms"],
        [list(map(format, row.values(), formats)) for row in report["thresholds"]],
    )
    sections = ["\n".join(map(escape_control_characters, summary)), confusion, thresholds]
    if errors := report["worst_errors"]:
        rows = [[row["path"], row["label"], f"{row['probability']:.4f}"] for row in errors]
        sections.append(format_table(["Worst errors", "Label", f"P({positive})"], rows))
    return "\n\n".join(sections)
