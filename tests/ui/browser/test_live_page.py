"""Live mode's accessibility, and what a reload keeps."""

import re

from playwright.sync_api import expect

from harness.accessibility import find_axe_violations, find_layout_faults
from tests.ui.browser.helpers import start_live_mode
from tests.ui.browser.test_accessibility import VIEWS

# Resolves to the seconds that the latest saved sighting has lasted.
READ_SAVED_DURATION = """async () => {
    const getResult = (request) => new Promise((resolve) => {
        request.onsuccess = () => resolve(request.result);
    });
    const database = await getResult(indexedDB.open("catlr"));
    const range = IDBKeyRange.bound("live/sightings/", "live/sightings0");
    const records = database.transaction("records").objectStore("records");
    const texts = await getResult(records.getAll(range));
    database.close();
    const sighting = JSON.parse(texts.at(-1));
    return sighting.end_time - sighting.start_time;
}"""

# Clicks `element` just after the next frame is queued, so that Streamlit merges the two events.
CLICK_WITH_NEXT_FRAME = """(element) => {
    const prototype = HTMLCanvasElement.prototype, toDataURL = prototype.toDataURL;
    prototype.toDataURL = function (...options) {
        prototype.toDataURL = toDataURL;
        queueMicrotask(() => element.click());
        return toDataURL.apply(this, options);
    };
}"""


def open_live_page(open_page):
    page = open_page("/predict")
    start_live_mode(page)
    expect(page.get_by_text("Your work is saved in this browser")).to_be_visible()  # a sighting
    return page


def assert_accessible(page):
    for scheme, viewport in VIEWS:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(viewport)
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", scheme)
        for find_faults in (find_axe_violations, find_layout_faults):  # Live is never idle
            assert any(find_faults(page) == [] for _ in range(20)), find_faults(page)


def test_live_states_are_accessible(open_page, backbone_session):
    page = open_live_page(open_page)
    assert_accessible(page)
    page.get_by_role("button", name="Draw a zone").click()
    page.keyboard.press("Shift+ArrowLeft")
    assert_accessible(page)
    page.evaluate("""() => {
        navigator.mediaDevices.getUserMedia = () => Promise.reject({ name: "NotFoundError" });
        for (const stream of streams) stream.getTracks()[0].stop();
        navigator.mediaDevices.dispatchEvent(new Event("devicechange"));
    }""")
    expect(page.get_by_text("No camera was found")).to_be_visible()
    assert_accessible(page)


def test_open_sighting_is_saved_as_it_continues_and_survives_a_reload(open_page, backbone_session):
    page = open_live_page(open_page)
    start_time = re.search(r"[\d:]{8}", page.get_by_text(re.compile("“cat”, ")).last.inner_text())
    saved_duration = page.evaluate(READ_SAVED_DURATION)
    for _ in range(120):
        page.wait_for_timeout(500)
        if page.evaluate(READ_SAVED_DURATION) != saved_duration:
            break
    assert page.evaluate(READ_SAVED_DURATION) != saved_duration
    page.reload()
    expect(page.get_by_text(re.compile(rf"“cat”, {start_time[0]} to \d"))).to_be_visible()


def test_click_or_edit_that_coincides_with_a_frame_redraws_the_page(open_page, backbone_session):
    page = open_live_page(open_page)
    page.get_by_role("switch", name="Which cat").evaluate(CLICK_WITH_NEXT_FRAME)
    expect(page.get_by_text("name the two classes after your cats")).to_be_visible()
    page.get_by_role("button", name="Wrong: not cat").first.evaluate(CLICK_WITH_NEXT_FRAME)
    expect(page.get_by_text("retrained on: 1.")).to_be_visible()


def test_false_alarm_adds_no_image_to_a_project(open_page, backbone_session):
    page = open_live_page(open_page)
    page.get_by_role("button", name="Wrong: not cat").first.click()
    expect(page.get_by_text("retrained on: 1.")).to_be_visible()
    other = open_page("/pictures", context=page.context)
    expect(other.get_by_text("Add 2 more images of “cat” and 2 more images of")).to_be_visible()
