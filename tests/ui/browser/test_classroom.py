"""A teacher and three students, on two replicas that share a PostgreSQL database."""

import csv
import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from harness.accessibility import find_layout_faults
from harness.browser import PHONE, click_control, download_file, move_slider, wait_until_idle
from harness.postgres import PASSWORD
from harness.server import run_server
from tests.ui.browser.helpers import select_step

NAMES = ("Student 1", "=1+1", "<img src=x> **3**")
# Clicks `button`, and repeats the page's last poll for a second, as if delayed on a slow link.
CLICK_AMID_POLLS = """async (button) => {
    const socket = sockets.at(-1), send = socket.send.bind(socket);
    const poll = await new Promise((resolve) => {
        socket.send = (message) => { resolve(message.slice()); send(message); };
    });
    button.click();
    for (let count = 0; count < 50; count++) {
        await new Promise((resolve) => setTimeout(resolve, 20));
        send(poll);
    }
}"""


@pytest.fixture
def start_replica(postgres, tmp_path):
    """Start a server, on a killed one's `port` if given. Fails if the password is logged."""
    url, log_path = postgres.create_database(), tmp_path / "servers.log"
    with ExitStack() as stack:
        log = stack.enter_context(log_path.open("a"))
        yield lambda port=None: stack.enter_context(
            run_server(log=log, port=port, CATLR_DATABASE_URL=url)
        )
    assert PASSWORD not in log_path.read_text()


def expect_text(text, *pages):
    for page in pages:
        expect(page.get_by_text(text).first).to_be_visible()


def expect_tally(teacher, *rows):
    expect(teacher.get_by_role("list", name="Votes").get_by_role("listitem")).to_have_text(rows)


def cast_vote(student, option):
    student.get_by_role("button", name=option, exact=True).click()
    expect_text(f"You said: {option}", student)


def kill_server(server):
    server.process.kill()  # SIGKILL
    server.process.wait()


def test_class_on_two_replicas_survives_kills_and_an_outage(open_page, start_replica, postgres):
    replicas = [start_replica(), start_replica()]
    teacher = open_page("/class", replicas[0].url)
    click_control(teacher, "Open a room")
    code = teacher.get_by_test_id("room-code").inner_text()
    students = []
    for name, replica in zip(NAMES, (replicas[0], replicas[1], replicas[1]), strict=True):
        students.append(student := open_page(f"/class?code={code.lower()}", replica.url))
        student.get_by_label("Your name").fill(name)
        student.keyboard.press("Enter")
        expect_text(f"You are in room {code} as “{name}”", student)
    first, second, third = students
    third.set_viewport_size(PHONE)

    # Both replicas die after two votes, which no browser has stored yet.
    click_control(teacher, "Teach the lesson")
    select_step(teacher, "12a")
    cast_vote(first, "12,288")
    cast_vote(second, "64")
    for replica in replicas:
        kill_server(replica)
    for page in (teacher, *students):
        page.wait_for_function("sockets.at(-1).readyState !== WebSocket.OPEN")
    replicas = [start_replica(replica.port) for replica in replicas]
    third.reload()
    wait_until_idle(third)
    cast_vote(third, "12,288")
    expect_tally(teacher, "64 1", "4,096 0", "12,288 2")
    second.reload()
    expect_text("You said: 64. Waiting for the teacher", second)
    click_control(teacher, "Reveal the answer")
    expect_text("Right!", first, third)
    expect_text("The answer is: 12,288", second)

    # The database crashes, and then so does the replica that holds an unsent vote.
    click_control(teacher, "Next")
    expect(second.get_by_role("heading", name="12b.")).to_be_visible()
    postgres.stop()
    expect_text("database is not answering", teacher, second)
    cast_vote(second, "0.5")
    wait_until_idle(second)
    kill_server(replicas[1])
    postgres.start()
    start_replica(replicas[1].port)
    expect_tally(teacher, "0 0", "0.5 1", "1 0")
    expect(teacher.get_by_text("database is not answering")).to_have_count(0)

    first.get_by_text("I'm stuck").click()
    click_control(teacher, "1 stuck")
    click_control(teacher, "Students")
    expect(teacher.get_by_role("cell", name="Stuck on 12b")).to_be_visible()
    expect(teacher.get_by_role("cell", name=NAMES[2])).to_be_visible()

    click_control(teacher, "Challenge")
    click_control(teacher, "Start the challenge")
    for student in students:
        student.get_by_role("button", name="Run (3 left)").click()
    expect(teacher.locator(".scatterlayer .point")).to_have_count(3)
    assert find_layout_faults(teacher) == find_layout_faults(third) == []
    click_control(teacher, "End the challenge")
    expect_text("3 runs. The best", teacher, third)

    click_control(teacher, "Students")
    teacher.get_by_role("combobox", name="Student").click()
    teacher.get_by_role("option", name=NAMES[2]).click()
    click_control(teacher, "Remove, with their answers")
    expect_text("The teacher removed you", third)

    click_control(teacher, "Manage")
    with download_file(teacher, "Export CSV").open(encoding="utf-8-sig") as file:
        rows = [(row["name"], row["question_id"], row["answer"]) for row in csv.DictReader(file)]
    assert sorted(rows) == [
        ("'=1+1", "challenge-1-run-1", "0.0001"),
        ("'=1+1", "sigmoid-zero", "0.5"),
        ("'=1+1", "weight-count", "64"),
        ("Student 1", "challenge-1-run-1", "0.0001"),
        ("Student 1", "weight-count", "12,288"),
    ]

    query = download_file(teacher, "Save the host link").read_text().strip().partition("?")[2]
    other_device = open_page(f"/class?{query}", replicas[1].url)
    assert "host=" not in other_device.url
    for name in ("Manage", "Lock the room"):
        click_control(other_device, name)
    expect_text("Unlock the room", teacher)
    for name in ("Delete", "Delete the room"):
        click_control(other_device, name)
    expect_text("This room is closed", teacher, first, second)


def test_poll_of_the_previous_page_does_not_blank_the_lesson(open_page):
    page = open_page("/class")
    click_control(page, "Open a room")
    page.get_by_role("button", name="Teach the lesson").evaluate(CLICK_AMID_POLLS)
    wait_until_idle(page)
    expect(page.locator("h1")).to_contain_text("1. A puzzle")


def test_follower_on_a_phone_has_the_question_first_and_keeps_the_controls(open_page):
    teacher = open_page("/class")
    click_control(teacher, "Open a room")
    student = open_page(f"/class?code={teacher.get_by_test_id('room-code').inner_text()}")
    student.set_viewport_size(PHONE | {"height": 664})  # between the browser's own bars
    student.get_by_label("Your name").fill("Student")
    student.get_by_role("button", name="Join").dblclick()
    expect_text("1 student ·", teacher)
    click_control(teacher, "Teach the lesson")
    select_step(teacher, "3b")
    expect_text("σ(1.0)", student)
    move_slider(student, "Drag z")
    expect_text("σ(1.1)", student)

    student.get_by_role("button", name="Maths and code").click()
    expect(student.get_by_role("dialog")).to_be_visible()
    select_step(teacher, "9a")
    expect(student.get_by_role("dialog")).to_have_count(0)
    expect_text("Training images", student)
    last_option = student.locator(".st-key-follower-question button").last
    bar_top = student.locator(".st-key-lesson-bar").bounding_box()["y"]
    assert last_option.evaluate("button => button.getBoundingClientRect().bottom") < bar_top
    assert find_layout_faults(student) == []
    last_option.dblclick()
    expect_text("1 of 1 voted", teacher)
    click_control(teacher, "Reveal the answer")
    expect(student.get_by_text(re.compile("Right!|The answer is"))).to_be_in_viewport(ratio=1)

    student.get_by_text("Follow teacher").click()
    expect(student.get_by_role("button", name="Next")).to_be_visible()
    expect(student.locator("h1")).to_contain_text("9a. ")
