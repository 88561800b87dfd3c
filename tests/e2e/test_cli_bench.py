"""`lintel bench`. Only counts and order are asserted, never how long a call took."""

import signal

import pytest
from cli_harness import Lintel, people
from harness import eventually
from PIL import Image


@pytest.fixture
def lintel(server, new_gallery, tmp_path):
    command = Lintel(server, tmp_path, new_gallery())
    command("enroll", "alice", people()[0][0])
    return command


def test_sends_the_photos_in_turn_and_counts_the_decisions(lintel):
    photos = people()[0][1], people()[1][0]
    report = lintel.json("bench", *photos, "--rate", "5", "--seconds", "1")
    assert (report["calls"], report["answered"], report["refusals"]) == (5, 5, {})
    assert report["decisions"] == {"match": 3, "no-match": 2}
    assert 0 < report["p50_ms"] <= report["p95_ms"] <= report["p99_ms"] == report["max_ms"]
    assert report["per_second"] == pytest.approx(5 / report["seconds"])

    text = lintel("bench", photos[0], "--rate", "1", "--seconds", "1").stdout
    assert all(part in text for part in ("1 of 1 call ", "Throughput", "p99", "1 match"))


def test_counts_refusals_by_status(lintel, tmp_path):
    (tmp_path / "note.jpg").write_text("This is no photo.")
    arguments = "bench", people()[0][1], "note.jpg", "--rate", "4", "--seconds", "1"
    report = lintel.json(*arguments, code=1)
    reason = lintel.reason("identify", "note.jpg")
    assert (report["answered"], report["refusals"]) == (2, {f"INVALID_ARGUMENT {reason}": 2})


def test_stops_before_the_load_if_it_cannot_work(lintel):
    photo = people()[0][1]
    assert lintel.reason("bench", photo, "--gallery", "absent") == "GALLERY_NOT_FOUND"
    assert lintel.reason("bench", photo, "--rate", "0") == "USAGE"
    assert lintel.reason("bench", photo, "--rate", "1000", "--seconds", "1001") == "USAGE"


def test_a_server_that_hangs_cannot_hold_up_the_end(new_server, tmp_path):
    server = new_server().start()
    lintel = Lintel(server, tmp_path, "site")
    lintel("gallery", "create", "site", "--features", "pixel", "--input", "aligned",
           "--liveness", "off")  # fmt: skip
    Image.effect_noise((64, 64), 50).save(tmp_path / "crop.png")
    load = "--rate", "100", "--seconds", "4", "--concurrency", "1", "--timeout", "2"
    with lintel.start("bench", "crop.png", *load) as bench:
        eventually(lambda: lintel("audit").stdout.count("identify") > 2)
        server.process.send_signal(signal.SIGSTOP)
        try:
            text, _ = bench.communicate(timeout=120)
        finally:
            server.process.send_signal(signal.SIGCONT)
    assert bench.returncode == 1
    assert "DEADLINE_EXCEEDED TIMED_OUT" in text and "NOT_SENT" in text
