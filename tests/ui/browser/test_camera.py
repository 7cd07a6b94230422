import zipfile
from operator import itemgetter

import pytest
from PIL import Image
from playwright.sync_api import expect

from harness.accessibility import find_layout_faults
from harness.browser import (
    click_control,
    download_file,
    launch_chromium,
    upload_files,
    wait_until_idle,
    write_video,
)
from harness.paths import SAMPLES_DIRECTORY, load_sample
from tests.helpers import make_two_classes, make_zip
from tests.ui.browser.helpers import start_live_mode

LIVE_TRACK_COUNT = "streams.flatMap(s => s.getTracks()).filter(t => t.readyState === 'live').length"
RECORD_FRAMES_SCRIPT = """
    Object.assign(window, { captures: [], captureWidths: [] });
    const toDataURL = HTMLCanvasElement.prototype.toDataURL;
    HTMLCanvasElement.prototype.toDataURL = function (...options) {
        captureWidths.push(this.width);
        captures.push(toDataURL.apply(this, options));
        return captures.at(-1);
    };
"""


def test_snapshot_is_classified(open_page, backbone_session):
    page = open_page("/predict")
    assert page.evaluate("streams.length") == 0
    click_control(page, "Snapshot")
    page.wait_for_function("document.querySelector('video')?.currentTime > 0.2")
    click_control(page, "Take Photo")
    expect(page.locator("h2")).to_have_text("cat")
    expect(page.get_by_text("Where the evidence is")).to_be_visible()


def test_live_mode_predicts_logs_events_and_releases_the_camera(open_page, backbone_session):
    page = open_page("/predict")
    expect(start_live_mode(page)).to_have_text("cat")
    expect(page.get_by_text("to now")).to_be_visible()
    assert page.get_by_label("Camera").input_value()
    archive = zipfile.ZipFile(download_file(page, "Download"))
    assert archive.namelist() == ["001.jpg", "sightings.csv"]
    assert Image.open(archive.open("001.jpg")).size == (640, 480)

    # The preview is mirrored, but the model finds the cat at its unmirrored position, on the left.
    expect(page.locator(".preview.mirrored")).to_be_visible()
    page.wait_for_function("parseFloat(document.querySelector('.heatmap.found')?.style.left) < 30")

    assert (
        page.evaluate("streams.length") == page.evaluate(LIVE_TRACK_COUNT) == 1
    )  # it never remounted
    page.get_by_role("link", name="Explore").click()
    page.wait_for_function(f"{LIVE_TRACK_COUNT} === 0")


def test_prediction_is_shown_only_on_the_frame_that_it_was_made_for(open_page, backbone_session):
    page = open_page("/predict", init_script=RECORD_FRAMES_SCRIPT)
    expect(start_live_mode(page)).to_have_text("cat")
    shown_indices = page.evaluate("""async () => {
        const send = sockets[0].send.bind(sockets[0]);
        sockets[0].send = (message) => setTimeout(send, 700, message.slice());
        const indices = [];
        await new Promise((resolve) => new MutationObserver(() => {
            indices.push(captures.lastIndexOf(document.querySelector(".frame")?.src));
            if (indices.length === 4) resolve();
        }).observe(document.querySelector("[data-part=analyzed]"), { childList: true }));
        return indices;
    }""")
    assert min(shown_indices) >= 0
    assert page.evaluate("[...new Set(captureWidths)]") == [640]  # latency lowers no resolution


def test_sighting_ends_when_the_camera_stops_and_the_gap_is_listed(open_page, backbone_session):
    page = open_page("/predict")
    label = start_live_mode(page)
    expect(page.get_by_text("to now")).to_be_visible()
    # The page reopens a camera that ends, so an unplugged one must also refuse to open.
    page.evaluate("""() => {
        window.getUserMedia = navigator.mediaDevices.getUserMedia;
        navigator.mediaDevices.getUserMedia = () => Promise.reject({ name: "NotFoundError" });
        for (const stream of streams) stream.getTracks()[0].stop();
    }""")
    expect(label).to_have_text("Not watching")
    expect(page.get_by_text("to now")).to_have_count(0)
    page.evaluate("""() => {
        navigator.mediaDevices.getUserMedia = getUserMedia;
        navigator.mediaDevices.dispatchEvent(new Event("devicechange"));
    }""")
    expect(page.get_by_text("to now")).to_be_visible()
    expect(page.get_by_text("Not watching, ").first).to_be_visible()


def test_zone_sensitivity_and_corrections_survive_a_reload(open_page, backbone_session):
    page = open_page("/predict")
    label = start_live_mode(page)
    expect(page.get_by_text("to now")).to_be_visible()

    # In the mirrored preview, the left is the side of the coffee cup.
    page.get_by_role("button", name="Draw a zone").click()
    layers = page.locator("[data-part=layers]")
    width, height = itemgetter("width", "height")(layers.bounding_box())
    corners = [{"x": 0.02 * width, "y": 0.3 * height}, {"x": 0.45 * width, "y": 0.9 * height}]
    layers.drag_to(layers, source_position=corners[0], target_position=corners[1])
    expect(label).to_have_text("no cat")
    expect(page.get_by_text("to now")).to_have_count(0)

    page.get_by_role("slider", name="Sensitivity").press("ArrowRight")
    expect(page.get_by_text("51%", exact=True)).to_be_visible()
    page.get_by_role("button", name="Wrong: not cat").first.click()
    expect(page.get_by_text("retrained on: 1.")).to_be_visible()
    click_control(page, "Upload")
    page.reload()
    wait_until_idle(page)
    expect(start_live_mode(page)).to_have_text("no cat")
    expect(page.get_by_text("51%", exact=True)).to_be_visible()
    expect(page.get_by_text("Corrected to “not cat”")).to_be_visible()
    left = page.locator("[data-part=zone]").evaluate("zone => parseFloat(zone.style.left)")
    assert left == pytest.approx(55, abs=1)

    page.get_by_role("button", name="Draw a zone").press("Enter")
    assert find_layout_faults(page) == []
    for key in ["ArrowRight", "Enter"]:
        page.keyboard.press(key)
    left = page.locator("[data-part=zone]").evaluate("zone => parseFloat(zone.style.left)")
    assert left == pytest.approx(50, abs=1)
    page.get_by_role("button", name="Clear the zone").click()
    expect(page.locator("[data-part=zone]")).to_be_hidden()


def test_frame_received_after_unmount_is_ignored(open_page, backbone_session):
    page = open_page("/predict")
    start_live_mode(page)
    expect(page.get_by_text("to now")).to_be_visible()
    page.evaluate("""() => new Promise((resolve) => {
        sockets[0].send = (message) => resolve(window.delayedMessage = message.slice());
    }).then(() => delete sockets[0].send)""")
    click_control(page, "Upload")
    page.evaluate("sockets[0].send(delayedMessage)")
    wait_until_idle(page)
    expect(page.get_by_test_id("stException")).to_have_count(0, timeout=1000)


def test_live_mode_reports_a_disconnection_and_resumes(open_page, backbone_session):
    page = open_page("/predict")
    label = start_live_mode(page)
    expect(page.get_by_text("to now")).to_be_visible()
    page.context.set_offline(True)
    page.evaluate("sockets.forEach(socket => socket.close())")
    expect(label).to_have_text("Not watching")
    page.context.set_offline(False)
    expect(label).to_have_text("cat")
    expect(page.get_by_text("to now")).to_be_visible()


def test_live_mode_reports_underexposed_frames(open_page, playwright, backbone_session, tmp_path):
    video = write_video(
        tmp_path / "dark.mjpeg", load_sample("cat").point(lambda value: value // 16)
    )
    with launch_chromium(playwright, video) as browser:
        expect(start_live_mode(open_page("/predict", browser=browser))).to_have_text("too dark")


@pytest.mark.parametrize(
    ("has_camera", "message"), [(True, "The camera is blocked"), (False, "No camera was found")]
)
def test_denied_or_missing_camera_shows_an_error(
    open_page, playwright, tmp_path, has_camera, message
):
    video = write_video(tmp_path / "cat.mjpeg", load_sample("cat")) if has_camera else None
    flags = [] if has_camera else ["--use-fake-device-for-media-stream=device-count=0"]
    with launch_chromium(playwright, video, allow_camera=not has_camera, flags=flags) as browser:
        page = open_page("/predict", browser=browser)
        expect(start_live_mode(page)).to_have_text("Not watching")
        expect(page.get_by_text(message)).to_be_visible()


def test_insecure_origin_shows_a_camera_error(open_page, server):
    page = open_page("/predict", server.url.replace("127.0.0.1", "classroom.test"))
    click_control(page, "Snapshot")
    expect(page.get_by_text("no camera on plain http")).to_be_visible()
    start_live_mode(page)
    expect(page.locator(".camera-error")).to_contain_text("no camera on plain http")


def test_sessions_share_no_images_models_or_events(open_page, backbone_session):
    first, second = open_page("/pictures"), open_page("/pictures")
    click_control(first, "ZIP or .h5")
    upload_files(first, {"secret.zip": make_zip(make_two_classes("secret one", "secret two"))})
    expect(first.get_by_text("8 images to learn from")).to_be_visible()
    click_control(first, "Predict")
    upload_files(first, {"secret.jpg": (SAMPLES_DIRECTORY / "coffee.jpg").read_bytes()})
    expect(first.get_by_text("secret.jpg").last).to_be_visible()
    expect(first.get_by_text("secret: one neuron on")).to_be_visible()
    assert "/media/" not in " ".join(
        first.locator("img").evaluate_all("all => all.map(i => i.src)")
    )
    click_control(first, "The cat checker")
    start_live_mode(first)
    expect(first.get_by_text("to now")).to_be_visible()
    first.get_by_role("radio", name="Upload").click()

    for name in (
        "Explore",
        "Train",
        "My pictures",
        "Predict",
        "A loaded file",
        "My model from Train",
    ):
        click_control(second, name)
        assert "secret" not in second.locator("body").inner_text()
    expect(second.get_by_text("steps on “starter”")).to_be_visible()
    second.evaluate("() => { navigator.mediaDevices.getUserMedia = () => new Promise(() => {}); }")
    click_control(second, "Live")
    expect(second.get_by_text("Sightings", exact=True)).to_be_visible()
    expect(second.get_by_role("button", name="Download")).to_have_count(0)
