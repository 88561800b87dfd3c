import itertools

import pytest
from harness import MODELS, Server

GALLERY_NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def models():
    if not any(MODELS.glob("face-reidentification-*.bin")):
        pytest.skip("the models are absent: run `make build` online, or with LINTEL_ASSETS set")


@pytest.fixture
def new_server(tmp_path):
    """Makes servers that are not started yet. Without models=True they have none, and start at
    once."""
    servers = []

    def make(*flags, models=False, **options):
        if not models:
            flags += ("--models-dir", tmp_path / "no-models")
        servers.append(Server(tmp_path / f"server-{len(servers)}", *flags, **options))
        return servers[-1]

    yield make
    for server in servers:
        server.close()


@pytest.fixture(scope="session")
def server(models, tmp_path_factory):
    """A running server with the models, which tests share. Each keeps to galleries of its own."""
    shared = Server(tmp_path_factory.mktemp("shared")).start()
    yield shared
    shared.close()


@pytest.fixture
def new_gallery(server):
    """Makes a gallery on the shared server, with liveness off unless it is given."""

    def make(**options):
        gallery = f"gallery-{next(GALLERY_NUMBERS)}"
        server.admin.CreateGallery(
            gallery_id=gallery, options={"liveness": "LIVENESS_OFF", **options}
        )
        return gallery

    return make
