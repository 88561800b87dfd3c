import itertools

import pytest
from harness import Server


@pytest.fixture(scope="session")
def admin(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("trials")).start()
    yield server.admin
    server.close()


@pytest.fixture(scope="session")
def new_gallery(admin):
    numbers = itertools.count()

    def make(**options):
        gallery = f"trial-{next(numbers)}"
        admin.CreateGallery(gallery_id=gallery, options={"liveness": "LIVENESS_OFF", **options})
        return gallery

    return make
