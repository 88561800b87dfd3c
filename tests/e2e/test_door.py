"""The embedding gallery on real webcam frames."""

import pytest
from harness import name_of, photo_set, refused
from pictures import empty_room, encoded, masked, opened, side_by_side
from PIL import ImageEnhance, ImageFilter

# Of the seven, the stranger is the most like both members. The visitor is plainly neither.
ANN, BOB, STRANGER, VISITOR = "0002", "0010", "0012", "0014"


def frame(person, number=5):
    return photo_set("webcam")[person][number]


def outcome(reply):
    return name_of(reply, "decision"), name_of(reply, "reason")


@pytest.fixture
def door(server, new_gallery):
    """The fields that name a gallery of Ann and Bob, with liveness required."""
    gallery = {"gallery_id": new_gallery(liveness="LIVENESS_UNSPECIFIED")}
    for person in (ANN, BOB):
        server.admin.Enroll(**gallery, person_id=person, image=frame(person, 0))
    return gallery


def test_members_are_admitted_and_strangers_are_not(server, door):
    for person in (ANN, BOB):
        reply = server.admin.Identify(**door, image=frame(person))
        assert (reply.person_id, name_of(reply, "liveness")) == (person, "PASSED")
        assert not reply.candidates and reply.face.box.width > 100
    reply = server.admin.Identify(**door, image=frame(STRANGER), max_candidates=5)
    assert (outcome(reply), reply.person_id) == (("NO_MATCH", "UNKNOWN_FACE"), "")
    assert {candidate.person_id for candidate in reply.candidates} == {ANN, BOB}


def test_an_unknown_face_in_a_poor_picture_is_told_what_to_mend(server, door):
    server.admin.UpdateGallery(**door, options={"liveness": "LIVENESS_OFF"})
    member, stranger = (
        encoded(opened(frame(person)).filter(ImageFilter.GaussianBlur(3.5)), "PNG")
        for person in (ANN, VISITOR)
    )
    for reply in (
        server.admin.Identify(**door, image=stranger),
        server.admin.Verify(**door, person_id=ANN, image=stranger),
    ):
        told = name_of(reply, "decision"), name_of(reply, "advice"), reply.prompt
        assert told == ("NO_MATCH", "BLURRED", "Hold still.")
    reply = server.admin.Identify(**door, image=member)
    assert (reply.person_id, reply.advice, reply.prompt) == (ANN, 0, "")
    assert not server.admin.Identify(**door, image=frame(VISITOR)).advice


def test_verify_needs_the_right_face_for_the_card(server, door):
    decisions = [
        name_of(server.admin.Verify(**door, person_id=ANN, image=frame(person)), "decision")
        for person in (ANN, BOB, STRANGER)
    ]
    assert decisions == ["MATCH", "NO_MATCH", "NO_MATCH"]
    refused("NOT_FOUND", "PERSON_NOT_FOUND", server.admin.Verify, **door, person_id="x", image=b"")


def test_a_print_is_refused_before_the_search(server, door):
    image = photo_set("webcam-prints")[BOB][0]
    reply = server.admin.Identify(**door, image=image, max_candidates=5)
    assert (outcome(reply), name_of(reply, "liveness")) == (
        ("NOT_LIVE", "SPOOF_SUSPECTED"),
        "FAILED",
    )
    assert not reply.candidates and not reply.HasField("score")
    assert outcome(server.admin.Verify(**door, person_id=BOB, image=image))[0] == "NOT_LIVE"


def test_what_cannot_be_checked_is_not_live_until_liveness_is_off(server, door):
    picture = opened(frame(ANN))
    box = server.admin.Identify(**door, image=frame(ANN)).face.box
    images = {
        "GREY_IMAGE": encoded(picture.convert("L").convert("RGB")),
        "TIGHT_CROP": encoded(picture.crop((box.x, box.y, box.x + box.width, box.y + box.height))),
    }
    for reason, image in images.items():
        reply = server.admin.Identify(**door, image=image)
        assert (outcome(reply), name_of(reply, "liveness")) == (
            ("NOT_LIVE", reason),
            "NOT_POSSIBLE",
        )
        assert "liveness to off" in reply.remedy
    server.admin.UpdateGallery(**door, options={"liveness": "LIVENESS_OFF"})
    for image in images.values():
        reply = server.admin.Identify(**door, image=image)
        assert (reply.person_id, name_of(reply, "liveness")) == (ANN, "OFF")


def test_poor_images_get_a_prompt_at_the_door_and_an_error_at_the_desk(server, door):
    picture = opened(frame(STRANGER))
    box = server.admin.Identify(**door, image=frame(STRANGER)).face.box
    revision = server.admin.GetServerInfo().revision
    for reason, decision, prompt, image in [
        ("NO_FACE", "NO_FACE", "Look", empty_room()),
        ("MULTIPLE_FACES", "MULTIPLE_FACES", "One at a time", side_by_side(picture, picture, 1)),
        ("FACE_TOO_SMALL", "LOW_QUALITY", "closer", picture.resize((64, 48))),
        ("TOO_DARK", "LOW_QUALITY", "light", ImageEnhance.Brightness(picture).enhance(0.03)),
        ("BLURRED", None, None, picture.filter(ImageFilter.GaussianBlur(8))),
        ("COVERED", "LOW_QUALITY", "Uncover", masked(picture, box)),
    ]:
        image = image if isinstance(image, bytes) else encoded(image)
        refused("INVALID_ARGUMENT", reason, server.admin.Enroll, **door, person_id="x", image=image)
        if decision:
            reply = server.admin.Identify(**door, image=image)
            assert outcome(reply) == (decision, reason)
            assert prompt in reply.prompt
    assert server.admin.GetServerInfo().revision == revision


def test_a_bystander_neither_blocks_nor_opens_the_door(server, door):
    def admitted(front, behind):
        both = side_by_side(opened(frame(front)), opened(frame(behind)), 0.4)
        return server.admin.Identify(**door, image=encoded(both)).person_id

    assert (admitted(ANN, STRANGER), admitted(STRANGER, ANN)) == (ANN, "")


def test_enrolment_keeps_one_face_to_one_person(server, door):
    def enroll(person, image, **flags):
        return server.admin.Enroll(**door, person_id=person, image=image, **flags)

    assert ANN in refused("ALREADY_EXISTS", "FACE_ALREADY_ENROLLED", enroll, "new", frame(ANN))
    refused("ALREADY_EXISTS", "FACE_ALREADY_ENROLLED", enroll, BOB, frame(ANN), replace=True)
    refused("FAILED_PRECONDITION", "NOT_THE_SAME_PERSON", enroll, ANN, frame(VISITOR))
    assert enroll(ANN, frame(ANN)).photo_count == 2
    enroll(ANN, frame(VISITOR), replace=True)
    assert server.admin.Identify(**door, image=frame(VISITOR, 9)).person_id == ANN
    assert server.admin.Identify(**door, image=frame(ANN)).person_id == ""


def test_twins_are_ambiguous_and_a_barred_one_is_never_taken_for_the_other(server, door):
    twin = {"person_id": "twin", "allow_lookalike": True, "labels": {"lab": "yes"}}
    server.admin.Enroll(**door, **twin, image=frame(ANN, 0))
    for labels in ({}, {"lab": "yes"}):
        reply = server.admin.Identify(**door, image=frame(ANN), required_labels=labels)
        assert (outcome(reply), reply.person_id) == (("AMBIGUOUS", "TOO_CLOSE_TO_CALL"), "")

    server.admin.Enroll(**door, **twin, image=frame(ANN, 20), replace=True)
    reply = server.admin.Identify(**door, image=frame(ANN, 0), required_labels={"lab": "yes"})
    assert name_of(reply, "decision") in ("NOT_PERMITTED", "AMBIGUOUS")


def test_a_further_photo_must_share_more_than_the_look_of_the_site(server, new_gallery):
    live, gallery = photo_set("webcam"), new_gallery(embedder="intel-0095")
    for person in sorted(set(live) - {"0012"}):
        server.admin.Enroll(gallery_id=gallery, person_id=person, image=live[person][0])
    mix_ups = (
        {"gallery_id": gallery, "person_id": "0002", "image": image} for image in live["0012"]
    )
    refusal = "FAILED_PRECONDITION", "NOT_THE_SAME_PERSON", server.admin.Enroll
    # Some of these frames pass the plain test.
    mix_up = next(each for each in mix_ups if "allow_lookalike" in refused(*refusal, **each))
    assert server.admin.Enroll(**mix_up, allow_lookalike=True).photo_count == 2


def test_add_generic_skips_and_reports(server, door):
    own = [frame(VISITOR, number) for number in range(3)]
    images = [frame(ANN, 1), own[0], empty_room(), own[1], frame(ANN, 2), own[2]]
    reply = server.admin.AddGeneric(**door, images=images)
    assert reply.images_used == 3
    assert [(skipped.index, skipped.reason) for skipped in reply.skipped] == [
        (0, "NOT_THE_SAME_PERSON"),
        (2, "NO_FACE"),
        (4, "NOT_THE_SAME_PERSON"),
    ]
    assert server.admin.Identify(**door, image=frame(VISITOR)).person_id == ""


@pytest.mark.slow
def test_enrolling_a_refused_frame_cures_a_stale_badge_photo(server, new_gallery):
    """After a card check, the desk enrols the frame that the door refused."""
    cured = 0
    for person in ("0004", "0006"):
        sittings = {}
        for photo in photo_set("webcam")[person]:
            sittings.setdefault(photo.name.split("_")[3], []).append(photo)
        for badge_sitting in ("01", "02"):
            # At a strict rate, so that there are refusals to cure.
            gallery = {"gallery_id": new_gallery(max_false_accept_rate=0.0001)}
            server.admin.Enroll(**gallery, person_id=person, image=sittings[badge_sitting][0])

            def turned_away(gallery=gallery, frames=sittings["03"]):
                return [
                    f for f in frames if not server.admin.Identify(**gallery, image=f).person_id
                ]

            if before := turned_away():
                server.admin.Enroll(**gallery, person_id=person, image=before[0], must_exist=True)
                assert len(turned_away()) <= len(before) // 4
                cured += 1
    assert cured
