"""Work survives a reload, an outage and a server restart."""

import re
import zipfile

from playwright.sync_api import expect

import catlr
from catlr.sessions.projects import DEFAULT_FEATURES
from harness.browser import click_control, download_file, move_slider, upload_files, wait_until_idle
from harness.server import STREAMLIT_COMMAND, run_server
from tests.ui.browser.helpers import (
    expect_class_sizes,
    kill_server,
    make_images,
    simulate_outage,
    wait_for_connection,
)


def read_work(page):
    """Return the own images' ZIP entries and model; assert that the pin and the answer exist."""
    wait_until_idle(page)
    click_control(page, "Lesson")
    if "step=9" not in page.url:  # the step is in the address, which a reload elsewhere lacks
        page.get_by_role("combobox", name="Step").fill("9a")
        page.get_by_role("option").first.click()
    expect(page.get_by_text("You said")).to_be_visible()
    click_control(page, "Train")
    click_control(page, "Compare runs")
    expect(page.get_by_role("button", name="Pin this run")).to_be_disabled()
    click_control(page, "My pictures")
    model = catlr.load_model(download_file(page, "Download the model"))
    with zipfile.ZipFile(download_file(page, "Download as a ZIP")) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    return entries, model.classes, model.features, model.b, model.w.tobytes()


def test_work_survives_a_reload_an_outage_and_a_restart(open_page, backbone_session):
    # With no TTL, the server also forgets the session during the outage.
    command = [*STREAMLIT_COMMAND, "--server.disconnectedSessionTTL=0"]
    with run_server(command) as server:
        page = open_page("/lesson?step=9", server.url)
        click_control(page, "My pictures")
        page.get_by_label("The class to look for").fill("Tom")
        page.keyboard.press("Enter")
        wait_until_idle(page)
        for index, seeds in enumerate((range(100), range(100, 200))):
            upload_files(page, make_images(seeds, (96, 96)), index)  # 10 MB when saved: 3 chunks
        expect(page.get_by_text("160 images to learn from, 40 to test on")).to_be_visible()
        wait_until_idle(page)
        click_control(page, "See how it learned")
        click_control(page, "Compare runs")
        click_control(page, "Pin this run")
        click_control(page, "Lesson")
        page.get_by_text("Under 60%").click()
        expected = read_work(page)
        assert sum(name.endswith(".png") for name in expected[0]) == 200
        assert expected[1:3] == (("not cat", "Tom"), DEFAULT_FEATURES)

        page.reload()
        assert read_work(page) == expected
        with simulate_outage(page):
            pass
        assert read_work(page) == expected
        kill_server(server, page)
        with run_server(port=server.port):
            wait_for_connection(page)
            assert read_work(page) == expected


def test_first_slider_move_after_a_restart_is_applied(open_page):
    with run_server() as server:
        page = open_page("/train?steps=100", server.url)
        kill_server(server, page)
        # Dropping the message that the store sends on reconnection makes the move arrive first.
        page.evaluate("""() => {
            const send = WebSocket.prototype.send;
            WebSocket.prototype.send = function (data) { window.maySend && send.call(this, data); };
        }""")
        with run_server(port=server.port):
            wait_for_connection(page)
            page.wait_for_timeout(300)
            page.evaluate("window.maySend = true")
            move_slider(page, "Steps")
            expect(page).to_have_url(re.compile("steps=200"))
            page.reload()
            wait_until_idle(page)
            expect(page).to_have_url(re.compile("steps=200"))


def test_batches_survive_leaving_the_page_and_a_reload(open_page):
    page = open_page("/pictures")
    upload_files(page, make_images(range(120)))
    upload_files(page, make_images(range(120, 125)))
    click_control(page, "Explore")
    click_control(page, "My pictures")
    expect_class_sizes(page, 125)
    with simulate_outage(page):
        upload_files(page, make_images(range(125, 130)))
        expect(page.get_by_text("5 files will be sent when it is back")).to_be_visible()
        page.goto("about:blank")
        page.context.set_offline(False)
        page.go_back()
    expect_class_sizes(page, 130)


def test_captures_during_an_outage_keep_their_class_after_space_then_tab(open_page):
    page = open_page("/pictures")
    click_control(page, "Webcam")
    page.wait_for_function("document.querySelector('video').currentTime > 0.2")
    with simulate_outage(page):
        page.get_by_role("button", name="Hold for “cat”").focus()
        page.keyboard.down("Space")
        expect(page.get_by_text(re.compile(r"([3-9]|\d\d) taken"))).to_be_visible()
        page.keyboard.press("Tab")
        page.keyboard.down("Space")  # a key repeat, now on the other button
        page.keyboard.up("Space")
        status = page.get_by_text("will be sent when it is back").inner_text()
    expect_class_sizes(page, re.search(r"\d+", status)[0])
    expect(page.get_by_text("Add 1 more image of “not cat”")).to_be_visible()


def test_frames_of_a_held_capture_are_saved_before_the_button_is_released(open_page):
    page = open_page("/pictures")
    click_control(page, "Webcam")
    page.wait_for_function("document.querySelector('video').currentTime > 0.2")
    page.get_by_role("button", name="Hold for “cat”").focus()
    page.keyboard.down("Space")
    saved_count = page.get_by_text(re.compile(r"^([4-9]|\d\d+) in this class")).first
    expect(saved_count).to_be_visible()
    expect(page.get_by_text(re.compile(r"\d+ taken"))).to_be_visible()  # it is still held
    page.reload()
    expect(saved_count).to_be_visible()
