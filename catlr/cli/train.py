"""catlr train: train a model, and report its accuracy."""

import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from catlr.cli.arguments import add_data_arguments, parse_reading_options
from catlr.cli.console import print_message, print_notes, show_progress
from catlr.datasets.loading import load_source
from catlr.errors import CatlrError
from catlr.features.registry import EXTRACTOR_NAMES
from catlr.io.text import escape_control_characters
from catlr.models.model import Model
from catlr.training.diagnosis import diagnose_run
from catlr.training.evaluation import Evaluation, evaluate_features, evaluate_test_split
from catlr.training.matrices import FeatureMatrices, get_feature_matrices
from catlr.training.run import Run, iterate_training
from catlr.training.settings import RULES, SOLVE_L2, STARTS, Settings
from catlr.training.solver import solve_matrices

Report = dict[str, Any]  # the object that --json prints


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    add = parser.add_argument
    add("--positive", metavar="CLASS", help="class 1 (default: the cat or “yes”, else by name)")
    add("--features", choices=EXTRACTOR_NAMES, help=f"the inputs (default: {Settings.features})")
    add("--learning-rate", type=float, metavar="R", help="step size (default: automatic)")
    add("--steps", type=int, metavar="N", help=f"how many updates (default: {Settings.steps})")
    add(
        "--l2", type=float, metavar="L", help=f"λ (default: {Settings.l2:g}; {SOLVE_L2:g} to solve)"
    )
    add("--start", choices=STARTS, help=f"the initial weights (default: {Settings.start})")
    add("--seed", type=int, metavar="N", help=f"of the random start (default: {Settings.seed})")
    add("--solve", action="store_true", help="find the exact minimum by Newton's method")
    add("--balanced", action="store_true", help="with --solve: let both classes count equally")
    add("--out", metavar="FILE", help="save the model")
    add("--json", action="store_true", help="print the result as one JSON object")


def run_command(arguments: Namespace) -> int:
    """Train, save the model if asked to, and print the report."""
    settings, options = _parse_settings(arguments), parse_reading_options(arguments)
    with show_progress("Reading") as progress:
        images = load_source(arguments.data, arguments.positive, options=options, progress=progress)
    dataset = images.build_dataset()
    print_notes(dataset.notes, dataset.skipped)
    with show_progress("Features") as progress:
        data = get_feature_matrices(dataset, settings.features, progress)
    run = None if arguments.solve else _run_gradient_descent(data, settings)
    model = run.model if run else solve_matrices(data, settings.l2, arguments.balanced)
    if arguments.out:
        model.save(arguments.out)
        print_message(f"Saved the model as {arguments.out}.")
    test = evaluate_test_split(model, data)
    report = _build_report(model, data, test, run)
    report["notes"] = [*dataset.notes, *test.notes]
    report["skipped"] = {file.name: file.reason for file in dataset.skipped}
    print(json.dumps(report) if arguments.json else _format_report(report, test.notes))
    return 0


def _parse_settings(arguments: Namespace) -> Settings:
    given = {name: value for name in RULES if (value := getattr(arguments, name)) is not None}
    if arguments.balanced and not arguments.solve:
        raise CatlrError("--balanced needs --solve.")
    if arguments.solve and given.keys() - {"l2", "features"}:
        raise CatlrError("--solve takes no --learning-rate, --steps, --start or --seed.")
    if arguments.out and not any(
        os.access(path, os.W_OK) for path in (arguments.out, Path(arguments.out).parent)
    ):
        raise CatlrError(f"The directory for {arguments.out} is missing or cannot be written to.")
    if arguments.solve:
        given.setdefault("l2", SOLVE_L2)
    return Settings(**given)


def _run_gradient_descent(data: FeatureMatrices, settings: Settings) -> Run:
    with show_progress("Training") as progress:
        for run in iterate_training(data, settings):
            progress(run.steps, settings.steps)
    return run


def _build_report(model: Model, data: FeatureMatrices, test: Evaluation, run: Run | None) -> Report:
    train = evaluate_features(model, data.X, data.y)
    report: Report = {
        "classes": model.classes,
        "settings": model.settings,
        "train_size": train.image_count,
        "test_size": test.image_count,
        "train_accuracy": train.accuracy,
        "test_accuracy": test.accuracy,
        "test_interval": test.interval,
        "test_group_count": test.group_count,
        "shared_count": test.shared_count,
        "baseline_answer": model.classes[test.baseline.label],
        "baseline_accuracy": test.baseline.accuracy,
        "confusion_matrix": test.confusion_matrix.tolist(),
    }
    if run:
        diagnosis = diagnose_run(run, train, test)
        report |= {
            "status": run.status,
            "diagnosis": {diagnosis.name: diagnosis.evidence},
            "train_cost": run.train_cost.tolist(),
            "test_cost": run.test_cost.tolist(),
        }
    return report


def _format_report(report: Report, test_notes: list[str]) -> str:
    low, high = report["test_interval"]
    lines = [
        "Classes: 1 = {1}, 0 = {0}".format(*report["classes"]),
        "Settings: " + ", ".join(f"{name} = {value}" for name, value in report["settings"].items()),
        "Training accuracy: {train_accuracy:.2%} of {train_size:,} images".format(**report),
        "Test accuracy: {test_accuracy:.2%} of {test_size:,} images".format(**report)
        + f" (95% interval {low:.0%} to {high:.0%})",
        *test_notes,
        "Always answering “{baseline_answer}” scores {baseline_accuracy:.2%}".format(**report),
        *(f"{name}: {evidence}." for name, evidence in report.get("diagnosis", {}).items()),
    ]
    return "\n".join(map(escape_control_characters, lines))
