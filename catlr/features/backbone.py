"""A frozen, pretrained network: its download, its ONNX graph and its session.

Its libraries are imported on first use, so that work on pixels never loads them.
"""

import os
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catlr.errors import CatlrError, describe_error
from catlr.io.atomic import write_atomically
from catlr.io.download import download_file
from catlr.io.images import Pixels
from catlr.io.paths import get_home_directory
from catlr.parallel import CORE_COUNT

HUB_URL = "https://huggingface.co"
FILE_NAME = "model.safetensors"
THREAD_COUNT = min(2, CORE_COUNT)  # per image: nearly twice as fast as one, in the same memory

_sessions: dict[Path, Any] = {}  # by the path of their weights


@dataclass(eq=False)
class Backbone:
    name: str
    repository: str  # on the Hugging Face Hub
    revision: str
    sha256: str
    megabytes: int
    graph_module: str  # defines BUILDER, a `NetworkBuilder` class
    concurrency: int  # images at a time, each with its own buffers

    def __post_init__(self) -> None:
        self._load_lock = threading.Lock()
        self._inference_pool = ThreadPoolExecutor(self.concurrency)  # serves callers in FIFO order

    @property
    def description(self) -> str:
        return f"The pretrained network ({self.name}, {self.megabytes} MB)"

    def get_weights_path(self) -> Path:
        """Return the path of the weights file, whether or not it exists."""
        return get_home_directory() / "backbone" / self.revision / FILE_NAME

    def download_weights(self) -> Path:
        """Return the verified weights file, downloading it if it is missing or corrupt.

        Raises:
            DownloadError: The file could not be downloaded or saved, or its checksum is wrong.
        """
        hub_url = os.environ.get("HF_ENDPOINT", HUB_URL).rstrip("/")  # the usual name of a mirror
        url = f"{hub_url}/{self.repository}/resolve/{self.revision}/{FILE_NAME}"
        return download_file(url, self.get_weights_path(), self.sha256, self.description)

    def load_session(self) -> Any:
        """Return the ONNX Runtime session. Raises `CatlrError` if the weights are unavailable."""
        path = self.get_weights_path()
        with self._load_lock:
            if path not in _sessions:
                _sessions[path] = _create_session(self._load_graph())
            return _sessions[path]

    def compute_output(self, pixels: Pixels) -> NDArray[np.float32]:
        """Return the network's output for `pixels` (height, width, 3)."""
        run = self._inference_pool.submit(self.load_session().run, None, {"pixels": pixels[None]})
        return np.asarray(run.result()[0][0])

    def _load_graph(self) -> str | bytes:
        """Return the ONNX graph's path or contents, building it from the weights if necessary.

        Importing `onnx` takes a second, so the graph is cached. Its file name holds the checksums
        of its builders' source and of its own contents.
        """
        directory = self.get_weights_path().parent
        sources = sorted(Path(__file__).parent.glob("*graph.py"))
        prefix = f"graph-{_compute_checksum(b''.join(map(Path.read_bytes, sources)))}"
        for path in directory.glob(f"{prefix}-*.onnx"):
            with suppress(OSError):  # an unreadable file is rebuilt like a corrupt one
                if path.stem.endswith(_compute_checksum(path.read_bytes())):
                    return str(path)
        from catlr.features.graph import build_graph

        graph = build_graph(self)
        with suppress(OSError):  # the directory may be read-only
            write_atomically(directory / f"{prefix}-{_compute_checksum(graph)}.onnx", graph)
        return graph


def release_buffers() -> None:
    """Free what ONNX Runtime keeps between images, up to 140 MB for each loaded backbone."""
    for session in list(_sessions.values()):
        import onnxruntime

        options = onnxruntime.RunOptions()  # it frees them only at the end of a run
        options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        session.run(None, {"pixels": np.zeros((1, 32, 32, 3), np.uint8)}, options)


def _create_session(graph: str | bytes) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; official builds report usage
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREAD_COUNT
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # share the cores
    options.enable_mem_pattern = False  # it would keep a buffer for every input size
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        cause = describe_error(error)
        raise CatlrError(f"The pretrained network could not be started: {cause}") from error


def _compute_checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"  # runs at every start, and is faster than SHA-256
