"""Suspensions, cards, searches, conditional writes and reception's confined token."""

import pytest
from crops import RESIDENTS, admitted, crop, everyone
from harness import faketime_library, name_of, refused, sqlite_only

ANN, BOB = RESIDENTS[:2]
SITE = {"gallery_id": "site"}
HOUR = 3600


def test_a_suspension_holds_whatever_else_changes(site, desk):
    desk("person", "suspend", ANN, "--reason", "Under review")
    desk("person", "update", ANN, "--valid-until", "2090-01-01")
    site.admin.Enroll(**SITE, person_id=ANN, image=crop(ANN, 1), replace=True)
    reply = site.restart().new_token("door", "DOOR").Identify(**SITE, image=crop(ANN, 2))
    assert (name_of(reply, "decision"), name_of(reply, "reason")) == ("NOT_PERMITTED", "SUSPENDED")
    assert "review" not in str(reply) and "Under review" in desk("person", "get", ANN).stdout
    desk("person", "resume", ANN)
    assert admitted(site.admin, ANN) == ANN


@sqlite_only
def test_a_card_has_one_holder_and_a_door_cannot_list_cards(site, desk):
    desk("person", "update", ANN, "--card", "0017", "--card", "9")
    assert desk.reason("person", "add", "new", "--card", "9") == "CARD_IN_USE"
    door = site.new_token("door", "DOOR")
    assert door.Verify(**SITE, card="0017", image=crop(ANN, 1)).person_id == ANN
    wrong_face, unknown = (door.Verify(**SITE, card=card, image=crop(BOB)) for card in ("9", "17"))
    assert name_of(wrong_face, "reason") == name_of(unknown, "reason") == "NOT_THE_CLAIMED_PERSON"
    logged = desk.lines("audit", "--decision", "no-match")
    assert [(e["claimed_card"], e["claimed_person_id"]) for e in logged] == [("17", ""), ("9", ANN)]

    desk("person", "update", ANN, "--remove-card", "9")
    desk("enroll", "a", "a.pgm", "--card", "9")
    assert not door.Verify(**SITE, card="9", image=crop(ANN, 1)).person_id
    assert desk.reason("person", "update", ANN, "--remove-card", "9") == "USAGE"


@sqlite_only
def test_a_search_by_name_label_state_and_card(desk):
    desk("person", "add", "1", "--name", "Zoë Müller", "--label", "lab=yes", "--card", "77")
    desk("enroll", "2", "a.pgm", "--name", "MULLER, A", "--valid-from", "2090-01-01")
    desk("person", "suspend", ANN)

    def found(*flags):
        return [person["person_id"] for person in desk.json("person", "list", *flags)["people"]]

    assert found("muller") == ["1", "2"]
    assert found("mül ZOE") == found("77") == found("--label", "lab=yes") == ["1"]
    assert [found("--state", state) for state in ("no-photo", "not-yet-valid", "suspended")] == [
        ["1"],
        ["2"],
        [ANN],
    ]


def test_a_conditional_write_fails_once_the_person_has_changed(site, desk):
    seen = desk.person(ANN)["revision"]
    desk("person", "update", BOB, "--name", "Somebody else's change does not count")
    desk("person", "update", ANN, "--label", "a=1", "--label", "b=2", "--if-revision", seen)
    for write in (["update", "--name", "X"], ["suspend"], ["resume"], ["delete"]):
        assert desk.reason("person", *write, ANN, "--if-revision", seen) == "PERSON_CHANGED"
    assert desk.reason("enroll", ANN, "a.pgm", "--if-revision", seen) == "PERSON_CHANGED"
    site.admin.UpdatePerson(
        **SITE, person={"person_id": ANN}, set_labels={"c": "3"}, remove_labels=["a"]
    )
    assert desk.person(ANN)["labels"] == {"b": "2", "c": "3"}
    assert site.admin.GetPerson(**SITE, person_id=ANN).person == everyone(site.restart().admin)[ANN]


@pytest.mark.slow  # libfaketime cannot be loaded into a sanitized program.
@sqlite_only
def test_now_and_today_are_the_servers(site, desk):
    site.env["TZ"] = "Asia/Tokyo"
    site.restart()
    tomorrow = {
        "LD_PRELOAD": faketime_library(),
        "FAKETIME": "+1d",
        "DONT_FAKE_MONOTONIC": "1",
    }
    before = site.admin.GetServerInfo().time.seconds
    for person, until in zip(RESIDENTS, ("now", "8h", "today"), strict=False):
        desk("person", "update", person, "--valid-until", until, env=tomorrow)
    after = site.admin.GetServerInfo().time.seconds
    now, later, today = (
        person.valid_until.seconds for person in list(everyone(site.admin).values())[:3]
    )
    assert before <= now <= later - 8 * HOUR <= after and admitted(site.admin, ANN) == ""
    assert before < today <= after + 24 * HOUR and (today + 9 * HOUR) % (24 * HOUR) == 0


@pytest.fixture
def reception(site):
    """Its token is confined to visitors and to a day, and it has enrolled the visitor "v"."""
    client = site.new_token(
        "reception",
        "ENROLLER",
        confined_labels={"visitor": "yes"},
        max_validity={"seconds": 24 * HOUR},
    )
    client.Enroll(**SITE, person_id="v", image=crop("v"))
    return client


@sqlite_only
def test_receptions_visitor_gets_its_labels_and_its_longest_time(site, reception):
    (visitor,) = everyone(reception).values()
    assert dict(visitor.labels) == {"visitor": "yes"} and admitted(site.admin, "v") == "v"
    assert visitor.valid_until.seconds - visitor.create_time.seconds == 24 * HOUR
    reception.UpdatePerson(**SITE, person={"person_id": "v", "display_name": "V", "cards": ["1"]})
    reception.DeletePerson(**SITE, person_id="v")


@sqlite_only
def test_reception_can_neither_grant_more_nor_touch_staff(site, reception):
    def denied(reason, call, **fields):
        refused("PERMISSION_DENIED", reason, call, **SITE, **fields)

    visitor, enrol = {"person_id": "v"}, {"person_id": "w", "image": crop("w")}
    denied("LABEL_FORBIDDEN", reception.Enroll, **enrol, labels={"lab": "yes"})
    denied(
        "LABEL_FORBIDDEN",
        reception.CreatePerson,
        person={"person_id": "w", "labels": {"visitor": "no"}},
    )
    denied("LABEL_FORBIDDEN", reception.UpdatePerson, person=visitor, set_labels={"lab": "yes"})
    denied("LABEL_FORBIDDEN", reception.UpdatePerson, person=visitor, remove_labels=["visitor"])
    denied("VALIDITY_TOO_LONG", reception.Enroll, **enrol, valid_until={"seconds": 2**33})
    denied(
        "VALIDITY_TOO_LONG",
        reception.UpdatePerson,
        person=visitor,
        update_mask={"paths": ["valid_until"]},
    )
    denied("TOKEN_CONFINED", reception.Enroll, **enrol, allow_lookalike=True)

    for method in ("GetPerson", "SuspendPerson", "ResumePerson", "DeletePerson"):
        denied("PERSON_FORBIDDEN", getattr(reception, method), person_id=ANN)
    denied("PERSON_FORBIDDEN", reception.DeletePhoto, person_id=ANN, sha256="0" * 8)
    denied("PERSON_FORBIDDEN", reception.Enroll, person_id=ANN, image=crop("w"), replace=True)
    denied(
        "PERSON_FORBIDDEN",
        reception.UpdatePerson,
        person={"person_id": ANN},
        set_labels={"visitor": "yes"},
    )

    # What the desk has given or taken is not reception's to pass on or undo.
    site.admin.UpdatePerson(**SITE, person=visitor, set_labels={"lab": "yes"})
    denied("LABEL_FORBIDDEN", reception.Enroll, **visitor, image=crop("w"), replace=True)
    site.admin.SuspendPerson(**SITE, **visitor)
    denied("TOKEN_CONFINED", reception.ResumePerson, **visitor)
    denied("TOKEN_CONFINED", reception.DeletePerson, **visitor)


@sqlite_only
def test_a_longest_validity_alone_keeps_a_token_from_staff_and_labels(site):
    desk = site.new_token("short", "ENROLLER", max_validity={"seconds": HOUR})
    desk.Enroll(**SITE, person_id="v", image=crop("v"))
    assert list(everyone(desk)) == ["v"]
    refused("PERMISSION_DENIED", "PERSON_FORBIDDEN", desk.DeletePerson, **SITE, person_id=ANN)
    lab = {"person_id": "w", "labels": {"lab": "yes"}}
    refused("PERMISSION_DENIED", "LABEL_FORBIDDEN", desk.CreatePerson, **SITE, person=lab)
