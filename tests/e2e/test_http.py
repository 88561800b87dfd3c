"""The API over HTTP: JSON, bare images, streams, and the address for panels."""

import base64
import contextlib
import gzip
import http.client
import importlib
import json
import os
import random
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from connectrpc.codec import proto_json_codec
from connectrpc.errors import ConnectError
from crops import PIXEL_GALLERY, RESIDENTS, admitted, crop, everyone, make_site
from harness import METHODS, ROOT, Server, eventually, name_of, refused
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from over_http import JSON, HttpClient, answer_on, ask, begin, connect, header_of, path_of

MEMBER, OTHER = RESIDENTS[:2]
IDENTIFY = path_of("Identify")
TAKEN_ID = json.dumps({"galleryId": "site", "person": {"personId": MEMBER}}).encode()
CUT_GZIP = gzip.compress(crop(MEMBER), mtime=0)[:-4]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("http")
    server = Server(folder, "--models-dir", folder / "no-models", http=True).start()
    make_site(server.admin)
    server.admin.UpdatePerson(gallery_id="site", person={"person_id": MEMBER, "cards": ["77"]})
    server.token = server.admin.token
    server.door = server.new_token("front", "DOOR", searches_per_minute=60000).token
    yield server
    server.close()


def test_the_port_is_off_unless_it_is_asked_for(new_server):
    with pytest.raises(ConnectionRefusedError):
        connect(new_server().start())


def test_calls_are_audited_counted_and_limited_as_over_grpc(site):
    secret = site.new_token("slow", "DOOR", searches_per_minute=1).token
    door = HttpClient(site, secret)
    reply = door.Identify(gallery_id="site", image=crop(MEMBER, "door"))
    assert reply.person_id == MEMBER
    # One allowance for both ports.
    refused("RESOURCE_EXHAUSTED", "RATE_LIMITED", admitted, site.client(secret), MEMBER)
    assert ask(site, "/match", crop(MEMBER), secret).refusal == (429, "RATE_LIMITED")
    refused("PERMISSION_DENIED", "ROLE_FORBIDDEN", door.ListPeople)

    def both_events():
        events = site.admin.ListAuditEvents(filter={"token_name": "slow"}).events
        return len(events) == 2 and events

    refusal, decision = eventually(both_events)
    assert (decision.event_id, name_of(decision, "decision")) == (reply.event_id, "MATCH")
    assert refusal.token_refusal.peer.startswith("ipv4:127.0.0.1:")
    limited = [n for name, n in site.metrics().items() if "RESOURCE_EXHAUSTED" in name and n]
    assert limited == [2]


@pytest.mark.parametrize(
    ("query", "who", "status", "says"),
    [
        ("", MEMBER, 200, "DECISION_MATCH"),
        ("&card=77", MEMBER, 200, "DECISION_MATCH"),
        (f"&personId={MEMBER}", MEMBER, 200, "DECISION_MATCH"),
        ("", "stranger", 403, "DECISION_NO_MATCH"),
        ("&card=77", OTHER, 403, "DECISION_NO_MATCH"),
        ("&c%61rd=78", MEMBER, 403, "DECISION_NO_MATCH"),
        (f"&person_id={MEMBER}%00x", MEMBER, 403, "DECISION_NO_MATCH"),
        ("&required_labels.lab=yes", MEMBER, 403, "DECISION_NOT_PERMITTED"),
        ("&card=", MEMBER, 400, "INVALID_FIELD"),
        ("&card", MEMBER, 400, "INVALID_FIELD"),
        ("&card=78&card=77", MEMBER, 400, "MALFORMED_REQUEST"),
        ("&cards=78", MEMBER, 400, "MALFORMED_REQUEST"),
        ("&required_labels=lab", MEMBER, 400, "MALFORMED_REQUEST"),
        ("&required_label.lab=yes", MEMBER, 400, "MALFORMED_REQUEST"),
        ("&card=%ff", MEMBER, 400, "MALFORMED_REQUEST"),
    ],
)
def test_nothing_but_a_match_is_2xx_for_a_panel(site, query, who, status, says):
    answer = ask(site, f"/match?gallery_id=site{query}", crop(who, "door"), site.door)
    assert (answer.status, answer.json.get("decision") or answer.json["reason"]) == (status, says)


@pytest.mark.parametrize("field", ["card=77", "personId=x&other=1", "required_labels.lab=yes"])
def test_a_field_that_curl_joined_to_the_image_is_not_lost(site, field):
    body = crop(OTHER, "door") + b"&" + field.encode()
    answer = ask(site, "/match?gallery_id=site", body, site.door)
    assert (
        answer.refusal == (400, "MALFORMED_REQUEST") and "in the address" in answer.json["message"]
    )


def test_a_key_without_quotes_is_not_taken_for_more_of_the_image(site):
    body = identify_json()[:-1] + b', requiredLabels: {"lab": "yes"}}'
    assert ask(site, IDENTIFY, body, site.door, JSON).json["decision"] == "DECISION_NOT_PERMITTED"


def test_a_call_ends_at_its_deadline_while_its_work_goes_on(site):
    site.admin.CreateGallery(gallery_id="held", options=PIXEL_GALLERY)
    body, headers = b'{"galleryId": "held"}', JSON | {"Connect-Timeout-Ms": "200"}
    with contextlib.closing(sqlite3.connect(site.data_dir / "lintel.db")) as store:
        store.execute("BEGIN IMMEDIATE")
        answer = ask(site, path_of("DeleteGallery"), body, site.token, headers)
    assert answer.refusal == (504, "DEADLINE_PASSED")


@pytest.mark.parametrize("verb", ["GET", "HEAD", "OPTIONS", "PUT"])
def test_no_other_method_is_2xx_there(site, verb):
    answer = ask(site, "/match?gallery_id=site", crop(MEMBER), site.door, verb=verb)
    assert (answer.status, answer.headers["Allow"]) == (405, "POST")


def test_a_bare_image_takes_its_other_fields_from_the_query(site):
    site.admin.CreateGallery(gallery_id="bare", options=PIXEL_GALLERY)
    query = (
        "gallery_id=bare&person_id=a%26b&displayName=Z%C3%B6e+%3C%22&labels.site.wing=n%3D1"
        "&cards=1&cards=2&valid_until=2040-01-01T00:00:00Z&must_exist=false"
        "&raw.pixel_format=PIXEL_FORMAT_GREY&raw.width=32&raw.height=32"
    )
    answer = ask(site, f"{path_of('Enroll')}?{query}", crop("a")[-1024:], site.token)
    assert answer.status == 200, answer.json
    person = everyone(site.admin, "bare")["a&b"]
    assert (person.display_name, person.labels) == ('Zöe <"', {"site.wing": "n=1"})
    assert (person.cards, person.valid_until.ToDatetime().year) == (["1", "2"], 2040)


def test_times_durations_and_masks_are_read(site):
    admin = HttpClient(site, site.token)
    end = {"seconds": 4_000_000_000}
    admin.CreateToken(
        token={
            "name": "desk",
            "role": "ROLE_ENROLLER",
            "max_validity": {"seconds": 90},
            "expire_time": end,
        }
    )
    token = admin.ListTokens().tokens[-1]
    assert (token.max_validity.seconds, token.expire_time.seconds) == (90, end["seconds"])
    person = {"person_id": OTHER, "display_name": "ignored", "valid_until": end}
    admin.UpdatePerson(gallery_id="site", person=person, update_mask={"paths": ["valid_until"]})
    person = admin.GetPerson(gallery_id="site", person_id=OTHER).person
    assert (person.display_name, person.valid_until.seconds) == ("", end["seconds"])


def identify_json(encode=base64.b64encode):
    return b'{"galleryId": "site", "image": "%s"}' % encode(crop(MEMBER, "door"))


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (identify_json().replace(b"galleryId", b"gallery_id"), {}),
        (identify_json(base64.urlsafe_b64encode).replace(b"=", b""), {}),
        (identify_json().replace(b"/", rb"\/").replace(b"+", rb"\u002B"), {}),
        (identify_json(base64.encodebytes).replace(b"\n", rb"\r\n"), {}),
        (b"\xef\xbb\xbf" + identify_json(), {"Content-Type": "Application/JSON; charset=UTF-8"}),
        (gzip.compress(identify_json(), mtime=0), {"Content-Encoding": "gzip"}),
        ([identify_json()[:20], identify_json()[20:]], {}),
    ],
    ids=["snake", "url-safe", "escapes", "wrapped", "mark", "gzip", "chunks"],
)
def test_json_as_programs_really_write_it(site, body, headers):
    assert ask(site, IDENTIFY, body, site.door, JSON | headers).json["personId"] == MEMBER


def test_any_text_beside_an_image_stays_text(site):
    """The images are taken out of the JSON before it is parsed, so text must never pass for one."""
    site.admin.CreateGallery(gallery_id="texts", options=PIXEL_GALLERY)
    chance = random.Random(15)
    pieces = ['"', "\\", "image", '"image":"', ":", ",", "{", "}", "[", "]", "é", "🚪", "QUJD"]

    def text():
        return "".join(chance.choices(pieces, k=chance.randrange(1, 7)))

    for number in range(60):
        labels = {"image": text(), text(): text()}
        fields = [
            ("galleryId", "texts"),
            ("personId", str(number)),
            ("displayName", name := text()),
            ("labels", labels),
            ("image", base64.b64encode(crop(f"text-{number}")).decode()),
        ]
        chance.shuffle(fields)
        body = json.dumps(dict(fields), ensure_ascii=number % 2, indent=number % 3 or None)
        assert ask(site, path_of("Enroll"), body.encode(), site.token, JSON).status == 200
        person = site.admin.GetPerson(gallery_id="texts", person_id=str(number)).person
        assert (person.display_name, person.labels) == (name, labels)
    images = [crop("generic", shot) for shot in range(3)]
    assert (
        HttpClient(site, site.token).AddGeneric(gallery_id="texts", images=images).images_used == 3
    )


def test_damaged_requests_get_an_answer_and_no_server_error(site):
    chance = random.Random(15)
    body = b'{"requiredLabels": {"a": "\\""}, "raw": null, "image": "UDUgMSAxIDI1NQoA"}'
    whole = header_of(IDENTIFY, site.door, "Content-Type: application/json", "Content-Length: 76")
    for _ in range(300):
        request = bytearray(whole + body.ljust(76))
        for _ in range(chance.randrange(1, 4)):
            request[chance.randrange(len(request))] = chance.choice(b"\0\xff\r\n\"'\\{}[]:, 9")
        with connect(site) as connection:
            # The padding ends any header or body that the damage has left open.
            connection.sendall(request + b"\r\n\r\n" + b" " * 1000)
            assert 400 <= answer_on(connection).status < 500, request


@pytest.mark.parametrize(
    ("path", "body", "headers", "refusal", "remedy"),
    [
        (path_of("GetPerson"), b'{"personId": "x"}', JSON, (404, "PERSON_NOT_FOUND"), ""),
        (path_of("CreatePerson"), TAKEN_ID, JSON, (409, "PERSON_EXISTS"), ""),
        (path_of("GetPerson"), b'{"person": "x"}', JSON, (400, "MALFORMED_REQUEST"), "person"),
        (
            path_of("GetPerson"),
            b"{}",
            {"Content-Type": "text/plain"},
            (415, "WRONG_CONTENT_TYPE"),
            "",
        ),
        (IDENTIFY, identify_json(), {}, (415, "WRONG_CONTENT_TYPE"), "application/json"),
        (
            IDENTIFY,
            b"-",
            {"Content-Type": "multipart/form-data"},
            (415, "WRONG_CONTENT_TYPE"),
            "--data",
        ),
        (IDENTIFY + "?required_labels.a=b", identify_json(), JSON, (400, "MALFORMED_REQUEST"), ""),
        (
            IDENTIFY,
            b'{"image": "data:image/png;base64,AA"}',
            JSON,
            (400, "MALFORMED_REQUEST"),
            "data:",
        ),
        (IDENTIFY, b"x", {"Content-Encoding": "br"}, (501, "UNKNOWN_COMPRESSION"), "gzip"),
        (
            IDENTIFY,
            CUT_GZIP,
            {"Content-Encoding": "gzip"},
            (400, "MALFORMED_REQUEST"),
            "decompress",
        ),
        (
            IDENTIFY,
            identify_json(),
            JSON | {"Connect-Timeout-Ms": "0"},
            (504, "DEADLINE_PASSED"),
            "",
        ),
        (path_of("IdentifyStream"), b"", JSON, (501, "NEEDS_GRPC"), "lintel-door"),
        ("/lintel.v1.FaceService/identify", b"", JSON, (404, "UNKNOWN_PATH"), "/openapi.json"),
    ],
    ids=lambda value: value[1] if isinstance(value, tuple) else "",
)
def test_an_error_has_its_status_its_reason_and_a_remedy(
    site, path, body, headers, refusal, remedy
):
    answer = ask(site, path, body, site.token, headers)
    assert answer.refusal == refusal and remedy in answer.json["message"]


def test_a_connection_takes_one_request_after_another(site):
    def request(person):
        image = crop(person, "door")
        return (
            header_of("/match?gallery_id=site", site.door, f"Content-Length: {len(image)}") + image
        )

    with connect(site) as connection, connection.makefile("rb") as replies:
        connection.sendall(request("stranger") + request(MEMBER) + b"GET /x HTTP/1.0\r\n\r\n")
        statuses = [line.split()[1] for line in replies if line.startswith(b"HTTP/1.1")]
    assert statuses == [b"403", b"200", b"404"]


def test_a_stream_that_fails_midway_is_left_cut_short(site):
    secret = site.new_token("watcher", "AUDITOR").token
    connection = begin(site, path_of("WatchAuditEvents"), b"{}", secret, JSON)
    lines = connection.getresponse()
    assert "cursor" in json.loads(next(lines))
    event_id = site.admin.Identify(gallery_id="site", image=crop(MEMBER)).event_id
    assert any(event_id.encode() in line for line in lines)
    site.admin.RevokeToken(name="watcher")
    with pytest.raises(http.client.IncompleteRead) as cut:
        lines.read()
    assert json.loads(cut.value.partial.splitlines()[-1])["error"]["reason"] == "TOKEN_REVOKED"
    connection.close()


def test_a_watcher_that_has_gone_gives_up_its_place(site):
    client = HttpClient(site, site.new_token("restless", "AUDITOR").token)
    watches = [client.WatchAuditEvents() for _ in range(8)]
    refused("RESOURCE_EXHAUSTED", "TOO_MANY_STREAMS", client.WatchAuditEvents)
    for watch in watches:
        watch.cancel()

    def may_watch():
        connection = begin(site, path_of("WatchAuditEvents"), b"", client.token)
        with connection.sock:
            return connection.getresponse().status == 200

    eventually(may_watch)


def test_a_stop_ends_streams_and_idle_connections(new_server):
    server = new_server(http=True).start()
    watch = HttpClient(server, server.admin.token).WatchAuditEvents()
    with connect(server) as idle:
        idle.sendall(b"GET /openapi.json HTTP/1.1\r\n\r\n")
        assert answer_on(idle).status == 200
        server.stop()
        refused("UNAVAILABLE", "SERVER_STOPPING", list, watch)
        assert idle.recv(1) == b""


def test_openapi_describes_every_rpc_and_its_real_replies(site):
    document = ask(site, "/openapi.json", verb="GET").json
    validate(document)
    served = {path_of(name) for name, method in METHODS.items() if not method.client_streaming}
    assert set(document["paths"]) == served | {"/match"}
    assert "Role: door" in document["paths"][IDENTIFY]["post"]["description"]
    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False
    for method in ("Identify", "ListPeople", "ListGalleries", "ListAuditEvents", "GetPerson"):
        bodies = {"Identify": identify_json(), "ListPeople": b'{"galleryId": "site"}'}
        answer = ask(site, path_of(method), bodies.get(method, b"{}"), site.token, JSON)
        responses = document["paths"][path_of(method)]["post"]["responses"]
        content = responses.get(str(answer.status), responses["default"])["content"]
        schema = content["application/json"]["schema"] | {"components": document["components"]}
        Draft202012Validator(schema).validate(answer.json)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """Imports a module of the stubs that Connect's own plugins make."""
    folder = tmp_path_factory.mktemp("connect") / "connect_stubs"
    folder.mkdir()
    outputs = [f"--py_out={folder}", f"--connectrpc_out={folder}"]
    subprocess.run(
        ["protoc", f"-I{ROOT / 'proto'}", *outputs, *(ROOT / "proto").rglob("*.proto")],
        env={"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        check=True,
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder.parent)
        yield lambda name: importlib.import_module(f"connect_stubs.lintel.v1.{name}")


@pytest.mark.parametrize("codec", [None, proto_json_codec()], ids=["binary", "json"])
def test_connects_own_client_does_the_main_job(site, generated, codec):
    face, admin = generated("face_service_pb"), generated("admin_service_pb")
    faces = generated("face_service_connect").FaceServiceClientSync(site.http_url, codec=codec)
    desk = generated("admin_service_connect").AdminServiceClientSync(site.http_url, codec=codec)
    call = {"headers": {"Authorization": f"Bearer {site.token}"}, "timeout_ms": 60000}
    visitor = {"gallery_id": "site", "person_id": "visitor"}
    probe = face.IdentifyRequest(gallery_id="site", image=crop("visitor", "door"))

    assert faces.enroll(face.EnrollRequest(**visitor, image=crop("visitor")), **call).created
    assert faces.identify(probe, **call).person_id == "visitor"
    parts = list(desk.backup(admin.BackupRequest(), **call))
    assert parts[-1].key_id and sum(len(part.data) for part in parts) > 1000
    faces.delete_person(face.DeletePersonRequest(**visitor), **call)
    assert faces.identify(probe, **call).person_id == ""
    for fail in (
        lambda: faces.get_person(face.GetPersonRequest(**visitor), **call),
        lambda: list(faces.export_person(face.ExportPersonRequest(**visitor), **call)),
    ):
        with pytest.raises(ConnectError) as caught:
            fail()
        (detail,) = caught.value.details
        assert (caught.value.code.name, detail.type_name) == ("NOT_FOUND", "google.rpc.ErrorInfo")
        assert detail.message_bytes == b"\n\x10PERSON_NOT_FOUND"
