"""The `lintel` command at the door and the enrolment desk."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from cli_harness import Lintel, people
from harness import photo_set
from PIL import Image

GREEN, RED = (0, 160, 0), (208, 0, 0)


@pytest.fixture
def lintel(server, new_gallery, tmp_path):
    """In a gallery of its own, where alice is enrolled."""
    command = Lintel(server, tmp_path, new_gallery())
    enrolled = command("enroll", "alice", "--label", "lab=yes", people()[0][0], "--name", "Alice")
    assert enrolled.stdout == "Enrolled alice.\n"
    Image.new("RGB", (640, 480), "grey").save(tmp_path / "wall.png")
    return command


def test_the_exit_code_tells_match_refusal_and_error_apart(lintel):
    alice, stranger = people()[0][1], people()[1][0]
    assert lintel("identify", alice).stdout.startswith("MATCH alice (Alice)\n")
    assert lintel("identify", stranger, code=1).stdout.startswith("NO MATCH (unknown-face)\n")
    assert lintel("identify", "wall.png", code=1).stdout.startswith("NO FACE")
    assert "absent.jpg" in lintel("identify", "absent.jpg", code=2).stderr
    assert lintel.json("identify", __file__, code=2)["error"]["code"] == "INVALID_ARGUMENT"
    assert lintel("verify", "alice", alice).stdout.startswith("MATCH alice (Alice)\n")
    lintel("verify", "alice", stranger, code=1)
    assert lintel.json("verify", "--", "--help", alice, code=2)["error"]["code"] == "NOT_FOUND"


def test_labels_and_candidates(lintel):
    photo = people()[0][1]
    reply = lintel.json("identify", "--require", "lab=yes", photo, "--candidates", "5")
    assert (reply["decision"], reply["person_id"]) == ("DECISION_MATCH", "alice")
    assert [candidate["person_id"] for candidate in reply["candidates"]] == ["alice"]
    for command in (["identify"], ["verify", "alice"], ["stream", photo, photo]):
        barred = lintel(*command, photo, "--require", "vault=yes", "--require", "lab=yes", code=1)
        assert "NOT PERMITTED (label-missing)" in barred.stdout


def test_annotate_draws_on_the_upright_reduced_picture(lintel, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = Image.open(people()[0][1]).resize((3200, 2400)).rotate(90, expand=True)
    sideways.save(tmp_path / "phone.jpg", exif=exif)
    box = lintel.json("identify", "phone.jpg", "--annotate", "seen.png")["face"]["box"]
    seen = Image.open(tmp_path / "seen.png")
    scale = seen.width / 3200
    assert scale < 1 and seen.height == 2400 * scale
    for x in (box["x"], box["x"] + box["width"]):
        assert seen.getpixel((x * scale, (box["y"] + box["height"] / 2) * scale)) == GREEN

    lintel("verify", "alice", "wall.png", "--annotate", "seen.png", code=1)
    band = np.asarray(Image.open(tmp_path / "seen.png"))[-30:]
    assert (band == RED).all(axis=2).any() and (band == 255).all(axis=2).any()
    assert lintel.reason("identify", "wall.png", "--annotate", "./wall.png") == "USAGE"


def test_a_stream_answers_each_frame_and_decides_once(lintel):
    alice, stranger = people()[0][1:6], people()[1][:4]
    replies = lintel.lines("stream", *alice)
    assert [reply["frame_id"] for reply in replies] == ["1", "2", "3", "4", "5"]
    assert [reply["result"]["decision"] for reply in replies].count("DECISION_MATCH") == 1
    both = lintel("stream", *alice, *["wall.png"] * 3, *stranger, code=1).stdout
    assert ": MATCH alice" in both and ": NO MATCH" in both
    lintel("stream", "wall.png", code=1)
    assert "test_cli.py" in lintel("stream", alice[0], __file__, code=2).stderr


def test_enrolment_goes_on_after_a_refused_photo(lintel):
    photos = people()[0][1:3]
    result = lintel("enroll", "alice", "wall.png", *photos, "--replace", code=2)
    assert "wall.png: " in result.stderr and "[NO_FACE]" in result.stderr
    assert [photo["sha256"] for photo in lintel.person("alice")["photos"]] == [
        hashlib.sha256(photo.read_bytes()).hexdigest() for photo in photos
    ]
    assert "already has" in lintel("enroll", "alice", photos[0]).stdout
    assert lintel.reason("enroll", "twin", photos[0]) == "FACE_ALREADY_ENROLLED"
    lintel("enroll", "twin", photos[0], "--allow-lookalike")


def test_a_person_is_updated_exported_and_erased(lintel):
    def update(*options):
        lintel("person", "update", "alice", *options)
        return lintel.person("alice")

    person = update("--label", "a=b=c", "--valid-from", "2001-01-01", "--valid-until", "2099-12-31")
    assert (person["display_name"], person["labels"]) == ("Alice", {"lab": "yes", "a": "b=c"})
    assert person["valid_from"] == "2000-12-31T22:00:00Z"
    assert person["valid_until"] == "2099-12-31T22:00:00Z"
    assert "2100-01-01T00:00:00+02:00" in lintel("person", "get", "alice").stdout
    assert update("--remove-label", "lab", "--label", "a=d")["labels"] == {"a": "d"}
    assert lintel.reason("person", "update", "alice", "--remove-label", "lba") == "USAGE"
    update("--valid-until", "now")
    assert "(expired)" in lintel("identify", people()[0][1], code=1).stdout
    person = update("--clear", "valid-until", "--clear", "labels", "--clear", "name")
    assert (person["display_name"], person["labels"], "valid_until" in person) == ("", {}, False)

    held = lintel.json("person", "export", "alice")
    assert held["person"] == person and len(held["templates"]) == 1
    assert "ACTION_IDENTIFY" in [event["action"] for event in held["events"]]
    assert "identify not-permitted" in lintel("person", "export", "alice").stdout
    lintel("person", "delete", "alice")
    assert lintel.json("person", "list")["people"] == []
    assert lintel.json("person", "get", "alice", code=2)["error"]["code"] == "NOT_FOUND"


def test_ids_and_names_stay_text(lintel):
    nasty, photo = "Zoë {} %s\x1b[2J\x9b\u202e\nMATCH", people()[1][0]
    for command, code in [
        (["enroll", nasty, photo, "--name", nasty, "--label", f"{nasty}={nasty}"], 0),
        (["enroll", "other", photo], 2),
        (["identify", photo, "--candidates", "2"], 0),
        (["stream", photo, photo, photo], 0),
        (["person", "list"], 0),
        (["person", "export", nasty], 0),
        (["audit"], 0),
    ]:
        result = lintel(*command, code=code)
        text = result.stdout + result.stderr
        assert "Zoë {} %s" in text and "\nMATCH" not in text
        assert all(line.isprintable() for line in text.split("\n")), command
    assert lintel.person(nasty)["display_name"] == nasty
    assert "\x9b" not in lintel("person", "list", "--json").stdout
    assert lintel.reason("enroll", b"Zo\xeb", photo) == "USAGE"


def test_generic_subjects(lintel):
    added = lintel("generic", "add", *people()[2][:3], "wall.png")
    assert "from 3 photos" in added.stdout and "Skipped wall.png" in added.stderr
    [subject] = lintel.json("generic", "list")["subjects"]
    row = lintel("generic", "list").stdout.splitlines()[1]
    assert row.split()[:2] == [subject["subject_id"], "3"]
    lintel("generic", "delete", subject["subject_id"])
    assert lintel.json("generic", "list")["subjects"] == []


def test_a_print_is_refused_by_default(server, tmp_path):
    lintel = Lintel(server, tmp_path, "cli-live")
    lintel("gallery", "create", "cli-live")
    held_up = next(iter(photo_set("webcam-prints").values()))[0]
    result = lintel("identify", held_up, code=1).stdout
    assert result.startswith("NOT LIVE") and "Prompt" in result


def test_output_that_is_lost_is_an_error(lintel):
    with Path("/dev/full").open("w") as full:
        assert "CANNOT_WRITE" in lintel("person", "export", "alice", code=2, stdout=full).stderr
