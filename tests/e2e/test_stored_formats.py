"""What a release stored, every later release opens whole."""

import gzip
import json

import pytest
from crops import crop, everyone
from harness import ROOT, name_of, refused

FORMATS = sorted(path for path in (ROOT / "tests/formats").iterdir() if path.is_dir())


def assert_people_of_format_2(admin):
    barred = everyone(admin, "pixel")["barred"]
    assert (barred.suspension.reason, barred.cards, barred.sources) == ("why", ["017"], ["hr"])
    listed = [{"person_id": "barred", "labels": {"lab": "yes"}}, {"person_id": "erased"}]
    first, _ = admin.ImportPeople(gallery_id="pixel", source="hr", entries=listed)
    assert [(o.person_id, name_of(o, "effect")) for o in first.outcomes] == [
        ("erased", "SKIPPED_AS_ERASED")
    ]
    assert not everyone(admin, "pixel")["barred"].labels
    history = admin.ListAuditEvents(filter={"gallery_id": "pixel", "person_id": "barred"}).events
    assert [change.field for change in history[0].changes] == ["suspension"]


def assert_whole(server, folder):
    held = json.loads((folder / "held.json").read_text())
    admin = server.admin
    refused("UNAUTHENTICATED", "TOKEN_REVOKED", server.client(held["revoked"]).GetServerInfo)
    door = server.client(held["door"])
    assert door.Identify(gallery_id="embedding", image=crop("ann")).person_id == "ann"
    # Found through the hourly counts, which a migration or a restore has to fill.
    (event,) = admin.ListAuditEvents(filter={"token_name": "door"}).events[1:]
    assert event.person_id == "ann"

    people = everyone(admin, "embedding")
    ann = people["ann"]
    assert list(people) == ["ann"]
    assert (ann.display_name, dict(ann.labels)) == ("Änn", {"lab": "yes"})
    assert (ann.valid_from.seconds, ann.valid_until.seconds) == (10**9, 10**10)
    assert admin.GetGallery(gallery_id="embedding").gallery.generic_subject_count == 1
    if int(folder.name) >= 2:
        assert_people_of_format_2(admin)
    # A stored template must still be the one that today's preprocessing makes of that photo.
    for gallery in ("pixel", "lbp", "gabor", "quad-tree", "embedding"):
        admin.Enroll(gallery_id=gallery, person_id="today", image=crop("ann"), allow_lookalike=True)
        stored, today = (
            next(admin.ExportPerson(gallery_id=gallery, person_id=person)).templates[0].values
            for person in ("ann", "today")
        )
        assert list(today) == pytest.approx(list(stored), abs=1e-4), gallery


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_an_old_store_opens(models, new_server, folder):
    server = new_server(
        "--key-file", folder / "master.key", "--audit-retention-days", 36500, models=True
    )
    server.data_dir.mkdir()
    (server.data_dir / "lintel.db").write_bytes(
        gzip.decompress((folder / "lintel.db.gz").read_bytes())
    )
    assert server.run("reset-admin-token").returncode == 0
    assert_whole(server.start(), folder)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_an_old_backup_restores(models, new_server, store, folder):
    server = new_server(
        "--key-file", folder / "master.key", "--audit-retention-days", 36500, *store(), models=True
    )
    assert server.run("restore", folder / "site.backup").returncode == 0
    server.start().admin.ConfirmRestore()
    assert_whole(server, folder)
