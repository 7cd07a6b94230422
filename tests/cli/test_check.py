import csv
import json
import sys
from pathlib import Path

import pytest

from tests.helpers import run_python, write_directory
from tests.homework.helpers import SOLUTION, build_notebook, edit_solution
from tests.homework.runtime import install_runtime

MIRRORED = edit_solution(("np.exp(-z)", "np.exp(z)"))


@pytest.fixture(autouse=True)
def runtime():
    install_runtime()


def test_check_gives_a_submission_no_classmate_and_no_linked_file(run_cli, tmp_path):
    files = {"a.py": SOLUTION, "b.py": "from a import *", "c.py": "from link import *"}
    write_directory(tmp_path / "class", {name: text.encode() for name, text in files.items()})
    (tmp_path / "answers.py").write_text(SOLUTION)
    (tmp_path / "class/link.py").symlink_to(tmp_path / "answers.py")
    _, stdout, _ = run_cli("check", "--json", tmp_path / "class")
    assert [item["passed"] for item in json.loads(stdout)][:3] == [True, False, False]


def test_check_runs_without_the_sandbox_only_on_request(run_cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "deno", None)
    (path := tmp_path / "neuron.py").write_text(SOLUTION)
    exit_code, stdout, stderr = run_cli("check", path)
    assert (exit_code, stdout) == (1, "") and "[homework]" in stderr
    assert run_cli("check", "--no-sandbox", path)[0] == 0


def test_check_reports_a_correct_file(run_cli, tmp_path):
    path = tmp_path / "neuron.py"
    path.write_text(SOLUTION.partition("def model")[0])
    exit_code, stdout, _ = run_cli("check", path)
    assert (exit_code, stdout.count("PASS")) == (0, 6)
    assert "SKIP  model" in stdout


def test_check_explains_a_failure_without_control_characters(run_cli, tmp_path):
    path = tmp_path / "neuron.py"
    path.write_text(edit_solution(("return 1 / (1 + np.exp(-z))", r"raise OSError('\x1b[2J')")))
    exit_code, stdout, _ = run_cli("check", path)
    assert exit_code == 1
    assert "FAIL  sigmoid" in stdout and r"OSError: \x1b[2J" in stdout and "6 of 7" in stdout


def test_check_json_has_one_object_per_submission(run_cli, tmp_path):
    write_directory(tmp_path, {"a.py": SOLUTION.encode(), "b.py": MIRRORED.encode()})
    exit_code, stdout, _ = run_cli("check", "--json", tmp_path / "*.py", tmp_path / "a.py")
    correct, faulty = json.loads(stdout)
    assert (exit_code, correct["passed"], faulty["passed"]) == (1, True, False)
    assert faulty["path"] == str(tmp_path / "b.py")
    [failed] = [check for check in faulty["checks"] if not check["passed"]]
    assert (failed["function"], failed["mistakes"]) == ("sigmoid", ["sigmoid_sign"])
    assert "wrong sign" in failed["message"]


def test_check_directory_gives_csv_with_mistake_counts(run_cli, tmp_path, monkeypatch):
    files = {
        "=1+1.py": SOLUTION,
        "one/Neuron.IPYNB": build_notebook(MIRRORED),
        "one/lr_utils.py": "",
        "one/site-packages/library.py": "",
        "one/.ipynb_checkpoints/neuron-checkpoint.ipynb": "",
        "two/neuron.py": edit_solution((" / 255", ""), source=MIRRORED),
        "three.pdf": "",
    }
    write_directory(tmp_path, {name: text.encode() for name, text in files.items()})
    monkeypatch.chdir(tmp_path)
    exit_code, stdout, stderr = run_cli("check", ".")
    *rows, total = csv.DictReader(stdout.splitlines())
    assert exit_code == 1
    assert [Path(row["path"]).is_file() for row in rows] == [True] * 3
    assert not rows[0]["path"].startswith("=")
    assert [row["sigmoid_sign"] for row in rows] == ["0", "1", "1"]
    assert "not scaled" in rows[2]["feedback"]
    expected = {"passed": "1", "propagate": "3", "sigmoid_sign": "2", "missing_scaling": "1"}
    assert total.items() >= (expected | {"path": "(total)"}).items()
    assert "three.pdf" in stderr and "lr_utils" not in stderr


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["missing.py"], "no file or directory missing.py"),
        (["notes.txt"], "notes.txt is not a .py file"),
        (["."], "no .py or .ipynb files"),
    ],
)
def test_check_refuses_bad_arguments(run_cli, tmp_path, monkeypatch, arguments, expected):
    monkeypatch.chdir(write_directory(tmp_path, {"notes.txt": b""}))
    exit_code, stdout, stderr = run_cli("check", *arguments)
    assert (exit_code, stdout) == (1, "")
    assert expected in stderr


@pytest.mark.parametrize("value", ["0", "nan", "inf", "soon"])
def test_check_refuses_an_invalid_limit(value):
    result = run_python("-m", "catlr", "check", "--timeout", value, ".")
    assert result.returncode == 2
    assert "--timeout: must be a number above 0" in result.stderr
