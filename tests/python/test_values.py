"""What goes into calls, and what a door gets out."""

import dataclasses
import random
from datetime import date, datetime, timedelta

import lintel
import numpy as np
import pytest
from crops import RESIDENTS, crop
from harness import photo_set
from lintel import v1
from lintel.results import result_of, stream_result_of
from PIL import Image
from raising import raises

LATER_VALUE = 99


@pytest.mark.parametrize("decision", [*v1.Decision.values(), LATER_VALUE])
def test_only_a_match_is_true(decision):
    reply = v1.IdentifyResponse(decision=decision, reason=LATER_VALUE)
    for result in (
        result_of(reply),
        result_of(v1.VerifyResponse(decision=decision)),
        stream_result_of(v1.IdentifyStreamResponse(result=reply, occupied=True)),
    ):
        opens = decision == v1.DECISION_MATCH
        assert (bool(result), result.matched, bool(result.decision)) == (opens,) * 3
        assert result.score is None


def test_results_keep_up_with_the_protos():
    assert {f"DECISION_{each.name}": each for each in lintel.Decision} == dict(v1.Decision.items())
    for kind, message in (
        (lintel.Result, v1.IdentifyResponse),
        (lintel.PhotoCheck, v1.CheckPhotoResponse),
    ):
        names = {field.name for field in dataclasses.fields(kind)}
        assert names == set(message.DESCRIPTOR.fields_by_name)


def test_paths_bytes_and_arrays_are_one_picture(client, tmp_path):
    data = crop(RESIDENTS[0], "door")
    (tmp_path / "door.pgm").write_bytes(data)
    grey = np.asarray(Image.open("door.pgm"))
    padded = np.pad(grey, ((0, 0), (0, 8)))
    images = [
        *(data, bytearray(data), memoryview(data), "door.pgm", tmp_path / "door.pgm"),
        lintel.Frame(grey, "grey"),
        lintel.Frame(np.asfortranarray(grey), "grey"),
        lintel.Frame(padded[:, :32, None], "grey"),
        lintel.Frame(padded.tobytes(), "grey", width=32, height=32, stride=40),
    ]
    results = [client.identify(image) for image in images]
    assert all(results) and len({result.score for result in results}) == 1


def test_the_channel_order_reaches_the_server(new_server):
    photos, server = photo_set("webcam")["0002"], new_server("faces", models=True).start()
    rgb = np.asarray(Image.open(photos[5]))
    with lintel.Client(server.address, token=server.admin.token, timeout=120) as client:
        client.enroll("a", lintel.Frame(np.asarray(Image.open(photos[0])), "rgb"))
        assert client.identify(lintel.Frame(rgb, "rgb")).liveness == "PASSED"
        assert client.identify(lintel.Frame(rgb[:, :, ::-1], "bgr")).person_id == "a"
        assert not client.identify(lintel.Frame(rgb, "bgr"))


def test_an_array_gives_its_frames_size():
    rng = random.Random(1)
    for _ in range(20):
        width, height = 2 * rng.randint(1, 50), 2 * rng.randint(1, 50)
        shapes = {"bgr": (height, width, 3), "yuyv": (height, width, 2), "grey": (height, width)}
        shapes |= dict.fromkeys(["nv12", "nv21", "i420"], (height * 3 // 2, width))
        for name, shape in shapes.items():
            raw = lintel.Frame(np.zeros(shape, np.uint8), name).raw
            assert (raw.width, raw.height) == (width, height)


@pytest.mark.parametrize(
    ("pixels", "pixel_format", "remedy"),
    [
        (np.zeros((4, 4, 3), np.float32), "rgb", "uint8"),
        (np.zeros((4, 4, 4), np.uint8), "bgr", "fourth channel"),
        (np.zeros((3, 4, 5), np.uint8), "rgb", "height, width, 3"),
        (np.zeros((4, 4), np.uint8), "nv12", "3 / 2"),
        (np.zeros((4, 4, 3), np.uint8), "BGR", "bgr, rgb"),
        (bytes(48), "rgb", "width"),
        (None, "bgr", "NoneType"),
    ],
)
def test_a_wrong_frame_is_explained(pixels, pixel_format, remedy):
    assert remedy in raises("IMAGE_LAYOUT_INVALID", lintel.Frame, pixels, pixel_format).message


def test_bad_arguments_never_reach_the_server(client, relay, tmp_path):
    array = np.zeros((32, 32, 3), np.uint8)
    assert "channel order" in raises("IMAGE_LAYOUT_INVALID", client.identify, array).message
    raises("INVALID_FIELD", client.identify, None)
    raises("CANNOT_READ", client.identify, "absent.jpg")
    raises("IMAGE_TOO_LARGE", client.identify, bytes((32 << 20) + 1))
    with (tmp_path / "huge.jpg").open("wb") as huge:
        huge.truncate(1 << 30)
    assert "limit" in raises("CANNOT_READ", client.identify, "huge.jpg").message
    raises("INVALID_FIELD", client.create_person, "a", cards="123")
    raises("INVALID_FIELD", client.update_doors, "front", lockdown=True)
    raises("INVALID_FIELD", client.update_person, "a", clear="labels")
    raises("INVALID_FIELD", client.update_person, "a", cards=["1"], clear=["cards"])
    raises("INVALID_FIELD", client.create_person, 7)
    raises("INVALID_FIELD", client.create_person, "a", valid_untill=None)
    for wrong in "2030-01-01", date(2030, 1, 1), 1900000000, timedelta(days=1):
        raises("INVALID_FIELD", client.create_person, "a", valid_until=wrong)
    naive = raises("INVALID_FIELD", client.create_person, "a", valid_until=datetime(2030, 1, 1))
    assert "valid_until: a time needs its zone" in naive.message
    assert relay.calls == []
