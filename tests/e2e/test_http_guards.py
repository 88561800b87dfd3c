"""What the HTTP port refuses: other sites' pages, and slow, huge and endless requests."""

import contextlib
import gzip
import select
import socket
import ssl

import pytest
from certificates import issue
from crops import RESIDENTS, admitted, crop, make_site
from harness import Server, eventually, faketime_library, program
from over_http import JSON, HttpClient, answer_on, ask, connect, header_of, path_of
from wire import under

IDENTIFY, ENROLL, INFO = map(path_of, ("Identify", "Enroll", "GetServerInfo"))
MIB = 1 << 20


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("http-guards")
    flags = ("--models-dir", folder / "no-models", "--http-name", "Desk.Example")
    server = Server(folder, *flags, http=True).start()
    make_site(server.admin)
    server.token = server.admin.token
    yield server
    server.close()


@pytest.mark.parametrize(
    ("host", "origin", "reason"),
    [
        ("localhost:8080", "http://localhost:8080", None),
        ("[::1]:8080", None, None),
        ("192.0.2.7", None, None),
        ("desk.example.", "https://desk.example.", None),
        ("rebound.example:8080", "http://rebound.example:8080", "HOST_FORBIDDEN"),
        ("localhost.rebound.example", None, "HOST_FORBIDDEN"),
        ("127.0.0.1.rebound.example", None, "HOST_FORBIDDEN"),
        ("localhost:8080", "http://localhost:8081", "ORIGIN_FORBIDDEN"),
        ("localhost:8080", "https://other.example", "ORIGIN_FORBIDDEN"),
        ("localhost:8080", "null", "ORIGIN_FORBIDDEN"),
    ],
)
def test_other_origins_and_rebound_names_get_nothing(site, host, origin, reason):
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    for verb, path in (("POST", INFO), ("GET", "/"), ("GET", "/openapi.json")):
        answer = ask(site, path, token=site.token, headers=headers, verb=verb)
        assert (answer.status, answer.headers["Lintel-Reason"]) == (403 if reason else 200, reason)
        assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]
        assert not any(name.lower().startswith("access-control") for name in answer.headers)


@pytest.mark.parametrize(
    ("path", "token", "lines", "refusal"),
    [
        (IDENTIFY, "wrong", ["Content-Length: 1000"], (401, "TOKEN_INVALID")),
        (IDENTIFY, "wrong", ["Transfer-Encoding: chunked"], (401, "TOKEN_INVALID")),
        (IDENTIFY, None, [f"Content-Length: {34 * MIB}"], (413, "REQUEST_TOO_LARGE")),
        (IDENTIFY, None, [f"Content-Length: {2**63}"], (413, "REQUEST_TOO_LARGE")),
        (INFO, None, [f"Content-Length: {2 * MIB}"], (415, "WRONG_CONTENT_TYPE")),
        (IDENTIFY, None, ["X: " + "x" * 17000], (431, "HEADER_TOO_LARGE")),
        (IDENTIFY, None, ["Content-Length: 1", "Content-Length: 2"], (400, "MALFORMED_REQUEST")),
        (IDENTIFY, None, ["Transfer-Encoding: gzip"], (400, "MALFORMED_REQUEST")),
    ],
    ids=lambda value: value[1] if isinstance(value, tuple) else "",
)
def test_a_request_is_refused_before_its_body_is_invited(site, path, token, lines, refusal):
    with connect(site) as connection:
        connection.sendall(header_of(path, token or site.token, "Expect: 100-continue", *lines))
        assert connection.recv(12, socket.MSG_PEEK) != b"HTTP/1.1 100"
        assert answer_on(connection).refusal == refusal
        assert connection.recv(1) == b""


def test_a_header_that_comes_in_pieces_has_the_same_limit(site):
    with connect(site) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nX")
        for _ in range(10):
            # A pause ends each piece where a field begins.
            if not select.select([connection], [], [], 0.02)[0]:
                connection.sendall(b": " + b"x" * 4000 + b"\r\nX")
        connection.sendall(b": x\r\n\r\n")
        assert answer_on(connection).refusal == (431, "HEADER_TOO_LARGE")


def test_a_client_that_sends_its_body_first_still_hears_why(site):
    assert ask(site, IDENTIFY, bytes(8 * MIB)).refusal == (401, "TOKEN_MISSING")


@pytest.mark.parametrize(
    ("start", "piece", "refusal"),
    [
        (b"", b"10000\r\n" + bytes(0x10000) + b"\r\n", (413, "REQUEST_TOO_LARGE")),
        (b"1;", b"x" * 0x10000, (431, "HEADER_TOO_LARGE")),
        (b"1\r\nx\r\n0\r\n", b"Trailer: x\r\n" * 5000, (431, "HEADER_TOO_LARGE")),
    ],
    ids=["chunks", "chunk's header", "trailers"],
)
def test_an_endless_request_is_cut_off(site, start, piece, refusal):
    with connect(site) as connection:
        connection.sendall(header_of(IDENTIFY, site.token, "Transfer-Encoding: chunked") + start)
        sent = 0
        while not select.select([connection], [], [], 0)[0]:
            assert sent < 64 * MIB
            connection.sendall(piece)
            sent += len(piece)
        assert answer_on(connection).refusal == refusal


@pytest.mark.parametrize(
    ("path", "make_body", "headers", "refusal"),
    [
        (ENROLL, lambda: gzip.compress(bytes(60 * MIB), 1), {"Content-Encoding": "gzip"}, 413),
        (ENROLL, lambda: b'{"cards": [%s""]}' % (b'"",' * 20_000), {}, 400),
        (ENROLL, lambda: b'{"displayName": "%s"}' % (b"x" * MIB), {}, 400),
        (ENROLL, lambda: b'{"raw": ' * 10_000, {}, 400),
        (ENROLL, lambda: b'{"image":' + b'"' * MIB, {}, 400),
        (INFO, lambda: b" " * 2 * MIB, {}, 413),
        (path_of("ImportPeople"), lambda: b'{"entries": [%s{}]}' % (b"{}," * 200_001), {}, 400),
    ],
    ids=["bomb", "values", "text", "depth", "images", "small call", "entries"],
)
def test_json_meets_the_limits_of_the_binary_form(site, path, make_body, headers, refusal):
    reason = "REQUEST_TOO_LARGE" if refusal == 413 else "MALFORMED_REQUEST"
    assert ask(site, path, make_body(), site.token, JSON | headers).refusal == (refusal, reason)


def test_one_tokens_unfinished_uploads_hold_up_no_door(site):
    greedy = site.new_token("greedy", "ENROLLER").token
    with contextlib.ExitStack() as stack:
        uploads = [stack.enter_context(connect(site)) for _ in range(8)]
        for upload in uploads:
            upload.sendall(header_of(ENROLL, greedy, f"Content-Length: {32 * MIB}"))
        # Four fill its share of the memory, and the others are refused.
        answered = select.select(uploads, [], [], 30)[0]
        assert answer_on(answered[0]).refusal == (503, "OVERLOADED")
        assert admitted(HttpClient(site, site.token), RESIDENTS[0]) == RESIDENTS[0]
    eventually(lambda: ask(site, ENROLL, bytes(32 * MIB), greedy).status == 400)


@pytest.mark.slow  # libfaketime cannot be loaded into a sanitized program.
def test_slow_and_idle_clients_are_dropped(new_server):
    hurried = {"LD_PRELOAD": faketime_library(), "FAKETIME": "+0 x20"}
    server = new_server(env=hurried, http=True).start()
    with connect(server) as header, connect(server) as body, connect(server) as idle:
        header.sendall(b"POST / HTTP/1.1\r\nX: ")
        body.sendall(header_of(IDENTIFY, server.admin.token, "Content-Length: 10000"))
        for slow in (header, body):
            while not select.select([slow], [], [], 0.02)[0]:
                slow.send(b"x")
            assert answer_on(slow).refusal == (408, "REQUEST_TOO_SLOW")
        assert idle.recv(1) == b""


def test_a_crowd_without_tokens_displaces_no_door(new_server):
    server = under(new_server(http=True), program("prlimit"), "--nofile=1024").start()
    make_site(server.admin)
    image = crop(RESIDENTS[0])
    request = header_of(
        "/match?gallery_id=site", server.admin.token, f"Content-Length: {len(image)}"
    )

    def status_on(connection):
        connection.sendall(request + image)
        return answer_on(connection).status

    with contextlib.ExitStack() as stack:
        door = stack.enter_context(connect(server))
        assert status_on(door) == 200
        for _ in range(600):
            stack.enter_context(connect(server)).send(b"POST")
        assert status_on(door) == status_on(stack.enter_context(connect(server))) == 200


def trusting(ca, *client_files):
    context = ssl.create_default_context(cafile=ca)
    if client_files:
        context.load_cert_chain(*client_files)
    return context


def answers(server, tls, **options):
    with contextlib.suppress(OSError):
        return ask(server, INFO, token=server.admin.token, tls=tls, **options).status == 200


def test_any_address_but_loopback_speaks_tls(new_server):
    server = new_server("--tls-name", "doors.example", host="0.0.0.0", http=True).start()
    tls = trusting(server.data_dir / "tls/ca.crt")
    assert answers(server, tls, headers={"Host": "doors.example"})
    assert not answers(server, tls, headers={"Host": "rebound.example"})
    assert not answers(server, tls, headers={"Host": "localhost", "Origin": "http://localhost"})
    assert ask(server, INFO, token=server.admin.token).refusal == (400, "TLS_REQUIRED")

    alone = new_server()
    alone.flags += ["--http-listen", f"0.0.0.0:{alone.http_port}"]
    assert answers(alone.start(), trusting(alone.data_dir / "tls/ca.crt"))
    assert answers(new_server("--plaintext", host="0.0.0.0", http=True).start(), tls=None)


def test_client_certificates_are_required_and_files_reload(new_server, tmp_path):
    certificate, key = issue(tmp_path, "server")
    terminals = issue(tmp_path, "terminals")
    flags = ("--tls-cert", certificate, "--tls-key", key, "--tls-client-ca", terminals[0])
    server = new_server(*flags, http=True).start()
    door = issue(tmp_path, "door", terminals)
    before = trusting(certificate, *door)
    assert answers(server, before)
    assert not answers(server, trusting(certificate))
    assert not answers(server, trusting(certificate, *issue(tmp_path, "outsider")))
    key.write_text("half written")
    assert answers(server, before)
    issue(tmp_path, "server")
    assert answers(server, trusting(certificate, *door)) and not answers(server, before)
