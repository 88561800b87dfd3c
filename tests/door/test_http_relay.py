import contextlib
import json
import random
import socket
import time
from datetime import datetime
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from lock_driver import AWKWARD, Locks, refusal_of, secret_file
from peers import Relay, self_signed, wait_for

PASSWORD = "hunter2 :@/"


@pytest.mark.parametrize("status", [200, 202, 204])
def test_a_url_alone_gets_one_get_for_an_unlock_and_none_for_health(status):
    with Relay(lambda _: (status, b"")) as relay, Locks({"unlock-url": relay.url}) as locks:
        locks.wait_until_healthy()
        locks.notify(decision="NO_MATCH")
        assert relay.requests == []
        assert locks.unlock() is None
        (request,) = relay.requests
        assert (request.method, request.target) == ("GET", "/")
        assert (
            0
            < datetime.fromisoformat(request.headers["Lintel-Expires"]).timestamp() - request.time
            <= 2
        )


def test_peoples_text_stays_text_in_the_url_and_the_body():
    chance = random.Random(1)
    texts = [AWKWARD, *("x" + "".join(chance.choices(AWKWARD + "\0\r😀", k=12)) for _ in range(30))]
    with Relay() as relay:
        settings = {
            "unlock-url": relay.url + "/{door}/{person}?card={card}&name={name}&id={event}",
            "unlock-body": '{"who": {"name": "{name}"}, "open": true}',
        }
        with Locks(settings, door="a/b") as locks:
            for text in texts:
                assert locks.unlock(person_id=text, display_name=text, cards=[text, "2"]) is None
            assert "reveal-cards" in locks.unlock(cards=[])
            assert "path" in locks.unlock(person_id="..", cards=["1"])
    for text, request in zip(texts, relay.requests, strict=True):
        url = urlsplit(request.target)
        assert [unquote(part) for part in url.path.split("/")] == ["", "a/b", text]
        assert parse_qs(url.query) == {"card": [text], "name": [text], "id": ["1"]}
        assert json.loads(request.body) == {"who": {"name": text}, "open": True}
        assert (request.method, request.headers["Content-Type"]) == ("POST", "application/json")


def test_redirects_and_proxies_are_not_followed():
    with Relay() as other, Relay(lambda _: (307, b"", {"Location": other.url})) as relay:
        proxies = {"http_proxy": other.url, "all_proxy": other.url, "no_proxy": "", "NO_PROXY": ""}
        with Locks({"unlock-url": relay.url, "unlock-method": "put"}, env=proxies) as locks:
            assert "307" in locks.unlock()
    assert [request.method for request in relay.requests] == ["PUT"]
    assert other.requests == []


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("auth", [None, "Basic", "MD5", "SHA-256"])
def test_an_unlock_is_sent_once_even_if_the_relay_hangs_up(tmp_path, auth, method):
    with Relay(auth=auth, password=PASSWORD) as relay:
        settings = {
            "unlock-url": relay.url,
            "unlock-method": method,
            "unlock-username": "admin",
            "unlock-password-file": secret_file(tmp_path, PASSWORD),
        }
        with Locks(settings) as locks:
            assert locks.unlock() is None
            assert len(relay.requests) == 1
            relay.answer = lambda _: None
            assert "No reply" in locks.unlock()
            assert len(relay.requests) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_password_file_may_be_saved_by_a_windows_editor(tmp_path, encoding):
    (tmp_path / "password").write_bytes(f"{PASSWORD}\r\n".encode(encoding))
    with Relay(auth="Basic", password=PASSWORD) as relay:
        login = {"unlock-username": "admin", "unlock-password-file": tmp_path / "password"}
        with Locks({"unlock-url": relay.url, **login}) as locks:
            assert locks.unlock() is None
    assert len(relay.requests) == 1


def test_a_password_in_the_url_works_and_stays_out_of_errors():
    with Relay(auth="MD5", password="hunter2@") as relay:
        url = relay.url.replace("//", "//admin:hunter2%40@") + "/hunter2?key=hunter2"
        with Locks({"unlock-url": url}) as locks:
            assert locks.unlock() is None
            relay.password = "other"
            refused = locks.unlock()
            relay.kill()
            errors = [refused, locks.unlock(), locks.health()]
    assert "401" in refused
    assert not any("hunter2" in error for error in errors)


@pytest.mark.parametrize(("check_path", "symptom"), [("/state", "Timeout"), ("", "seems frozen")])
def test_a_frozen_relay_gets_no_unlock_to_obey_later(check_path, symptom):
    with Relay() as relay:
        settings = {"unlock-url": relay.url + "/open", "unlock-check-path": check_path}
        with Locks(settings) as locks:
            locks.wait_until_healthy()
            relay.freeze()
            assert symptom in locks.unlock(milliseconds=300)
            assert locks.health()
            relay.thaw()
            assert locks.unlock() is None
            assert locks.unlock(milliseconds=0)
            time.sleep(0.2)
    assert relay.targets.count("/open") == 1


def test_what_the_kernel_could_not_send_in_time_is_discarded():
    """A full window stands in for a cable that is out: the end of the request stays behind."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        listener.settimeout(10)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with Locks({"unlock-url": url, "unlock-body": json.dumps(["x" * 8000, "open"])}) as locks:
            listener.accept()[0].close()  # The health check's.
            locks.wait_until_healthy()
            locks.send(do="unlock", milliseconds=1500)
            listener.accept()[0].close()  # The check that it is awake.
            assert locks.receive()
        received = b""
        with listener.accept()[0] as connection, contextlib.suppress(ConnectionResetError):
            connection.settimeout(10)
            while more := connection.recv(65536):
                received += more
    assert received.startswith(b"POST")
    assert b"open" not in received


def test_health_follows_the_relay_with_no_request():
    with Relay() as relay:
        relay.kill()
        with Locks({"unlock-url": relay.url}) as locks:
            locks.wait_for_fault("connect")
            assert locks.unlock()
            relay.start()
            locks.wait_until_healthy()
    assert relay.requests == []


def test_a_frozen_relay_is_unhealthy_although_it_accepts_connections():
    with Relay() as relay:
        relay.freeze()
        with Locks({"unlock-url": relay.url}) as locks:
            locks.wait_for_fault("seems frozen")


def test_a_certificate_is_trusted_only_by_its_authority_or_a_pin(tmp_path):
    named, unnamed = self_signed(tmp_path, "named"), self_signed(tmp_path, "unnamed", "DNS:relay")
    for served, trust, opens in [
        (named, {}, False),
        (named, {"unlock-ca-file": named}, True),
        (named, {"unlock-ca-file": unnamed}, False),
        (unnamed, {"unlock-ca-file": unnamed}, False),
        (unnamed, {"unlock-pin-file": unnamed}, True),
        (unnamed, {"unlock-pin-file": named}, False),
    ]:
        with Relay(certificate=served) as relay, Locks({"unlock-url": relay.url, **trust}) as locks:
            wait_for(lambda: locks.health() != "Still connecting.")
            assert (locks.health() is None, locks.unlock() is None) == (opens, opens), trust
            assert len(relay.requests) == opens


# Settings, digest, the unlock, the check, then the replies to an unlock, a check and a failure.
PRESETS = {
    "shelly": (
        {"unlock-seconds": 5},
        "SHA-256",
        "/rpc/Switch.Set?id=0&on=true&toggle_after=5",
        "/rpc/Switch.GetStatus?id=0",
        ({"was_on": False}, {"id": 0, "output": False}, {"code": -105, "message": "No such id"}),
    ),
    "2n": (
        {"unlock-username": "admin", "unlock-output": 2},
        "MD5",
        "/api/switch/ctrl?switch=2&action=trigger",
        "/api/switch/caps?switch=2",
        ({"success": True}, {"success": True}, {"success": False, "error": {"code": 14}}),
    ),
    "axis": (
        {"unlock-username": "admin"},
        "MD5",
        "/axis-cgi/io/port.cgi?action=1%3A%2F3000%5C",
        "/axis-cgi/io/port.cgi?checkactive=1",
        (b"", b"port1=inactive", b"Error: no such port"),
    ),
}


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_pulses_and_sees_an_error_behind_status_200(tmp_path, preset):
    settings, auth, unlock, check, (done, state, failed) = PRESETS[preset]
    replies = {unlock: done, check: state}
    with Relay(lambda request: (200, replies[request.target]), auth, password=PASSWORD) as relay:
        password = {"unlock-password-file": secret_file(tmp_path, PASSWORD)}
        with Locks(
            {"unlock-url": relay.url, "unlock-preset": preset, **password, **settings}
        ) as locks:
            locks.wait_until_healthy()
            assert set(relay.targets) == {check}
            assert locks.unlock() is None
            assert relay.targets.count(unlock) == 1
            replies[unlock] = failed
            assert "reported a failure" in locks.unlock()
            relay.auth = "Basic"
            assert "401" in locks.unlock()
    assert not any(header.startswith("Basic") for header in relay.authorizations)


def test_a_2n_switch_that_would_stay_on_is_not_triggered():
    caps = {"success": True, "result": {"switches": [{"enabled": True, "mode": "bistable"}]}}
    with (
        Relay(lambda _: (200, caps)) as relay,
        Locks({"unlock-url": relay.url, "unlock-preset": "2n"}) as locks,
    ):
        locks.wait_for_fault("monostable")
        assert "monostable" in locks.unlock()
    assert set(relay.targets) == {"/api/switch/caps?switch=1"}


def test_unifi_is_told_who_came(tmp_path):
    certificate = self_signed(tmp_path, "console", "DNS:console")
    with Relay(lambda _: (200, {"code": "SUCCESS"}), certificate=certificate) as relay:
        settings = {
            "unlock-url": relay.url,
            "unlock-preset": "unifi",
            "unlock-output": "0ed5-45f8",
            "unlock-token-file": secret_file(tmp_path, "token"),
            "unlock-pin-file": certificate,
        }
        with Locks(settings) as locks:
            assert locks.unlock(display_name=AWKWARD) is None
            (request,) = (each for each in relay.requests if each.method == "PUT")
            relay.answer = lambda _: (200, {"code": "CODE_UNAUTHORIZED"})
            assert "CODE_UNAUTHORIZED" in locks.unlock()
            relay.answer = lambda _: (200, b"<html>" + b"[" * 200_000)
            assert "not this maker" in locks.unlock()
    assert request.target == "/api/v1/developer/doors/0ed5-45f8/unlock"
    assert request.headers["Authorization"] == "Bearer token"
    assert json.loads(request.body) == {"actor_id": "e1", "actor_name": AWKWARD}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"unlock-url": "ftp://ADDRESS/hunter2"}, "http://"),
        ({"unlock-url": "admin:hunter2@ADDRESS"}, "http://"),
        ({"unlock-url": "URL/hunter2@ADDRESS/"}, "%2F"),
        ({"unlock-url": "URL/{persn}"}, "unknown placeholder"),
        ({"unlock-url": "", "unlock-method": "PUT"}, "needs unlock-url"),
        ({"unlock-url": "URL/open", "unlock-check-path": "/open"}, "would open"),
        ({"unlock-url": "URL/open", "unlock-preset": "axis"}, "no path"),
        ({"unlock-body": '{"id": {person}}'}, "inside a string"),
        ({"unlock-body": "{}", "unlock-method": "GET"}, "POST or PUT"),
        ({"unlock-preset": "acme"}, "shelly, 2n"),
        ({"unlock-preset": "shelly", "unlock-seconds": 0}, "1 to 60"),
        ({"unlock-preset": "2n", "unlock-seconds": 3}, "in the device"),
        ({"unlock-preset": "unifi", "unlock-output": "1"}, "unlock-token-file"),
        ({"unlock-seconds": 3}, "needs an unlock-preset"),
        ({"unlock-password-file": "hunter2"}, "can read"),
        ({"unlock-pin-file": "relay.crt"}, "https://"),
    ],
)
def test_a_wrong_setting_is_refused_without_being_quoted(settings, words):
    with Relay() as relay:
        url = settings.get("unlock-url", "URL").replace("URL", "http://ADDRESS")
        url = url.replace("ADDRESS", f"127.0.0.1:{relay.port}")
        error = refusal_of({**settings, "unlock-url": url})
    assert words in error
    assert "hunter2" not in error
