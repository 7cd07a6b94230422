from PIL import Image, ImageColor
from playwright.sync_api import expect

from catlr.lesson.questions import QUESTIONS
from catlr.lesson.steps import STEPS
from catlr.ui.drawing import ORANGE
from harness.accessibility import find_axe_violations, find_layout_faults
from harness.browser import PHONE, click_control, download_file, move_slider, wait_until_idle
from tests.ui.browser.helpers import select_step

GET_OVERFLOW = "main => main.scrollHeight - main.clientHeight"
GET_MIN_CHART_FONT_SIZE = """() => Math.min(100, ...[...document.querySelectorAll(".main-svg text")]
    .filter((text) => text.textContent)
    .map((text) => parseFloat(getComputedStyle(text).fontSize)))"""


def wait_for_step(page, heading):
    expect(page.locator("h1")).to_contain_text(heading)
    wait_until_idle(page)


def iterate_screens(page):
    """Yield each step when it opens, and again after its question is answered."""
    for step in STEPS:
        wait_for_step(page, step.heading)
        yield step
        if question := QUESTIONS.get(step.id):
            page.get_by_role("button", name=question.options[0], exact=True).click()
            expect(page.get_by_text("You said")).to_be_visible()
            wait_until_idle(page)
            yield step
        if step is not STEPS[-1]:
            page.get_by_role("button", name="Next").click()


def test_every_step_fits_a_projector(open_page, backbone_session, shared_directory):
    page = open_page("/lesson?data=course&present=1")
    for step in iterate_screens(page):
        assert page.get_by_test_id("stMain").evaluate(GET_OVERFLOW) == 0, step.heading
        assert page.evaluate(GET_MIN_CHART_FONT_SIZE) >= 18, step.heading
        assert find_layout_faults(page) == [], step.heading
    record = download_file(page, "My answers").read_text("utf-8-sig")
    assert "test-accuracy:course,How many test images will it get right?,Under 60%,wrong" in record
    assert "a = 0.01,right" in record
    assert "Two steps on paper" in download_file(page, "Printable handout").read_text("utf-8")
    assert download_file(page, "Download the homework").read_bytes().startswith(b"PK")


def test_phone_shows_each_control_with_its_figure(open_page, backbone_session):
    page = open_page("/lesson")
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    main, previous_step = page.get_by_test_id("stMain"), None
    for step in iterate_screens(page):
        assert find_layout_faults(page) == [], step.heading
        if step is not previous_step:
            assert main.evaluate("main => main.scrollTop") == 0, step.heading
        control = page.locator(".st-key-lesson-controls :is(.stSlider, .stButtonGroup)").first
        if control.count():
            box, bar_box = control.bounding_box(), page.get_by_test_id("stBottom").bounding_box()
            assert box["y"] + box["height"] <= bar_box["y"], step.heading
        main.evaluate("main => main.scrollTo(0, main.scrollHeight)")
        previous_step = step
    assert find_axe_violations(page) == []


def test_presenting_keys_work_after_a_control_is_clicked(open_page):
    page = open_page("/lesson?step=3b&present=1")
    presses = [
        ("ArrowRight", "4. "),
        ("PageDown", "5. "),
        ("Space", "6a. "),
        ("Shift+Space", "5. "),
        ("PageUp", "4. "),
        ("ArrowLeft", "3b. "),
        ("ArrowDown", "4. "),
        ("ArrowUp", "3b. "),
    ]
    for key, heading in presses:
        page.locator(".stSlider").first.click(position={"x": 150, "y": 50})
        wait_until_idle(page)
        page.keyboard.press(key)
        wait_for_step(page, heading)
    for _ in range(3):  # without waiting for the server
        page.keyboard.press("PageDown")
    wait_for_step(page, "6a. ")


def test_control_reached_by_tab_keeps_its_arrow_keys(open_page):
    page = open_page("/lesson?step=3b&present=1")
    page.keyboard.press("Tab")
    move_slider(page, "Drag z")
    expect(page.get_by_text("σ(1.1) = 0.750")).to_be_visible()
    page.keyboard.press("PageDown")
    wait_for_step(page, "4. ")


def test_keyboard_submits_an_option_only_on_enter(open_page):
    page = open_page("/lesson?step=12")
    page.get_by_role("button", name="64", exact=True).focus()
    for key in ("ArrowDown", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("You said: 12,288. Right!")).to_be_visible()
    wait_until_idle(page)
    page.reload()
    expect(page.get_by_text("You said: 12,288. Right!")).to_be_visible()


def test_browser_back_steps_back(open_page):
    page = open_page("/lesson")
    for heading in ("2. ", "3a. ", "3b. "):
        click_control(page, "Next")
        wait_for_step(page, heading)
    move_slider(page, "Drag z")
    for heading in ("3a. ", "2. ", "1. "):
        page.go_back()
        wait_for_step(page, heading)
    page.go_forward()
    wait_for_step(page, "2. ")


def test_webcam_comparison_fits_a_projector(open_page, backbone_session):
    page = open_page("/lesson?step=11&present=1")
    page.get_by_text("Try both on the webcam").click()
    expect(page.get_by_text("Pixels: ").first).to_be_visible()
    assert page.get_by_test_id("stMain").evaluate(GET_OVERFLOW) == 0


def test_tally_fits_a_projector_before_and_after_the_reveal(open_page):
    page = open_page("/class")
    click_control(page, "Open a room")
    click_control(page, "Teach the lesson")
    page.get_by_text("Present", exact=True).click()
    for step in STEPS:
        if step.label not in ("9a", "10b", "12e"):  # the most options, and the longest texts
            continue
        page.get_by_role("combobox").fill(step.heading)
        page.get_by_role("option", name=step.heading).click()
        wait_for_step(page, step.heading)
        assert page.get_by_test_id("stMain").evaluate(GET_OVERFLOW) == 0, step.heading
        click_control(page, "Reveal the answer")
        expect(page.get_by_text("(right)")).to_be_visible()
        assert page.get_by_test_id("stMain").evaluate(GET_OVERFLOW) == 0, step.heading


def test_forward_key_reveals_an_answer_only_after_a_vote(open_page):
    host = open_page("/class?present=1")
    click_control(host, "Open a room")
    student = open_page(f"/class?code={host.get_by_test_id('room-code').inner_text()}")
    student.get_by_label("Your name").fill("Student")
    click_control(student, "Join")
    click_control(host, "Teach the lesson")
    select_step(host, "12a")
    host.evaluate("document.activeElement.blur()")
    wait_for_step(host, "12a. ")
    host.keyboard.press("PageDown")
    for page in (host, student):
        wait_for_step(page, "12b. ")
    click_control(student, "0.5")
    expect(host.get_by_text("1 of 1 voted")).to_be_visible()
    host.keyboard.press("PageDown")
    expect(student.get_by_text("You said: 0.5. Right!")).to_be_visible()
    wait_for_step(host, "12b. ")
    host.keyboard.press("PageDown")
    wait_for_step(host, "12c. ")


def test_host_tabs_fit_a_projector_in_both_themes(open_page):
    page = open_page("/class?present=1")
    click_control(page, "Open a room")
    for control in ("Invite", "Students", "Manage", "Challenge", "Start the challenge"):
        click_control(page, control)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            wait_until_idle(page)
            assert page.get_by_test_id("stMain").evaluate(GET_OVERFLOW) == 0, control
            assert find_layout_faults(page) + find_axe_violations(page) == [], control
    assert Image.open(download_file(page, "Save the chart")).size == (1800, 1000)


def test_notes_save_the_chart_of_the_step(open_page):
    page = open_page("/lesson?step=7")
    click_control(page, "Notes")
    image = Image.open(download_file(page, "Save the chart")).convert("RGB")
    assert ImageColor.getrgb(ORANGE) in {color for _, color in image.getcolors(2**24)}
