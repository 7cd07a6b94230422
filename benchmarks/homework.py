"""`catlr check` on one submission, and `catlr grade` on a class: python -m benchmarks.homework

With the argument "verdicts", it instead checks every submission of the tests in the sandbox.

The baseline is what a notebook autograder must do at the least: execute the notebook in a Jupyter
kernel. Its notebook holds the definitions only, and no tests.
"""

import csv
import json
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from benchmarks.support.timing import CATLR_COMMAND, report_result, time_call, time_interleaved
from catlr.homework.exercise import convert_to_notebook
from harness.paths import ROOT

SUBMISSION_COUNT = 100
PREAMBLE = "%matplotlib inline\nfrom lr_utils import load_dataset\ndata = load_dataset()"
# (old, new) in the reference solution. Of 20 submissions, 8 are correct and 1 never ends.
EDITS = [
    *[("", "")] * 8,
    ("np.exp(-z)", "np.exp(z)"),
    ("cost = -np", "cost = np"),
    ("(A - Y).T) / m", "(Y - A).T)"),
    ("np.dot(w.T, X)", "w * X"),
    ("Y * np.log(A)", "Y.T * np.log(A)"),
    ("np.dot(w.T, X) + b", "np.dot(w.T, X) * b"),  # matches no known mistake: the slowest search
    ("w - learning_rate", "w + learning_rate"),
    ("np.zeros((dim, 1))", "np.zeros(dim)"),
    ("len(images), -1).T", "-1, len(images))"),
    ("Y_train, num_iterations,", "Y_train, 2000,"),
    ("def predict(w, b, X):", "def predict(w, b, X)"),
    ("for iteration in range(num_iterations):", "while (iteration := 1):"),
]


def run_check(*arguments):
    """Return the mistakes of each submission's failing functions."""
    command = [*CATLR_COMMAND, "check", "--json", *arguments]
    reports = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True).stdout)
    return [
        {check["function"]: check["mistakes"] for check in report["checks"] if not check["passed"]}
        for report in reports
    ]


def run_grade(directory):
    command = [*CATLR_COMMAND, "grade", directory, "--output-directory", directory / "marks"]
    subprocess.run(command, cwd=ROOT, capture_output=True, check=True)
    rows = csv.DictReader((directory / "marks/grades.csv").read_text("utf-8-sig").splitlines())
    assert (
        sum(row["score"] == row["max_score"] for row in rows) == 50
    )  # 10 fail only an optional function


def compare_verdicts():
    from tests.homework.verdicts import VERDICTS

    with tempfile.TemporaryDirectory() as name:
        paths = [Path(name, f"{index}.py") for index in range(len(VERDICTS))]
        for path, (source, _) in zip(paths, VERDICTS.values(), strict=True):
            path.write_text(source, "utf-8")
        results = zip(VERDICTS.items(), run_check(*paths), strict=True)
    differences = [
        (name, actual) for (name, (_, expected)), actual in results if actual != expected
    ]
    for difference in differences:
        print(*difference)
    report_result(f"Wrong verdicts among {len(paths)}", len(differences), "", at_most=0)


def main():
    solution = (ROOT / "tests/homework/solution.py").read_text("utf-8")
    baseline = nbformat.reads(convert_to_notebook(f"# %%\n{solution}"), as_version=4)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for index, (old, new) in enumerate(islice(cycle(EDITS), SUBMISSION_COUNT)):
            script = f"# %%\n{PREAMBLE}\n# %%\n{solution.replace(old, new)}"
            (directory / f"{index}.ipynb").write_text(convert_to_notebook(script))

        assert run_check(directory / "0.ipynb") == [{}]  # the first run builds the snapshot
        correct, unknown, unconfined, kernel = time_interleaved(
            lambda: run_check(directory / "0.ipynb"),
            lambda: run_check(directory / "13.ipynb"),
            lambda: run_check("--no-sandbox", directory / "0.ipynb"),
            lambda: NotebookClient(baseline).execute(),
        )
        report_result("One correct submission", correct, "s")
        report_result("One submission with an unknown mistake", unknown, "s")
        report_result("One correct submission, with --no-sandbox", unconfined, "s", at_most=2)
        report_result("Executing the definitions in a Jupyter kernel", kernel, "s")
        total = time_call(lambda: run_grade(directory))
        report_result(f"{SUBMISSION_COUNT} submissions, 5 of them endless", total, "s", at_most=60)
        report_result(
            "Speed-up over the kernel, both unconfined", kernel / unconfined, "×", at_least=2
        )


if __name__ == "__main__":
    compare_verdicts() if sys.argv[1:] == ["verdicts"] else main()
