"""Import side effects, public names and module sizes. import-linter checks the layering."""

import json
import pkgutil

import pytest

import catlr
from harness.paths import ROOT
from tests.helpers import run_python

MAX_MODULE_LINES = 250
PUBLIC_FUNCTIONS = {
    *("checker", "evaluate", "extract_features", "load_dataset", "load_model", "read_image"),
    *("roll", "solve", "train", "unroll"),
}

# Runs in a new process: imports the modules in sys.argv, then trains a pixel model.
IMPORT_PROGRAM = """
import importlib, json, os, sys, threading
from PIL import Image

def get_global_state():
    return {
        "environment": dict(os.environ),
        "max_image_pixels": Image.MAX_IMAGE_PIXELS,
        "threads": [thread.name for thread in threading.enumerate()],
    }

before = get_global_state()
import catlr
for name in sys.argv[1:]:
    importlib.import_module(name)
changed = [key for key, value in get_global_state().items() if value != before[key]]
catlr.train(catlr.load_dataset("starter"), catlr.Settings(steps=10))
print(json.dumps({"changed_state": changed, "modules": list(sys.modules)}))
"""


def list_core_modules():
    """Return the name of every module in catlr, at any depth, outside catlr.ui."""
    paths = (path.relative_to(ROOT).with_suffix("") for path in ROOT.glob("catlr/**/*.py"))
    return sorted(
        ".".join(path.parts).removesuffix(".__init__")
        for path in paths
        if path.parts[1] not in ("ui", "__main__")
        and "migrations" not in path.parts  # Alembic runs those
    )


def run_import_program(module_names):
    result = run_python("-c", IMPORT_PROGRAM, *module_names)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_core_imports_change_no_global_state_and_exclude_streamlit():
    # Importing scikit-learn itself sets environment variables.
    report = run_import_program(name for name in list_core_modules() if name != "catlr.sklearn")
    assert {"catlr.cli.main", "catlr.features.graph"} <= set(report["modules"])
    assert report["changed_state"] == []
    assert "streamlit" not in report["modules"]


def test_pixel_training_imports_no_backbone_library():
    names = [name for name in list_core_modules() if not name.endswith("graph")]
    modules = set(run_import_program(names)["modules"])
    assert "catlr.features.backbone" in modules
    assert not modules & {"onnx", "onnxruntime", "pooch", "safetensors"}


def test_no_submodule_shadows_public_name():
    submodule_names = {module.name for module in pkgutil.iter_modules(catlr.__path__)}
    assert "training" in submodule_names
    assert set(catlr.__all__) >= PUBLIC_FUNCTIONS
    assert not submodule_names & set(catlr.__all__)
    assert [name for name in PUBLIC_FUNCTIONS if not callable(getattr(catlr, name))] == []


@pytest.mark.parametrize("directory", ["catlr", "pages", "tests", "benchmarks", "harness"])
def test_no_module_exceeds_line_limit(directory):
    line_counts = {
        path.relative_to(ROOT).as_posix(): len(path.read_text("utf-8").splitlines())
        for path in (ROOT / directory).rglob("*")
        if path.suffix in (".py", ".js", ".mjs")
    }
    assert line_counts
    assert {name: count for name, count in line_counts.items() if count > MAX_MODULE_LINES} == {}
