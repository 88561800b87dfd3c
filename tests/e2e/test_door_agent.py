"""lintel-door from camera to lock, with the real server, an RTSP server and ffmpeg."""

import itertools
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from cameras import PASSWORD, UsbCamera
from door_harness import Doorway
from harness import BIN, Server, eventually, free_port, photo_set
from peers import Relay, self_signed
from pictures import opened
from PIL import Image
from walk_ups import FPS, corridor, nobody, placed, save_film, standing

ANN, BOB, STRANGER = "0008", "0010", "0012"
DOOR_NUMBERS = itertools.count()
live = pytest.mark.slow  # Under a sanitizer, frames would come too late to unlock.


def visit(person, seconds=60, photos="webcam"):
    return standing(photo_set(photos)[person][1:4], seconds)


@pytest.fixture(scope="module")
def site(models, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("doors")).start()
    for person in (ANN, BOB):
        server.admin.Enroll(person_id=person, image=photo_set("webcam")[person][0])
    yield server
    server.close()


@pytest.fixture
def door(site, tmp_path):
    with Doorway(site, tmp_path, f"door-{next(DOOR_NUMBERS)}") as doorway:
        yield doorway


def admit(door, person):
    """Lets a member come and stay, and waits for their unlock."""
    before = door.relay.people
    door.scene.play(visit(person))
    eventually(lambda: door.relay.people != before, 10)
    assert door.relay.people == [*before, person]


@live
def test_a_file_plays_at_its_own_pace_and_unlocks_once_for_each_approach(door):
    gap = nobody(0.5)
    film = [*gap, *visit(ANN, 2), *nobody(3), *visit(ANN, 2), *gap, *visit(STRANGER, 2), *gap]
    film += [*visit(BOB, 1, "webcam-prints"), *gap, *visit(BOB, 2)]
    clip = save_film(door.folder / "a day: 1.mp4", film)
    start = time.monotonic()
    done = door.run("--camera", clip.name)
    assert done.returncode == 0 and time.monotonic() - start > len(film) / FPS - 0.1, done.stderr
    assert door.relay.people == [ANN, ANN, BOB], done.stderr
    assert "NO_MATCH UNKNOWN_FACE" in done.stderr and "NOT_LIVE" in done.stderr


@live
def test_the_end_of_a_file_decides_the_approach_under_way(door):
    clip = save_film(door.folder / "brief.mkv", nobody(0.5) + visit(ANN)[:2])
    assert door.run("--camera", clip).returncode == 0
    assert door.relay.people == [ANN]


@live
@pytest.mark.parametrize("kind", ["h264", "h265", "mjpeg"])
def test_a_camera_unlocks_for_a_member_and_keeps_its_password(door, kind):
    agent = door.go_live(kind).agent
    admit(door, ANN)
    eventually(lambda: agent.metric("unlocks_total", "http", "delivered") == 1)
    arguments = Path(f"/proc/{agent.process.pid}/cmdline").read_text()
    assert "s3cr" in PASSWORD and "s3cr" not in arguments + agent.log() + agent.page("/metrics")
    assert ANN not in re.sub(r"audit event \S+", "", agent.log())


@live
def test_a_usb_camera_unlocks_also_after_it_was_unplugged(door):
    camera = UsbCamera(door.folder)
    agent = door.start_agent(*door.flags, "--camera", camera.device, env=camera.environment)
    for count, person in enumerate([ANN, BOB], 1):
        agent.await_down("camera")
        camera.show(corridor())
        agent.await_ready()
        camera.show(visit(person)[0])
        eventually(lambda: len(door.relay.people) == count, 10)  # noqa: B023
        camera.unplug()
    assert door.relay.people == [ANN, BOB]


@live
def test_noise_a_clock_and_motion_outside_the_zone_send_no_frames(door):
    door.set_rules(zone={"left": 0, "top": 0, "right": 0.3, "bottom": 1})
    agent = door.go_live("mjpeg").agent
    eventually(lambda: agent.metric("frames_total", "still"))
    sent = agent.metric("frames_total", "sent")
    photo = opened(photo_set("webcam")[ANN][1])
    door.scene.play([placed(corridor(), photo, 0.4, 0.75 + step / 200) for step in range(30)])
    time.sleep(3)
    assert agent.metric("frames_total", "sent") == sent
    # In the zone, so slowly that no frame differs from the one before by more than noise.
    arrived = placed(corridor(), photo, 0.4, 0.2)
    door.scene.play([Image.blend(corridor(), arrived, step / 75) for step in range(75)])
    eventually(lambda: agent.metric("frames_total", "sent") > sent, 5)


@live
def test_a_restarted_server_does_not_unlock_again_and_a_frozen_one_not_late(door):
    agent, server = door.go_live("mjpeg").agent, door.server
    admit(door, ANN)
    server.kill()
    agent.await_down("server")
    server.start()
    eventually(lambda: agent.metric("repeated_matches_total"), 10)

    server.process.send_signal(signal.SIGSTOP)
    try:
        door.scene.play(visit(BOB, 1.5))
        agent.await_down("server")
        time.sleep(1)
    finally:
        server.process.send_signal(signal.SIGCONT)
    agent.await_ready(10)
    time.sleep(2.5)
    assert door.relay.people == [ANN]
    admit(door, ANN)


@live
@pytest.mark.parametrize("kind", ["h264", "mjpeg"])
@pytest.mark.parametrize("frozen", ["camera", "agent"])
def test_frames_that_were_buffered_in_a_freeze_do_not_unlock(door, kind, frozen):
    agent = door.go_live(kind).agent
    door.camera.freeze() if frozen == "camera" else agent.process.send_signal(signal.SIGSTOP)
    door.scene.play(visit(ANN, 0.7))
    time.sleep(2.7)
    if frozen == "camera":
        agent.await_down("camera")
    door.camera.thaw() if frozen == "camera" else agent.process.send_signal(signal.SIGCONT)
    time.sleep(1)
    agent.await_ready(10)
    assert door.relay.people == []
    admit(door, BOB)


@live
def test_a_restarted_camera_does_not_unlock_again(door):
    agent = door.go_live("h264").agent
    admit(door, ANN)
    door.camera.kill()
    agent.await_down("camera")
    door.camera.start()
    eventually(lambda: agent.metric("repeated_matches_total"), 10)
    assert door.relay.people == [ANN]
    admit(door, BOB)


@live
def test_a_restarted_agent_does_not_unlock_again(door, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(door.folder))
    door.go_live("mjpeg")
    admit(door, ANN)
    (note,) = door.folder.glob("lintel-door-*/*")
    assert note.read_text() != ANN
    door.agent.kill()
    agent = door.start_agent(*door.flags, "--camera", door.camera.url, *door.login)
    eventually(lambda: agent.metric("repeated_matches_total"), 10)
    assert door.relay.people == [ANN]
    door.scene.leave()
    eventually(lambda: not note.exists(), 10)
    admit(door, ANN)


@live
def test_a_still_poster_that_passes_liveness_is_no_frozen_camera(door):
    agent = door.go_live("mjpeg").agent
    door.scene.stuck = visit(STRANGER)[0]
    eventually(lambda: agent.metric("picture_identical_seconds") > 9, 20)
    assert "UNKNOWN_FACE" in agent.log() and "repeats one picture" not in agent.log()


@live
def test_a_camera_that_repeats_one_picture_of_a_member_is_frozen(door):
    agent = door.go_live("mjpeg").agent
    door.scene.stuck = visit(BOB)[0]
    time.sleep(6)
    agent.await_down("camera")
    assert "repeats one picture" in agent.log()
    door.scene.stuck = None
    agent.await_ready(10)
    admit(door, ANN)


@live
def test_a_camera_that_froze_on_a_member_before_the_start_unlocks_nothing(door):
    door.start_camera("mjpeg")
    door.scene.stuck = visit(BOB)[0]
    agent = door.start_agent(*door.flags, "--camera", door.camera.url, *door.login)
    eventually(lambda: "has never changed" in agent.log())
    door.scene.stuck = None
    agent.await_ready(10)
    admit(door, ANN)
    assert door.relay.people == [ANN]


@live
def test_an_unlock_that_failed_is_not_tried_again(door):
    door.relay.status = 500
    # Three times, since a busy machine may skip all the frames of one short absence.
    film = [*nobody(0.3), *visit(ANN, 1), *[*nobody(0.5), *visit(ANN, 1)] * 3]
    done = door.run("--camera", save_film(door.folder / "again.mkv", film))
    assert door.relay.people == [ANN]
    assert "Dropped the unlock" in done.stderr and "No second unlock" in done.stderr


def test_a_wrong_password_is_named_and_never_shown(door):
    door.start_camera("h264")
    config = door.folder / "door.conf"
    config.write_text("camera = " + door.camera.url.replace("//", "//viewer:hunter2@"))
    agent = door.start_agent(*door.flags, "--config", config)
    eventually(lambda: "refuses the user or the password" in agent.log())
    agent.await_down("camera")
    assert "hunter2" not in agent.log()


def test_a_revoked_token_is_noticed_and_a_new_one_taken_up(door):
    agent = door.go_live("mjpeg").agent
    door.server.admin.RevokeToken(name=door.name)
    agent.await_down("server")
    door.token_file.write_text(door.server.new_token(door.name + "-again", "DOOR").token)
    agent.await_ready()


@pytest.mark.parametrize("trusted", [True, False])
def test_an_https_camera_is_asked_only_if_its_certificate_is_trusted(door, trusted):
    own, other = (self_signed(door.folder, name) for name in ("camera", "other"))
    with Relay(certificate=own) as camera:
        done = door.run(
            "check", "--camera", camera.url, "--camera-ca-file", own if trusted else other
        )
    assert "WRONG camera" in done.stdout and bool(camera.requests) == trusted


@pytest.mark.parametrize("trusted", [True, False])
def test_it_trusts_only_the_given_ca(new_server, tmp_path, trusted):
    server = new_server("--tls-name", "localhost").start()
    ca = server.data_dir / "tls/ca.crt" if trusted else self_signed(tmp_path, "other")
    command = [BIN / "lintel-door", "check", "--server", server.address, "--ca", ca]
    command += ["--token-file", server.token_file, "--camera", f"rtsp://127.0.0.1:{free_port()}/a"]
    report = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    assert ("It takes the token" if trusted else "TLS failed") in report


def test_two_agents_need_no_ports_of_their_own(door):
    clip = save_film(door.folder / "empty.mkv", nobody(3))
    command = [BIN / "lintel-door", *door.flags, "--camera", clip]
    agents = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    logs = [agent.communicate(timeout=60)[1] for agent in agents]
    assert [agent.returncode for agent in agents] == [0, 0], logs
    assert len({re.search(r"http://127\.0\.0\.1:(\d+)/metrics", log)[1] for log in logs}) == 2


@live
def test_one_config_file_runs_several_doors(door):
    for name, person in [("front", ANN), ("back", BOB)]:
        save_film(door.folder / f"{name}.mkv", nobody(0.3) + visit(person, 1.5))
    text = f"""# Both doors.
        server = {door.server.address}
        token-file = {door.token_file.name}   ; beside this file

        [front]
        camera = front.mkv
        unlock-url = {door.relay.unlock_url}+{{door}}

        [Hintertür 2]
        Camera="back.mkv"
        unlock-url = {door.relay.unlock_url}+{{door}}
    """
    config = door.folder / "doors.conf"
    config.write_text(text, "utf-8-sig", newline="\r\n")
    subprocess.run([BIN / "lintel-door", "--config", config], check=True, timeout=60)
    assert sorted(door.relay.people) == [f"{ANN}+front", f"{BOB}+Hintertür 2"]
