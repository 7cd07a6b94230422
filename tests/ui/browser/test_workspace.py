"""All tabs of a browser share one workspace."""

import random
import re
from contextlib import ExitStack

from playwright.sync_api import expect

from harness.browser import click_control, move_slider, upload_files, wait_until_idle
from harness.server import run_server
from tests.helpers import make_two_classes, make_zip
from tests.ui.browser.helpers import (
    expect_class_sizes,
    kill_server,
    make_images,
    wait_for_connection,
)

# Holds back the store's first message, as a slow link would, until `releaseStore()`.
DELAY_STORE = """
    const send = WebSocket.prototype.send, held = [];
    WebSocket.prototype.send = function (data) {
        const isStore = new TextDecoder().decode(data).includes('"event":"message"');
        if (isStore && !window.isReleased) held.push(send.bind(this, data.slice()));
        else send.call(this, data);
    };
    window.releaseStore = () => { window.isReleased = true; held.at(-1)?.(); };
"""


def answer_question(page):
    page.locator(".st-key-lesson-question button").first.click()
    expect(page.get_by_text("You said")).to_be_visible()


def expect_saved(page, *lines):
    """Wait until Clear saved work lists each of `lines`."""
    button = page.get_by_role("button", name="Clear saved work")
    if button.get_attribute("aria-expanded") == "false":
        button.click()
    for line in lines:
        expect(page.locator(".store-footer li", has_text=re.compile(f"{line}$"))).to_be_visible()


def test_answers_of_two_tabs_merge_without_a_click(open_page):
    first = open_page("/lesson?step=12a")
    answer_question(first)
    second = open_page("/lesson?step=12b", context=first.context)
    answer_question(second)
    expect_saved(first, "Lesson answers: 2")
    click_control(first, "Next")
    expect(first.get_by_text("You said")).to_be_visible()
    assert not first.get_by_role("button", name="Restore").count()


def test_question_is_disabled_until_the_saved_answer_is_known(open_page, server):
    first = open_page("/lesson?step=12a")
    answer_question(first)
    second = first.context.new_page()
    second.add_init_script(DELAY_STORE)
    second.goto(f"{server.url}/lesson?step=12a")
    expect(second.get_by_role("button", name="12,288")).to_be_disabled()
    second.get_by_role("button", name="Next").click()  # what needs no saved work is applied
    expect(second.locator("h1")).to_contain_text("12b")
    second.evaluate("releaseStore()")
    answer_question(second)
    expect_saved(first, "Lesson answers: 2")


def test_student_who_scans_the_invitation_again_is_the_same_student(open_page):
    teacher = open_page("/class")
    click_control(teacher, "Open a room")
    invitation = f"/class?code={teacher.get_by_test_id('room-code').inner_text()}"
    student = open_page(invitation)
    student.get_by_label("Your name").fill("Student 1")
    student.keyboard.press("Enter")
    expect(student.get_by_text("You are in room")).to_be_visible()
    wait_until_idle(student)
    student.close()
    student = open_page(invitation, context=student.context)
    expect(student.get_by_text("as “Student 1”")).to_be_visible()
    expect(teacher.get_by_text("1 student ·")).to_be_visible()


def test_files_that_arrive_during_a_swap_keep_their_class(open_page):
    page = open_page("/pictures")
    upload_files(page, make_images(range(164), (200, 200)))
    page.get_by_role("button", name="Swap the classes").click()
    expect(page.get_by_label("The other class")).to_have_value("cat")
    expect_class_sizes(page, 164)
    expect(page.get_by_text(re.compile(r"Add \d more images? of “not cat”, and"))).to_be_visible()


def test_double_click_removes_one_pin_and_undo_restores_it(open_page):
    page = open_page("/train?steps=100")
    for _ in range(3):
        click_control(page, "Pin this run")
        move_slider(page, "Steps", "ArrowLeft")
    button = page.get_by_role("button", name="Remove pin 1")
    button.hover()
    for click_count in (1, 2):  # the second lands on whatever has taken the button's position
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
        expect(page.get_by_text("is removed")).to_be_visible()
        wait_until_idle(page)
    expect(page.get_by_role("button", name="Remove pin")).to_have_count(2)
    click_control(page, "Undo")
    page.reload()
    expect(page.get_by_role("button", name="Remove pin")).to_have_count(3)


def test_projects_model_is_unchanged_by_train_and_is_listed_on_predict(open_page, backbone_session):
    page = open_page("/pictures")
    click_control(page, "ZIP or .h5")
    upload_files(page, {"insects.zip": make_zip(make_two_classes("ants", "bees"))})
    expect(page.get_by_text("8 images to learn from")).to_be_visible()
    click_control(page, "Use it on new images")
    description = page.get_by_text("insects: one neuron on").inner_text()
    assert "pixel" not in description
    click_control(page, "Train")
    click_control(page, "Reset")
    move_slider(page, "Steps")
    other = open_page("/predict", context=page.context)
    other.get_by_role("radiogroup", name="Data set").get_by_text("insects").click()
    expect(other.get_by_text(description)).to_be_visible()
    expect(
        other.get_by_role("radiogroup", name="Model").get_by_role("radio", name="insects")
    ).to_be_checked()


def test_address_means_the_same_whatever_the_tab_used_before(open_page, server, shared_directory):
    page = open_page("/train?data=course&steps=100")
    click_control(page, "Pin this run")
    page.goto(f"{server.url}/train")
    wait_until_idle(page)
    expect(page.get_by_role("radio", name="Starter set")).to_be_checked()
    assert page.url == f"{server.url}/train"


def test_interleaved_edits_reloads_and_restarts_lose_nothing(open_page):
    generator, names, classes = random.Random(1), ["cat", "not cat"], [set(), set()]
    actions = ["add", "rename", "reload", "move"] * 3 + ["restart"] * 2
    generator.shuffle(actions)
    with ExitStack() as stack:
        server = stack.enter_context(run_server())
        tabs = [open_page("/pictures", server.url)]
        tabs.append(open_page("/pictures", server.url, context=tabs[0].context))
        tabs[0].get_by_label("The class to look for").wait_for()
        for step, action in enumerate(["add", *actions]):
            tab, index = generator.choice(tabs), generator.randrange(2)
            column = tab.locator("[data-testid=stColumn] [data-testid=stColumn]").nth(index)
            if action == "add":  # the next action does not wait for the server
                files = make_images(range(10 * step, 10 * step + 3))
                column.locator("input[type=file]").wait_for(state="attached")
                upload_files(tab, files, index)
                classes[index].update(files)
                expect(
                    column.get_by_text(re.compile(f"Adding|^{len(classes[index])} in this"))
                ).not_to_have_count(0)
            elif action == "rename":
                names[index] = f"class {step}"
                column.get_by_role("textbox").fill(names[index])
                tab.keyboard.press("Enter")
                expect(column.get_by_text(f"Drop images of “{names[index]}”")).to_be_visible()
            elif action == "move" and classes[index]:
                expect_class_sizes(tab, *filter(None, map(len, classes)))
                name = generator.choice(sorted(classes[index]))
                column.get_by_role("button", name=name, exact=True).click()
                column.get_by_role("button", name="Move 1 marked", exact=True).click()
                classes[index].remove(name)
                classes[1 - index].add(name)
                expect_class_sizes(tab, *filter(None, map(len, classes)))
            elif action == "reload":
                tab.reload()
            elif action == "restart":
                kill_server(server, tab)
                server = stack.enter_context(run_server(port=server.port))
                for each in tabs:
                    wait_for_connection(each)
                    wait_until_idle(each)
        for tab in (*tabs, open_page("/pictures", server.url, context=tabs[0].context)):
            expect_class_sizes(tab, *filter(None, map(len, classes)))
            for gallery, expected in zip(tab.locator(".gallery").all(), classes, strict=True):
                titles = gallery.locator("button").evaluate_all("l => l.map(b => b.title)")
                assert sorted(titles) == sorted(expected)
            for index, name in enumerate(names):
                expect(tab.get_by_role("textbox", name="class").nth(index)).to_have_value(name)
