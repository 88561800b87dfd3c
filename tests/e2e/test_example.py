import contextlib
import os
import signal
import subprocess
import sys

import grpc
import pytest
from checkout_client import PACKAGE_FOLDER
from crops import RESIDENTS, admitted, crop, make_site
from harness import ROOT, eventually, sqlite_only

pytestmark = pytest.mark.slow
ENVIRONMENT = os.environ | {"PYTHONPATH": str(PACKAGE_FOLDER)}
MEMBER = RESIDENTS[0]
OPEN = f"OPEN for '{MEMBER}'"
UNDECIDED = "SHUT:"
OUT_OF_ORDER = "SHUT: Out of order. Use your card."


@pytest.fixture
def new_door(tmp_path):
    """Fills the server's gallery and starts the example. Gives a function that shows it a
    frame up to three times, and returns the first line that says something."""
    token, frame, doors = tmp_path / "front.token", tmp_path / "a frame.pgm", []

    def start(server, *flags):
        if not token.exists():
            make_site(server.admin)
            token.write_text(server.new_token("front", "DOOR").token + "\n")
        door = subprocess.Popen(
            [
                *(sys.executable, ROOT / "examples/door_controller.py", "--gallery", "site"),
                *("--server", server.address, "--token-file", token, *flags),
            ],
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        doors.append(door)

        def show(image):
            frame.unlink(missing_ok=True)
            if image:
                frame.write_bytes(image)
            for _ in range(3):
                print(frame, file=door.stdin, flush=True)
                line = door.stdout.readline().rstrip()
                if line != UNDECIDED:
                    break
            return line

        def leave():
            print(file=door.stdin, flush=True)
            door.stdout.readline()

        show.process, show.leave = door, leave
        return show

    yield start
    for door in doors:
        door.communicate(timeout=30)


def test_it_opens_for_a_member_and_fails_closed(new_server, new_door):
    server = new_server().start()
    show, member = new_door(server), crop(MEMBER, "door")
    assert show(member) == OPEN
    assert show(member) == UNDECIDED
    show.leave()
    assert show(crop("stranger")).startswith("SHUT: Not recognised.")
    show.leave()
    assert show(member) == OPEN
    assert show(b"no picture") == OUT_OF_ORDER
    assert show(None) == OUT_OF_ORDER

    server.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)
    hung = show(member)
    server.process.send_signal(signal.SIGCONT)
    assert hung == OUT_OF_ORDER
    server.stop()
    assert show(member) == OUT_OF_ORDER
    server.start()
    eventually(lambda: show(member) == "SHUT: Step back, and come again.")
    show.leave()
    assert show(member) == OPEN
    server.admin.RevokeToken(name="front")
    assert show(member) == OUT_OF_ORDER


def test_it_trusts_only_the_given_ca(new_server, new_door):
    server, other = (new_server("--tls-name", "localhost").start() for _ in range(2))
    ca = server.data_dir / "tls/ca.crt"
    server.admin.channel = server.connect(grpc.ssl_channel_credentials(ca.read_bytes()))
    member = crop(MEMBER, "door")
    assert new_door(server, "--ca", ca)(member) == OPEN
    assert new_door(server, "--ca", other.data_dir / "tls/ca.crt")(member) == OUT_OF_ORDER


def test_it_speaks_plaintext_only_to_loopback(new_server, new_door, capfd):
    server = new_server().start()
    # This too leads to the test's own server.
    show = new_door(server, "--server", f"0.0.0.0:{server.port}")
    assert show(crop(MEMBER, "door")) == OUT_OF_ORDER
    assert "speaks TLS" in capfd.readouterr().err


@sqlite_only
def test_the_desk_sees_refusals_and_those_that_it_missed(site, tmp_path):
    door, auditor = site.new_token("front", "DOOR"), site.new_token("desk", "AUDITOR")

    @contextlib.contextmanager
    def desk():
        with subprocess.Popen(
            [sys.executable, ROOT / "examples/security_desk.py", tmp_path / "cursor"],
            env=ENVIRONMENT
            | {"LINTEL_SERVER_ADDRESS": site.address, "LINTEL_TOKEN": auditor.token},
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                assert process.stdout.readline().startswith("Watching.")
                yield process.stdout
            finally:
                process.kill()

    with desk() as lines:
        assert admitted(door, MEMBER) and not admitted(door, "stranger")
        assert lines.readline().endswith("front refused somebody: NO_MATCH\n")
    site.admin.SuspendPerson(gallery_id="site", person_id=MEMBER)
    assert not admitted(door, MEMBER)
    with desk() as lines:
        assert any(line.endswith(f"refused '{MEMBER}': NOT_PERMITTED\n") for line in lines)
