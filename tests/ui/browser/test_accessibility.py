"""Every page's layout, axe-core result and keyboard access."""

import itertools

import pytest
from playwright.sync_api import expect

from catlr.ui.navigation import PAGES
from harness.accessibility import find_axe_violations, find_layout_faults
from harness.browser import LAPTOP, PHONE, click_control, move_slider, wait_until_idle
from tests.homework.runtime import install_runtime

PATHS = ["/" if name == "home" else f"/{name}" for name in PAGES]
VIEWS = list(itertools.product(("light", "dark"), (LAPTOP, PHONE)))
MAX_TAB_COUNT = 150

# Returns the controls that Tab did not reach. Within a group, arrow keys reach the other members.
FIND_UNREACHED_CONTROLS = """() => {
    const CONTROL = "a[href], button, input, select, summary, [role=slider], [role=tab]";
    const GROUP = "[role=tablist], [role=radiogroup]";
    // Plotly's hover layer is no control, and a select box opens from its input.
    const EXEMPT = `:disabled, [aria-hidden=true] *, [data-testid=stElementToolbar] *, .hoverlayer,
        button[aria-haspopup=listbox]`;
    return [...document.querySelectorAll("[data-testid=stMain] *")]
        .filter((element) => element.matches(CONTROL) || element.onclick)
        .filter((element) => element.checkVisibility({ checkVisibilityCSS: true }))
        .filter((element) => !element.matches(EXEMPT))
        .map((element) => element.closest(GROUP) ?? element)
        .filter((element) => !reached.some((other) => element.contains(other)))
        .map((element) => element.outerHTML.slice(0, 200));
}"""


def find_faults(page, views=VIEWS):
    """Return the layout and axe faults in each of `views`, a color scheme and a viewport."""
    faults = {}
    for scheme, viewport in views:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(viewport)
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", scheme)
        wait_until_idle(page)
        for _ in range(3):  # a chart follows a resize some frames later
            if not (found := find_layout_faults(page) + find_axe_violations(page)):
                break
            wait_until_idle(page)
        else:
            faults[scheme, viewport["width"]] = found
    return faults


def press_tab_until_focused(page, locator):
    for _ in range(MAX_TAB_COUNT):
        page.keyboard.press("Tab")
        if locator.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab did not reach {locator}")


@pytest.mark.parametrize("path", PATHS)
def test_page_is_accessible(open_page, path):
    if path == "/homework":
        install_runtime()
    page = open_page(path)
    if path == "/homework":
        page.wait_for_selector(".homework[data-state=idle]", timeout=300_000)
    page.evaluate("window.reached = []; addEventListener('focusin', e => reached.push(e.target))")
    for _ in range(MAX_TAB_COUNT):
        page.keyboard.press("Tab")
        if page.evaluate("reached.length > new Set(reached).size + 3"):  # it has wrapped around
            break
    assert page.evaluate(FIND_UNREACHED_CONTROLS) == []
    page.evaluate("document.activeElement.blur()")
    assert find_faults(page) == {}


def test_train_tabs_are_accessible(open_page):
    page = open_page("/train?l2=50&start=random&threshold=0.6")
    for _ in range(5):
        click_control(page, "Pin this run")
        move_slider(page, "Penalty", "ArrowLeft")
    for tab in ("Compare runs", "Confusion matrix", "Mistakes", "Maths and code", "Download"):
        page.get_by_role("tab", name=tab).press("Enter")
        expect(page.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")
        assert find_faults(page, [("dark", PHONE), ("light", LAPTOP)]) == {}, tab


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_home_page_fits_the_screen(open_page, viewport):
    page = open_page("/")
    page.set_viewport_size(viewport)
    expect(page.locator(".home-neuron strong")).to_have_text("cat")
    for name in ("Learn it", "Train it", "Check a photo"):
        expect(page.get_by_role("link", name=name)).to_be_in_viewport(ratio=1)


def test_keyboard_alone_trains_and_explores(open_page):
    page = open_page("/")

    def press_key(locator, key):
        press_tab_until_focused(page, locator)
        page.keyboard.press(key)
        wait_until_idle(page)

    press_key(page.get_by_role("link", name="Train it"), "Enter")
    press_key(page.get_by_role("slider", name="Steps"), "ArrowLeft")
    expect(page.locator("[data-part=readout]")).to_contain_text("Step 1,000:")
    press_key(page.locator("[data-part=scrubber]"), "Home")
    expect(page.locator("[data-part=readout]")).to_contain_text("Step 0:")
    press_key(page.get_by_role("link", name="Explore"), "Enter")
    press_key(page.locator(".gallery button").nth(2), "Space")
    expect(page.get_by_text("train 2 is")).to_be_visible()
    press_key(page.locator("[data-part=image]"), "ArrowDown")
    expect(page.get_by_text("the pixel in row 33, column 32.")).to_be_visible()


def test_checks_report_planted_faults(browser):
    with browser.new_page(viewport=PHONE) as page:
        page.set_content(
            '<div class="catlr"><button></button><div style="width: 500px; height: 1px"></div>'
            '<p style="width: 2em; overflow: hidden; white-space: nowrap">a long label</p></div>'
        )
        assert find_layout_faults(page) == [
            "the page overflows horizontally by 118 px",
            "clipped: a long label",
        ]
        assert [fault.split(":")[0] for fault in find_axe_violations(page)] == ["button-name"]
