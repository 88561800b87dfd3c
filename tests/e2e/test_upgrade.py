"""Moving a gallery to another embedder, in place."""

import shutil

import pytest
from cli_harness import Lintel, people
from harness import MODELS, refused

pytestmark = pytest.mark.slow


@pytest.fixture
def lintel(server, new_gallery, tmp_path):
    """On a gallery of intel-0095, whose people a, b and c were imported from staff/."""
    (tmp_path / "staff").mkdir()
    for name, photos in zip("abc", people(), strict=False):
        shutil.copy(photos[0], tmp_path / f"staff/{name}.jpg")
    gallery = new_gallery(embedder="intel-0095", max_false_accept_rate=0.0005)
    command = Lintel(server, tmp_path, gallery)
    command.gallery = gallery
    command("import", "staff")
    return command


def at_the_door(server, lintel):
    replies = (
        server.admin.Identify(gallery_id=lintel.gallery, image=own[1]) for own in people()[:5]
    )
    return "".join(reply.person_id or "-" for reply in replies)


def test_the_door_works_throughout_and_only_the_templates_change(server, lintel):
    upgrade = ("gallery", "upgrade", lintel.gallery)
    lintel("enroll", "d", people()[3][0])
    old_subject = lintel.json("generic", "add", *people()[5][:3])["subject_id"]
    lintel("person", "suspend", "c")
    lintel(*upgrade, "--embedder", "espressif-mbf")
    assert lintel.json("import", "staff")["photos_added"] == 3
    assert lintel.json("import", "staff")["photos_added"] == 0
    lintel("enroll", "e", people()[4][0])
    lintel("generic", "add", *people()[6][:3])
    lintel("person", "delete", "b")
    assert at_the_door(server, lintel) == "a--de"

    before = lintel.json("gallery", "get")["gallery"]
    assert before["upgrade"] == {
        "embedder": "espressif-mbf",
        "lacking_count": "1",
        "lacking_person_ids": ["d"],
        "lacking_subject_ids": [old_subject],
    }
    assert [
        p["person_id"] for p in lintel.json("person", "list", "--lacking-upgrade")["people"]
    ] == ["d"]
    assert lintel.reason(*upgrade, "--finish") == "UPGRADE_INCOMPLETE"
    assert "new template" in lintel("enroll", "d", people()[3][0]).stdout
    history = lintel.lines("audit", "--person", "a")
    assert lintel.json(*upgrade, "--finish")["dropped_subject_ids"] == [old_subject]

    assert lintel.lines("audit", "--person", "a") == history
    assert at_the_door(server, lintel) == "a--de"
    after = lintel.json("gallery", "get")["gallery"]
    assert after["options"] == before["options"] | {"embedder": "espressif-mbf"}
    assert "upgrade" not in after and after["generic_subject_count"] == "1"
    held = lintel.json("person", "export", "a")
    assert ([len(t["values"]) for t in held["templates"]], held["upgrade_templates"]) == ([512], [])


def test_cancelling_keeps_the_old_and_forcing_keeps_the_people(server, lintel):
    upgrade = ("gallery", "upgrade", lintel.gallery)
    assert lintel.reason(*upgrade, "--finish") == "NO_UPGRADE"
    assert lintel.reason(*upgrade, "--finish", "--cancel") == "USAGE"
    assert lintel.reason(*upgrade, "--embedder", "intel-0095") == "INVALID_OPTIONS"
    lintel(*upgrade, "--embedder", "espressif-mbf")
    lintel("import", "staff")
    lintel(*upgrade, "--cancel")
    assert at_the_door(server, lintel) == "abc--"

    lintel(*upgrade, "--embedder", "espressif-mbf")
    lintel("enroll", "a", "staff/a.jpg")
    for leaver in "bc":
        lintel("person", "update", leaver, "--valid-until", "now")
    lintel("person", "suspend", "c")
    assert lintel.json("gallery", "get")["gallery"]["upgrade"]["lacking_person_ids"] == ["c"]
    lintel("person", "resume", "c")
    for leaver in "bc":
        lintel("person", "update", leaver, "--clear", "valid-until")
    assert lintel.json(*upgrade, "--finish", "--force")["people_without_photo"] == "2"
    assert at_the_door(server, lintel) == "a----"
    lintel("import", "staff")
    assert at_the_door(server, lintel) == "abc--"


def test_a_gallery_whose_model_has_changed_or_gone_can_still_be_upgraded(
    models, new_server, tmp_path
):
    folder = shutil.copytree(MODELS, tmp_path / "models")
    server = new_server("--models-dir", folder, models=True).start()
    badge, frame = people()[0][:2]
    server.admin.CreateGallery(gallery_id="old", options={"embedder": "intel-0095"})
    server.admin.Enroll(gallery_id="old", person_id="a", image=badge)

    manifest = folder / "intel-0095.json"
    # The same weights fed in the other channel order make other templates.
    manifest.write_text(manifest.read_text().replace('"BGR"', '"RGB"'))
    for reason in ("MODEL_CHANGED", "MODEL_MISSING"):
        server.restart()
        refused("FAILED_PRECONDITION", reason, server.admin.Identify, gallery_id="old", image=frame)
        manifest.unlink(missing_ok=True)
    server.admin.UpgradeGallery(gallery_id="old", embedder="espressif-mbf")
    server.admin.Enroll(gallery_id="old", person_id="a", image=badge)
    server.admin.UpgradeGallery(gallery_id="old", finish=True)
    assert server.admin.Identify(gallery_id="old", image=frame).person_id == "a"
