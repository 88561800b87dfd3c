"""`lintel-door check`, and what lintel-door makes of its settings and of odd video."""

import itertools
import os
import struct
import subprocess

import numpy as np
import pytest
from door_harness import Doorway
from harness import BIN, free_port, photo_set
from pictures import opened
from PIL import Image, ImageEnhance
from walk_ups import corridor, placed, save_film

DOOR_NUMBERS = itertools.count()
NO_CAMERA = ["--camera", "rtsp://127.0.0.1:1/a"]
QUARTERS = np.array([[(200, 60, 40), (40, 180, 70)], [(30, 30, 30), (225, 225, 225)]], np.uint8)


@pytest.fixture
def door(server, new_gallery, tmp_path):
    gallery = new_gallery(liveness="LIVENESS_REQUIRED")
    server.admin.Enroll(gallery_id=gallery, person_id="ann", image=photo_set("webcam")["0008"][0])
    with Doorway(server, tmp_path, f"checked-{next(DOOR_NUMBERS)}", gallery) as doorway:
        yield doorway


def check(door, picture, *flags):
    """The topics that are wrong, but for those that depend on this machine's speed."""
    done = door.run("check", "--camera", save_film(door.folder / "c.mkv", [picture] * 8), *flags)
    wrong = {line.split()[1] for line in done.stdout.splitlines() if line.startswith("WRONG")}
    assert done.returncode == (1 if wrong else 0), done.stdout + done.stderr
    return wrong - {"delay", "camera"}


def member():
    return opened(photo_set("webcam")["0008"][1])


def test_a_good_camera_passes_and_only_a_pulse_unlocks(door):
    door.set_rules(zone={"left": 0.25, "top": 0, "right": 0.75, "bottom": 1})
    assert check(door, member()) == set() and door.relay.people == []
    saved = np.asarray(opened(door.folder / "check.jpg")).astype(int)
    assert (saved[400, 160:162, 2] > saved[400, 160:162, 0] + 80).all(), "the zone is blue"
    assert (saved[..., 1] > saved[..., 0] + 100).sum() > 1000, "the face is green"
    assert (door.folder / "check.jpg").stat().st_mode & 0o77 == 0
    assert check(door, member(), "--pulse") == set() and len(door.relay.people) == 1
    door.relay.status = 500
    assert check(door, member(), "--pulse") == {"http"}


def test_it_names_what_is_wrong(door):
    assert "size" in check(door, placed(corridor(), member(), 0.22))
    assert check(door, member().convert("L").convert("RGB")) == {"colours"}
    assert check(door, Image.merge("RGB", member().split()[::-1])) == {"colours"}
    assert "light" in check(door, ImageEnhance.Brightness(member()).enhance(0.06))
    assert check(door, corridor()) == {"face"}
    door.set_rules(zone={"left": 0, "top": 0, "right": 0.2, "bottom": 1})
    assert check(door, member()) == {"zone"}


def test_it_says_when_the_camera_is_away(door):
    done = door.run("check", "--camera", f"rtsp://127.0.0.1:{free_port()}/door")
    assert done.returncode == 1 and "WRONG camera" in done.stdout and "refused" in done.stdout


BT709 = ["-colorspace", "bt709", "-vf"]


def mark_as_turned(clip, turns):
    """Writes a QuickTime file's display matrix, for which ffmpeg 5 and 7 have no common flag."""
    cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][turns]
    matrix = struct.pack(">5i", *(value << 16 for value in (cos, -sin, 0, sin, cos)))
    data = clip.read_bytes()
    start = data.rindex(b"tkhd") + 44
    clip.write_bytes(data[:start] + matrix + data[start + len(matrix) :])


@pytest.mark.parametrize(
    ("coding", "marked_turns", "flags", "turns", "size"),
    [
        ([], 0, [], 0, (320, 240)),
        ([*BT709, "scale=out_color_matrix=bt709"], 0, [], 0, (320, 240)),
        (
            ["-color_range", "pc", *BT709, "scale=out_color_matrix=bt709:out_range=pc"],
            *(0, [], 0, (320, 240)),
        ),
        (["-pix_fmt", "yuv420p10le"], 0, [], 0, (320, 240)),
        (["-c:v", "mjpeg", "-pix_fmt", "yuvj422p", "-q:v", "2"], 0, [], 0, (320, 240)),
        (["-vf", "scale=160:240,setsar=2"], 0, [], 0, (320, 240)),
        (["-vf", "scale=2560:1920"], 0, [], 0, (960, 720)),
        ([], 1, [], 1, (240, 320)),
        ([], 2, [], 2, (320, 240)),
        ([], 3, [], 3, (240, 320)),
        ([], 2, ["--camera-rotate", "90"], 3, (240, 320)),
    ],
)
def test_a_picture_is_upright_and_true_in_shape_and_colour(
    door, coding, marked_turns, flags, turns, size
):
    """Turns are quarters, and anticlockwise."""
    picture = Image.fromarray(QUARTERS).resize((320, 240), Image.NEAREST)
    clip = save_film(door.folder / "coded.mov", [picture], *coding)
    mark_as_turned(clip, marked_turns)
    door.run("check", "--camera", clip, *flags)
    saved = opened(door.folder / "check.jpg")
    assert saved.size == size
    seen = [[saved.getpixel((size[0] * x, size[1] * y)) for x in (0.3, 0.7)] for y in (0.3, 0.7)]
    assert np.abs(np.array(seen) - np.rot90(QUARTERS, turns)).max() <= 5


def refusal(tmp_path, *flags):
    done = subprocess.run(
        [BIN / "lintel-door", *flags], capture_output=True, text=True, cwd=tmp_path, timeout=60
    )
    assert done.returncode == 2 and "hunter2" not in done.stdout + done.stderr, done.stderr
    return done.stderr


@pytest.fixture
def sound_flags(tmp_path):
    """All but the camera. Nothing listens at its addresses."""
    (tmp_path / "front.token").write_text("token")
    (tmp_path / "notes.txt").write_text("no video")
    nowhere = f"127.0.0.1:{free_port()}"
    return ["--server", nowhere, "--token-file", "front.token", "--unlock-url", f"http://{nowhere}"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give as the camera"),
        (["--camera", "absent.mp4"], "a video file that exists"),
        (["--camera", "front.token"], "cannot be read as a video"),
        (["--camera", "ftp://127.0.0.1/a"], "must be like rtsp://"),
        (["--camera", "rtsp://me:hunter2@127.0.0.1:1/a"], "holds a password"),
        (["--camera", "http://127.0.0.1:1/a?user=me&Password=hunter2"], "holds a password"),
        (["--camera", "rtsp://127.0.0.1:1/user=me_password=hunter2_channel=1"], "holds a password"),
        (["--camera", "rtsps://127.0.0.1:1/a"], "cannot check its certificate"),
        (
            [*NO_CAMERA, "--camera-username", "me", "--camera-password-file", "hunter2"],
            "camera-password-file must name a file",
        ),
        ([*NO_CAMERA, "--state-dir", "notes.txt"], "Cannot make the folder notes.txt"),
        (["--camrea=rtsp://me:hunter2@127.0.0.1:1/a"], 'Did not expect "--camrea"'),
        (["--camera", "notes.txt", "--camera-rotate", "45"], "0, 90, 180 or 270"),
        (["--camera", "notes.txt", "--metrics-listen", "9465"], "Give metrics-listen"),
        (["--camera", "notes.txt", "--plaintext", "--ca", "notes.txt"], "not both"),
        (["--config", "absent.conf"], "Cannot read absent.conf"),
    ],
)
def test_wrong_flags_are_explained(tmp_path, sound_flags, flags, message):
    assert message in refusal(tmp_path, *sound_flags, *flags)


def test_a_token_given_in_place_of_its_file_is_not_shown(tmp_path, sound_flags):
    flags = ["hunter2" if flag == "front.token" else flag for flag in sound_flags]
    assert "token-file must name a file" in refusal(tmp_path, *flags, "--camera", "notes.txt")


def test_no_state_is_kept_in_a_folder_that_others_can_write(tmp_path, sound_flags, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (folder := tmp_path / f"lintel-door-{os.geteuid()}").mkdir()
    folder.chmod(0o777)
    assert "Give a state-dir" in refusal(tmp_path, *sound_flags, *NO_CAMERA)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a]\ncamera = notes.txt\ncamrea = x", 'line 3: The key "camrea" is unknown'),
        ("[a]\ncamera = x\n[a]\ncamera = y", "line 4: camera is given twice"),
        ("[a]\nrtsp://me:hunter2@127.0.0.1:1/a", "line 2: The key"),
        ("[a]\ncamera rtsp://me:hunter2@127.0.0.1:1/a", "line 2: The key"),
        ("[a]\ncamera = rtsp://me:hunter2#@127.0.0.1:1/a", "by camera-password-file"),
        ('[a]\ncamera = "a #1.mp4"', "line 2: A quote is not closed"),
        ("[a\ncamera = x", "line 1: Write `key = value`"),
        ("[a]\nmetrics-listen = 127.0.0.1:1", "cannot stand in a door's section"),
        ("[a]\ncamera = notes.txt\nunlock-url =", "a: Give a lock"),
        (f"[{'a' * 60}]\ncamera = x", "1 to 48 bytes"),
        ("".join(f"[{n}]\ncamera = x\n" for n in range(65)), "at most 64 doors"),
    ],
)
def test_wrong_config_files_are_explained(tmp_path, sound_flags, text, message):
    (tmp_path / "doors.conf").write_text(text)
    assert message in refusal(tmp_path, *sound_flags, "--config", "doors.conf")
