"""What a submission can reach, and what happens without the runtime."""

import hashlib
import json
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from catlr.errors import CatlrError, DownloadError
from catlr.homework.processes import ResourceLimits
from catlr.homework.runner import check_submissions
from catlr.homework.sandbox import deno, packages
from catlr.homework.sources import Sources
from harness.server import find_free_port
from tests.homework.runtime import install_runtime


def run_in_sandbox(*bodies):
    """Return the message of a sigmoid with each of `bodies`, which ends by raising an error."""
    install_runtime()
    sources = [f"import os, pyodide_js\ndef sigmoid(z):\n    {body}\n" for body in bodies]
    loaders = [partial(Sources, "a.py", {"a.py": source}) for source in sources]
    return [checks[0].message for checks in check_submissions(loaders, ResourceLimits(timeout=20))]


def test_python_sees_no_file_and_no_environment(tmp_path, monkeypatch):
    (marks := tmp_path / "marks.csv").write_text("confidential")
    monkeypatch.setenv("TEACHER_TOKEN", "confidential")
    reading, writing, environment = run_in_sandbox(
        f"raise ValueError(open({str(marks)!r}).read())",
        f"os.makedirs({str(tmp_path)!r}); open({str(marks)!r}, 'w').write('0'); raise EOFError",
        "raise ValueError(os.environ.get('TEACHER_TOKEN', 'unset'))",
    )
    assert "FileNotFoundError" in reading
    assert "Error" in writing and marks.read_text() == "confidential"
    assert "ValueError: unset" in environment


def test_hidden_globals_and_state_do_not_reach_a_submission(monkeypatch):
    monkeypatch.setattr("catlr.homework.runner.CORE_COUNT", 1)  # the same process for both
    function = "pyodide_js.runPython.constructor"
    report = "return [typeof Deno, typeof process, typeof caches, typeof Worker, globalThis.mark]"
    first, second = run_in_sandbox(
        f"{function}('globalThis.mark = 7')(); os.mark = 7; open('/tmp/mark', 'w');"
        f"raise ValueError({function}({report!r})().join())",
        f"raise ValueError({function}({report!r})().join(), hasattr(os, 'mark'),"
        " os.path.exists('/tmp/mark'))",
    )
    assert first.endswith("ValueError: undefined,undefined,undefined,undefined,7")
    assert second.endswith("('undefined,undefined,undefined,undefined,', False, False)")


def test_worker_has_no_permission(tmp_path):
    """host.js runs a probe in place of worker.js, so that Deno's own API is in reach."""
    install_runtime()
    (marks := tmp_path / "marks.json").write_text("[1]")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        (probe := tmp_path / "probe, 1.js").write_text(f"""
            const attempts = [
              () => Deno.readTextFile({json.dumps(str(marks))}),
              () => Deno.readTextFile({json.dumps(str(probe))}),
              () => Deno.writeTextFile({json.dumps(str(marks))}, "0"),
              () => import(String({json.dumps(marks.as_uri())}), {{ with: {{ type: "json" }} }}),
              () => import(String("http://{address}/module.js")),
              () => fetch("http://{address}/"),
              () => Deno.env.get("DENO_DIR"),
              () => new Deno.Command({json.dumps(sys.executable)}, {{ args: ["-V"] }}).output(),
            ];
            onmessage = async () => {{
              const results = await Promise.allSettled(attempts.map(async (attempt) => attempt()));
              const statuses = JSON.stringify(results.map((result) => result.status));
              postMessage({{ snapshot: new TextEncoder().encode(statuses) }});
            }};""")
        command = deno._format_command(deno.prepare_command()[0], [probe, probe])
        environment = deno.create_environment(tmp_path)
        output = subprocess.check_output(command, env=environment, timeout=60)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert json.loads(output) == ["rejected"] * 8
    assert marks.read_text() == "[1]"


def test_missing_deno_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "deno", None)
    with pytest.raises(CatlrError, match=r"Nothing was run.*\[homework\].*--no-sandbox"):
        check_submissions([pytest.fail], ResourceLimits())


def test_failed_download_names_the_command(tmp_path, monkeypatch):
    install_runtime()
    monkeypatch.setenv("CATLR_HOME", str(tmp_path))
    url = f"http://127.0.0.1:{find_free_port()}/pyodide.tgz"
    monkeypatch.setattr(packages, "PYODIDE", packages.PYODIDE._replace(url=url))
    with pytest.raises(DownloadError, match=r"Nothing was run.*pyodide@.*catlr fetch"):
        check_submissions([pytest.fail], ResourceLimits())


def test_packages_are_downloaded_and_verified(tmp_path, monkeypatch):
    monkeypatch.setenv("CATLR_HOME", str(tmp_path / "home"))
    (tmp_path / "lr.tgz").write_bytes(b"archive")
    package = packages.pin_npm_package("@lezer/lr@1.0.0", hashlib.sha256(b"archive").hexdigest())
    assert package.url.endswith("/@lezer/lr/-/lr-1.0.0.tgz")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        package = package._replace(url=f"http://127.0.0.1:{server.server_port}/lr.tgz")
        monkeypatch.setattr(packages, "PACKAGES", [package._replace(sha256="0" * 64)])
        with pytest.raises(DownloadError, match="checksum"):
            packages.download_packages()
        assert not package.path.exists()
        monkeypatch.setattr(packages, "PACKAGES", [package])
        packages.download_packages()
        server.shutdown()
    assert (tmp_path / "home/homework/downloads/lezer-lr-1.0.0.tgz").read_bytes() == b"archive"
