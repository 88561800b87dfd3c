"""The console in Chromium, on a site of 100,000 people and 3 million events."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from chromium import launch
from figure import ROUNDS, Figure
from inputs import photo_set
from pages import make_busy_site
from playwright.sync_api import Page, sync_playwright
from serving import Server, serving

VISITOR = "Visitor number 12"
KEYS_A_SECOND = 4

# True once the page shows `text`, nothing is still loading, and nothing has failed.
READY = """(text) => document.querySelector("main")?.innerText.includes(text) &&
  !document.querySelector(".waiting, main [role=alert]") &&
  ![...document.querySelectorAll(".figure strong")].some((one) => !/\\d/.test(one.innerText))"""

# Each page's address, and words that it shows only once it has its data.
PAGES = {
    "Doors": ("doors", "Admitted"),
    "A door": ("doors/door-007", "What happened"),
    "Add a visitor": ("visitor", "Good picture"),
    "People": ("people", "Access until"),
    "Help a member": ("help", "Recent refusals"),
    "Import": ("import", "Choose files"),
    "Audit, 7 days": ("audit", "By door"),
    "Audit's events": ("audit/events", "What happened"),
    "Site": ("site", "What needs attention"),
    "Tokens": ("site/tokens", "Works until"),
    "Try it": ("try", "Who is this?"),
}


def visit(page: Page, address: str, text: str) -> None:
    page.evaluate("(address) => { location.hash = `#/${address}` }", address)
    page.wait_for_function(READY, arg=text)


def timed(work: str, prepare: Callable[[], object], act: Callable[[], object]) -> Figure:
    seconds = []
    for _ in range(ROUNDS):
        prepare()
        start = time.perf_counter()
        act()
        seconds.append(time.perf_counter() - start)
    each = ", ".join(f"{1000 * one:.0f}" for one in seconds)
    return Figure(f"Console: {work}", f"{each} ms", statistics.median(seconds), "s", most=1)


def time_page(page: Page, name: str) -> Figure:
    return timed(
        name, lambda: visit(page, "none", "no such page"), lambda: visit(page, *PAGES[name])
    )


def time_changes(page: Page) -> Iterator[Figure]:
    def afresh(name: str) -> None:
        visit(page, "none", "no such page")
        visit(page, *PAGES[name])

    def reload() -> None:
        page.reload()
        page.wait_for_function(READY, arg=PAGES["Doors"][1])

    def search() -> None:
        page.get_by_label("Search").fill("employe 099999")
        page.wait_for_function(READY, arg="Employé 099999")

    def month() -> None:
        page.get_by_label("When").select_option(label="The last 30 days")
        page.wait_for_function(READY, arg="By door")

    def person() -> None:
        page.get_by_role("link", name="Employé 000042").click()
        page.wait_for_function(READY, arg="What happened")

    yield timed("A person who is often refused", lambda: afresh("Audit, 7 days"), person)
    yield timed("Doors, with loading the console", lambda: afresh("Doors"), reload)
    yield timed("A search for the last person", lambda: afresh("People"), search)
    yield timed("Audit, 30 days", lambda: afresh("Audit, 7 days"), month)


def time_visitor(page: Page, server: Server) -> Figure:
    visit(page, *PAGES["People"])
    start = time.perf_counter()
    page.get_by_role("link", name="Add a visitor").click()
    page.get_by_label("Visitor's name").wait_for()
    page.keyboard.type(VISITOR, delay=1000 / KEYS_A_SECOND)
    page.wait_for_function(READY, arg="Good picture")
    page.keyboard.press("Enter")
    page.wait_for_function(READY, arg="can come in")
    seconds = time.perf_counter() - start
    answer = server.admin.identify(photo_set("webcam")[0][1])
    if answer.display_name != VISITOR:
        raise SystemExit("A door does not know the visitor.")
    server.admin.delete_person(answer.person_id)
    steps = f"A click, a name typed in {len(VISITOR) / KEYS_A_SECOND:.1f} s, and Enter"
    return Figure("Console: enrolling a visitor", steps, seconds, "s", most=30)


def time_console(folder: Path) -> Iterator[Figure]:
    with serving(folder, http=True) as server, sync_playwright() as playwright:
        # A site that was made some minutes ago finds the clock ahead of its store.
        if server.admin.get_server_info().clock_suspect:
            server.admin.confirm_clock()
        browser = launch(playwright, photo_set("webcam")[0][0], folder.parent)
        # The console's policy forbids the eval() by which Playwright waits for a function.
        page = browser.new_page(permissions=["camera"], bypass_csp=True)
        page.goto(f"http://127.0.0.1:{server.http_port}")
        page.get_by_label("Your token").fill((folder / "admin.token").read_text().strip())
        page.keyboard.press("Enter")
        page.get_by_role("navigation").wait_for()
        for name in PAGES:
            yield time_page(page, name)
        yield from time_changes(page)
        yield time_visitor(page, server)


def console(scratch: Path) -> Iterator[Figure]:
    yield from time_console(make_busy_site(scratch))


if __name__ == "__main__":
    for figure in time_console(Path(sys.argv[1])):
        print(figure, flush=True)
