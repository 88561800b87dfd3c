"""The ports: their addresses, and crowds of connections that show no token."""

import contextlib
import queue
import resource
import socket
import time
from pathlib import Path

import grpc
import pytest
from crops import RESIDENTS, admitted, crop, make_site
from harness import Client, eventually, faketime_library, program, request_for
from wire import (
    CHECK,
    REFLECT,
    WATCH,
    Http2,
    has_ended,
    new_client,
    probe,
    tls_for,
    under,
)

CROWD = 1100
both_transports = pytest.mark.parametrize(
    "flags", [(), ("--tls-name", "localhost")], ids=["plaintext", "tls"]
)


@pytest.fixture
def sockets():
    """Closes what it is given when the test ends. This process needs descriptors too."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4 * CROWD), hard))
    with contextlib.ExitStack() as stack:
        yield stack


def silent(sockets, port):
    return sockets.enter_context(socket.create_connection(("127.0.0.1", port), timeout=20))


def descriptors(server):
    return len(list(Path(f"/proc/{server.process.pid}/fd").iterdir()))


def open_stream(client):
    """Gives a function that sends a frame, and fails if the connection was ever lost."""
    outbox = queue.SimpleQueue()
    replies = client.stub("IdentifyStream")(iter(outbox.get, None))

    def send():
        outbox.put(request_for("IdentifyStream", gallery_id="site", image=crop(RESIDENTS[0])))
        next(replies)

    send()
    return send


@both_transports
def test_doors_work_during_and_after_a_crowd_on_both_ports(new_server, sockets, flags):
    server = under(new_server(*flags), program("prlimit"), "--nofile=1024").start()
    door = new_client(server)
    make_site(door)
    send_frame = open_stream(door)
    usual, tls = descriptors(server), tls_for(server)

    for number in range(CROWD):
        silent(sockets, server.metrics_port)
        if number % 4:
            silent(sockets, server.port)
        else:
            stranger = Http2(server, tls)
            sockets.enter_context(stranger.socket)
            stranger.call(WATCH, b"", end=True)

    assert admitted(new_client(server), RESIDENTS[0]) == RESIDENTS[0]
    send_frame()
    assert probe(server, "/readyz") == (200, "ok")
    # A backup opens files.
    assert sum(len(part.SerializeToString()) for part in door.Backup()) > 1000
    assert descriptors(server) < 1024 * 7 // 8

    sockets.close()
    eventually(lambda: descriptors(server) < usual + 20)
    assert admitted(new_client(server), RESIDENTS[0]) == RESIDENTS[0]
    send_frame()


@pytest.mark.slow  # libfaketime cannot be loaded into a sanitized program.
@both_transports
def test_idle_connections_without_a_token_are_dropped(new_server, sockets, flags):
    hurried = {"LD_PRELOAD": faketime_library(), "FAKETIME": "+0 x8"}
    server = new_server(*flags, env=hurried).start()
    tls = tls_for(server)
    greeted, pinging, watching, reflecting, checking, door = (Http2(server, tls) for _ in range(6))
    watching.call(WATCH, b"", end=True)
    reflecting.call(REFLECT)
    door.call("/lintel.v1.FaceService/ListPeople", b"", end=True, token=server.admin.token)
    trickling = silent(sockets, server.metrics_port)
    idle = [silent(sockets, server.port), trickling]
    idle += [sockets.enter_context(c.socket) for c in (greeted, pinging, watching, reflecting)]

    # Less than gRPC's own keepalive and handshake timeout, of 50 and 120 of the server's seconds.
    for _ in range(6):
        with contextlib.suppress(OSError):
            trickling.send(b"G")
        checking.call(CHECK, b"", end=True)
        for client in (pinging, checking, door):
            client.answer_pings()
        time.sleep(0.85)
    assert [has_ended(connection) for connection in idle] == [True] * len(idle)
    assert not has_ended(sockets.enter_context(checking.socket))
    assert not has_ended(sockets.enter_context(door.socket))


def test_the_soft_descriptor_limit_is_raised(new_server):
    server = under(new_server(), program("prlimit"), "--nofile=1024:4096").start()
    assert resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE) == (4096, 4096)


@pytest.mark.slow  # The sanitizers need descriptors themselves.
def test_a_port_that_cannot_accept_says_so_and_recovers(new_server, sockets):
    # With 800 of 900 descriptors taken, there are plenty for probes and too few for connections.
    take_800 = 'for number in {3..799}; do eval "exec $number< /dev/null"; done; exec "$@"'
    server = under(new_server(), program("bash"), "-c", take_800, "bash").start()
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (900, limits[1]))

    def says(path, answer):
        with contextlib.suppress(OSError):
            return probe(server, path) == answer

    for path in ("/livez", "/readyz"):
        eventually(lambda path=path: says(path, (503, "CANNOT_ACCEPT")), seconds=10)
    eventually(lambda: any("descriptors" in line["message"] for line in server.log()))

    # With none at all, accepting itself fails.
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    silent(sockets, server.port), silent(sockets, server.metrics_port)
    time.sleep(0.3)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)
    assert server.admin.GetServerInfo().version
    eventually(lambda: says("/livez", (200, "ok")) and says("/readyz", (200, "ok")))
    eventually(lambda: server.metrics()["lintel_accepting"] == 1)


@pytest.mark.parametrize(
    ("listen", "reachable", "unreachable"),
    [
        ("127.0.0.1", ["127.0.0.1"], ["[::1]"]),
        ("[::1]", ["[::1]"], ["127.0.0.1"]),
        ("localhost", ["localhost"], ["127.0.0.2"]),
        ("[::]", ["127.0.0.1", "[::1]"], []),
        ("0.0.0.0", ["127.0.0.1", "[::1]"], []),
    ],
)
def test_both_ports_take_the_same_addresses(new_server, sockets, listen, reachable, unreachable):
    server = new_server("--plaintext", host=listen).start()
    for host in reachable:
        assert probe(server, "/readyz", host) == (200, "ok")
    for count, host in enumerate(reachable, 1):
        channel = grpc.insecure_channel(f"{host}:{server.port}", [("grpc.enable_http_proxy", 0)])
        sockets.enter_context(channel)
        assert Client(channel, server.admin.token).GetServerInfo().version
        # The call was traced to its connection.
        wanted = f"\nlintel_token_connections {count}\n"
        eventually(lambda host=host, wanted=wanted: wanted in probe(server, "/metrics", host)[1])
    for host in unreachable:
        for port in (server.port, server.metrics_port):
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection((host.strip("[]"), port))


@pytest.mark.parametrize("port", ["port", "metrics_port"])
def test_a_port_in_use_stops_the_start(new_server, port):
    server = new_server("--plaintext", host="0.0.0.0")
    with socket.create_server(("::1", 0), family=socket.AF_INET6) as other:
        setattr(server, port, other.getsockname()[1])
        assert server.fails_to_start()["reason"] == "CANNOT_LISTEN"
