"""Contract tests: each runs a private API for real, and fails if Streamlit changes."""

import asyncio
import re
import socket
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import MagicMock

from streamlit import net_util
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_session_storage import MemorySessionStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.script_data import ScriptData
from streamlit.testing.v1 import AppTest

from catlr.ui import streamlit_compat

ROOT = Path(__file__).parents[2]


def test_only_a_connected_session_is_connected(monkeypatch):
    async def check_sessions():
        config = RuntimeConfig(
            script_path=str(ROOT / "app.py"),
            media_file_storage=MemoryMediaFileStorage("/media"),
            uploaded_file_manager=MemoryUploadedFileManager("/upload"),
            session_storage=MemorySessionStorage(ttl_seconds=600),
        )
        manager = Runtime(config)._session_mgr
        script = ScriptData(config.script_path)
        ids = [manager.connect_session(MagicMock(), script, {}) for _ in range(2)]
        manager.disconnect_session(ids[0])
        assert list(map(streamlit_compat.is_connected, ids)) == [False, True]

    monkeypatch.setattr(Runtime, "_instance", None)
    asyncio.run(check_sessions())


def test_cleared_session_frees_what_its_state_callbacks_and_fragments_hold():
    def run_script():

        import gc
        import weakref

        import streamlit as st

        from catlr.ui.streamlit_compat import get_session_id, make_session_clearer

        def render_page(images):
            st.session_state.image = images[0]
            st.button("Remove", on_click=print, args=[images[1]])
            st.fragment(lambda image: None)(images[2])
            return list(map(weakref.ref, images))

        references = render_page([set(), set(), set()])
        gc.collect()
        assert get_session_id() and all(reference() is not None for reference in references)
        make_session_clearer()()
        gc.collect()
        assert all(reference() is None for reference in references)

    assert not AppTest.from_function(run_script).run().exception


def test_at_most_seven_private_names_are_used():
    source = Path(streamlit_compat.__file__).read_text("utf-8")
    assert 0 < len(set(re.findall(r"\.(_[a-z]\w+)", source))) <= 7
    assert "AttributeError" not in source


def test_get_internal_ip_returns_the_address_of_the_outgoing_interface(monkeypatch):
    mock_socket = MagicMock()
    mock_socket.__enter__.return_value = mock_socket
    mock_socket.getsockname.return_value = ("192.0.2.7", 0)
    monkeypatch.setattr(socket, "socket", lambda *_: mock_socket)
    monkeypatch.setattr(net_util, "_internal_ip", None)
    assert streamlit_compat.get_internal_ip() == "192.0.2.7"


def test_streamlit_command_entry_point_is_web_cli():
    [entry_point] = entry_points(group="console_scripts", name="streamlit")
    assert entry_point.value == "streamlit.web.cli:main"


def test_no_other_module_imports_a_private_api():
    # web.cli is the entry point of the `streamlit` command; delta_generator is a return type.
    public_modules = "typing|components|delta_generator|web.cli"
    pattern = re.compile(
        rf"^ *((from|import) (starlette|streamlit\.(?!{public_modules}))|from streamlit import)",
        re.MULTILINE,
    )
    paths = [ROOT / "app.py", *ROOT.glob("pages/*.py"), *ROOT.glob("catlr/**/*.py")]
    paths = [path for path in paths if path.parent.name != "review"]  # a Starlette app of its own
    matches = [path.name for path in paths if pattern.search(path.read_text("utf-8"))]
    assert matches == ["streamlit_compat.py"]


def test_process_settings_change_at_startup_and_not_on_import():
    script = """
import numpy
from threadpoolctl import threadpool_info

def get_settings():
    blas = [library for library in threadpool_info() if library["user_api"] == "blas"]
    return [library["num_threads"] for library in blas]

initial = get_settings()
import catlr.ui.navigation, catlr.ui.training, catlr.ui.startup
assert get_settings() == initial
catlr.ui.startup.configure_process()
assert set(get_settings()) <= {1}
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
