"""Using screenbot's pages as a person would, in a real Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


class Person:
    """Counts actions: a click, a drag, or typing into one field with Enter. Playing is not counted."""

    def __init__(self, page):
        self.page = page
        self.actions = 0

    def click(self, name, role="button", within=None):
        self.actions += 1
        scope = self.page.get_by_role("group", name=within, exact=True) if within else self.page
        scope.get_by_role(role, name=name).first.click()

    def tab(self, name):
        self.click(name, role="tab")

    def type(self, label, text):
        self.actions += 1
        field = self.page.get_by_label(label).first
        field.fill(text)
        field.press("Enter")

    def press(self, key):
        self.actions += 1
        self.hold(key, 0.06)

    def hold(self, key, seconds):
        self.page.keyboard.press(key, delay=seconds * 1000)

    def place(self, x, y):
        """Where a pixel of the game is on the page."""
        picture = self.page.locator("#picture")
        area, (width, height) = picture.bounding_box(), picture.evaluate("canvas => [canvas.width, canvas.height]")
        return area["x"] + (x + 0.5) * area["width"] / width, area["y"] + (y + 0.5) * area["height"] / height

    def drag(self, x, y, width, height, let_go=True):
        self.actions += 1
        expect(self.page.locator("#stage.drawing")).to_be_visible()
        self.page.mouse.move(*self.place(x, y))
        self.page.mouse.down()
        self.page.mouse.move(*self.place(x + width - 1, y + height - 1), steps=2)
        if let_go:
            self.page.mouse.up()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()
