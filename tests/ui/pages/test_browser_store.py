import io
import json
import zipfile

import pytest

from catlr.sessions.live_state import Sighting
from catlr.sessions.serialization import create_blob
from catlr.ui.session import LOADING_MESSAGE
from catlr.ui.widgets.intake import USAGE_STATISTICS_NOTICE
from tests.helpers import make_noise_image


@pytest.mark.parametrize("page_name", ["pictures", "class"])
def test_page_that_depends_on_saved_work_waits_for_it(open_page, page_name):
    page = open_page(page_name)
    del page.app.session_state["channel"]  # as after a restart
    page.app.run()
    assert LOADING_MESSAGE in page.text and not page.app.text_input


def test_question_is_disabled_until_saved_work_has_arrived(open_page):
    page = open_page("lesson", step="12a")
    del page.app.session_state["channel"]  # as after a restart
    page.app.run()
    assert page.find_widget("button", "4,096").disabled
    assert not page.run_script().find_widget("button", "4,096").disabled


def test_notice_outlasts_the_stores_reruns_but_not_the_next_action(open_page):
    page = open_page("pictures", steps="many")
    assert page.channel.message_id and "is not valid" in page.text
    assert "is not valid" not in page.click_button("Swap").text


def test_file_over_the_size_limit_is_named_and_the_others_are_added(open_page):
    page = open_page("pictures")
    page.store.add_upload("class", {"a.png": make_noise_image(0)}, "first")
    [(key, text)] = page.store.records.items()
    upload = json.loads(text)
    upload["files"].append({"name": "huge.png", "size": 10**9, "length": 0})
    page.store.records[key] = json.dumps(upload, separators=(",", ":"))
    assert "huge.png: The file is 1,000 MB" in page.run_script().text
    assert len(page.session.project.images) == 1


def test_sightings_csv_with_a_non_ascii_name_has_a_byte_order_mark(open_page):
    page = open_page("predict", model="trained", input="live")
    blobs = create_blob(b"frame"), create_blob(b"crop")
    page.session.live.sightings["a"] = Sighting(0, 1, "Zoë", 0.9, *blobs, True)
    page.run_script().app.session_state["download-sightings.zip"] = {"request": {"id": "1"}}
    page.run_script()
    archive = zipfile.ZipFile(io.BytesIO(page.store.blobs[page.session.downloads["1"].key]))
    contents = archive.read("sightings.csv").decode()
    assert contents.startswith("\ufefflabel,") and "Zoë," in contents
    assert archive.read("001.jpg") == b"frame"


@pytest.mark.parametrize("reports_usage", [False, True])
def test_privacy_notice_follows_the_usage_statistics_option(open_page, monkeypatch, reports_usage):
    page = open_page("pictures")
    monkeypatch.setattr("streamlit.get_option", {"browser.gatherUsageStats": reports_usage}.get)
    assert (USAGE_STATISTICS_NOTICE in page.run_script().text) == reports_usage
