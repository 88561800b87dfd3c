"""Health and reflection, which anybody may call."""

import concurrent.futures
import contextlib
import signal
import socket
import threading
import time

import grpc
import h2.events
import pytest
from crops import RESIDENTS, admitted, make_site
from harness import Client, eventually, reason_of, refused
from wire import CHECK, REFLECT, WATCH, Http2, has_ended, megabytes

SERVING, NOT_SERVING, SERVICE_UNKNOWN = b"\x08\x01", b"\x08\x02", b"\x08\x03"
MEBIBYTE = 1 << 20


def about(service):
    return b"\x0a" + bytes([len(service)]) + service.encode()


def watch(channel, service):
    """A list that grows by each status, and then by the call's code."""
    seen = []

    def follow():
        try:
            for status in channel.unary_stream(WATCH)(about(service), timeout=60):
                seen.append(status)
        except grpc.RpcError as error:
            seen.append(error.code().name)

    threading.Thread(target=follow, daemon=True).start()
    return eventually(lambda: seen)


def test_check_knows_only_the_servers_services(new_server):
    check = new_server().start().channel.unary_unary(CHECK)
    for service in ("", "lintel.v1.FaceService", "lintel.v1.AdminService"):
        assert check(about(service)) == SERVING
    refused("NOT_FOUND", "UNKNOWN_SERVICE", check, about("other"))
    refused("INVALID_ARGUMENT", "MALFORMED_REQUEST", check, b"\xff")


def test_systemd_is_told_only_once_calls_would_work(new_server, tmp_path_factory):
    path = tmp_path_factory.mktemp("systemd") / "notify"
    server = new_server(env={"NOTIFY_SOCKET": str(path)})
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        systemd.bind(str(path))
        systemd.settimeout(120)
        started = pool.submit(server.start)
        assert systemd.recv(100) == b"READY=1"
        assert server.token_file.exists() and server.readiness() == "ok"
        started.result()


def test_watch_sends_only_changes(new_server):
    server = new_server().start()
    whole, unknown = watch(server.channel, ""), watch(server.channel, "other")
    time.sleep(0.5)
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(60) == 0
    eventually(lambda: isinstance(whole[-1], str) and isinstance(unknown[-1], str))
    assert whole == [SERVING, NOT_SERVING, "UNAVAILABLE"]
    assert unknown == [SERVICE_UNKNOWN, "UNAVAILABLE"]


@pytest.mark.parametrize("path", [CHECK, WATCH, REFLECT, "/no.Such/Method"])
@pytest.mark.parametrize("shared", [False, True], ids=["own connections", "the door's connection"])
def test_tokenless_uploads_end_no_doors_upload(new_server, path, shared):
    server = new_server().start()
    make_site(server.admin)
    junk = b"\x0a\x80\x80\x80\x0c" + bytes(24 * MEBIBYTE)
    channels = [server.channel if shared else server.connect() for _ in range(16)]
    before = megabytes(server, "VmHWM")

    def upload(channel):
        call = channel.stream_stream(path)(iter([junk]), timeout=60)
        with contextlib.suppress(grpc.RpcError):
            if next(call, None) is not None:
                call.cancel()
        return call.code().name

    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        flood = pool.map(upload, channels * 2)
        for _ in range(3):
            # It is judged, so all of it arrived.
            with pytest.raises(grpc.RpcError) as caught:
                server.admin.Identify(gallery_id="site", image=bytes(8 * MEBIBYTE))
            assert caught.value.code().name == "INVALID_ARGUMENT" and reason_of(caught.value)
        # UNAVAILABLE is for a connection that was dropped.
        codes = set(flood) - (set() if shared else {"UNAVAILABLE"})
        assert codes == {"UNIMPLEMENTED" if "Such" in path else "RESOURCE_EXHAUSTED"}
    if not sanitized(server):
        assert megabytes(server, "VmHWM") - before < 128
    assert server.channel.unary_unary(CHECK)(b"") == SERVING


def sanitized(server):
    """AddressSanitizer holds on to freed memory."""
    return b"__asan_init" in server.command()[0].read_bytes()


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_compressed_requests_work_but_cannot_swell_without_bound(new_server, compression):
    server = new_server().start()
    make_site(server.admin)
    channel = grpc.insecure_channel(server.address, compression=compression)
    client, check = Client(channel, server.admin.token), channel.unary_unary(CHECK)
    assert admitted(client, RESIDENTS[0]) == RESIDENTS[0]
    client.UpdatePerson(
        gallery_id="site",
        person={"person_id": RESIDENTS[0], "display_name": "a" * 200},
        update_mask={"paths": ["display_name"]},
    )
    assert (
        client.GetPerson(gallery_id="site", person_id=RESIDENTS[0]).person.display_name == "a" * 200
    )
    refused("NOT_FOUND", "UNKNOWN_SERVICE", check, about("a" * 100))
    refused("RESOURCE_EXHAUSTED", "REQUEST_TOO_LARGE", check, bytes(MEBIBYTE))
    refused("RESOURCE_EXHAUSTED", "REQUEST_TOO_LARGE", client.Identify, image=bytes(40 * MEBIBYTE))


def test_idle_reflection_streams_keep_nobody_out(new_server):
    server = new_server().start()
    crowd = Http2(server)
    for _ in range(300):
        crowd.call(REFLECT)
    list_services = b"\x3a\x00"
    [reply] = server.channel.stream_stream(REFLECT)(iter([list_services]), timeout=20)
    assert b"lintel.v1.FaceService" in reply
    crowd.socket.close()


def test_calls_are_bounded_on_a_connection_and_without_a_token(new_server):
    server = new_server().start()
    bystander = watch(server.channel, "")
    greedy = Http2(server)
    assert greedy.h2.remote_settings.max_concurrent_streams == 1280
    with contextlib.suppress(OSError):
        # Each is answered before the next, so none is cancelled for still sending, and no unread
        # answer keeps the close from arriving.
        for _ in range(1100):
            stream = greedy.call(WATCH, b"", end=True)
            while not has_ended(greedy.socket) and not any(
                isinstance(event, h2.events.DataReceived) and event.stream_id == stream
                for event in greedy.receive()
            ):
                pass
    eventually(lambda: has_ended(greedy.socket))
    assert bystander == [SERVING]
