"""Downloads are Blobs, which other sessions, slow links and reruns cannot disturb."""

import random
import re
import sys

import pytest
from playwright.sync_api import expect

import catlr
from harness.browser import click_control, download_file, wait_until_idle
from harness.paths import ROOT
from harness.server import run_server
from tests.ui.browser.helpers import start_live_mode

# Delays every message that the page sends, so that each round trip takes at least 400 ms.
LATENCY_SCRIPT = """
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) { setTimeout(() => send.call(this, data), 400); };
"""
LARGE_SIZE = 20_000_000
APP_SOURCE = f"""
import random, time
import streamlit as st
from catlr import CatlrError
from catlr.ui.browser_store import run_with_store
from catlr.ui.widgets.downloads import render_download_button

def raise_error():
    raise CatlrError("There is <b>nothing</b>.")

def render_page():
    render_download_button("Large", lambda: random.Random(0).randbytes({LARGE_SIZE}), "large.zip")
    render_download_button("Empty", bytes, "empty.bin")
    render_download_button("Failing", raise_error, "failing.bin")
    time.sleep(0.6)
    st.rerun()  # for ever, as during a long training run

run_with_store(render_page)
"""
SLOW_TRAINING_SCRIPT = """
import time
from streamlit.web.cli import main
from catlr.sessions.training_job import TrainingJob

advance = TrainingJob.advance
TrainingJob.advance = lambda job, seconds: time.sleep(seconds) or advance(job, 1e-6)
main()
"""


def test_20_of_20_downloads_at_400_ms_beside_a_live_visitor(open_page, backbone_session):
    live_page = open_page("/predict")
    expect(start_live_mode(live_page)).to_have_text("cat")

    page = open_page("/predict", init_script=LATENCY_SCRIPT)
    page.locator("input[type=file]").set_input_files(ROOT / "data/samples/cat.jpg")
    for _ in range(20):
        with page.expect_download(timeout=60_000) as download:
            page.get_by_role("button", name="Download as CSV").click()
        assert download.value.url.startswith("blob:")
        assert "cat.jpg,cat," in download.value.path().read_text()
    assert live_page.evaluate("streams.at(-1).active")


def test_lost_request_is_repeated(open_page, backbone_session):
    page = open_page("/predict")
    page.locator("input[type=file]").set_input_files(ROOT / "data/samples/cat.jpg")
    expect(page.get_by_role("button", name="Download as CSV")).to_be_visible()
    wait_until_idle(page)
    page.evaluate("() => { sockets.at(-1).send = function () { delete this.send; }; }")
    assert "cat.jpg,cat," in download_file(page, "Download as CSV").read_text()


@pytest.fixture
def rerunning_page(browser, tmp_path):
    (tmp_path / "app.py").write_text(APP_SOURCE)
    command = [sys.executable, "-m", "streamlit", "run", tmp_path / "app.py"]
    with run_server(command) as server, browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.goto(server.url)
        yield page


def test_files_of_any_size_and_errors_arrive_during_endless_reruns(rerunning_page):
    page = rerunning_page
    assert download_file(page, "Large").read_bytes() == random.Random(0).randbytes(LARGE_SIZE)
    assert download_file(page, "Empty").read_bytes() == b""
    page.get_by_role("button", name="Failing").press("Enter")
    expect(page.get_by_text("There is <b>nothing</b>.")).to_be_visible()


@pytest.fixture
def slow_training_server():
    with run_server([sys.executable, "-c", SLOW_TRAINING_SCRIPT, "run", "app.py"]) as server:
        yield server


def test_model_and_history_download_while_train_is_running(open_page, slow_training_server):
    page = open_page("/train?steps=100", slow_training_server.url)
    click_control(page, "Download")
    page.get_by_role("slider", name="Steps").press("End")
    expect(page.get_by_text("Training: step")).to_be_visible()
    assert catlr.load_model(download_file(page, "Download the model")).w.any()
    history = download_file(page, "Download the history").read_text().splitlines()
    assert history[0].startswith("step,") and len(history) > 2
    expect(page.get_by_text("Training: step")).to_be_visible()


def test_app_uses_no_widget_that_sends_a_visitors_file_over_http():
    paths = [*(ROOT / "catlr").rglob("*.py"), *(ROOT / "pages").glob("*.py")]
    pattern = r"\.(download_button|file_uploader|camera_input)\("
    assert not [path for path in paths if re.search(pattern, path.read_text("utf-8"))]
