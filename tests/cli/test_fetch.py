from harness.paths import SAMPLES_DIRECTORY
from tests.helpers import run_python


def test_download_library_is_not_imported_after_fetch(
    run_cli, backbone_session, shared_directory, monkeypatch
):
    monkeypatch.setattr("catlr.homework.sandbox.packages.PACKAGES", ())
    assert run_cli("fetch")[0] == 0
    program = "import sys, catlr; catlr.checker().probability([sys.argv[1]]); print(*sys.modules)"
    modules = run_python("-c", program, SAMPLES_DIRECTORY / "cat.jpg").stdout.split()
    assert "onnxruntime" in modules and "pooch" not in modules
