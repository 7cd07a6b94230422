"""Submissions in real worker processes."""

from functools import partial

import psutil
import pytest

from catlr.homework import processes
from catlr.homework.processes import ResourceLimits
from catlr.homework.runner import check_submissions
from catlr.homework.sources import read_sources
from tests.homework.helpers import SOLUTION, collect_mistakes, edit_solution, extend_solution
from tests.homework.runtime import install_runtime

SIGMOID_BODY = "    return 1 / (1 + np.exp(-z))"


@pytest.fixture(params=[True, False], ids=["sandbox", "no sandbox"])
def check_sources(request, tmp_path):
    """A function that returns the mistakes of each source."""
    if request.param:
        install_runtime()

    def find_mistakes(*sources, progress=lambda *_: None, **limits):
        paths = [tmp_path / f"student{index}.py" for index in range(len(sources))]
        for path, source in zip(paths, sources, strict=True):
            path.write_text(source, "utf-8")
        loaders = [partial(read_sources, path) for path in paths]
        limits = ResourceLimits(**limits, is_sandboxed=request.param)
        results = check_submissions(loaders, limits, progress)
        assert all(len(checks) == 7 for checks in results)
        return [collect_mistakes({check.function: check for check in checks}) for checks in results]

    return find_mistakes


def replace_sigmoid(*lines):
    return edit_solution((SIGMOID_BODY, "\n".join(f"    {line}" for line in lines)))


def test_runaway_function_affects_only_itself(check_sources):
    sources = [
        replace_sigmoid("while True:", "    try: pass", "    except BaseException: pass"),
        replace_sigmoid("exit()"),
        replace_sigmoid("import os; os._exit(0)"),
        extend_solution("while True:\n    np = np"),  # a statement that the functions depend on
        SOLUTION,
    ]
    assert check_sources(*sources, timeout=2.5) == [
        {"sigmoid": ["timeout"]},
        {"sigmoid": ["exit"]},
        {"sigmoid": ["exit"]},
        {},
        {},
    ]


def test_memory_limit_is_enforced(check_sources):
    source = replace_sigmoid("data = np.ones(40_000_000)", "while True: pass")
    leak = replace_sigmoid("while True: HISTORY.append(np.ones(1_000_000))") + "HISTORY = []"
    mistakes = check_sources(source, leak, memory_mb=200, timeout=20)
    assert mistakes == [{"sigmoid": ["memory_limit"]}] * 2


def test_idle_function_times_out(check_sources, monkeypatch):
    monkeypatch.setattr(processes, "IDLE_SECONDS", 1)
    [mistakes] = check_sources(replace_sigmoid("import time; time.sleep(600)"), timeout=2)
    assert mistakes["sigmoid"] == ["timeout"]


def test_functions_may_plot_print_and_import_a_sibling(check_sources, tmp_path, capfd):
    (tmp_path / "activations.py").write_text("from numpy import exp")
    (tmp_path / "copy.py").write_text("raise SystemExit")  # must not shadow the standard library
    source = replace_sigmoid(
        "import matplotlib.pyplot as plt",
        "from activations import exp",
        "with plt.xkcd(): plt.rcParams['font.size'] = 9",
        "figure, axes = plt.subplots(1, 2)",
        "axes[0].plot(z), display(z), input('Press Enter'), print('σ 猫')",
        "open('output.txt', 'w').close()",
        "return np.float(1) / (1 + exp(-z))",
    )
    assert check_sources(source) == [{}]
    assert capfd.readouterr() == ("", "")
    assert len(list(tmp_path.iterdir())) == 3  # no output.txt, no __pycache__


def test_interrupt_kills_the_workers(check_sources):
    children = set(psutil.Process().children())

    def interrupt(completed, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check_sources(
            SOLUTION, replace_sigmoid("while True: pass"), timeout=600, progress=interrupt
        )
    assert set(psutil.Process().children()) <= children


def test_course_constants_and_notebook_progress_bar_pass(check_sources):
    source = edit_solution(
        ("in range(num_iterations)", "in tqdm(range(num_iterations))"),
        ("reshape(len(images), -1)", "reshape(-1, num_px * num_px * 3)"),
    )
    header = (
        "from tqdm.notebook import tqdm\nfrom lr_utils import load_dataset\n"
        "train_images, *_ = load_dataset()\nnum_px = train_images.shape[1]\n"
    )
    assert check_sources(header + source) == [{}]


def test_own_course_module_may_hold_functions_and_import_libraries(check_sources, tmp_path):
    (tmp_path / "lr_utils.py").write_text(
        "import h5py, pandas\nfrom scipy.special import expit\ndef sigmoid(z): return expit(z)"
    )
    source = edit_solution(("def sigmoid(z):", "from lr_utils import sigmoid\ndef unused(z):"))
    assert check_sources(source, timeout=20) == [{}]
