"""The integrity of the backbone's files, and what its download sends."""

import errno
import hashlib
import http.server
import threading
from unittest.mock import Mock

import numpy as np
import psutil
import pytest

from catlr.errors import DownloadError
from catlr.features.backbone import release_buffers
from catlr.features.efficientnet import EXTRACTOR
from catlr.sessions.allocator import trim_heap
from tests.helpers import run_python

backbone = EXTRACTOR.backbone


def corrupt(data):
    return data[:5_000_000] + bytes(20_000) + data[5_020_000:]


@pytest.fixture(scope="module")
def weights(backbone_session):
    return backbone.download_weights().read_bytes()


@pytest.fixture
def hub(weights, tmp_path, monkeypatch):
    """A local hub that serves `hub.contents` and records headers, with an empty CATLR_HOME."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.request_headers.append(self.headers)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.contents)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.contents, server.request_headers = weights, []
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("CATLR_HOME", str(tmp_path))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_download_is_one_anonymous_request_that_writes_only_the_weights(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", "hf_example")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    program = (
        "from catlr.features.efficientnet import EXTRACTOR as e; e.backbone.download_weights()"
    )
    result = run_python("-c", program)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    [headers] = hub.request_headers
    assert "Authorization" not in headers
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [backbone.get_weights_path()]


def test_corrupt_weights_are_downloaded_again(hub, weights):
    backbone.download_weights().write_bytes(corrupt(weights))
    assert hashlib.sha256(backbone.download_weights().read_bytes()).hexdigest() == backbone.sha256


def test_corrupt_download_is_never_loaded(hub, weights):
    hub.contents = corrupt(weights)
    with pytest.raises(DownloadError, match="wrong SHA-256 checksum"):
        backbone.load_session()
    assert not backbone.get_weights_path().exists()
    backbone.get_weights_path().write_bytes(hub.contents)
    with pytest.raises(DownloadError, match="is corrupt"):
        backbone.load_session()


def test_full_disk_is_not_reported_as_a_network_failure(hub, monkeypatch, tmp_path):
    error = OSError(errno.ENOSPC, "No space left on device")
    monkeypatch.setattr("pooch.retrieve", Mock(side_effect=error))
    with pytest.raises(DownloadError, match=f"could not be saved in {tmp_path}.*No space left"):
        backbone.download_weights()


def test_cached_graph_is_reused_until_it_is_corrupt(hub):
    directory = backbone.get_weights_path().parent
    graph = backbone._load_graph()
    [path] = directory.glob("*.onnx")
    assert backbone._load_graph() == str(path)
    path.write_bytes(corrupt(graph))
    assert backbone._load_graph() == graph == path.read_bytes()


def test_releasing_buffers_frees_memory_and_changes_no_result(backbone_session):
    def measure_memory():
        trim_heap()
        return psutil.Process().memory_info().rss

    pixels = np.random.default_rng(0).integers(0, 256, (608, 608, 3), dtype=np.uint8)
    expected = backbone.compute_output(pixels).copy()
    loaded_memory = measure_memory()
    release_buffers()
    assert measure_memory() < loaded_memory - 30e6
    np.testing.assert_array_equal(backbone.compute_output(pixels), expected)
