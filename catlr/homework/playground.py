"""The page's other jobs: run the whole script, train with its functions, and classify a photo."""

import base64
import inspect
import io
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from catlr.homework import oracles
from catlr.homework.contracts import CONTRACTS
from catlr.homework.mistakes import Mistake
from catlr.homework.parsing import SCRIPT_NAME
from catlr.homework.results import Finding
from catlr.homework.submission import Submission
from catlr.homework.trials import ContractError, StudentFunction

DATASET_PATH = Path("/tmp/data.npz")  # where worker.js puts a job's data
MAX_OUTPUT_COUNT = 100  # lines
MAX_OUTPUT_LENGTH = 1000  # characters in one line
REPORT_INTERVAL = 0.1  # seconds

Report = Callable[..., None]  # sends its keyword arguments to the page


class OutputRecorder(io.StringIO):
    """A replacement for `sys.stdout` that reports each line with the script's line number."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self._report, self._pending, self._count = report, "", 0

    def write(self, text: str) -> int:
        if self._count > MAX_OUTPUT_COUNT:
            return len(text)
        self._pending = (self._pending + text)[:MAX_OUTPUT_LENGTH]
        if text.endswith("\n"):
            frame = inspect.currentframe()
            while frame and frame.f_code.co_filename != SCRIPT_NAME:
                frame = frame.f_back
            self._count += 1
            if self._count > MAX_OUTPUT_COUNT:
                self._report(output=f"Only the first {MAX_OUTPUT_COUNT} prints are shown.")
            else:
                self._report(output=self._pending.rstrip("\n"), line=frame and frame.f_lineno)
            self._pending = ""
        return len(text)


def run_script(submission: Submission, job: dict[str, Any], report: Report) -> dict[str, Any]:
    """Run every top-level statement, and continue after one that fails, as a notebook does."""

    def report_failure(finding: Finding) -> None:
        if not finding.evidence.endswith("raise NotImplementedError"):  # a function to be written
            report(error=finding.evidence)

    submission.load({}, submission.items, report_failure)
    return {}


def train_neuron(submission: Submission, job: dict[str, Any], report: Report) -> dict[str, Any]:
    """Train on the job's data. Report the cost and w as they pass through `propagate`."""
    submission.load({})
    with np.load(DATASET_PATH) as data:
        X_train, X_test = (_preprocess(submission, data[name]) for name in ("train", "test"))
        Y_train, Y_test = data["train_labels"][np.newaxis], data["test_labels"][np.newaxis]
    costs: list[float | None] = []  # None for infinity and NaN, which JSON lacks
    last_report_time = 0.0
    propagate = _get_function(submission, "propagate").function

    def report_progress(w: Any) -> None:
        report(costs=costs, weights=_draw_weights(w))
        costs.clear()

    def observe_propagate(*args: Any, **kwargs: Any) -> Any:
        nonlocal last_report_time
        result = propagate(*args, **kwargs)
        costs.append(_read_cost(result))
        if time.monotonic() > last_report_time + REPORT_INTERVAL:
            report_progress([*args, *kwargs.values()][0])
            last_report_time = time.monotonic()
        return result

    submission.namespace["propagate"] = observe_propagate
    sets = {"X_train": X_train, "Y_train": Y_train, "X_test": X_test, "Y_test": Y_test}
    result = _run_model(submission, sets, job["settings"])
    report_progress(result["w"])
    return {
        "trainAccuracy": np.mean(result["Y_prediction_train"].ravel() == Y_train),
        "testAccuracy": np.mean(result["Y_prediction_test"].ravel() == Y_test),
        "parameters": {name: _encode_array(result[name]) for name in ("w", "b")},
    }


def classify_photo(submission: Submission, job: dict[str, Any], report: Report) -> dict[str, Any]:
    """Return the label that the script's `predict` gives the job's pixels, with trained w and b."""
    submission.load({})
    w, b = (np.load(io.BytesIO(base64.b64decode(job["parameters"][name]))) for name in "wb")
    images = np.frombuffer(base64.b64decode(job["pixels"]), np.uint8).reshape(1, 64, 64, 3)
    arguments = {"w": w, "b": b, "X": _preprocess(submission, images)}
    prediction = _get_function(submission, "predict").call(arguments)["Y_prediction"]
    return {"prediction": f"{prediction.flat[0]:g}"}


def _run_model(submission: Submission, sets: dict[str, Any], settings: dict[str, Any]) -> Any:
    """Call the optional `model` if it is written, or else the required functions in turn."""
    if inspect.isfunction(submission.namespace.get("model")):
        try:
            return _get_function(submission, "model").call(sets | settings)
        except NotImplementedError:
            pass
    X, Y = sets["X_train"], sets["Y_train"]
    start = _get_function(submission, "initialize_with_zeros").call({"dim": len(X)})
    end = _get_function(submission, "optimize").call(start | {"X": X, "Y": Y} | settings)
    result, predict = {"w": end["w"], "b": end["b"]}, _get_function(submission, "predict")
    return result | {
        f"Y_prediction_{name}": predict.call(result | {"X": sets[f"X_{name}"]})["Y_prediction"]
        for name in ("train", "test")
    }


def _preprocess(submission: Submission, images: Any) -> Any:
    if inspect.isfunction(submission.namespace.get("preprocess")):
        try:
            return _get_function(submission, "preprocess").call({"images": images})["X"]
        except NotImplementedError:
            pass
    return oracles.unroll_images(images)


def _get_function(submission: Submission, name: str) -> StudentFunction:
    if not callable(function := submission.namespace.get(name)):
        failure = submission.load_failures.get(name)
        raise NameError(f"{name} is not defined. {failure.evidence if failure else ''}")
    return StudentFunction(function, CONTRACTS[name])


def _read_cost(result: Any) -> float | None:
    try:
        cost = float(np.sum(result[1]))
    except (LookupError, TypeError, ValueError):
        return None
    return cost if math.isfinite(cost) else None


def _draw_weights(w: Any) -> str:
    """Return 64×64 RGB bytes in base64, where grey is 0; or "" if w has another size."""
    if np.size(w) != 64 * 64 * 3:
        return ""
    weights = np.nan_to_num(np.ravel(w))
    scale = np.sort(np.abs(weights))[-60] or 1  # a few outliers saturate
    levels = (weights / scale * 127.5 + 128).clip(0, 255).astype(np.uint8)
    return base64.b64encode(levels.tobytes()).decode()


def _encode_array(array: Any) -> str:
    np.save(file := io.BytesIO(), array)
    return base64.b64encode(file.getvalue()).decode()


ACTIONS = {"run": run_script, "train": train_neuron, "classify": classify_photo}


def run_action(path: Path, job: dict[str, Any], report: Report) -> None:
    """Run the job's `action`, and report `{"done": its result}`, after any `{"error": text}`."""
    result = None
    try:
        submission = Submission(path, lambda step: None)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        report(error=f"The code cannot be read: {error}")
    else:
        try:
            result = ACTIONS[job["action"]](submission, job, report)
        except MemoryError:
            raise
        except ContractError as error:
            report(error=f"{error.finding.mistake.value}\n{error.finding.evidence}")
        except NotImplementedError as error:
            report(error=f"{Mistake.UNFINISHED.value}\n{submission.describe_error(error)}")
        except BaseException as error:  # exit() too
            report(error=submission.describe_error(error))
    report(done=result)
