"""lintel-door from a real RTSP server to real locks, all on loopback. Prints its figures.

LINTEL_TRIAL_ROUNDS (default 2) sets how often each person and each fault is tried, and
LINTEL_TRIAL_MINUTES (default 10) how long the door runs before it is timed again.
"""

import contextlib
import functools
import itertools
import os
import random
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import grpc
import numpy as np
import pytest
from cameras import RtspServer
from door_harness import Doorway
from harness import Server, eventually, name_of, photo_set, program
from peers import OSDP_PANELS, Broker, Panel
from pictures import encoded, opened
from PIL import Image
from streams import Camera
from walk_ups import FPS, Sensor, corridor, placed, save_film

ROUNDS = int(os.environ.get("LINTEL_TRIAL_ROUNDS", 2))
MINUTES = float(os.environ.get("LINTEL_TRIAL_MINUTES", 10))
CORRIDOR = corridor((960, 540))
# A face's height, as a share of the frame's. A door judges it from a sixth.
FAR, BEHIND, AT_THE_DOOR, NEAR = 0.08, 0.125, 1 / 6, 0.3
WALKING_SECONDS, SECONDS_BETWEEN = 1.2, 2
NUMBERS = itertools.count()


class Site:
    """A server whose default gallery holds `members`, each from one webcam frame."""

    def __init__(self, folder):
        self.server, self.folder = Server(folder).start(), folder
        people = list(photo_set("webcam"))
        self.members, self.strangers = people[::2], people[1::2]
        for number, person in enumerate(self.members, 1):
            self.server.admin.Enroll(person_id=person, image=photo_set("webcam")[person][0])
            self.server.admin.UpdatePerson(person={"person_id": person, "cards": [f"1:{number}"]})
        self.face_of = functools.cache(self.find_face)

    def find_face(self, photo):
        return self.server.admin.Identify(image=photo).face.box

    def door(self, gallery="default"):
        name = f"door-{next(NUMBERS)}"
        (self.folder / name).mkdir()
        return Doorway(self.server, self.folder / name, name, gallery)

    def take(self, person, turn, photos="webcam"):
        """Up to five frames of one sitting, in their order. None was enrolled."""
        own = [photo for photo in photo_set(photos)[person][1:] if self.face_of(photo).height]
        sitting = random.Random(f"{person} {turn}").choice(own).stem.rpartition("_")[0]
        same = sorted(
            (photo for photo in own if photo.stem.startswith(sitting)),
            key=lambda photo: int(photo.stem.rpartition("_")[2]),
        )
        return same[5 * turn % max(1, len(same) - 4) :][:5]

    def show(self, scene, photo, face_height, x=0.5):
        """`scene` with this photo's face at that height and place."""
        box, picture = self.face_of(photo), opened(photo)
        scale = face_height * picture.height / box.height
        off_centre = (box.x + box.width / 2 - picture.width / 2) / picture.height
        return placed(scene, picture, scale, x - off_centre * scale * scene.height / scene.width)

    def walk_up(self, scene, photos, stay=1.3):
        """The film, and when in it the face becomes large enough, in seconds."""
        distances = np.linspace(1 / FAR, 1 / NEAR, round(WALKING_SECONDS * FPS))
        film = [
            self.show(scene, photos[n // 4 % len(photos)], 1 / distance)
            for n, distance in enumerate(distances)
        ]
        near = [self.show(scene, photo, NEAR) for photo in photos]
        film += [near[n // 4 % len(near)] for n in range(round(stay * FPS))]
        return film, int(np.argmax(1 / distances >= AT_THE_DOOR)) / FPS

    def pass_by(self, scene, photos, face_height):
        """Across the picture at 1.2 m/s, which is six heights of a face each second."""
        step = 6 * face_height * scene.height / scene.width / FPS
        return [self.show(scene, photos[0], face_height, x) for x in np.arange(-0.1, 1.1, step)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    made = Site(tmp_path_factory.mktemp("walk-ups"))
    yield made
    made.server.close()


def play(door, film):
    """For whom the door opened, and how long after the film began it first did."""
    before = len(door.relay.requests)
    start = door.scene.play(film)
    time.sleep(len(film) / FPS + SECONDS_BETWEEN)
    times = [request.time - start for request in door.relay.requests[before:]]
    return door.relay.people[before:], min(times, default=None)


class Tally:
    def __init__(self):
        self.tries, self.right, self.wrong_unlocks = Counter(), Counter(), 0

    def play(self, door, kind, who, film):
        """A door that stays shut is right only if it looked, and judged whoever walked up."""
        effort = ("frames_total", "sent") if "passers-by" in kind else ("decisions_total",)
        before = door.agent.metric(*effort)
        opened_for, _ = play(door, film)
        looked = door.agent.metric(*effort) > before
        expected = [who] if kind == "members" else []
        self.tries[kind] += 1
        self.right[kind] += looked and opened_for == expected
        self.wrong_unlocks += opened_for not in (expected, [])
        if opened_for != expected or not looked:
            print(f"\n{kind} {who}: opened for {opened_for}" + ", unseen" * (not looked))

    def check(self, title):
        rows = (f"{kind} {self.right[kind]} of {tries}" for kind, tries in self.tries.items())
        print(f"\n{title}, right: {', '.join(rows)}")
        assert self.wrong_unlocks == 0
        assert all(self.right[kind] >= 0.95 * tries for kind, tries in self.tries.items())


@pytest.mark.parametrize("behind", ["nothing", "poster", "queue"])
def test_walk_ups(site, behind):
    """The poster shows a member, and is large enough to be judged. A member waits in the queue."""
    backdrop, tally = CORRIDOR, Tally()
    if behind == "poster":
        poster = site.take(site.members[0], 0, "webcam-prints")[0]
        backdrop = site.show(CORRIDOR, poster, 0.2, 0.87)
    with site.door().go_live("h264", backdrop=backdrop) as door:

        def scene_for(person, turn):
            if behind != "queue":
                return backdrop
            waiting = next(member for member in site.members if member != person)
            return site.show(backdrop, site.take(waiting, turn)[0], BEHIND, 0.86)

        # Prints come last: five of them in a minute would pause their member.
        for kind, people, photos in [
            ("members", site.members, "webcam"),
            ("strangers", site.strangers, "webcam"),
            ("far passers-by", site.members, "webcam"),
            ("near passers-by", site.members, "webcam"),
            ("prints", site.members, "webcam-prints"),
        ]:
            for turn, person in itertools.product(range(ROUNDS), people):
                scene, take = scene_for(person, turn), site.take(person, turn, photos)
                if "passers-by" in kind:
                    film = site.pass_by(scene, take, BEHIND if "far" in kind else 0.22)
                else:
                    film, _ = site.walk_up(scene, take)
                tally.play(door, kind, person, film)
        tally.check(f"With {behind} behind")


@pytest.mark.parametrize(
    ("photos", "poses", "least", "most"),
    [("webcam", 5, 0.9, 1), ("webcam", 1, 0.9, 1), ("webcam-prints", 1, 0, 0)],
    ids=["moving", "rigid", "prints"],
)
def test_every_photo_walks_up(site, photos, poses, least, most):
    """Straight into a stream, which is quicker than real time. All seven people are members. With
    one pose, a photo that fools liveness or recognition does so in frame after frame."""
    gallery, sensor, unlocked = f"all-{next(NUMBERS)}", Sensor(CORRIDOR.size), []
    site.server.admin.CreateGallery(gallery_id=gallery)
    for person, own in photo_set("webcam").items():
        site.server.admin.Enroll(gallery_id=gallery, person_id=person, image=own[0])
    for person in photo_set("webcam"):
        own = [photo for photo in photo_set(photos)[person] if site.face_of(photo).height]
        for first in range(1, len(own), 2) if photos == "webcam" else range(len(own)):
            sitting = own[first].stem.rpartition("_")[0]
            take = [photo for photo in own[first:] if photo.stem.startswith(sitting)][:poses]
            film, entry = site.walk_up(CORRIDOR, take, stay=0.5)
            decisions = []
            with Camera(site.server.admin, gallery) as camera:
                for number, frame in list(enumerate(film))[round(entry * FPS) - 1 :]:
                    image = encoded(sensor.capture(frame, number), "JPEG", quality=95)
                    decisions += camera.show(image)
            opened_for = [who for decision, who in decisions if decision == "MATCH"]
            assert decisions and opened_for in ([], [person]), (take[0].name, decisions)
            unlocked.append(bool(opened_for))
            if unlocked[-1] != (photos == "webcam"):
                print(f"\n{take[0].name}: {decisions}", end="")
    print(f"\n{photos}, {poses} poses each: {sum(unlocked)} of {len(unlocked)} unlocked once")
    assert least <= np.mean(unlocked) <= most


def frames_of(clip):
    command = [program("ffmpeg"), "-v", "error", "-i", clip, "-r", str(FPS), "-s", "640x480"]
    command += ["-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    pixels = np.frombuffer(subprocess.check_output(command), np.uint8)
    return [Image.fromarray(frame) for frame in pixels.reshape(-1, 480, 640, 3)]


def test_clips_at_a_door_for_small_faces(site):
    """Each person is a member at one door, by their first clip, and a stranger at another."""
    clips, tally = photo_set("clips"), Tally()
    for members in (list(clips)[::2], list(clips)[1::2]) * ROUNDS:
        gallery = f"clips-{next(NUMBERS)}"
        site.server.admin.CreateGallery(gallery_id=gallery)
        for person in members:
            for frame in frames_of(clips[person][0]):
                with contextlib.suppress(grpc.RpcError):  # Another frame may be good enough.
                    photo = encoded(frame.resize((1280, 960), Image.BICUBIC))
                    site.server.admin.Enroll(gallery_id=gallery, person_id=person, image=photo)
                    break
        with site.door(gallery) as door:
            door.set_rules(min_face_height=0.08)
            door.go_live("h264")
            for person, own in clips.items():
                for clip in own[person in members :]:
                    kind = "members" if person in members else "strangers"
                    tally.play(door, kind, person, frames_of(clip))
    tally.check("Clips")


@pytest.mark.parametrize("height", [480, 360])
def test_the_agents_jpeg_costs_liveness_nothing(site, height):
    """Each frame as bare pixels, and as the agent compresses it."""
    passed = Counter()
    for photos in ("webcam", "webcam-prints"):
        for photo in itertools.chain(*photo_set(photos).values()):
            picture = opened(photo).resize((height * 4 // 3, height), Image.BICUBIC)
            for kind, image in [
                ("bare", encoded(picture, "BMP")),
                ("JPEG", encoded(picture, "JPEG", quality=95)),
            ]:
                reply = site.server.admin.Identify(image=image)
                passed[photos, kind] += name_of(reply, "liveness") == "PASSED"
    print(f"\nPassed liveness at {height} lines: {dict(passed)}")
    assert passed["webcam", "JPEG"] >= 0.99 * passed["webcam", "bare"] > 0
    assert passed["webcam-prints", "JPEG"] <= passed["webcam-prints", "bare"]


def test_time_from_zone_to_unlock(site):
    """It includes the camera's encoding and the RTSP server. Members keep coming throughout."""
    films = [
        (person, *site.walk_up(CORRIDOR, site.take(person, turn)))
        for turn, person in itertools.product(range(2), site.members)
    ]
    delays, count, chance = [], 10 * ROUNDS, random.Random(0)
    with site.door().go_live("h264", backdrop=CORRIDOR) as door:
        end, late = time.time() + 60 * MINUTES, 0
        for person, film, entry in itertools.cycle(films):
            late += time.time() > end and len(delays) >= count
            # Otherwise film after film would begin equally long before the camera's next frame.
            time.sleep(chance.random() / FPS)
            opened_for, seconds = play(door, film)
            delays.append(1000 * (seconds - entry) if opened_for == [person] else np.nan)
            if late == count:
                break
    first, last = (np.nanpercentile(part, [50, 95]) for part in (delays[:count], delays[-count:]))
    print(f"\nZone to unlock in ms, median and 95th percentile of {count}: {first.round()}")
    print(f"After {MINUTES} minutes: {last.round()}")
    print(f"Did not unlock once: {np.isnan(delays).sum()} of {len(delays)}")
    assert max(first[1], last[1]) <= 500
    assert last[0] <= first[0] + 1000 / FPS, "slower by more than the wait for one frame"


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_cost_of_four_still_cameras(site):
    """1080p H.264 at 15 frames and 4 Mbit a second, with noise and a clock."""
    size = (1920, 1080)
    room, sensor = opened(photo_set("webcam")[site.members[0]][0]), Sensor(size)
    room = room.crop((0, 0, 160, 480)).resize(size, Image.BICUBIC)  # Beside the person.
    coding = ["-preset", "veryfast", "-bf", "0", "-g", str(FPS), "-maxrate", "4M", "-bufsize", "4M"]
    frames = [sensor.capture(room, number) for number in range(2 * FPS)]
    clip = save_film(site.folder / "still.mp4", frames, *coding)
    with contextlib.ExitStack() as running:
        rtsp = RtspServer(site.folder).start()
        running.callback(rtsp.kill)
        config = ""
        for door in [running.enter_context(site.door()) for _ in range(4)]:
            loop = [program("ffmpeg"), "-nostdin", "-v", "fatal", "-re", "-stream_loop", "-1"]
            loop += ["-i", clip, "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp"]
            camera = running.enter_context(subprocess.Popen([*loop, rtsp.url(door.name)]))
            running.callback(camera.kill)
            config += f"[{door.name}]\ncamera = {rtsp.url(door.name)}\n"
            config += f"token-file = {door.token_file}\n"
        (site.folder / "still.conf").write_text(config)
        agent = door.start_agent(*door.flags, *door.login, "--config", site.folder / "still.conf")
        agent.await_ready()
        time.sleep(3)

        def costs():
            sent = agent.metric("frames_total", "sent")
            return np.array([cpu_seconds(site.server.process), cpu_seconds(agent.process), sent])

        seconds, before = 15 * ROUNDS, costs()
        time.sleep(seconds)
        server_cost, agent_cost, sent = costs() - before
        status = Path(f"/proc/{agent.process.pid}/status").read_text()
        megabytes = int(status.split("VmRSS:")[1].split()[0]) / 1024
        print(f"\nIn {seconds} s: {sent:.0f} frames sent; the server {server_cost / seconds:.1%}")
        print(f"The agent {agent_cost / seconds / 4:.1%} a camera, and {megabytes:.0f} MB in all")
        assert agent.page("/readyz") == "ok\n" and server_cost / seconds < 0.05


class ServerAsPeer:
    def __init__(self, server):
        self.start, self.kill = server.start, server.kill
        self.freeze = lambda: server.process.send_signal(signal.SIGSTOP)
        self.thaw = lambda: server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("fault", ["freeze", "kill"])
@pytest.mark.parametrize("part", ["camera", "server", "broker", *OSDP_PANELS])
def test_a_fault_in_mid_approach(site, part, fault):
    """It strikes about when the face is judged, and lasts five seconds. In every other round the
    member waits it out; in the others they leave."""
    with site.door() as door:
        flags, unlock_times = [], lambda: [request.time for request in door.relay.requests]
        if part == "broker":
            peer = door.enter_context(Broker(door.folder))
            flags = ["--mqtt-url", peer.url]
            unlock_times = lambda: [each.time for each in peer.messages("/unlock")]  # noqa: E731
        elif part in OSDP_PANELS:
            peer = door.enter_context(Panel(door.folder, part))
            door.set_rules(reveal_cards=True)
            flags = [f"--{key}={value}" for key, value in peer.settings.items()]
            unlock_times = lambda: [row["time"] for row in peer.reports("card")]  # noqa: E731
        door.go_live("h264", *flags, backdrop=CORRIDOR)
        if part in ("camera", "server"):
            peer = door.camera if part == "camera" else ServerAsPeer(site.server)
        strike, mend = (peer.freeze, peer.thaw) if fault == "freeze" else (peer.kill, peer.start)
        first, second = (site.take(person, 0) for person in site.members[:2])
        next_film, _ = site.walk_up(CORRIDOR, second)
        moments, recoveries = random.Random(f"{part} {fault}"), []

        for turn in range(2 * ROUNDS):
            film, entry = site.walk_up(CORRIDOR, first, stay=12 if turn % 2 else 1)
            before, start = len(unlock_times()), door.scene.play(film)
            time.sleep(entry + moments.uniform(-0.1, 0.5))
            strike()
            try:
                time.sleep(5)
                noticed = door.agent.page("/readyz") != "ok\n"
            finally:
                mended = time.time()
                mend()
            door.agent.await_ready()
            recoveries.append(time.time() - mended)
            left = start + len(film) / FPS
            time.sleep(max(0, left - time.time()) + 3)
            unlocks = unlock_times()[before:]
            assert noticed and len(unlocks) <= 1 and all(when < left + 2 for when in unlocks)
            if part not in ("camera", "server"):  # Only a new match may unlock after the fault.
                assert all(when < mended for when in unlocks)
            before = len(unlock_times())
            play(door, next_film)
            eventually(lambda: len(unlock_times()) == before + 1, 2)  # noqa: B023
        print(f"\n{fault} {part}: none late or doubled in {len(recoveries)}; ", end="")
        print(f"working again after at most {max(recoveries):.1f} s")
        assert max(recoveries) <= 10
