"""Every RPC through the package, against the real server."""

import hashlib
import re
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import lintel
import pytest
from crops import RESIDENTS, crop
from lintel import keywords, v1
from lintel.rpcs import METHODS
from raising import raises

MEMBER = RESIDENTS[0]
TOMORROW = datetime.now(timezone(timedelta(hours=9))).replace(microsecond=0) + timedelta(days=1)


@pytest.mark.parametrize("rpc", METHODS)
def test_each_rpc_has_a_method_that_is_tested_here(rpc):
    name = re.sub(r"(?<=.)([A-Z])", r"_\1", rpc).lower()
    assert hasattr(lintel.Client, name), f"add {name} to client/python/lintel"
    tests = Path(__file__).read_text()
    assert re.search(rf"\.{name}\b", tests), f"call {name} in this file"


@pytest.mark.parametrize(
    ("typed", "message", "others"),
    [
        (keywords.GalleryOptions, v1.GalleryOptions, ""),
        (keywords.DoorRules, v1.DoorRules, ""),
        (keywords.AuditFilter, v1.AuditFilter, "gallery_id"),
        (keywords.TokenRights, v1.Token, "name role create_time revoke_time"),
    ],
)
def test_keywords_are_their_messages_fields(typed, message, others):
    assert {*typed.__annotations__, *others.split()} == set(message.DESCRIPTOR.fields_by_name)


def test_people(client):
    created = client.enroll("a", crop("a"), display_name="A", cards=["12"], valid_until=TOMORROW)
    assert created.created
    assert client.identify(crop("a", "door")).display_name == "A"
    assert client.verify_card("12", crop("a", "door")).person_id == "a"
    assert client.verify(MEMBER, crop("a", "door")).reason == "NOT_THE_CLAIMED_PERSON"
    assert client.identify(crop("a"), required_labels={"lab": "yes"}).reason == "LABEL_MISSING"

    client.update_person("a", cards=[], set_labels={"lab": "yes"}, valid_until=None)
    person = client.get_person("a")
    assert (person.cards, dict(person.labels), person.display_name) == ([], {"lab": "yes"}, "A")
    assert person.valid_until.ToDatetime(UTC) == TOMORROW
    client.update_person("a", clear=["valid_until"])
    assert not client.get_person("a").HasField("valid_until")

    stale = raises("PERSON_CHANGED", client.suspend_person, "a", expected_revision=person.revision)
    assert isinstance(stale, lintel.AbortedError)
    client.suspend_person("a", reason="lost card")
    assert client.identify(crop("a", "door")).reason == "SUSPENDED"
    client.resume_person("a")
    assert client.identify(crop("a", "door"))

    export = client.export_person("a")
    assert (export.person.person_id, len(export.templates)) == ("a", 1)
    assert export.events[-1].action == v1.ACTION_ENROLL
    client.delete_photo("a", person.photos[0].sha256)
    client.create_person("b", labels={"lab": "no"})
    without_photo = client.list_people(state=v1.PERSON_STATE_NO_PHOTO)
    assert [each.person_id for each in without_photo] == ["a", "b"]
    client.delete_person("a")
    assert isinstance(raises("PERSON_NOT_FOUND", client.get_person, "a"), lintel.NotFoundError)
    raises("PERSON_NOT_FOUND", client.export_person, "a")
    raises("PERSON_NOT_FOUND", client.enroll, "a", crop("a"), must_exist=True)


def test_a_list_fetches_each_page_when_it_is_reached(client, relay):
    people = client.list_people(page_size=5)
    assert relay.calls == ["ListPeople"]
    assert [person.person_id for person in people] == RESIDENTS
    assert relay.calls == ["ListPeople"] * 3
    assert client.list_people(query=MEMBER) and not client.list_people(query="nobody")
    raises("GALLERY_NOT_FOUND", client.using(gallery="other").list_people)


def test_a_stream_decides_once_for_each_approach(client):
    with client.identify_stream() as stream:
        results = [stream.send(crop(MEMBER, shot)) for shot in range(4)]
        assert [result.person_id for result in results if result] == [MEMBER]
        assert [result.frame_id for result in results] == [0, 1, 2, 3]
        assert not stream.send_unchanged()
        assert not stream.end_approach()
        assert stream.send(crop("stranger"), end_of_approach=True).reason == "UNKNOWN_FACE"
    raises("STREAM_CLOSED", stream.send, crop(MEMBER))


def test_an_import_runs_without_being_iterated(client):
    digest = hashlib.sha256(crop("a")).digest()
    entries = [v1.ImportEntry(person_id=f"hr-{number}") for number in range(700)]
    entries.append(v1.ImportEntry(person_id="a", photo_sha256s=[digest]))
    run = client.import_people(iter(entries), source="hr", dry_run=True)
    assert len(run.outcomes) == 701 and run.HasField("summary")
    assert [outcome.person_id for outcome in run.outcomes if outcome.photos_wanted] == ["a"]
    raises("PERSON_NOT_FOUND", client.get_person, "a")
    client.import_people(entries, source="hr")
    assert client.get_person("a").sources == ["hr"]


def test_a_sheet_and_a_folder_become_entries(client):
    read = client.read_sheet(b"id,name,photo\n007,A,a.jpg\n", file_names=["a.jpg"])
    assert [(row.entry.person_id, row.photos[0].file_name) for row in read.entries] == [
        ("007", "a.jpg")
    ]
    assert client.read_sheet(None, file_names=["008.jpg"]).entries[0].entry.person_id == "008"


def test_a_refused_frame_is_seen_and_enrolled(client, relay):
    secret = client.create_token("front", v1.ROLE_DOOR).secret
    client.update_doors(["front"], hold_refused_minutes=5)
    client.create_person("a")
    with lintel.Client(relay.address, token=secret, gallery="site") as door:
        event_id = door.identify(crop("a")).event_id
        assert [frame.event_id for frame in client.list_refused_frames().frames] == [event_id]
        assert client.get_refused_frame(event_id).jpeg.startswith(b"\xff\xd8")
        client.enroll("a", refused_event_id=event_id)
        assert door.identify(crop("a", "door")).person_id == "a"


def test_a_photo_check_is_true_only_for_a_good_photo(client):
    assert client.check_photo(crop("a"))
    flat = client.check_photo(lintel.Frame(bytes(32 * 32), "grey", width=32, height=32))
    assert not flat and flat.reason == "FLAT_IMAGE"


def test_generic_subjects(client):
    added = client.add_generic(crop("a", shot) for shot in range(3))
    assert [subject.image_count for subject in client.list_generic_subjects()] == [3]
    client.delete_generic_subject(added.subject_id)
    assert not client.list_generic_subjects()


def test_galleries(client):
    month = timedelta(days=30)
    client.create_gallery(
        "lab", features=v1.FEATURES_LBP, input=v1.INPUT_ALIGNED, erase_expired_after=month
    )
    assert client.get_gallery("lab").options.erase_expired_after.ToTimedelta() == month
    client.update_gallery("lab", liveness=v1.LIVENESS_OFF, clear=["erase_expired_after"])
    options = client.get_gallery("lab").options
    assert options.liveness == v1.LIVENESS_OFF and not options.HasField("erase_expired_after")
    raises("NO_UPGRADE", client.upgrade_gallery, "default", cancel=True)
    raises("INVALID_FIELD", client.upgrade_gallery, "default", cancel=True, finish=True)

    client.using(gallery="lab").enroll("a", crop("a"))
    raises("GALLERY_NOT_EMPTY", client.delete_gallery, "lab")
    client.delete_gallery("lab", force=True)
    assert [each.gallery_id for each in client.list_galleries(page_size=1)] == ["default", "site"]


def test_tokens_and_doors(client, relay):
    token = client.create_token("front", v1.ROLE_DOOR, expire_time=TOMORROW)
    assert [each.name for each in client.list_tokens()] == ["admin", "front"]
    with lintel.Client(relay.address, token=token.secret, gallery="site") as door:
        assert door.get_caller().role == v1.ROLE_DOOR
        assert isinstance(raises("ROLE_FORBIDDEN", door.list_people), lintel.PermissionDeniedError)
        client.update_doors(all_doors=True, lockdown=True)
        assert [each.state for each in client.list_doors()] == [v1.DOOR_STATE_LOCKED_DOWN]
        assert door.identify(crop(MEMBER)).reason == "LOCKED_DOWN"
        client.update_doors(["front"], lockdown=False)
        assert door.identify(crop(MEMBER))
        client.revoke_token("front")
        error = raises("TOKEN_REVOKED", door.identify, crop(MEMBER))
        assert isinstance(error, lintel.UnauthenticatedError)
        for shown in token, door, vars(door), error, vars(error):
            assert token.secret not in f"{shown} {shown!r}"


def test_the_audit_log(client):
    with client.watch_audit_events(decisions=[lintel.Decision.NO_MATCH]) as events:
        client.identify(crop(MEMBER))
        refusal = client.identify(crop("stranger"))
        assert next(events).event_id == refusal.event_id
    actions = [event.action for event in client.list_audit_events(person_id=MEMBER, page_size=1)]
    assert actions == [v1.ACTION_IDENTIFY, v1.ACTION_ENROLL]
    assert not client.list_audit_events(start_time=TOMORROW)
    total = client.summarize_audit_events(end_time=TOMORROW - timedelta(hours=12)).total
    assert (total.admitted, total.refused) == (1, 1)
    assert not client.using(gallery="default").summarize_audit_events().doors


def test_keys_the_clock_and_revisions(client):
    rotated = client.rotate_key()
    assert client.get_server_info().key_id == rotated.key_id
    assert client.confirm_clock().revision > rotated.revision
    assert client.using(min_revision=rotated.revision).get_person(MEMBER).person_id == MEMBER
    error = raises("REVISION_UNKNOWN", client.using(min_revision=10**9).get_person, MEMBER)
    assert error.code.name == "OUT_OF_RANGE"


def test_a_backup_restores_and_the_log_is_replayed(client, site, new_server, tmp_path):
    saved = client.backup("site.backup")
    assert saved.key_id == client.get_server_info().key_id and not saved.data
    assert (tmp_path / "site.backup").stat().st_mode & 0o777 == 0o600
    client.delete_person(MEMBER)

    restored = new_server("restored", "--key-file", site.data_dir / "master.key")
    assert restored.run("restore", "site.backup").returncode == 0
    restored.start()
    with lintel.Client(restored.address, token_file=restored.token_file, gallery="site") as admin:
        assert admin.replay_audit_events(client.list_audit_events()).people_erased == 1
        admin.confirm_restore()
        assert not admin.identify(crop(MEMBER)) and admin.identify(crop(RESIDENTS[1]))
