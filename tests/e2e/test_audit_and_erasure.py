import stat
import struct
from datetime import UTC, datetime

import pytest
from crops import RESIDENTS, admitted, crop, everyone, make_site
from harness import eventually, name_of, refused, sqlite_only


def events(client, **audit_filter):
    found, token = [], ""
    while True:
        page = client.ListAuditEvents(filter=audit_filter, page_size=7, page_token=token)
        found += page.events
        if not (token := page.next_page_token):
            return found


def files_holding(server, needle):
    files = [*server.data_dir.rglob("*"), server.log_file]
    return [file.name for file in files if file.is_file() and needle in file.read_bytes()]


def test_a_decision_is_found_by_its_id_person_door_and_time(site):
    front, back = site.new_token("front", "DOOR"), site.new_token("back", "DOOR")
    ann, bob = RESIDENTS[:2]
    admitted(back, bob)
    reply = front.Verify(gallery_id="site", person_id=ann, image=crop(bob, 1))
    admitted(back, ann)

    desk = site.new_token("desk", "AUDITOR")
    (event,) = events(desk, event_id=reply.event_id)
    assert (event.token_name, event.claimed_person_id, event.person_id) == ("front", ann, bob)
    assert [name_of(event, field) for field in ("action", "decision", "reason", "liveness")] == [
        "VERIFY",
        "NO_MATCH",
        "NOT_THE_CLAIMED_PERSON",
        "OFF",
    ]
    assert event.score > event.threshold > 0
    assert events(desk, token_name="front") == [event]
    of_ann = events(desk, gallery_id="site", person_id=ann)
    assert [name_of(found, "action") for found in of_ann] == ["IDENTIFY", "VERIFY", "ENROLL"]
    assert [e.person_id for e in events(desk, token_name="back", start_time=event.time)] == [ann]
    assert [e.person_id for e in events(desk, token_name="back", end_time=event.time)] == [bob]


def test_changes_say_who_made_them(site):
    hr = site.new_token("hr", "ENROLLER")
    revision = hr.UpdatePerson(
        gallery_id="site", person={"person_id": RESIDENTS[0], "display_name": "A"}
    ).revision
    site.admin.RevokeToken(name="hr")
    site.kill()
    revoked, updated = events(site.start().admin)[:2]
    assert (revoked.token_name, revoked.subject_token_name) == ("admin", "hr")
    assert (updated.token_name, updated.person_id, updated.revision) == (
        "hr",
        RESIDENTS[0],
        revision,
    )


def test_a_stop_keeps_the_last_decisions(site):
    reply = site.admin.Identify(gallery_id="site", image=crop("stranger"))
    assert len(events(site.restart().admin, event_id=reply.event_id)) == 1


def test_the_desk_follows_one_door_live(site):
    front, back = site.new_token("front", "DOOR"), site.new_token("back", "DOOR")
    admitted(front, RESIDENTS[0])
    watch = site.admin.WatchAuditEvents(filter={"token_name": "front"})
    assert not next(watch).events
    for person in RESIDENTS[1:3]:
        admitted(back, RESIDENTS[5])
        admitted(front, person)
        assert [event.person_id for event in next(watch).events] == [person]
    watch.cancel()


def test_a_watch_on_a_person_sees_their_erasure(site):
    person = {"gallery_id": "site", "person_id": RESIDENTS[0]}
    watch = site.admin.WatchAuditEvents(filter=person)
    next(watch)
    site.admin.DeletePerson(**person)
    (event,) = next(watch).events
    assert (name_of(event, "action"), event.person_id) == ("DELETE_PERSON", "")
    watch.cancel()


def test_an_export_names_nobody_else(site):
    ann, bob = RESIDENTS[:2]
    site.admin.Verify(gallery_id="site", person_id=ann, image=crop(bob))
    for person, other in ((ann, bob), (bob, ann)):
        exported = str(list(site.admin.ExportPerson(gallery_id="site", person_id=person)))
        assert "ACTION_VERIFY" in exported and other not in exported


def test_export_gives_all_that_is_held(site):
    person = RESIDENTS[0]
    site.admin.Enroll(gallery_id="site", person_id=person, image=crop(person, 1), labels={"a": "b"})
    admitted(site.admin, person)
    parts = list(site.admin.ExportPerson(gallery_id="site", person_id=person))
    assert parts[0].person == everyone(site.admin)[person]
    assert [len(held.values) for part in parts for held in part.templates] == [4096, 4096]
    assert [name_of(event, "action") for part in parts for event in part.events] == [
        "EXPORT_PERSON",
        "IDENTIFY",
        "ENROLL",
        "ENROLL",
    ]


def test_no_file_shows_a_name_a_template_or_a_secret(new_server):
    server = new_server("--log-level", "debug").start()
    make_site(server.admin)
    person = "marker-id"
    details = {"display_name": "marker-name", "labels": {"marker-key": "marker-value"}}
    server.admin.Enroll(
        gallery_id="site", person_id=person, image=crop(person), request_id="marker-id", **details
    )
    door = server.new_token("door", "DOOR")
    assert admitted(door, person) == person
    refused("NOT_FOUND", "PERSON_NOT_FOUND", server.admin.GetPerson, person_id="marker-absent")
    values = (
        next(server.admin.ExportPerson(gallery_id="site", person_id=person)).templates[0].values
    )
    backup = b"".join(part.data for part in server.admin.Backup())

    assert files_holding(server, b"CREATE TABLE records"), "the search must be able to find text"
    for secret in (b"marker", struct.pack("<4f", *values[100:104]), door.token.encode()):
        assert files_holding(server, secret) == []
        assert secret not in backup
    for path in [server.data_dir, *server.data_dir.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


@pytest.mark.parametrize("erased", ["person", "generic subject", "gallery"])
@sqlite_only
def test_erasure_destroys_the_key_before_it_returns(site, erased):
    person = RESIDENTS[0]
    subject = site.admin.AddGeneric(gallery_id="site", images=[crop("g", 0), crop("g", 1)])
    decision = site.admin.Identify(gallery_id="site", image=crop(person, 1))
    before = site.query("SELECT number, wrapped FROM keys")
    assert all(files_holding(site, wrapped) for _, wrapped in before)

    if erased == "person":
        site.admin.DeletePerson(gallery_id="site", person_id=person)
    elif erased == "gallery":
        site.admin.DeleteGallery(gallery_id="site", force=True)
    else:
        site.admin.DeleteGenericSubject(gallery_id="site", subject_id=subject.subject_id)

    gone = [number for number, wrapped in before if not files_holding(site, wrapped)]
    assert len(gone) == (len(RESIDENTS) + 2 if erased == "gallery" else 1)
    (event,) = events(site.admin, event_id=decision.event_id)
    assert event.person_id == (person if erased == "generic subject" else "")


def test_a_successor_with_the_same_id_inherits_no_history(site):
    person = RESIDENTS[0]
    admitted(site.admin, person)
    site.admin.DeletePerson(gallery_id="site", person_id=person)
    assert admitted(site.admin, person) == ""
    site.admin.Enroll(gallery_id="site", person_id=person, image=crop("successor"))
    assert len(events(site.admin, gallery_id="site", person_id=person)) == 1


@sqlite_only
def test_removing_a_photo_destroys_the_key_of_its_template(site):
    person = {"gallery_id": "site", "person_id": RESIDENTS[0]}
    site.admin.Enroll(**person, image=crop("somebody else"))
    first, second = site.admin.GetPerson(**person).person.photos
    before = site.query("SELECT wrapped FROM keys")
    site.admin.DeletePhoto(**person, sha256=second.sha256[:8])
    assert sum(not files_holding(site, wrapped) for (wrapped,) in before) == 1
    assert list(site.restart().admin.GetPerson(**person).person.photos) == [first]
    assert [admitted(site.admin, face) for face in (RESIDENTS[0], "somebody else")] == [
        RESIDENTS[0],
        "",
    ]


def test_the_server_erases_expired_people_by_itself(site):
    leaver = {"person_id": RESIDENTS[0], "valid_until": datetime(2020, 1, 1, tzinfo=UTC)}
    site.admin.UpdatePerson(gallery_id="site", person=leaver)
    site.admin.UpdateGallery(gallery_id="site", options={"erase_expired_after": {"seconds": 1}})
    eventually(lambda: list(everyone(site.admin)) == RESIDENTS[1:])
