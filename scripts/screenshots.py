"""Regenerate the manual's screenshots, from the starter set and the samples, and the favicon.

python -m scripts.screenshots
"""

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from catlr import checker
from harness.browser import LAPTOP, launch_chromium, wait_until_idle
from harness.paths import ROOT
from harness.server import run_server

# Screenshot name: (URL path, selector of the element that renders last)
SCREENSHOTS = {
    "home": ("/", ".home-neuron"),
    "train": ("/train", "text=Step 2,000: cost"),
    "predict": ("/predict", "[data-testid=stMain] img"),
    "lesson": ("/lesson?step=5", ".contourlayer path"),
}


def render_favicon(browser: Browser) -> None:
    logo = (ROOT / "data" / "logo.svg").read_text("utf-8")
    with browser.new_page(viewport={"width": 128, "height": 128}) as page:
        page.set_content(f"<style>body, svg {{ display: block; margin: 0 }}</style>{logo}")
        page.screenshot(path=ROOT / "data" / "icon.png", omit_background=True)


def main() -> None:
    checker().extractor.load()
    with (
        run_server() as server,
        sync_playwright() as playwright,
        launch_chromium(playwright) as browser,
    ):
        render_favicon(browser)
        page = browser.new_page(viewport=LAPTOP, reduced_motion="reduce")
        for name, (url_path, selector) in SCREENSHOTS.items():
            page.goto(server.url + url_path)
            page.wait_for_selector(selector, state="attached")
            wait_until_idle(page)
            page.screenshot(path=(path := ROOT / "docs" / "images" / f"{name}.png"))
            Image.open(path).save(path, optimize=True)


if __name__ == "__main__":
    main()
