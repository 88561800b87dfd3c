"""A door holds the frames that it refused, so that the desk can help a member."""

import io
import itertools

import pytest
from crops import RESIDENTS, admitted, crop, make_site
from harness import name_of, photo_set, refused, sqlite_only
from pictures import encoded, opened, side_by_side
from PIL import Image, ImageChops, ImageStat
from streams import Camera

SITE = {"gallery_id": "site"}
HOLDS = {"hold_refused_minutes": 5}
NOT_HELD = ("NOT_FOUND", "FRAME_NOT_HELD")
NOT_ENROLLABLE = ("FAILED_PRECONDITION", "FRAME_NOT_ENROLLABLE")
MEMBER, OTHER = "0002", "0012"
DOOR_NUMBERS = itertools.count()


def held(client, gallery="site"):
    return list(client.ListRefusedFrames(gallery_id=gallery).frames)


def turn_away(door, person="newcomer"):
    reply = door.Identify(**SITE, image=crop(person))
    assert not reply.person_id
    return reply.event_id


@sqlite_only
def test_only_a_door_with_the_rule_holds_and_only_its_refusals(site, desk):
    door = site.new_token("front", "DOOR")
    event = turn_away(door)
    turn_away(site.admin)
    assert held(site.admin) == []
    refused(*NOT_HELD, site.admin.GetRefusedFrame, **SITE, event_id=event)

    desk("door", "set", "front", "--hold-refused", "5")
    assert "5 minutes" in desk("door", "get", "front").stdout
    site.admin.SuspendPerson(**SITE, person_id=RESIDENTS[1])
    assert admitted(door, RESIDENTS[0])
    unknown, barred = turn_away(door), turn_away(door, RESIDENTS[1])
    claim = door.Verify(**SITE, person_id=RESIDENTS[2], image=crop("other")).event_id
    reply = site.admin.ListRefusedFrames(**SITE)
    assert reply.holding_doors == ["front"]
    assert [
        (f.event_id, name_of(f, "reason"), f.person_id, f.enrollable) for f in reply.frames
    ] == [
        (claim, "NOT_THE_CLAIMED_PERSON", RESIDENTS[2], True),
        (barred, "SUSPENDED", RESIDENTS[1], False),
        (unknown, "UNKNOWN_FACE", "", True),
    ]
    assert {f.expire_time.seconds - f.time.seconds for f in reply.frames} == {300}
    assert unknown in desk("refused", "list").stdout
    too_long = {"names": ["front"], "rules": {"hold_refused_minutes": 16}}
    refused("INVALID_ARGUMENT", "INVALID_FIELD", site.admin.UpdateDoors, **too_long)

    assert held(site.restart().admin) == []
    assert site.admin.ListDoors().doors[0].rules.hold_refused_minutes == 5


def test_viewing_and_enrolling_are_audited_and_a_retry_is_safe(site, desk):
    door, helper = site.new_token("front", "DOOR", rules=HOLDS), site.new_token("help", "ENROLLER")
    event = turn_away(door)
    assert Image.open(io.BytesIO(helper.GetRefusedFrame(**SITE, event_id=event).jpeg)).size == (
        32,
        32,
    )
    enrol = {**SITE, "person_id": "newcomer", "refused_event_id": event}
    refused("NOT_FOUND", "PERSON_NOT_FOUND", helper.Enroll, **enrol)
    helper.CreatePerson(**SITE, person={"person_id": "newcomer"})
    for more in ({"replace": True}, {"allow_lookalike": True}, {"image": crop("x")}):
        refused("INVALID_ARGUMENT", "INVALID_FIELD", helper.Enroll, **enrol, **more)
    reply = helper.Enroll(**enrol, request_id="once")
    assert reply.photo_added and admitted(door, "newcomer") == "newcomer"
    assert helper.Enroll(**enrol, request_id="once") == reply
    refused(*NOT_HELD, helper.Enroll, **enrol | {"person_id": RESIDENTS[0]})

    site.kill()
    site.start()
    actions = "--action", "view-refused-frame", "--action", "enroll-refused-frame"
    enrolled, viewed = desk("audit", *actions).stdout.splitlines()
    assert f"view-refused-frame by=help gallery=site token=front frame={event}" in viewed
    assert f"enroll-refused-frame by=help gallery=site person=newcomer frame={event}" in enrolled


@sqlite_only
def test_no_picture_is_shown_while_its_viewing_cannot_be_recorded(site):
    event = turn_away(site.new_token("front", "DOOR", rules=HOLDS))
    site.query(
        "CREATE TRIGGER refuse BEFORE INSERT ON audit WHEN new.action = 29"
        " BEGIN SELECT raise(ABORT, 'no room'); END"
    )
    refused("DATA_LOSS", "STORE_DAMAGED", site.admin.GetRefusedFrame, **SITE, event_id=event)


@sqlite_only
def test_other_galleries_and_confined_tokens_get_nothing(site):
    make_site(site.admin, "other")
    event = turn_away(site.new_token("front", "DOOR", rules=HOLDS, gallery_ids=["site"]))
    bound = site.new_token("bound", "ENROLLER", gallery_ids=["other"])
    assert bound.ListRefusedFrames(gallery_id="other").ListFields() == []
    refused(*NOT_HELD, bound.GetRefusedFrame, gallery_id="other", event_id=event)
    enrol = {"person_id": RESIDENTS[0], "refused_event_id": event}
    refused(*NOT_HELD, bound.Enroll, gallery_id="other", **enrol)
    confined = site.new_token("reception", "ENROLLER", max_validity={"seconds": 3600})
    refused("PERMISSION_DENIED", "TOKEN_CONFINED", confined.Enroll, **SITE, **enrol)


def turn_off_and_on(admin):
    for minutes in (0, 5):
        admin.UpdateDoors(
            names=["front"],
            rules={"hold_refused_minutes": minutes},
            update_mask={"paths": ["hold_refused_minutes"]},
        )


def make_gallery_anew(admin):
    admin.DeleteGallery(**SITE, force=True)
    make_site(admin)


@sqlite_only
@pytest.mark.parametrize(
    "change",
    [
        turn_off_and_on,
        make_gallery_anew,
        lambda admin: admin.RevokeToken(name="front"),
        lambda admin: admin.DeletePerson(**SITE, person_id=RESIDENTS[5]),
    ],
    ids=["rule", "gallery", "door", "person"],
)
def test_frames_are_dropped_with_their(site, change):
    event = turn_away(site.new_token("front", "DOOR", rules=HOLDS))
    assert len(held(site.admin)) == 1
    change(site.admin)
    assert held(site.admin) == []
    refused(*NOT_HELD, site.admin.GetRefusedFrame, **SITE, event_id=event)
    refused(*NOT_HELD, site.admin.Enroll, **SITE, person_id=RESIDENTS[0], refused_event_id=event)


def test_no_frame_reaches_a_file(new_server):
    server = new_server("--log-level", "debug").start()
    make_site(server.admin)
    door = server.new_token("front", "DOOR", rules=HOLDS)
    sent = encoded(Image.effect_noise((1000, 1000), 60), "BMP")
    before = sum(len(part.data) for part in server.admin.Backup())
    event = door.Identify(**SITE, image=sent).event_id
    shown = server.admin.GetRefusedFrame(**SITE, event_id=event).jpeg
    # A backup is encrypted, so only its size can tell.
    assert sum(len(part.data) for part in server.admin.Backup()) < before + 2000
    server.stop()
    for file in [*server.data_dir.rglob("*"), server.log_file]:
        content = file.read_bytes() if file.is_file() else b""
        assert len(content) < len(sent) and sent[5000:5032] not in content
        assert shown[5000:5032] not in content


@pytest.fixture
def entrance(server, new_gallery):
    """Makes a door that holds frames, on a gallery in which the member has no photo yet."""

    def make(liveness="REQUIRED", **rules):
        gallery = new_gallery(liveness=f"LIVENESS_{liveness}")
        server.admin.CreatePerson(gallery_id=gallery, person={"person_id": MEMBER})
        name = f"holding-{next(DOOR_NUMBERS)}"
        return server.new_token(name, "DOOR", rules=HOLDS | rules), {"gallery_id": gallery}

    return make


def test_a_print_is_shown_and_never_enrolled(server, entrance):
    door, gallery = entrance()
    reply = door.Identify(**gallery, image=photo_set("webcam-prints")[MEMBER][0])
    assert name_of(reply, "decision") == "NOT_LIVE"
    assert not server.admin.GetRefusedFrame(**gallery, event_id=reply.event_id).frame.enrollable
    enrol = {"person_id": MEMBER, "refused_event_id": reply.event_id}
    refused(*NOT_ENROLLABLE, server.admin.Enroll, **gallery, **enrol)


def test_a_frame_goes_to_nobody_but_its_owner(server, entrance):
    door, gallery = entrance()
    live = photo_set("webcam")
    server.admin.Enroll(**gallery, person_id=OTHER, image=live[OTHER][0])
    stranger = door.Identify(**gallery, image=live[MEMBER][0]).event_id
    mixed_up = {"person_id": OTHER, "refused_event_id": stranger}
    refused(
        "FAILED_PRECONDITION", "NOT_THE_SAME_PERSON", server.admin.Enroll, **gallery, **mixed_up
    )
    wrong_card = door.Verify(**gallery, person_id=MEMBER, image=live[OTHER][0]).event_id
    twice = {"person_id": MEMBER, "refused_event_id": wrong_card}
    refused("ALREADY_EXISTS", "FACE_ALREADY_ENROLLED", server.admin.Enroll, **gallery, **twice)


def test_bare_pixels_are_shown_as_a_jpeg_with_the_face_in_its_place(server, entrance):
    door, gallery = entrance()
    picture = opened(photo_set("webcam")[MEMBER][0]).resize((1600, 1200))
    raw = {"pixel_format": "PIXEL_FORMAT_RGB", "width": 1600, "height": 1200}
    reply = door.Identify(**gallery, image=picture.tobytes(), raw=raw)
    shown = server.admin.GetRefusedFrame(**gallery, event_id=reply.event_id)
    seen = Image.open(io.BytesIO(shown.jpeg))
    assert (seen.format, seen.size, (shown.width, shown.height)) == ("JPEG", (1280, 960), seen.size)
    assert max(ImageStat.Stat(ImageChops.difference(seen, picture.resize(seen.size))).mean) < 3
    for side in ("x", "y", "width", "height"):
        assert abs(getattr(shown.face.box, side) - 0.8 * getattr(reply.face.box, side)) <= 1


def test_of_a_streams_frame_the_judged_face_is_enrolled_and_not_a_larger_one(server, entrance):
    # A face that is pasted into a frame is not live.
    door, gallery = entrance(
        "OFF", zone={"left": 0.67, "right": 1, "bottom": 1}, min_face_height=0.1
    )
    live = photo_set("webcam")
    both = encoded(side_by_side(opened(live[OTHER][0]), opened(live[MEMBER][0]), 0.5), "BMP")
    assert 0 < server.admin.CheckPhoto(**gallery, image=both).face.box.x < 640
    with Camera(door, gallery["gallery_id"]) as camera:
        assert camera.show(both, both, both) == [("NO_MATCH", "UNKNOWN_FACE")]
    judged = camera.replies[-1].result
    enrolled = server.admin.Enroll(**gallery, person_id=MEMBER, refused_event_id=judged.event_id)
    assert enrolled.face == judged.face
    assert door.Identify(**gallery, image=live[MEMBER][2]).person_id == MEMBER
    assert door.Identify(**gallery, image=live[OTHER][0]).person_id == ""
