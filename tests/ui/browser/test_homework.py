"""The homework page, with real Python in the browser."""

import io
import re
import zipfile

import nbformat
import pytest
from playwright.sync_api import expect

from harness.browser import click_control, download_file
from harness.paths import load_sample
from tests.homework.helpers import SOLUTION, build_notebook, edit_solution
from tests.homework.runtime import install_runtime
from tests.homework.verdicts import VERDICTS

LONG_TIMEOUT = 300_000  # ms, for Python on a busy machine
SIGMOID_BODY = "return 1 / (1 + np.exp(-z))"
# Checks each source with the page's own module, and returns the mistakes by failing function.
CHECK_SOURCES = """async (sources) => {
    const findUrl = (name) => [...catlrModuleUrls.keys()].find((url) => url.endsWith(name));
    const { createPython } = await import(await catlrModuleUrls.get(findUrl("homework_python.js")));
    const python = createPython(findUrl("/crelt.js").replace("/crelt.js", "")), results = [];
    for (const source of sources) {
        const failed = (await python.check(source, () => {})).checks.filter((c) => !c.passed);
        results.push(Object.fromEntries(failed.map((c) => [c.function, c.mistakes])));
    }
    return results;
}"""


@pytest.fixture(scope="module")
def context(browser):
    """One profile, so that Python's snapshot is built once."""
    install_runtime()
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(60_000)
    yield context
    context.close()


@pytest.fixture
def open_homework(open_page, context):
    def open_homework(query=""):
        page = open_page(f"/homework{query}", context=context)
        wait_for_python(page)
        return page

    yield open_homework
    for page in context.pages:
        page.close()


def get_part(page, name):
    return page.locator(f".homework [data-part={name}]")


def wait_for_python(page):
    expect(page.locator(".homework")).to_have_attribute("data-state", "idle", timeout=LONG_TIMEOUT)


def press_button(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()
    wait_for_python(page)


def enter_code(page, source):
    page.get_by_role("textbox", name="Your code").press("Control+a")
    page.keyboard.insert_text(source)


def read_code(page):
    return download_file(page, "Download .py").read_text("utf-8")


def choose_file(page, part, name, data):
    get_part(page, part).set_input_files({"name": name, "mimeType": "", "buffer": data})


def test_student_goes_from_the_template_to_the_course_accuracy(shared_directory, open_homework):
    page = open_homework("?data=course")
    expect(get_part(page, "status")).to_have_text("0 of 7 functions pass. Next, write sigmoid.")
    page.get_by_role("button", name="model is not written").focus()
    for _ in range(2):  # into the editor, and out again
        page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Check", exact=True)).to_be_focused()
    page.get_by_text("raise NotImplementedError").first.click()
    for key in "End", "Shift+Home":
        page.keyboard.press(key)
    page.keyboard.type("return 1 / (1 + np.exp(z))")
    page.keyboard.press("Control+Enter")
    expect(get_part(page, "result")).to_contain_text("The sigmoid has a wrong sign")
    expect(page.get_by_role("button", name="sigmoid has a mistake")).to_be_visible()

    enter_code(page, edit_solution(("w - learning_rate", "w + learning_rate")))
    page.get_by_label("Iterations").fill("5")
    press_button(page, "Train")
    caption = get_part(page, "curveCaption").inner_text()
    assert float(re.search(r"Iteration 5: the cost is (\d+\.\d+)", caption)[1]) > 0.7

    enter_code(page, SOLUTION)
    press_button(page, "Check")
    expect(get_part(page, "status")).to_contain_text("7 of 7 functions pass")
    page.get_by_label("Iterations").fill("2000")
    press_button(page, "Train")
    expect(get_part(page, "trainingStatus")).to_have_text(
        "Your neuron is right on 99% of 209 training images, and on 70% of 50 test images."
    )
    load_sample("cat").save(photo := io.BytesIO(), "JPEG")
    choose_file(page, "photoInput", "cat.jpg", photo.getvalue())
    expect(get_part(page, "verdict")).to_have_text(re.compile(r"says (1: cat|0: no)"))


def test_output_has_lines_and_an_endless_loop_can_be_stopped(open_homework):
    page = open_homework()
    enter_code(page, "print('<b>', 1)\nx = 1 / 0\nwhile True: pass")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(get_part(page, "output").locator("p")).to_have_text(
        ["Line 1: <b> 1", re.compile(r"Line 2: x = 1 / 0\sZeroDivisionError")]
    )
    press_button(page, "Stop")
    expect(get_part(page, "status")).to_have_text("Stopped.")
    enter_code(page, edit_solution((SIGMOID_BODY, "return np.ones(150_000_000)")))
    press_button(page, "Check")
    expect(get_part(page, "status")).to_contain_text("6 of 7 functions pass")
    page.get_by_role("button", name="sigmoid has a mistake").click()
    expect(get_part(page, "result")).to_contain_text("memory limit")


def test_code_cannot_reach_the_saved_work_or_the_server(open_homework, server):
    page = open_homework()
    probe = f"""
        try {{ indexedDB.open('catlr'); return 'opened'; }} catch (error) {{ var storage = error; }}
        const request = new XMLHttpRequest();
        request.open('GET', '{server.url}/_stcore/health', false);
        try {{ request.send(); return 'sent'; }} catch (error) {{ var network = error; }}
        return [origin, storage.name, network.name].join();"""
    enter_code(page, f"import pyodide_js\nprint(pyodide_js.runPython.constructor({probe!r})())")
    press_button(page, "Run")
    expect(get_part(page, "output")).to_have_text("Line 2: null,SecurityError,NetworkError")


def test_draft_survives_and_converts(open_homework):
    page = open_homework()
    enter_code(page, "# unsent é")
    page.reload()
    wait_for_python(page)
    assert read_code(page) == "# unsent é"
    page.wait_for_function("!localStorage.getItem('catlr-homework-unsaved')")
    other_editor = open_homework().get_by_role("textbox", name="Your code")
    expect(other_editor).to_have_text("# unsent é")

    notebook = build_notebook("%matplotlib inline", SOLUTION)
    choose_file(page, "fileInput", "a.ipynb", notebook.encode("utf-16"))
    expect(get_part(page, "status")).to_contain_text("7 of 7 functions pass")
    expect(other_editor).to_contain_text("def sigmoid")
    saved = nbformat.read(download_file(page, "Download .ipynb"), as_version=4)
    nbformat.validate(saved)
    assert [cell.source for cell in saved.cells] == ["%matplotlib inline", SOLUTION.strip()]
    choose_file(page, "fileInput", "a.ipynb", b"{")
    expect(get_part(page, "fileStatus")).to_contain_text("neither a Python script")
    press_button(page, "Undo")
    assert read_code(page) == "# unsent é"


def test_browser_gives_the_verdicts_of_the_command_line(open_homework):
    sources, expected = zip(*VERDICTS.values(), strict=True)
    actual = open_homework().evaluate(CHECK_SOURCES, sources)
    assert dict(zip(VERDICTS, actual, strict=True)) == dict(zip(VERDICTS, expected, strict=True))


def test_teacher_sees_progress_and_downloads_the_hand_ins(open_page, context, open_homework):
    teacher = open_page("/class")
    click_control(teacher, "Open a room")
    code = teacher.get_by_test_id("room-code").inner_text()
    teacher.get_by_role("tab", name="Homework").click()
    student = open_page(f"/class?code={code}", context=context)
    student.get_by_label("Your name").fill("Student 1")
    student.keyboard.press("Enter")
    expect(student.get_by_text("This page moves on")).to_be_visible()
    student.get_by_role("button", name="Room").click()
    student.get_by_role("link", name="Go to the homework").click()
    wait_for_python(student)

    source = edit_solution(("np.exp(-z)", "np.exp(z)"))
    enter_code(student, source)
    press_button(student, "Check")
    expect(teacher.get_by_text("1 student in sigmoid: The sigmoid has a wrong")).to_be_visible()
    expect(teacher.get_by_text("propagate: 1 of 1 pass")).to_be_visible()
    expect(teacher.get_by_text("Student 1")).to_have_count(0)
    press_button(student, f"Hand in to room {code}")
    expect(get_part(student, "fileStatus")).to_contain_text("Handed in at")
    expect(teacher.get_by_text("Handed in: 1 of 1")).to_be_visible()
    teacher.get_by_text("Show names").click()
    expect(teacher.get_by_role("row", name="Student 1")).to_contain_text("sigmoid sign")
    with zipfile.ZipFile(download_file(teacher, "Download the hand-ins")) as archive:
        assert archive.read(archive.namelist()[-1]).decode() == source
