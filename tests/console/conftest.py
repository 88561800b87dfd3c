import contextlib

import pytest
from chromium import launch
from console_harness import Console
from harness import MODELS, Server, photo_set, program
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def faces():
    """Webcam photos of several people. The browser's camera shows faces[0][0]."""
    return list(photo_set("webcam").values())


# Not for the session: Playwright keeps an event loop running, which other tests would meet.
@pytest.fixture(scope="module")
def browser(faces, tmp_path_factory):
    program("chromium")
    with sync_playwright() as playwright:
        folder = tmp_path_factory.mktemp("camera")
        yield launch(playwright, faces[0][0], folder)


@pytest.fixture
def server(tmp_path):
    """An empty site in New York. The browsers are in Tokyo, so that a date by their clock fails."""
    if not (MODELS / "espressif-mbf.receipt").exists():
        pytest.skip("the models are absent: run `make build` online, or with LINTEL_ASSETS set")
    flags = "--http-name", "desk.test"
    server = Server(tmp_path / "server", *flags, http=True, env={"TZ": "America/New_York"})
    with contextlib.closing(server):
        yield server.start()


@pytest.fixture
def new_console(browser, server):
    with contextlib.ExitStack() as tabs:

        def make(url=server.http_url, **options):
            console = Console(browser, url, timezone_id="Asia/Tokyo", **options)
            return tabs.enter_context(contextlib.closing(console))

        yield make


@pytest.fixture
def admin(new_console, server):
    return new_console().sign_in(server.admin.token)
