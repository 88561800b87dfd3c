"""What a desk's program asks first: who it is, the doors' state, and whether a photo will do."""

import grpc
import pytest
from cli_harness import Lintel
from crops import RESIDENTS, admitted, crop
from harness import eventually, name_of, photo_set, reason_of, refused, sqlite_only
from pictures import empty_room, encoded, opened, side_by_side
from PIL import ImageFilter
from streams import Camera


@sqlite_only
def test_a_caller_gets_its_own_token(site, desk):
    limits = {"confined_labels": {"visitor": "yes"}, "max_validity": {"seconds": 3600}}
    reception = site.new_token("reception", "ENROLLER", gallery_ids=["site"], **limits)
    assert reception.GetCaller().token == site.admin.ListTokens().tokens[-1]
    assert desk("token", "whoami").stdout.startswith("admin: admin")
    assert not site.admin.GetCaller().token.HasField("rules")
    site.admin.UpdateDoors(all_doors=True, rules={"lockdown": True})
    assert site.admin.GetCaller().token.rules.lockdown
    assert "locked down" in desk("token", "whoami").stdout


@pytest.mark.parametrize(
    ("setting", "name"),
    [
        ("Europe/Berlin", "Europe/Berlin"),
        (":/usr/share/zoneinfo/Asia/Tokyo", "Asia/Tokyo"),
        ("JST-9", ""),
    ],
)
def test_the_server_names_its_time_zone(new_server, setting, name):
    assert new_server(env={"TZ": setting}).start().admin.GetServerInfo().time_zone == name


@sqlite_only
def test_a_doors_last_call_and_open_streams_are_shown(site):
    door, _ = site.new_token("front", "DOOR"), site.new_token("idle", "DOOR")

    def front():
        return site.admin.ListDoors().doors[0]

    assert not front().HasField("last_call_time")
    admitted(door, RESIDENTS[0])
    called = front().last_call_time.ToMicroseconds()
    assert 0 < called <= site.admin.GetServerInfo().time.ToMicroseconds()
    with Camera(door, "site") as camera:
        camera.send(image=crop("x"))
        assert front().open_streams == 1 and front().last_call_time.ToMicroseconds() > called
        idle = site.admin.ListDoors().doors[1]
        assert (idle.open_streams, idle.HasField("last_call_time")) == (0, False)
    eventually(lambda: front().open_streams == 0)


def test_a_check_says_what_enroll_would_and_changes_nothing(server, new_gallery, tmp_path):
    gallery = {"gallery_id": new_gallery()}
    first, second = (opened(own[0]) for own in list(photo_set("webcam").values())[:2])
    images = [
        empty_room(),
        encoded(side_by_side(first, second, 1)),
        encoded(first.resize((64, 48))),
        encoded(first.filter(ImageFilter.GaussianBlur(6))),
        encoded(first),
    ]
    revision = server.admin.GetServerInfo().revision
    checks = [server.admin.CheckPhoto(**gallery, image=image) for image in images]
    assert server.admin.GetServerInfo().revision == revision
    assert [check.acceptable for check in checks] == [False] * 4 + [True]
    assert checks[2].prompt == "Come closer." and checks[2].face.box.width > 0
    for image, check in zip(images[:4], checks, strict=False):
        with pytest.raises(grpc.RpcError) as error:
            server.admin.Enroll(**gallery, person_id="a", image=image)
        assert reason_of(error.value) == name_of(check, "reason")
        assert error.value.details() == check.remedy
    assert server.admin.Enroll(**gallery, person_id="a", image=images[4]).face == checks[4].face
    assert server.admin.CheckPhoto(**gallery, image=images[4]) == checks[4]
    refused("INVALID_ARGUMENT", "IMAGE_EMPTY", server.admin.CheckPhoto, **gallery)

    (tmp_path / "small.png").write_bytes(images[2])
    said = Lintel(server, tmp_path, gallery["gallery_id"])("check-photo", "small.png", code=1)
    assert said.stdout == f"small.png: {checks[2].remedy}\n"
