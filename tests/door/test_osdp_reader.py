import binascii
import os
import random
import select
import stat
import threading
import time
import tty

import pytest
from lock_driver import Locks, refusal_of, secret_file
from peers import OSDP_PANELS, Panel, wait_for, wiegand26

ACK_REPLY, NAK_REPLY, CARD_REPLY, SECURE_CHANNEL_NEEDED = 0x40, 0x41, 0x50, 6
each_panel = pytest.mark.parametrize("kind", OSDP_PANELS)


def reply_code(frame):
    frame = frame.lstrip(b"\xff")
    return frame[5 + (frame[5] if frame[4] & 8 else 0)]


def poll_once(panel, sequence, seconds=1):
    poll = bytes([0x53, 0, 8, 0, 4 | sequence, 0x60])
    os.write(panel.panel_end, poll + binascii.crc_hqx(poll, 0x1D0F).to_bytes(2, "little"))
    answered = select.select([panel.panel_end], [], [], seconds)[0]
    return os.read(panel.panel_end, 256) if answered else None


def poll_in_the_clear(panel, sequence):
    return wait_for(lambda: poll_once(panel, sequence))


@each_panel
def test_the_panel_reads_the_persons_card_and_never_a_wrong_one(tmp_path, kind):
    chance = random.Random(2)
    cards = [
        (255, 65535),
        (0, 0),
        *((chance.randrange(256), chance.randrange(65536)) for _ in range(5)),
    ]
    with (
        Panel(tmp_path, kind, address=7) as panel,
        Locks({**panel.settings, "osdp-address": 7, "osdp-facility": 1}) as locks,
    ):
        locks.wait_until_healthy()
        assert "reveal-cards" in locks.unlock(cards=[])
        for card in [
            "65536",
            "256:1",
            "-1",
            "+1",
            "1 ",
            "0x10",
            "1:2:3",
            ":1",
            "1:",
            str(2**64 + 1),
        ]:
            assert "up to 65535" in locks.unlock(cards=[card]), card
        assert locks.unlock(cards=["A7", "70000", "00001", "2"]) is None
        for facility, number in cards:
            assert locks.unlock(cards=[f"{facility}:{number}"]) is None
        wait_for(lambda: len(panel.cards()) > len(cards))
        assert panel.cards() == [
            "10000000100000000000000010",
            *(wiegand26(*card) for card in cards),
        ]


@pytest.mark.parametrize(
    ("settings", "cards", "bits"),
    [
        ({"osdp-card-format": 34}, ["65535:1"], "0" + "1" * 16 + "0" * 15 + "1" + "0"),
        # The one bit that is set counts towards both parities.
        ({"osdp-card-format": 37}, [str(2**17)], "1" + "0" * 17 + "1" + "0" * 17 + "0"),
        ({"osdp-card-format": "N64"}, [str(2**64), str(2**64 - 2)], "1" * 63 + "0"),
        ({"osdp-card-prefix": "hq-"}, ["1", "lab-2", "hq-4:3"], wiegand26(4, 3)),
    ],
)
def test_other_formats(tmp_path, settings, cards, bits):
    with Panel(tmp_path, "osdp") as panel, Locks({**panel.settings, **settings}) as locks:
        locks.wait_until_healthy()
        assert locks.unlock(cards=cards) is None
        assert wait_for(panel.cards) == [bits]


@each_panel
def test_no_card_is_late_or_doubled_when_the_panel_freezes_dies_or_is_unplugged(tmp_path, kind):
    with Panel(tmp_path, kind) as panel, Locks(panel.settings) as locks:
        locks.wait_until_healthy()
        faults = [
            (panel.freeze, panel.thaw),
            (panel.kill, panel.start),
            (panel.unplug, lambda: (panel.plug_in(), panel.start())),
        ]
        for number, (fail, mend) in enumerate(faults):
            fail()
            time.sleep(0.05)
            assert "dropped" in locks.unlock(cards=["666"], milliseconds=400)
            if fail == panel.freeze:
                locks.wait_for_fault("No panel is polling")
            mend()
            wait_for(lambda: locks.unlock(cards=[str(number)]) is None)  # noqa: B023
            locks.wait_until_healthy()
        wait_for(lambda: len(panel.cards()) >= len(faults))
        assert panel.cards() == [wiegand26(0, number) for number in range(len(faults))]


class NoisyCable:
    """Stands between a reader and its panel, and loses as many card replies as `to_lose` says."""

    def __init__(self, panel):
        self.panel_side = panel.reader_end
        self.reader_side, self.port = os.openpty()
        tty.setraw(self.port)
        self.settings = {**panel.settings, "osdp-port": os.ttyname(self.port)}
        self.to_lose, self.lost = 0, []
        self.done = threading.Event()
        self.thread = threading.Thread(target=self.carry)

    def carry(self):
        while not self.done.is_set():
            for source in select.select([self.panel_side, self.reader_side], [], [], 0.02)[0]:
                frame = os.read(source, 4096)
                if source == self.reader_side and self.to_lose and reply_code(frame) == CARD_REPLY:
                    self.to_lose -= 1
                    self.lost.append(frame)
                else:
                    os.write(self.panel_side + self.reader_side - source, frame)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.thread.join()
        os.close(self.reader_side)
        os.close(self.port)


def test_a_lost_card_is_repeated_on_request_but_not_after_its_deadline(tmp_path):
    with Panel(tmp_path) as panel, NoisyCable(panel) as cable, Locks(cable.settings) as locks:
        locks.wait_until_healthy()
        cable.to_lose = 1
        assert locks.unlock(cards=["1"], milliseconds=4000) is None
        assert len(cable.lost) == 1

        cable.to_lose = 1000
        locks.send(do="unlock", cards=["666"], milliseconds=1500)
        wait_for(lambda: len(cable.lost) >= 2)
        panel.freeze()
        assert "not acknowledged" in locks.receive()
        cable.to_lose = 0
        panel.thaw()
        wait_for(lambda: locks.unlock(cards=["2"]) is None)
        wait_for(lambda: len(panel.cards()) >= 2)
        assert panel.cards() == [wiegand26(0, 1), wiegand26(0, 2)]


@pytest.mark.parametrize("install", [False, True])
def test_a_panel_without_secure_channel_gets_no_card(tmp_path, install):
    panel = Panel(tmp_path, install=install)  # Only its cable: the polls are written here.
    with Locks({**panel.settings, "osdp-install": "yes"}) as locks:
        locks.wait_for_fault("No panel")
        locks.send(do="unlock", cards=["1"], milliseconds=500)
        for sequence in [0, 1, 2, 3, 1, 2]:
            assert reply_code(poll_in_the_clear(panel, sequence)) == (
                ACK_REPLY if install else NAK_REPLY
            )
            time.sleep(0.05)
        assert "Secure Channel" in locks.receive()
    panel.unplug()


@each_panel
def test_a_panel_with_another_key_gets_no_card_and_cannot_install_its_own(tmp_path, kind):
    with Panel(tmp_path, kind, install=True) as panel:
        panel.key_file.write_text("ab" * 16)
        with Locks({**panel.settings, "osdp-install": "yes"}) as locks:
            locks.wait_for_fault("osdp-key-file")
            assert "dropped" in locks.unlock(cards=["1"], milliseconds=700)
        assert (panel.cards(), panel.key_file.read_text()) == ([], "ab" * 16)


@each_panel
def test_the_panel_installs_its_key_which_then_outlasts_a_restart(tmp_path, kind):
    with Panel(tmp_path, kind, install=True) as panel:
        for settings in [{"osdp-install": "yes"}, {}]:
            with Locks({**panel.settings, **settings}) as locks:
                locks.wait_until_healthy()
                assert locks.unlock(cards=["1"]) is None
            assert panel.key_file.read_text() == panel.key + "\n"
        assert stat.S_IMODE(panel.key_file.stat().st_mode) == 0o600
        assert panel.cards() == [wiegand26(0, 1)] * 2


@pytest.mark.parametrize("sequence", [1, 2, 3])
def test_a_new_reader_falls_in_step_and_skips_commands_that_are_stale(tmp_path, sequence):
    panel = Panel(tmp_path)
    with Locks(panel.settings) as locks:
        locks.wait_for_fault("No panel")
        reply = poll_in_the_clear(panel, sequence)
        assert (reply[4] & 3, reply[5], reply[6]) == (sequence, NAK_REPLY, SECURE_CHANNEL_NEEDED)
        locks.freeze()
        assert poll_once(panel, sequence % 3 + 1, seconds=0.3) is None
        locks.thaw()
        assert not select.select([panel.panel_end], [], [], 0.2)[0]
    panel.unplug()


def test_each_run_has_new_nonces_and_a_port_serves_one_door(tmp_path):
    with Panel(tmp_path, "osdp") as panel:
        for _ in range(2):
            with Locks(panel.settings) as locks:
                locks.wait_until_healthy()
                with Locks(panel.settings) as second:
                    second.wait_for_fault("in use")
        nonces = [row["nonce"] for row in panel.reports("nonce")]
        assert len(set(nonces)) == len(nonces) >= 2


@pytest.mark.parametrize(
    ("key", "settings", "words"),
    [
        ("ab" * 16, {"osdp-key-file": ""}, "Secure Channel"),
        ("ab" * 15, {}, "32 hex digits"),
        ("00" * 16, {}, "published key"),
        ("303132333435363738393A3B3C3D3E3F", {}, "published key"),
        ("ab" * 16, {"osdp-address": 127}, "0 to 126"),
        ("ab" * 16, {"osdp-baud": 14400}, "19200"),
        ("ab" * 16, {"osdp-facility": 256}, "0 to 255"),
        *(
            ("ab" * 16, {"osdp-card-format": bad}, "layout")
            for bad in ["27", "N65", "N272", "PN8", "F8", "P"]
        ),
    ],
)
def test_a_wrong_setting_is_refused(tmp_path, key, settings, words):
    base = {"osdp-port": tmp_path / "port", "osdp-key-file": secret_file(tmp_path, key)}
    error = refusal_of({**base, **settings})
    assert words in error
    assert key not in error
