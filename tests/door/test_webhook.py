import base64
import hmac
import json

from lock_driver import AWKWARD, Locks, refusal_of, secret_file
from peers import Relay, wait_for

KEY = bytes(range(32))


def settings_for(receiver, folder, secret="whsec_" + base64.b64encode(KEY).decode()):  # noqa: B008
    return {
        "webhook-url": receiver.url + "/hook?site=1",
        "webhook-secret-file": secret_file(folder, secret),
    }


def events(receiver):
    return [json.loads(request.body)["data"]["event_id"] for request in receiver.requests]


def test_a_notice_is_signed_and_even_the_last_is_sent(tmp_path):
    with Relay() as receiver, Locks(settings_for(receiver, tmp_path)) as locks:
        assert "only gives notice" in locks.unlock()
        locks.notify(display_name=AWKWARD, cards=["31337"], unlocked=True)
    # A notice that was under way at the stop is sent again, under the same id.
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 1
    request = receiver.requests[-1]
    id_, timestamp, signature = (
        request.headers[f"webhook-{part}"] for part in ("id", "timestamp", "signature")
    )
    mac = hmac.digest(KEY, f"{id_}.{timestamp}.".encode() + request.body, "sha256")
    assert signature == "v1," + base64.b64encode(mac).decode()
    assert abs(int(timestamp) - request.time) < 5
    assert (request.method, request.target) == ("POST", "/hook?site=1")
    data = json.loads(request.body)["data"]
    assert (data["display_name"], data["unlocked"]) == (AWKWARD, True)
    assert b"31337" not in request.body


def test_a_busy_receiver_is_tried_again_and_a_refusal_is_final(tmp_path):
    statuses = iter([503, 200, 400, 200])
    with (
        Relay(lambda _: (next(statuses), b"")) as receiver,
        Locks(settings_for(receiver, tmp_path)) as locks,
    ):
        locks.notify(event_id="a")
        locks.notify(event_id="b")
        locks.wait_for_fault("400")
        locks.notify(event_id="c")
        locks.wait_until_healthy()
    assert events(receiver) == ["a", "a", "b", "c"]
    first, again, other, _ = (request.headers["webhook-id"] for request in receiver.requests)
    assert first == again != other


def test_a_receiver_that_is_away_holds_up_nothing_and_gets_the_newest(tmp_path):
    with Relay() as receiver:
        receiver.kill()
        with Locks(settings_for(receiver, tmp_path)) as locks:
            for number in range(300):
                locks.notify(event_id=str(number))
            locks.wait_for_fault("No reply")
            receiver.start()
            wait_for(lambda: "299" in events(receiver), 30)
    assert events(receiver) == [str(number) for number in range(300 - 256, 300)]


def test_a_secret_is_needed(tmp_path):
    with Relay() as receiver:
        assert "whsec_" in refusal_of({"webhook-url": receiver.url})
        for secret in ["hunter2" * 8, "whsec_c2hvcnQ="]:
            assert "whsec_" in refusal_of(settings_for(receiver, tmp_path, secret))
