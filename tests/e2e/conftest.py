import itertools

import pytest
from cli_harness import Lintel
from crops import crop, make_site
from harness import MODELS, Server
from postgres import Postgres

GALLERY_NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def models():
    if not (MODELS / "espressif-mbf.receipt").exists():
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

    make.made = servers
    yield make
    for server in servers:
        server.close()


@pytest.fixture(scope="session")
def postgres_cluster():
    cluster = Postgres()
    yield cluster
    cluster.close()


@pytest.fixture
def postgres(postgres_cluster):
    postgres_cluster.in_use = 0
    return postgres_cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    """Gives the flags for a new, empty store. A test that uses it runs on both kinds."""
    if request.param == "sqlite":
        return lambda: ()
    cluster = request.getfixturevalue("postgres")
    return lambda: ("--store", cluster.new_database())


@pytest.fixture
def site(new_server, store):
    """A running server of the test's own, whose gallery "site" holds crops.RESIDENTS."""
    started = new_server(*store()).start()
    make_site(started.admin)
    return started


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


@pytest.fixture
def desk(site, tmp_path):
    """The `lintel` command on `site`. Its folder has <name>.pgm of a to h, who are not enrolled."""
    for person in "abcdefgh":
        (tmp_path / f"{person}.pgm").write_bytes(crop(person))
    return Lintel(site, tmp_path, "site")
