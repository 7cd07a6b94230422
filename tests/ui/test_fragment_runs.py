"""The contracts of the patches in `streamlit_compat`, on a real AppSession."""

import asyncio
from unittest.mock import MagicMock, Mock

import pytest
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.script_data import ScriptData
from streamlit.runtime.scriptrunner import ScriptRunnerEvent

from catlr.ui import streamlit_compat
from harness.paths import ROOT


def test_fragment_run_waits_for_the_last_event_of_a_finished_run(monkeypatch):
    finished_runner, next_runner = Mock(**{"request_rerun.return_value": False}), Mock()
    runner_class = Mock(side_effect=[finished_runner, next_runner])
    monkeypatch.setattr("streamlit.runtime.app_session.ScriptRunner", runner_class)
    monkeypatch.setattr(AppSession, "has_fragment", lambda *_: True)
    monkeypatch.setattr(AppSession, "_create_scriptrunner", AppSession._create_scriptrunner)
    monkeypatch.setattr(streamlit_compat, "is_connected", lambda _: True)
    streamlit_compat.defer_fragment_runs()

    async def request_runs():
        session = AppSession(ScriptData(str(ROOT / "app.py")), MagicMock(), MagicMock(), None, {})
        session.request_rerun(None)
        session.request_rerun(ClientState(fragment_id="poll"))
        assert runner_class.call_count == 1
        session._on_scriptrunner_event(finished_runner, ScriptRunnerEvent.SHUTDOWN)
        async with asyncio.timeout(30):
            while not next_runner.start.called:
                await asyncio.sleep(0)
        assert runner_class.call_args.kwargs["initial_rerun_data"].fragment_id == "poll"

    asyncio.run(request_runs())


@pytest.mark.parametrize(
    ("is_auto_rerun", "expected_ids"),
    [(True, ["slider"]), (False, ["button", "slider", "component"])],
)
def test_only_a_timer_request_loses_its_clicks(monkeypatch, is_auto_rerun, expected_ids):
    create_runner = Mock()
    monkeypatch.setattr(AppSession, "_create_scriptrunner", create_runner)
    monkeypatch.setattr(AppSession, "has_fragment", lambda *_: True)
    monkeypatch.setattr(AppSession, "request_rerun", AppSession.request_rerun)
    streamlit_compat.ignore_clicks_in_timer_requests()
    request = ClientState(fragment_id="poll", is_auto_rerun=is_auto_rerun)
    request.widget_states.widgets.add(id="button", trigger_value=True)
    request.widget_states.widgets.add(id="slider", int_value=3)
    request.widget_states.widgets.add(id="component", json_trigger_value="[1]")

    async def request_run():
        session = AppSession(ScriptData(str(ROOT / "app.py")), MagicMock(), MagicMock(), None, {})
        session.request_rerun(request)

    asyncio.run(request_run())
    [rerun_data] = create_runner.call_args.args
    assert [widget.id for widget in rerun_data.widget_states.widgets] == expected_ids


def test_fragment_request_of_the_previous_page_is_dropped(monkeypatch):
    monkeypatch.setattr("streamlit.runtime.app_session.ScriptRunner.start", Mock())
    monkeypatch.setattr(AppSession, "has_fragment", lambda *_: True)
    monkeypatch.setattr(AppSession, "request_rerun", AppSession.request_rerun)
    streamlit_compat.ignore_fragment_requests_of_previous_page()

    async def request_runs():
        session = AppSession(ScriptData(str(ROOT / "app.py")), MagicMock(), MagicMock(), None, {})

        def request_run(page_hash, fragment_id=""):
            """Return the page that a waiting ScriptRunner would run next, if any."""
            session.request_rerun(ClientState(page_script_hash=page_hash, fragment_id=fragment_id))
            if not session._scriptrunner:
                return None
            request = session._scriptrunner._requests.on_scriptrunner_ready()
            return request.type.name == "RERUN" and request.rerun_data.page_script_hash

        session._pages_manager.set_current_page_script_hash("class")
        assert not request_run("train", "poll")
        assert request_run("class", "poll") == "class"
        assert request_run("lesson") == "lesson"
        assert request_run("lesson", "poll") == "lesson"  # before st.navigation has run
        assert not request_run("class", "poll")

    asyncio.run(request_runs())
