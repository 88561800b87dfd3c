import contextlib
import re
import select
import socket
import struct
import threading
import time
from datetime import datetime
from urllib.parse import quote

import pytest
from lock_driver import AWKWARD, Locks, refusal_of, secret_file
from peers import Broker, self_signed, wait_for


def availability(broker):
    return [message.payload for message in broker.messages("/availability")][-1:]


def test_an_unlock_is_published_once_unretained_with_peoples_text_intact(tmp_path):
    with Broker(tmp_path) as broker:
        with Locks({"mqtt-url": broker.url}, door=AWKWARD) as locks:
            assert locks.unlock(display_name=AWKWARD, cards=["31337"]) is None
            locks.notify(unlocked=True)
            locks.notify(decision="NO_MATCH", reason="UNKNOWN_FACE", person_id="")
        wait_for(lambda: availability(broker) == ["offline"])

    door = f"lintel/{quote(AWKWARD, safe='')}"
    (unlock,) = broker.messages("/unlock")
    assert (unlock.topic, unlock.qos, unlock.retained) == (f"{door}/unlock", 0, False)
    assert (unlock.json["door"], unlock.json["display_name"]) == (AWKWARD, AWKWARD)
    assert "31337" not in unlock.payload
    decided, expires = (datetime.fromisoformat(unlock.json[key]) for key in ("time", "expires_at"))
    assert (expires - decided).total_seconds() == pytest.approx(2, abs=0.2)
    decisions = [message.json for message in broker.messages("/decision")]
    assert [(each["event_type"], each["unlocked"]) for each in decisions] == [
        ("match", True),
        ("refusal", False),
    ]
    states = [(each.payload, each.retained) for each in broker.messages("/availability")]
    assert states == [("online", True), ("offline", True)]

    for entity, events in [("unlock", [unlock.json]), ("decision", decisions)]:
        (config,) = broker.messages(f"/{entity}/config")
        assert re.fullmatch(rf"homeassistant/event/[a-z0-9]+/{entity}/config", config.topic)
        assert config.retained
        assert config.json["state_topic"] == f"{door}/{entity}"
        assert config.json["availability_topic"] == f"{door}/availability"
        assert config.json["event_types"] == [event["event_type"] for event in events]
        assert config.json["device"]["name"] == AWKWARD


def test_no_unlock_is_late_or_doubled_when_the_broker_freezes_or_dies(tmp_path):
    with Broker(tmp_path) as broker, Locks({"mqtt-url": broker.url}) as locks:
        faults = [
            (broker.freeze, broker.thaw, None),
            (broker.freeze, broker.thaw, "does not answer"),
            (broker.kill, broker.start, "No connection"),
        ]
        for number, (fail, mend, symptom) in enumerate(faults):
            locks.wait_until_healthy()
            fail()
            assert "dropped" in locks.unlock(event_id="late", milliseconds=400)
            if symptom:  # Otherwise it is back before the connection is given up.
                locks.wait_for_fault(symptom)
                time.sleep(1.2)  # A new connection now waits in a frozen broker's backlog.
            mend()
            locks.wait_until_healthy()
            assert locks.unlock(event_id=str(number)) is None
            wait_for(lambda: len(broker.messages("/unlock")) > number)  # noqa: B023
            wait_for(lambda: availability(broker) == ["online"])
        assert [each.json["event_id"] for each in broker.messages("/unlock")] == ["0", "1", "2"]
        assert broker.unlocks_received() == 3
        locks.kill()
        wait_for(lambda: availability(broker) == ["offline"])


def carry_until_the_unlock(listener, broker):
    """A network on which the broker freezes just before an unlock reaches it."""
    with listener.accept()[0] as door, socket.create_connection(("127.0.0.1", broker.port)) as far:
        far.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with contextlib.suppress(ConnectionResetError):  # Closing passes the door's reset on.
            while sources := select.select([door, far], [], [], 10)[0]:
                message = sources[0].recv(65536)
                assert message, "The door must reset the connection, and not close it"
                if b"too-late" in message:
                    broker.freeze()
                (far if sources[0] is door else door).sendall(message)


def test_a_broker_that_freezes_as_an_unlock_arrives_does_not_pass_it_on(tmp_path):
    with Broker(tmp_path) as broker, socket.create_server(("127.0.0.1", 0)) as listener:
        network = threading.Thread(target=carry_until_the_unlock, args=[listener, broker])
        network.start()
        with Locks({"mqtt-url": f"mqtt://127.0.0.1:{listener.getsockname()[1]}"}) as locks:
            locks.wait_until_healthy()
            assert "sent once" in locks.unlock(event_id="too-late", milliseconds=1000)
            network.join()
            listener.close()
        broker.thaw()
        wait_for(lambda: availability(broker) == ["offline"])
        assert broker.unlocks_received() == 0


def test_tls_and_a_password(tmp_path):
    certificate, other = self_signed(tmp_path, "broker"), self_signed(tmp_path, "other")
    with Broker(tmp_path, password="hunter2", certificate=certificate) as broker:
        settings = {
            "mqtt-url": broker.url,
            "mqtt-ca-file": certificate,
            "mqtt-username": "door",
            "mqtt-password-file": secret_file(tmp_path, "hunter2"),
        }
        for change, symptom in [
            ({"mqtt-ca-file": other}, "certificate"),
            ({"mqtt-ca-file": ""}, "certificate"),
            ({"mqtt-username": "other"}, "password"),
        ]:
            with Locks({**settings, **change}) as locks:
                assert "hunter2" not in locks.wait_for_fault(symptom)
        assert broker.messages() == []
        with Locks(settings) as locks:
            assert locks.unlock() is None
            broker.kill()
            locks.wait_for_fault("No connection")
            time.sleep(1.2)
            broker.start()
            locks.wait_until_healthy()
        assert broker.unlocks_received() == 1


def test_a_certificate_for_another_name_is_refused(tmp_path):
    certificate = self_signed(tmp_path, "broker", "DNS:other")
    with Broker(tmp_path, certificate=certificate) as broker:
        with Locks({"mqtt-url": broker.url, "mqtt-ca-file": certificate}) as locks:
            locks.wait_for_fault("certificate")
        assert broker.messages() == []


def test_a_user_who_may_not_write_is_told(tmp_path):
    with (
        Broker(tmp_path, acl="topic write other/#") as broker,
        Locks({"mqtt-url": broker.url}) as locks,
    ):
        locks.wait_for_fault("may write")
        assert "dropped" in locks.unlock(milliseconds=300)


def test_notice_only_under_another_topic(tmp_path):
    settings = {"mqtt-unlock": "no", "mqtt-discovery": "no", "mqtt-topic": "site/a"}
    with Broker(tmp_path) as broker, Locks({"mqtt-url": broker.url, **settings}) as locks:
        assert locks.unlock()
        locks.notify()
        wait_for(lambda: broker.messages("/decision"))
        assert [each.topic for each in broker.messages()] == [
            "site/a/front/availability",
            "site/a/front/decision",
        ]


def test_a_wrong_setting_is_refused(tmp_path):
    with Broker(tmp_path) as broker:
        for settings, words in [
            ({"mqtt-url": broker.url.replace("mqtt", "tcp")}, "mqtt://"),
            ({"mqtt-url": broker.url + "/doors"}, "mqtt-topic"),
            ({"mqtt-topic": "doors/#"}, "ASCII"),
            ({"mqtt-ca-file": self_signed(tmp_path, "ca")}, "mqtts://"),
            ({"mqtt-password-file": secret_file(tmp_path, "hunter2")}, "mqtt-username"),
        ]:
            assert words in refusal_of({"mqtt-url": broker.url, **settings})
