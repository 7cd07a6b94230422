import csv
import io
import os
import zipfile

import pytest

from catlr.errors import LimitError
from catlr.homework.exercise import build_exercise_files
from catlr.homework.grading.students import read_export
from tests.helpers import write_directory
from tests.homework.helpers import SOLUTION, build_notebook, edit_solution
from tests.homework.runtime import install_runtime

WRONG = edit_solution(("(A - Y).T", "(Y - A).T"))
TEMPLATE = build_exercise_files()["neuron.py"]
WITH_HELPER = edit_solution(("def sigmoid(z):", "from helpers import sigmoid\ndef unused(z):"))
HELPER = SOLUTION.partition("def initialize")[0]


def encode_files(files):
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


def build_zip(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read_rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


@pytest.fixture
def grade_export(run_cli, tmp_path):
    """A function that grades a directory, or a dict of files as a ZIP, and returns rows by id."""
    install_runtime()

    def grade(export):
        if isinstance(export, dict):
            (path := tmp_path / "export.zip").write_bytes(build_zip(export))
            export = path
        assert run_cli("grade", export, "--output-directory", tmp_path / "out")[0] == 0
        return {row["student_id"]: row for row in read_rows(tmp_path / "out/grades.csv")}

    return grade


def collect_scores(rows):
    return {student_id: int(row["score"]) for student_id, row in rows.items()}


def test_moodle_export(grade_export, tmp_path):
    unsafe = edit_solution(("return 1 / (1 + np.exp(-z))", "raise OSError('<script>')"))
    rows = grade_export(
        {
            "Student Á_1_assignsubmission_file_/a.ipynb": build_notebook(SOLUTION),
            "Student Á_1_assignsubmission_file_/b2.py": TEMPLATE,
            "=B <b>_2_assignsubmission_file/a.zip": build_zip({"a/neuron.PY": unsafe}),
            "C_3_assignsubmission_file_neuron.py": edit_solution((" / 255", "")),
            "D_4_assignsubmission_onlinetext_/onlinetext.html": "",
            "E_5_assignsubmission_file_/broken.zip": "PK",
        }
    )
    assert collect_scores(rows) == {"1": 5, "2": 4, "3": 5, "4": 0, "5": 0}
    assert list(rows["1"])[:7] == [
        *("student_id", "name", "score", "max_score", "is_late", "problem", "sigmoid")
    ]
    assert (rows["1"]["name"], rows["2"]["name"]) == ("Student Á", "'=B <b>")
    assert (rows["3"]["preprocess"], rows["3"]["problem"]) == ("0", "")
    assert "onlinetext.html" in rows["4"]["problem"] and "ZIP" in rows["5"]["problem"]

    worksheet = read_rows(tmp_path / "out/moodle.csv")
    assert {row["Identifier"]: row["Grade"] for row in worksheet}["Participant 2"] == "4"
    assert "Last modified (grade)" in worksheet[0]
    pages = [path.read_text("utf-8") for path in (tmp_path / "out").rglob("*.html")]
    assert len(pages) == 6 and not any("<script" in page or "B <b>" in page for page in pages)
    assert any("OSError: &lt;script&gt;" in page for page in pages)
    assert "<td>1<td>missing_scaling" in (tmp_path / "out/summary.html").read_text("utf-8")


def test_canvas_export(grade_export, tmp_path):
    rows = grade_export(
        {
            "a_1_901_neuron.py": WITH_HELPER,
            "a_1_902_helpers.py": "def sigmoid(z): pass",
            "a_1_903_helpers-1.py": HELPER,
            "b_LATE_2_905_neuron-1.py": WRONG,
            "b_LATE_2_904_neuron.py": SOLUTION,
            "c_3_906_neuron.py": "from b_LATE_2_904_neuron import *\nfrom helpers import *",
            "d_4_link.html": "",
            # Only the optional function reveals that w is an array of integers.
            "e_5_907_a.py": edit_solution(("(dim, 1))", "(dim, 1), int)"), ("w = w - ", "w -= ")),
        }
    )
    assert collect_scores(rows) == {"1": 5, "2": 4, "3": 0, "4": 0, "5": 5}
    assert rows["5"]["model"] == "0"
    assert [row["is_late"] for row in rows.values()] == ["0", "1", "0", "0", "0"]
    assert (tmp_path / "out/canvas.csv").read_text().splitlines()[:3] == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Neuron homework",
        "Points Possible,,,,,5",
        "a,1,,,,5",
    ]


def test_directory_per_student(grade_export, tmp_path):
    files = {"a/new.py": SOLUTION, "a/old.py": WRONG, "b.zip": build_zip({"x.py": TEMPLATE})}
    directory = write_directory(tmp_path / "class", encode_files(files | {"notes.txt": ""}))
    os.utime(directory / "a/old.py", (0, 0))
    (directory / "c").mkdir()
    (directory / "d").mkdir()
    (directory / "d/neuron.py").symlink_to(directory / "a/new.py")
    rows = grade_export(directory)
    assert collect_scores(rows) == {"a": 5, "b": 0, "c": 0, "d": 0}
    assert "No function" in rows["b"]["problem"] and rows["c"]["problem"] == "No files."
    assert "symbolic link" in rows["d"]["problem"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["week 2/a/x.py", "week 2/b/x.py", "__MACOSX/week 2/a/._x.py"], ["a", "b"]),
        (["export/a.py", "export/a.ipynb", "export/b.pdf", "export/lr_utils.py"], ["a", "b"]),
        (["a/x.py", "a/data/y.py"], ["a"]),
        (["all/Ann_7_assignsubmission_file_/x.py"], ["7"]),
        (["ann_2024_01_x.py", "bo_2024_01_x.py"], ["ann_2024_01_x", "bo_2024_01_x"]),
        (["a/", "b/x.py"], ["a", "b"]),
    ],
)
def test_layout_gives_the_students(tmp_path, names, expected):
    (path := tmp_path / "export.zip").write_bytes(build_zip(dict.fromkeys(names, "")))
    assert [student.id for student in read_export(path, tmp_path / "out").students] == expected


def test_export_over_a_limit_is_refused(tmp_path, monkeypatch):
    archive = build_zip({"a.py": bytes(2_000_000)})
    for _ in range(3):
        archive = build_zip({"a.zip": archive})
    (path := tmp_path / "export.zip").write_bytes(archive)
    assert len(read_export(path, tmp_path / "out").students) == 1
    with monkeypatch.context() as patch, pytest.raises(LimitError, match="CATLR_MAX_EXPORT_MB"):
        patch.setenv("CATLR_MAX_EXPORT_MB", "1")
        read_export(path, tmp_path / "out")
    path.write_bytes(build_zip({"a.zip": archive}))
    with pytest.raises(LimitError, match="3 ZIPs deep"):
        read_export(path, tmp_path / "out")
