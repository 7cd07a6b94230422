"""Mistakes whose first symptom is misleading, or that stand outside any function."""

import pytest

from tests.homework.helpers import (
    SOLUTION,
    build_notebook,
    check_in_process,
    collect_mistakes,
    edit_solution,
)

pytestmark = pytest.mark.filterwarnings("ignore")  # faulty code overflows

TRAINING_ARGUMENTS = "Y_train, num_iterations, learning_rate)"
IN_PLACE = [("w = w - ", "w -= "), ('w, b = params["w"], params["b"]', 'b = params["b"]')]
IMAGES = "import lr_utils\ntrain, _, test, *_ = lr_utils.load_dataset()\nm = len(train)\n"
OWN_LOADER = """import h5py
def load_images():
    with h5py.File("datasets/train_catvnoncat.h5", "r") as file:
        return np.array(file["train_set_x"][:])
train = load_images()
"""
MIXED = {"preprocess": ["mixed_images"]}
CAUSES = {
    "constants": (
        edit_solution((TRAINING_ARGUMENTS, "Y_train, 2000, 0.5)")),
        {"model": ["ignored_arguments"]},
    ),
    "in place": (
        edit_solution(*IN_PLACE, ("% 100", "% 50")),
        {"optimize": ["cost_schedule"]},
    ),
    "interval": (edit_solution(("% 100", "% 99")), {"optimize": ["cost_schedule"]}),
    "logarithm": (
        edit_solution(("np.log(1 - A)", "(1 - np.log(A))")),
        {"propagate": ["cost_terms"]},
    ),
    "weight count": (
        edit_solution(("X_train.shape[0]", "X_train.shape[1]")),
        {"model": ["weight_count"]},
    ),
    "fixed weight count": (
        edit_solution(("X_train.shape[0]", "64 * 64 * 3")),
        {"model": ["weight_count"]},
    ),
    "global size": (
        edit_solution(("X_train.shape[0]", "num_px * num_px * 3")) + "num_px = 64\n",
        {"model": ["global_variable"]},
    ),
    "global that fails to load": (
        edit_solution(("b, X_train, Y_train, num", "b, train_x, Y_train, num"))
        + "train_x = np.load('absent.npy')\n",
        {"model": ["global_variable"]},
    ),
    "reshape": (SOLUTION + IMAGES + "X = train.reshape(-1, m)\nX = X / 255", MIXED),
    "test reshape": (
        SOLUTION + IMAGES + "X = train.reshape(m, -1).T\nT = np.reshape(test, (12288, 50)) / 255",
        MIXED,
    ),
    "own loader": (SOLUTION + OWN_LOADER + "X = train.reshape(12288, 209)", MIXED),
    "right reshape": (SOLUTION + IMAGES + "X = train.reshape(m, -1).T / 255", {}),
    "compared reshapes": (
        SOLUTION + IMAGES + "wrong = train.reshape(-1, m)\nX = train.reshape(m, -1).T",
        {},
    ),
    "writefile": (build_notebook(SOLUTION, "%%writefile a.py\ndef sigmoid(z):\n    pass"), {}),
    "imported answer": (
        edit_solution(("def sigmoid(z):", "from catlr.linear.logistic import sigmoid\ndef f(z):")),
        {"sigmoid": ["exception"]},
    ),
    "plots": (
        edit_solution(
            ("import numpy as np", "import numpy as np, pylab"),
            ("costs = []", "costs = []; _, (p, q, r) = pylab.subplots(1, 3); print(__file__)"),
        ),
        {},
    ),
}


@pytest.mark.parametrize(("source", "expected"), CAUSES.values(), ids=CAUSES)
def test_cause_is_named(tmp_path, source, expected):
    assert collect_mistakes(check_in_process(tmp_path, source)) == expected


@pytest.mark.parametrize(
    ("function", "old", "new", "expected"),
    [
        ("propagate", '{"dw": dw', '{"dW": dw', 'no key "dw", but there is "dW"'),
        ("optimize", 'grads["dw"]', 'grads["dW"]', 'no key "dW", but there is "dw"'),
        ("model", '"Y_prediction_test"', '"Y_predict_test"', 'but there is "Y_predict_test"'),
    ],
)
def test_misspelt_key_is_named(tmp_path, function, old, new, expected):
    assert expected in check_in_process(tmp_path, edit_solution((old, new)))[function].message
