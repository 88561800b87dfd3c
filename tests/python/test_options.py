"""Tokens, variables and TLS, by the command's rules."""

import socket
import subprocess

import lintel
from harness import program
from lintel.options import find_credentials, find_timeout, find_token
from raising import raises


def speaks_tls(address, plaintext=None):
    """It opens no socket."""
    return find_credentials(address, None, None, None, plaintext) is not None


def version(address, server, **options):
    with lintel.Client(address, token=server.admin.token, retry_for=0, **options) as client:
        return client.get_server_info().version


def test_only_loopback_gets_plaintext():
    for host in "127.0.0.1", "127.9.8.7", "[::1]", "[0:0::1]", "LocalHost":
        assert not speaks_tls(f"{host}:1")
    for host in "192.0.2.1", "[::]", "127.0.0.1.example", "localhost.example", "0127.0.0.1":
        assert speaks_tls(f"{host}:1") and speaks_tls(f"{host}:1", plaintext="false")
        assert not speaks_tls(f"{host}:1", plaintext=True)
    for address in "", "localhost", "::1:1", "[x]:1", "[1]:1", "a:0", "a:65536", "a/localhost:1":
        raises("BAD_ADDRESS", speaks_tls, address)


def test_the_token_stays_off_the_wire_to_any_other_address(site, relay, monkeypatch):
    # This leads to the test's own relay, but is not loopback by its text.
    address = f"0.0.0.0:{relay.port}"
    monkeypatch.setenv("LINTEL_PLAINTEXT", "0")
    raises("SERVER_UNREACHABLE", version, address, site)
    assert relay.calls == []
    monkeypatch.setenv("LINTEL_PLAINTEXT", "1")
    assert version(address, site)
    raises("SERVER_UNREACHABLE", version, address, site, plaintext=False)


def test_proxy_variables_are_not_used(site, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent_proxy:
        for name in "grpc_proxy", "https_proxy", "http_proxy":
            monkeypatch.setenv(name, f"http://127.0.0.1:{silent_proxy.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "")
        assert version(site.address, site)


def test_where_the_token_comes_from(tmp_path, monkeypatch):
    raises("NO_TOKEN", find_token, None, None)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/admin.token").write_text("default\n")
    (tmp_path / "notepad").write_text("named\r\n", "utf-8-sig")
    (tmp_path / "powershell").write_text("given\r\n", "utf-16")
    assert find_token(None, None) == "default"
    monkeypatch.setenv("LINTEL_TOKEN_FILE", "notepad")
    assert find_token(None, None) == "named"
    monkeypatch.setenv("LINTEL_TOKEN", "variable")
    assert find_token(None, None) == "variable"
    assert find_token(None, "powershell") == "given"
    assert find_token("argument\n", None) == "argument"
    raises("BAD_TOKEN", find_token, "argument", "notepad")
    raises("NO_TOKEN", find_token, None, "")
    for bad in "", "secret words", "secret\nline", "secret-é", "secret" * 200:
        assert "secret" not in str(raises("BAD_TOKEN", find_token, bad, None))


def test_timeouts(monkeypatch):
    assert find_timeout(None) == 30
    for text, seconds in ("2.5", 2.5), ("2m", 120), ("500ms", 0.5):
        monkeypatch.setenv("LINTEL_TIMEOUT", text)
        assert (find_timeout(None), find_timeout(7)) == (seconds, 7)
    monkeypatch.setenv("LINTEL_TIMEOUT", "soon")
    for bad in None, 0, -1, float("nan"), float("inf"):
        raises("BAD_TIMEOUT", find_timeout, bad)


def test_variables_stand_in_for_arguments(site, monkeypatch):
    monkeypatch.setenv("LINTEL_SERVER_ADDRESS", site.address)
    monkeypatch.setenv("LINTEL_TOKEN_FILE", str(site.token_file))
    monkeypatch.setenv("LINTEL_GALLERY", "site")
    with lintel.Client() as client, lintel.Client(gallery="default") as other:
        assert client.list_people() and not other.list_people()


def test_tls_trusts_only_the_given_ca(new_server, monkeypatch):
    server, other = (new_server(name, "--tls-name", "localhost").start() for name in "ab")
    ca, other_ca = (each.data_dir / "tls/ca.crt" for each in (server, other))
    assert "ca_file" in raises("SERVER_UNREACHABLE", version, server.address, server).message
    monkeypatch.setenv("LINTEL_CA", str(other_ca))
    raises("SERVER_UNREACHABLE", version, server.address, server)
    assert version(server.address, server, ca_file=ca)


def test_a_client_certificate_and_the_systems_authorities(new_server, tmp_path, monkeypatch):
    cert, key = tmp_path / "door.crt", tmp_path / "door.key"
    request = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    files = ["-subj", "/CN=door", "-out", cert, "-keyout", key]
    subprocess.run([program("openssl"), *request, *files], check=True, capture_output=True)
    server = new_server("site", "--tls-name", "localhost", "--tls-client-ca", cert).start()
    ca = server.data_dir / "tls/ca.crt"
    raises("SERVER_UNREACHABLE", version, server.address, server, ca_file=ca)
    raises("SERVER_UNREACHABLE", version, server.address, server, cert_file=cert, key_file=key)
    monkeypatch.setenv("SSL_CERT_FILE", str(ca))
    assert version(server.address, server, cert_file=cert, key_file=key)


def test_tls_options_that_cannot_hold_are_refused(tmp_path, monkeypatch):
    (tmp_path / "ca.crt").write_text("-----BEGIN CERTIFICATE-----")
    for files in [
        ("absent.crt", None, None, None),
        ("ca.crt", None, None, True),
        (None, "ca.crt", None, None),
        (None, "ca.crt", "ca.crt", None),
        (None, "ca.crt", "-----BEGIN PRIVATE KEY-----secret", None),
        (None, None, None, "perhaps"),
    ]:
        assert "secret" not in str(raises("BAD_TLS_OPTIONS", find_credentials, "[::1]:1", *files))
    monkeypatch.setenv("LINTEL_PIN", "ca.crt")
    raises("BAD_TLS_OPTIONS", speaks_tls, "127.0.0.1:1")
