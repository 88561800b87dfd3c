"""Drives the console in Debian's Chromium, by keyboard alone.

With LINTEL_SCREENSHOTS=FOLDER, each page that a test inspects is also saved there, for a desktop
and a tablet.
"""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

DESKTOP, TABLET = {"width": 1366, "height": 850}, {"width": 768, "height": 1024}
PATIENCE_MS = 30_000
MOST_TABS = 120
MARKUP, FORMULA = "<img src=x onerror=alert(1)>", "=1+1"
# Chromium logs every refused call and lost connection, which the tests cause on purpose.
NETWORK_NOISE = "Failed to load resource"

# So that a test can tell whether the camera has been released.
WATCH_CAMERA = """
window.cameraTracks = [];
if (navigator.mediaDevices) {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (wishes) => {
    const stream = await open(wishes);
    window.cameraTracks.push(...stream.getTracks());
    return stream;
  };
}
"""

expect.set_options(timeout=PATIENCE_MS)


class Console:
    """One tab. `faults` gathers what no page may do: log an error, or ask another origin."""

    def __init__(self, browser, url, **options):
        defaults = {"viewport": DESKTOP, "permissions": ["camera"], "reduced_motion": "reduce"}
        self.url, self.context = url, browser.new_context(**defaults | options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.faults, self.requests = [], []
        self.page.add_init_script(WATCH_CAMERA)
        self.page.on("request", lambda request: self.requests.append(request))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self.note_message)
        self.page.on("dialog", self.note_dialog)

    def note_message(self, message):
        if message.type == "error" and not message.text.startswith(NETWORK_NOISE):
            self.faults.append(message.text)

    def note_dialog(self, dialog):
        self.faults.append(f"{dialog.type}: {dialog.message}")
        dialog.accept()

    def close(self):
        self.context.close()
        ours = f"{self.url}/", f"blob:{self.url}/", "data:"
        self.faults += [each.url for each in self.requests if not each.url.startswith(ours)]
        assert not self.faults, self.faults

    def calls(self, rpc):
        return [request for request in self.requests if request.url.endswith(f"/{rpc}")]

    def sign_in(self, token):
        self.page.goto(self.url)
        self.type("Your token", token)
        self.page.keyboard.press("Enter")
        expect(self.menu).to_be_visible()
        return self

    @property
    def menu(self):
        return self.page.get_by_role("navigation", name="Sections")

    @property
    def front(self):
        """The open dialog, or else the page."""
        return self.page.locator("dialog[open], main:not(:has(dialog[open]))")

    def reach(self, target):
        """Presses Tab until the target has the focus, and shows it."""
        expect(target).to_be_visible()
        element = target.element_handle()
        for _ in range(MOST_TABS):
            place = element.evaluate(
                """(element) => element === document.activeElement ? "here" :
                   element.compareDocumentPosition(document.activeElement) === 4 ? "past" : "" """
            )
            if place == "here":
                expect(target).to_have_css("outline-style", "solid")
                return
            self.page.keyboard.press("Shift+Tab" if place == "past" else "Tab")
        raise AssertionError(f"The keyboard cannot reach {target}.")

    def activate(self, target, key="Enter"):
        expect(target).to_be_enabled()
        self.reach(target)
        self.page.keyboard.press(key)

    def go(self, section):
        self.activate(self.menu.get_by_role("link", name=section))
        expect(self.page.get_by_role("heading", level=1)).to_have_text(section)

    def button(self, name):
        return self.front.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.activate(self.button(name))

    def follow(self, name):
        self.activate(self.front.get_by_role("link", name=name, exact=True).first)

    def tick(self, label):
        self.activate(self.front.get_by_role("checkbox", name=label), "Space")

    def field(self, label):
        return self.front.get_by_label(label, exact=True)

    def type(self, label, text):
        self.reach(self.field(label))
        self.field(label).fill(text)

    def choose(self, label, option):
        self.reach(self.field(label))
        self.field(label).select_option(label=option)

    def give_files(self, button, files):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(files)

    def download(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        return download.value.path()

    def confirm(self, verb):
        """Presses a dialog's button, and waits for it to close."""
        expect(self.page.get_by_role("dialog")).to_be_visible()
        self.press(verb)
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def shows(self, *texts):
        for text in texts:
            expect(self.front).to_contain_text(text)

    def rows(self, table):
        return self.front.get_by_role("table", name=table).locator("tbody tr")

    def cameras_on(self):
        return self.page.evaluate("cameraTracks.filter((t) => t.readyState === 'live').length")

    def cut_short(self, rpc):
        """From now on, the last five bytes of this call's answers are lost."""

        def cut(route):
            whole = route.fetch()
            route.fulfill(content_type=whole.headers["content-type"], body=whole.body()[:-5])

        self.page.route(f"**/{rpc}", cut)

    def inspect(self, name):
        """axe finds nothing serious, and the page fits a tablet."""
        expect(self.page.locator(".waiting")).to_have_count(0)
        found = Axe().run(self.page).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert not serious, [(each["id"], each["nodes"][0]["html"]) for each in serious]
        for device, size in (("tablet", TABLET), ("desktop", DESKTOP)):
            self.page.set_viewport_size(size)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            if folder := os.environ.get("LINTEL_SCREENSHOTS"):
                whole = self.page.get_by_role("dialog").count() == 0
                self.page.screenshot(path=Path(folder) / f"{name}-{device}.png", full_page=whole)
