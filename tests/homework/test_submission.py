"""Definitions are checked whatever surrounds them, and however the file was saved."""

import pytest

from catlr.homework.results import REQUIRED_FUNCTIONS
from tests.homework.helpers import (
    SOLUTION,
    build_notebook,
    check_in_process,
    collect_mistakes,
    edit_solution,
)

PREAMBLE = """\
import absent_library, copy
import matplotlib.pyplot as plt
from lr_utils import load_dataset
from public_tests import *
%matplotlib inline
!pip install h5py  # it's needed
pip install scipy
files = !ls
np.zeros?
for package in ["numpy"]:
    !pip show {package}
train_x, train_y, test_x, test_y, classes = load_dataset()
index = int(input("Which image? "))
plt.imshow(train_x[index])
"""
EPILOGUE = """\
%time model(train_x, train_y, test_x, test_y, 2000, 0.005)
assert sigmoid(0) == 1
model = model(train_x, train_y, test_x, test_y, 2000, 0.005)
predict = predict(model["w"], model["b"], test_x)
exit()
while True:
    pass
"""


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("script.py", PREAMBLE + SOLUTION + EPILOGUE),
        ("notebook.ipynb", build_notebook(PREAMBLE, "%%time\n" + SOLUTION, EPILOGUE)),
        ("scratch.ipynb", build_notebook("%%bash\nrm x", SOLUTION, "Expected output: (", "  1")),
        ("redefined.ipynb", build_notebook("def sigmoid(z:", "def predict(): pass", SOLUTION)),
        ("helper_exports.py", edit_solution(("import numpy as np", "from public_tests import *"))),
        (
            "header.py",
            edit_solution(
                ("def sigmoid(z):", "@numba.njit\ndef sigmoid(z: torch.Tensor, scale=num_px):")
            ),
        ),
        (
            "main_guard.py",
            edit_solution(("/ 255", "/ LIMIT")) + "if __name__ == '__main__':\n    LIMIT = 255\n",
        ),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_surrounding_code_is_ignored(tmp_path, name, source):
    results = check_in_process(tmp_path, source, name)
    assert len(results) == 7
    assert collect_mistakes(results) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gbk"])
@pytest.mark.parametrize("suffix", [".py", ".ipynb"])
def test_windows_encodings_and_line_endings_are_read(tmp_path, encoding, suffix):
    source = "# é ü\n" + SOLUTION.replace("probabilities", "probabilités")
    if suffix == ".ipynb":
        source = build_notebook(source.replace("\n", "\r\n")).replace("\\u00e9", "é")
    results = check_in_process(
        tmp_path, source.replace("\n", "\r\n").encode(encoding), f"a{suffix}"
    )
    assert len(results) == 7
    assert collect_mistakes(results) == {}


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_message_quotes_a_cyrillic_line(tmp_path, encoding):
    line = "return 1 / (1 + np.exp(-значение))  # вычисляем сигмоиду для каждого элемента массива"
    header = "# Домашнее задание: логистическая регрессия как нейронная сеть из одного нейрона\n"
    source = edit_solution(("return 1 / (1 + np.exp(-z))", line)).replace("def ", header + "def ")
    assert line in check_in_process(tmp_path, source.encode(encoding))["sigmoid"].message


def test_last_definition_counts(tmp_path):
    notebook = build_notebook(SOLUTION, "def sigmoid(z):\n    return z +")
    results = check_in_process(tmp_path, notebook, "a.ipynb")
    assert collect_mistakes(results) == {"sigmoid": ["syntax_error"]}
    assert "Cell 2, line 2: return z +" in results["sigmoid"].message


def test_syntax_error_outside_the_functions_fails_a_script(tmp_path):
    results = check_in_process(tmp_path, 'print "Python 2"\n' + SOLUTION)
    assert collect_mistakes(results) == {"(file)": ["syntax_error"]}


@pytest.mark.parametrize("source", ["", "{", "[]", '{"cells": [1]}', '{"worksheets": []}'])
def test_malformed_notebook_is_reported(tmp_path, source):
    results = check_in_process(tmp_path, source, "a.ipynb")
    assert collect_mistakes(results) == {"(file)": ["unreadable_file"]}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("source", [b"", b"\n\n\xc2\xa0", b"\n\n" + bytes(range(256)), b'"""\n\n'])
def test_script_without_code_lacks_every_function(tmp_path, source):
    mistakes = collect_mistakes(check_in_process(tmp_path, source))
    assert [mistakes[name] for name in REQUIRED_FUNCTIONS] == [["missing_function"]] * 5


def test_notebook_is_recognized_by_content(tmp_path):
    assert collect_mistakes(check_in_process(tmp_path, build_notebook(SOLUTION), "a.py")) == {}
    assert "Jupyter" in check_in_process(tmp_path, "<html>", "a.ipynb")["(file)"].message
