import os
import re
import socket
import ssl
import subprocess
import urllib.request

import grpc
import pytest
from certificates import issue
from harness import BIN, ROOT, Client, eventually


def answers(server, ca=None, certificate=None, key=None):
    """Whether a new connection, in plaintext unless a CA is given, gets an answer."""
    files = [file and file.read_bytes() for file in (ca, key, certificate)]
    with server.connect(ca and grpc.ssl_channel_credentials(*files)) as channel:
        try:
            return bool(Client(channel, server.admin.token).GetServerInfo().version)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE
            return False


def handshake(server, ca, name):
    context = ssl.create_default_context(cafile=ca)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(["h2"])
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        context.wrap_socket(connection, server_hostname=name).close()


def test_any_address_but_loopback_speaks_tls(new_server):
    server = new_server(host="0.0.0.0").start()
    ca = server.data_dir / "tls/ca.crt"
    assert any(line.get("ca") == str(ca) for line in server.log())
    assert answers(server, ca)
    assert not answers(server)
    with pytest.raises(OSError):
        server.metrics()
    url = f"https://127.0.0.1:{server.metrics_port}/metrics"

    def metrics():
        with urllib.request.urlopen(url, context=ssl.create_default_context(cafile=ca)) as page:
            return page.read()

    eventually(lambda: b"\nlintel_certificate_expiry_timestamp_seconds " in metrics())


def test_new_names_come_under_the_same_ca(new_server, tmp_path):
    server = new_server("--tls-name", "old.example").start()
    trusted = tmp_path / "trusted.crt"
    trusted.write_bytes((server.data_dir / "tls/ca.crt").read_bytes())
    handshake(server, trusted, "old.example")
    server.flags += ["--tls-name", "new.example,10.1.2.3"]
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(server, trusted, "new.example")
    server.restart()
    for name in ("new.example", "10.1.2.3"):
        handshake(server, trusted, name)


def test_plaintext_off_loopback_takes_a_flag(new_server):
    server = new_server("--plaintext", host="0.0.0.0").start()
    assert answers(server)
    assert server.metrics()["lintel_revision"] > 0


def test_certificates_reload_without_a_restart(new_server, tmp_path):
    certificate, key = issue(tmp_path, "server")
    server = new_server("--tls-cert", certificate, "--tls-key", key).start()
    first = tmp_path / "first.crt"
    first.write_bytes(certificate.read_bytes())
    assert answers(server, first)
    issue(tmp_path, "server")
    eventually(lambda: answers(server, certificate))
    assert not answers(server, first)


def test_client_certificates_can_be_required(new_server, tmp_path):
    terminals = issue(tmp_path, "terminals")
    server = new_server("--tls-client-ca", terminals[0]).start()
    ca = server.data_dir / "tls/ca.crt"
    assert answers(server, ca, *issue(tmp_path, "door", terminals))
    assert not answers(server, ca, *issue(tmp_path, "outsider"))
    assert not answers(server, ca)


def test_a_key_that_does_not_fit_stops_the_start(new_server, tmp_path):
    flags = ("--tls-cert", issue(tmp_path, "one")[0], "--tls-key", issue(tmp_path, "two")[1])
    assert new_server(*flags).fails_to_start()["reason"] == "TLS_FILE_INVALID"


def lintel_in_the_image(server, *flags):
    """Runs `lintel info` with the paths that the image sets."""
    dockerfile = (ROOT / "Dockerfile").read_text()
    paths = re.findall(r"(LINTEL_\w+)=/var/lib/lintel/(\S+)", dockerfile)
    env = os.environ | {name: str(server.data_dir / path) for name, path in paths}
    command = [BIN / "lintel", "--server", server.address, *flags, "info"]
    return subprocess.run(command, env=env, capture_output=True, text=True)


def test_the_images_command_works_with_any_certificate(new_server, tmp_path):
    own = new_server(host="0.0.0.0").start()
    assert lintel_in_the_image(own).returncode == 0

    authority = issue(tmp_path, "authority")
    certificate, key = issue(tmp_path, "site", authority, "DNS:doors.example")
    both = tmp_path / "both.pem"
    both.write_bytes(key.read_bytes() + certificate.read_bytes())
    given = new_server(
        "--tls-cert", both, "--tls-key", both, "--tls-client-ca", authority[0]
    ).start()
    assert lintel_in_the_image(given, "--cert", certificate, "--key", key).returncode == 0
    assert (given.data_dir / "tls/presented.crt").read_bytes() == certificate.read_bytes()

    # Neither another certificate nor the issuer's will do.
    for pin in (own.data_dir / "tls/presented.crt", authority[0]):
        done = lintel_in_the_image(given, "--cert", certificate, "--key", key, "--pin", pin)
        assert done.returncode != 0 and "not the pinned one" in done.stderr
