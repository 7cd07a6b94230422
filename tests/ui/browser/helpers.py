"""Inputs, actions and assertions that several browser tests use."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

from harness.browser import wait_until_idle
from tests.helpers import make_noise_image


def make_images(seeds, size=(16, 12)):
    return {f"{seed}.png": make_noise_image(seed, size) for seed in seeds}


def start_live_mode(page):
    """Select Live, and return the locator of its label."""
    page.get_by_role("radio", name="Live").click()
    return page.locator(".prediction b")


def select_step(teacher, label):
    teacher.get_by_role("combobox", name="Step").fill(f"{label}. ")
    teacher.get_by_role("option", name=f"{label}. ").first.click()
    wait_until_idle(teacher)


def expect_class_sizes(page, *sizes):
    """Wait until the classes that have images have `sizes`, the positive class first."""
    expected = [re.compile(f"^{size} in this class") for size in sizes]
    expect(page.get_by_text("in this class.")).to_have_text(expected)
    wait_until_idle(page)


def wait_for_connection(page, is_connected=True):
    selector = "[data-test-connection-state=CONNECTED]"
    page.wait_for_selector(
        selector, state="attached" if is_connected else "detached", timeout=90_000
    )


@contextmanager
def simulate_outage(page):
    page.context.set_offline(True)
    page.evaluate("sockets.at(-1).close()")
    wait_for_connection(page, is_connected=False)
    yield
    page.context.set_offline(False)
    wait_for_connection(page)


def kill_server(server, page):
    server.process.kill()  # SIGKILL
    server.process.wait()
    wait_for_connection(page, is_connected=False)
