import queue
import time

import grpc
import pytest
from crops import RESIDENTS, admitted, crop, make_site
from harness import METHODS, Server, name_of, reason_of, refused, request_for
from over_http import HttpClient

DOOR, ENROLLER, AUDITOR = "DOOR", "ENROLLER", "AUDITOR"
ONE_GALLERY, WHOLE_SERVER, FILTERED = "one gallery", "whole server", "filtered"

# Who may call each RPC besides an admin, and what it reaches.
RIGHTS = {
    "Identify": ({DOOR}, ONE_GALLERY),
    "Verify": ({DOOR}, ONE_GALLERY),
    "IdentifyStream": ({DOOR}, ONE_GALLERY),
    "Enroll": ({ENROLLER}, ONE_GALLERY),
    "CheckPhoto": ({ENROLLER}, ONE_GALLERY),
    "ListRefusedFrames": ({ENROLLER}, ONE_GALLERY),
    "GetRefusedFrame": ({ENROLLER}, ONE_GALLERY),
    "AddGeneric": ({ENROLLER}, ONE_GALLERY),
    "CreatePerson": ({ENROLLER}, ONE_GALLERY),
    "GetPerson": ({ENROLLER, AUDITOR}, ONE_GALLERY),
    "ListPeople": ({ENROLLER, AUDITOR}, ONE_GALLERY),
    "UpdatePerson": ({ENROLLER}, ONE_GALLERY),
    "SuspendPerson": ({ENROLLER}, ONE_GALLERY),
    "ResumePerson": ({ENROLLER}, ONE_GALLERY),
    "DeletePhoto": ({ENROLLER}, ONE_GALLERY),
    "ReadSheet": ({ENROLLER}, FILTERED),
    "ImportPeople": ({ENROLLER}, ONE_GALLERY),
    "DeletePerson": ({ENROLLER}, ONE_GALLERY),
    "ExportPerson": (set(), ONE_GALLERY),
    "ListGenericSubjects": ({ENROLLER, AUDITOR}, ONE_GALLERY),
    "DeleteGenericSubject": ({ENROLLER}, ONE_GALLERY),
    "CreateGallery": (set(), ONE_GALLERY),
    "GetGallery": ({ENROLLER, AUDITOR}, ONE_GALLERY),
    "ListGalleries": ({ENROLLER, AUDITOR}, FILTERED),
    "UpdateGallery": (set(), ONE_GALLERY),
    "DeleteGallery": (set(), ONE_GALLERY),
    "UpgradeGallery": (set(), ONE_GALLERY),
    "CreateToken": (set(), WHOLE_SERVER),
    "ListTokens": ({AUDITOR}, WHOLE_SERVER),
    "RevokeToken": (set(), WHOLE_SERVER),
    "ListDoors": ({DOOR, AUDITOR}, WHOLE_SERVER),
    "UpdateDoors": (set(), WHOLE_SERVER),
    "ListAuditEvents": ({AUDITOR}, FILTERED),
    "SummarizeAuditEvents": ({AUDITOR}, FILTERED),
    "WatchAuditEvents": ({AUDITOR}, FILTERED),
    "Backup": (set(), WHOLE_SERVER),
    "ReplayAuditEvents": (set(), WHOLE_SERVER),
    "ConfirmClock": (set(), WHOLE_SERVER),
    "ConfirmRestore": (set(), WHOLE_SERVER),
    "RotateKey": (set(), WHOLE_SERVER),
    "GetServerInfo": ({ENROLLER, AUDITOR}, FILTERED),
    "GetCaller": ({DOOR, ENROLLER, AUDITOR}, FILTERED),
}

CLOSED_TO_CONFINED = {
    "ImportPeople",
    "ReadSheet",
    "ListRefusedFrames",
    "GetRefusedFrame",
    "AddGeneric",
    "ListGenericSubjects",
    "DeleteGenericSubject",
}


@pytest.fixture(scope="module", params=["grpc", "http"])
def callers(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    server = Server(folder, "--models-dir", folder / "no-models", http=True).start()
    make_site(server.admin)
    clients = {role: server.new_token(role, role) for role in (DOOR, ENROLLER, AUDITOR, "ADMIN")}
    clients["bound"] = server.new_token("bound", "ADMIN", gallery_ids=["site"])
    clients["confined"] = server.new_token("confined", ENROLLER, confined_labels={"a": "b"})
    clients["revoked"] = server.new_token("revoked", "ADMIN")
    server.admin.RevokeToken(name="revoked")
    clients["none"] = server.client(None)
    clients["wrong"] = server.client(server.admin.token[:-1] + "x")
    if request.param == "http":
        clients = {name: HttpClient(server, client.token) for name, client in clients.items()}
    yield clients
    server.close()


def denial(client, method):
    """How an empty request, which is for the gallery "default", is denied; or None."""
    about, request = METHODS[method], request_for(method)
    try:
        reply = client.stub(method)(iter([request]) if about.client_streaming else request)
        if about.server_streaming:
            next(reply)
            reply.cancel()
    except grpc.RpcError as error:
        if error.code().name in ("UNAUTHENTICATED", "PERMISSION_DENIED"):
            return error.code().name, reason_of(error)
        assert error.code().name in ("INVALID_ARGUMENT", "NOT_FOUND", "FAILED_PRECONDITION")
    return None


@pytest.mark.parametrize("method", METHODS)
def test_every_rpc_against_every_caller(callers, method):
    assert method in RIGHTS, "decide who may call this RPC, and add it to RIGHTS"
    if METHODS[method].client_streaming and isinstance(callers[DOOR], HttpClient):
        refused("UNIMPLEMENTED", "NEEDS_GRPC", getattr(callers[DOOR], method))
        return
    roles, reach = RIGHTS[method]
    wrong_role = ("PERMISSION_DENIED", "ROLE_FORBIDDEN")
    assert {name: denial(client, method) for name, client in callers.items()} == {
        **{role: None if role in roles else wrong_role for role in (DOOR, ENROLLER, AUDITOR)},
        "ADMIN": None,
        "confined": ("PERMISSION_DENIED", "TOKEN_CONFINED")
        if method in CLOSED_TO_CONFINED
        else None
        if ENROLLER in roles
        else wrong_role,
        "bound": None if reach == FILTERED else ("PERMISSION_DENIED", "GALLERY_FORBIDDEN"),
        "none": ("UNAUTHENTICATED", "TOKEN_MISSING"),
        "wrong": ("UNAUTHENTICATED", "TOKEN_INVALID"),
        "revoked": ("UNAUTHENTICATED", "TOKEN_REVOKED"),
    }


def test_a_bound_token_sees_only_its_galleries(site):
    make_site(site.admin, "other")
    bound = site.new_token("bound", "ADMIN", gallery_ids=["site"])
    assert [gallery.gallery_id for gallery in bound.ListGalleries().galleries] == ["site"]
    assert {event.gallery_id for event in bound.ListAuditEvents().events} == {"site"}
    forbidden = ("PERMISSION_DENIED", "GALLERY_FORBIDDEN")
    refused(*forbidden, bound.ListAuditEvents, filter={"gallery_id": "other"})
    refused(*forbidden, bound.ListAuditEvents, filter={"person_id": RESIDENTS[0]})


def test_a_door_learns_nothing_from_a_refusal(site):
    door = site.new_token("door", DOOR)
    stranger = {"gallery_id": "site", "image": crop("stranger")}
    assert site.admin.Identify(**stranger).HasField("score")
    replies = [
        door.Identify(**stranger),
        door.Verify(person_id=RESIDENTS[0], **stranger),
        door.Verify(person_id="not enrolled", **stranger),
        door.Identify(gallery_id="site", image=crop(RESIDENTS[0]), required_labels={"a": "b"}),
    ]
    for reply in replies:
        told = {field.name for field, _ in reply.ListFields()}
        assert told == {
            "decision",
            "reason",
            "prompt",
            "remedy",
            "liveness",
            "revision",
            "event_id",
        }
    assert replies[1].reason == replies[2].reason
    refused(
        "PERMISSION_DENIED", "CANDIDATES_FORBIDDEN", door.Identify, max_candidates=1, **stranger
    )


def test_a_doors_label_holds_whatever_it_asks(site):
    person = RESIDENTS[0]
    site.admin.UpdatePerson(
        gallery_id="site", person={"person_id": person, "labels": {"lab": "no"}}
    )
    door = site.new_token("lab", DOOR, required_labels={"lab": "yes"})
    assert admitted(door, person, required_labels={"lab": "no"}) == ""
    site.admin.UpdatePerson(
        gallery_id="site", person={"person_id": person, "labels": {"lab": "yes"}}
    )
    assert admitted(door, person) == person


def test_a_door_is_rate_limited_in_calls_and_streams_alike(site):
    door, other = (site.new_token(name, DOOR, searches_per_minute=1) for name in ("door", "other"))
    assert admitted(door, RESIDENTS[0]) == RESIDENTS[0]
    refused("RESOURCE_EXHAUSTED", "RATE_LIMITED", admitted, door, RESIDENTS[0])
    frame = request_for("IdentifyStream", gallery_id="site", image=crop("x"), end_of_approach=True)
    refused("RESOURCE_EXHAUSTED", "RATE_LIMITED", next, door.stub("IdentifyStream")(iter([frame])))
    assert admitted(other, RESIDENTS[0]) == RESIDENTS[0]
    assert (
        site.new_token("plain", DOOR)
        and site.admin.ListTokens().tokens[-1].searches_per_minute == 300
    )


def test_an_exempt_door_skips_liveness_and_says_so(site):
    site.admin.UpdateGallery(gallery_id="site", options={"liveness": "LIVENESS_REQUIRED"})
    request = {"gallery_id": "site", "image": crop(RESIDENTS[0], 1)}
    assert name_of(site.new_token("plain", DOOR).Identify(**request), "decision") == "NOT_LIVE"
    reply = site.new_token("infrared", DOOR, liveness_exempt=True).Identify(**request)
    assert (reply.person_id, name_of(reply, "liveness")) == (RESIDENTS[0], "EXEMPT")
    (event,) = site.admin.ListAuditEvents(filter={"event_id": reply.event_id}).events
    assert (event.token_name, name_of(event, "liveness")) == ("infrared", "EXEMPT")


def test_revocation_ends_idle_streams(site):
    def one_frame_then_silence():
        yield request_for("IdentifyStream", gallery_id="site", image=crop("x"))
        time.sleep(120)

    frames = site.new_token("door", DOOR).stub("IdentifyStream")(one_frame_then_silence())
    events = site.new_token("desk", AUDITOR).WatchAuditEvents()
    for name, stream in (("door", frames), ("desk", events)):
        next(stream)
        site.admin.RevokeToken(name=name)
        refused("UNAUTHENTICATED", "TOKEN_REVOKED", list, stream)


def test_a_token_expires_with_its_streams(site):
    soon = {"seconds": site.admin.GetServerInfo().time.seconds + 4}
    desk = site.new_token("desk", AUDITOR, expire_time=soon)
    refused("UNAUTHENTICATED", "TOKEN_EXPIRED", list, desk.WatchAuditEvents())
    refused("UNAUTHENTICATED", "TOKEN_EXPIRED", desk.GetServerInfo)
    refused("INVALID_ARGUMENT", "INVALID_FIELD", site.new_token, "late", DOOR, expire_time=soon)
    site.new_token("temporary", "ADMIN", expire_time={"seconds": 2**33})
    refused("FAILED_PRECONDITION", "LAST_ADMIN_TOKEN", site.admin.RevokeToken, name="admin")


def test_token_names_and_the_last_admin(site):
    refused("FAILED_PRECONDITION", "LAST_ADMIN_TOKEN", site.admin.RevokeToken, name="admin")
    old = site.new_token("door", DOOR)
    refused("ALREADY_EXISTS", "TOKEN_EXISTS", site.new_token, "door", DOOR)
    refused("NOT_FOUND", "GALLERY_NOT_FOUND", site.new_token, "typo", DOOR, gallery_ids=["sight"])
    refused(
        "INVALID_ARGUMENT", "INVALID_FIELD", site.new_token, "desk", AUDITOR, liveness_exempt=True
    )
    site.admin.RevokeToken(name="door")
    new = site.new_token("door", DOOR)
    site.restart()
    refused("UNAUTHENTICATED", "TOKEN_REVOKED", admitted, site.client(old.token), RESIDENTS[0])
    assert admitted(site.client(new.token), RESIDENTS[0]) == RESIDENTS[0]


def test_a_call_opened_before_a_revocation_reads_nothing_after_it(site):
    auditor, outbox = site.new_token("desk", AUDITOR), queue.SimpleQueue()
    metadata = [("authorization", f"Bearer {auditor.token}")]
    stub = site.channel.stream_unary("/lintel.v1.FaceService/ListPeople")
    held = stub.future(iter(outbox.get, None), metadata=metadata)
    auditor.GetServerInfo()  # On the same connection, so the held call has been admitted.
    site.admin.RevokeToken(name="desk")
    outbox.put(request_for("ListPeople", gallery_id="site").SerializeToString())
    outbox.put(None)
    refused("UNAUTHENTICATED", "TOKEN_REVOKED", held.result)
