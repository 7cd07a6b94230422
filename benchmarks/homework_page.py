"""The homework page in Chromium, and its cost to the server: python -m benchmarks.homework_page

The server's load is that of one real student in a room, multiplied by 200. A student who types all
the time saves every two minutes, and their results are assumed to change as often.
"""

import statistics
import tempfile
import time

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.support.timing import report_result, time_call
from harness.browser import LAPTOP, click_control, launch_chromium, wait_until_idle
from harness.paths import ROOT
from harness.server import run_server

STUDENT_COUNT = 200
MESSAGES_PER_SECOND = 2 / 120
MESSAGE_COUNT = 20
SOLUTION = (ROOT / "tests/homework/solution.py").read_text("utf-8")
SOURCES = (SOLUTION, SOLUTION.replace("cost = -np", "cost = np"))


def wait_for_python(page):
    page.wait_for_selector(".homework[data-state=idle]", timeout=300_000)


def time_visit(page, url):
    return time_call(lambda: (page.goto(url), wait_for_python(page)))


def time_check(page, source):
    page.get_by_role("textbox", name="Your code").press("Control+a")
    page.keyboard.insert_text(source)
    return time_call(lambda: (page.keyboard.press("Control+Enter"), wait_for_python(page)))


def measure_page(teacher, student, server):
    teacher.goto(f"{server.url}/class")
    click_control(teacher, "Open a room")
    code = teacher.get_by_test_id("room-code").inner_text()
    teacher.close()
    student.goto(f"{server.url}/class?code={code}")
    student.get_by_label("Your name").fill("Student")
    student.keyboard.press("Enter")
    student.get_by_text("This page moves on").wait_for()
    wait_until_idle(student)

    url = f"{server.url}/homework"
    report_result("First visit, until the first check has ended", time_visit(student, url), "s")
    seconds = statistics.median(time_visit(student, url) for _ in range(3))
    report_result("A later visit", seconds, "s", at_most=4)

    process = psutil.Process(server.process.pid)
    wait_until_idle(student)
    start_cpu, start_time = sum(process.cpu_times()[:2]), time.perf_counter()
    # Each check changes the draft and the results, so each sends one message.
    times = [time_check(student, SOURCES[index % 2]) for index in range(MESSAGE_COUNT)]
    wait_until_idle(student)
    end_cpu = sum(process.cpu_times()[:2])
    student.wait_for_timeout(1000 * (time.perf_counter() - start_time))
    idle_cpu = sum(process.cpu_times()[:2]) - end_cpu  # what the server uses in that time anyway
    message_cpu = (end_cpu - start_cpu - idle_cpu) / MESSAGE_COUNT
    report_result("The first check of a whole solution", times[0], "s", at_most=1)
    report_result("A later check, median", statistics.median(times[1:]), "s", at_most=1)
    report_result("Server CPU for one saved draft and result", 1000 * message_cpu, "ms")
    load = 100 * STUDENT_COUNT * MESSAGES_PER_SECOND * message_cpu
    report_result(f"Server load of {STUDENT_COUNT} students, extrapolated", load, "%", at_most=10)


def main():
    with (
        tempfile.TemporaryDirectory() as directory,
        run_server(CATLR_DATABASE_URL=f"sqlite:///{directory}/rooms.sqlite3") as server,
        sync_playwright() as playwright,
        launch_chromium(playwright) as browser,
    ):
        measure_page(*(browser.new_page(viewport=LAPTOP) for _ in range(2)), server)


if __name__ == "__main__":
    main()
