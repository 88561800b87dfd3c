"""A face that keeps failing at a door is paused there. The timing is in pauses_test.cc."""

import itertools

import pytest
from harness import eventually, name_of, photo_set
from streams import in_step

ANN, BOB, STRANGER = "0002", "0010", "0012"
DOORS = (f"pausing-{number}" for number in itertools.count())


@pytest.fixture
def gallery(server, new_gallery):
    gallery = new_gallery(liveness="LIVENESS_REQUIRED")
    for person in (ANN, BOB):
        server.admin.Enroll(gallery_id=gallery, person_id=person, image=live(person)[0])
    return gallery


def live(person):
    return photo_set("webcam")[person]


def reasons(client, gallery, images):
    return [name_of(client.Identify(gallery_id=gallery, image=i), "reason") for i in images]


def test_prints_pause_their_face_at_that_door_alone(server, gallery):
    name, series = next(DOORS), 'lintel_decisions_total{decision="NO_MATCH",reason="PAUSED"}'
    door, counted = server.new_token(name, "DOOR"), server.metrics()[series]
    prints = [photo_set("webcam-prints")[BOB][-1]] * 6
    assert reasons(door, gallery, prints) == ["SPOOF_SUSPECTED"] * 4 + ["PAUSED"] * 2

    # This frame stands for a print that would have passed.
    lucky = door.Identify(gallery_id=gallery, image=live(BOB)[1])
    assert (name_of(lucky, "reason"), name_of(lucky, "liveness")) == ("PAUSED", "NOT_POSSIBLE")
    assert not lucky.person_id and not lucky.HasField("score")
    card = door.Verify(gallery_id=gallery, person_id=BOB, image=live(BOB)[1])
    assert name_of(card, "reason") == "PAUSED"
    assert not any(result.person_id for result in in_step(door, gallery, live(BOB)[1:5]))

    assert door.Identify(gallery_id=gallery, image=live(ANN)[1]).person_id == ANN
    other_door = server.new_token(next(DOORS), "DOOR")
    assert other_door.Identify(gallery_id=gallery, image=live(BOB)[1]).person_id == BOB

    def audited():
        events = server.admin.ListAuditEvents(filter={"token_name": name}).events
        return [name_of(event, "reason") for event in events].count("PAUSED")

    eventually(lambda: audited() == 5)
    assert server.metrics()[series] == counted + 5


def test_a_strangers_tries_pause_them_and_nobody_else(server, gallery):
    door = server.new_token(next(DOORS), "DOOR")
    assert reasons(door, gallery, live(STRANGER)[:7]) == ["UNKNOWN_FACE"] * 4 + ["PAUSED"] * 3
    assert reasons(door, gallery, [live(ANN)[1], live(BOB)[1]]) == ["UNSPECIFIED"] * 2


def test_other_roles_are_never_paused(server, gallery):
    assert set(reasons(server.admin, gallery, live(STRANGER)[:7])) == {"UNKNOWN_FACE"}
