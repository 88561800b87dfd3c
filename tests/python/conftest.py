import contextlib

import lintel
import pytest
from crops import make_site
from harness import MODELS, Server
from relay import Relay

CLIENT_VARIABLES = "SERVER_ADDRESS TOKEN TOKEN_FILE GALLERY CA PIN CERT KEY PLAINTEXT TIMEOUT"


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    """Keeps the developer's own variables and data/admin.token out of the tests."""
    for name in CLIENT_VARIABLES.split():
        monkeypatch.delenv(f"LINTEL_{name}", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def new_server(tmp_path):
    with contextlib.ExitStack() as servers:

        def make(name, *flags, models=False):
            if not models:
                flags += ("--models-dir", tmp_path / "no-models")
            elif not (MODELS / "espressif-mbf.receipt").exists():
                pytest.skip("the models are absent: run `make build`")
            return servers.enter_context(contextlib.closing(Server(tmp_path / name, *flags)))

        yield make


@pytest.fixture
def site(new_server):
    """A running server, whose gallery "site" holds crops.RESIDENTS."""
    server = new_server("site").start()
    make_site(server.admin)
    return server


@pytest.fixture
def relay(site):
    with contextlib.closing(Relay(site)) as started:
        yield started


@pytest.fixture
def client(site, relay):
    """The admin of `site`, through `relay`. Its patience is for slow machines."""
    options = {"gallery": "site", "timeout": 120, "retry_for": 120}
    with lintel.Client(relay.address, token_file=site.token_file, **options) as admin:
        yield admin
