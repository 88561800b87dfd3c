"""The `lintel` command for running a site, and how it reaches a server."""

import json
import socket
import subprocess

import pytest
from cli_harness import Lintel
from harness import photo_set, program

CROPS = ("--features", "lbp", "--input", "aligned", "--liveness", "off")


@pytest.fixture
def site(new_server):
    return new_server().start()


@pytest.fixture
def lintel(site, tmp_path):
    return Lintel(site, tmp_path)


@pytest.fixture
def crop():
    return next(iter(photo_set("orl").values()))[0]


def test_usage_errors_name_the_mistake(lintel):
    for arguments, words in [
        ([], "subcommand"),
        (["enrol", "a", "a.jpg"], '"enrol"'),
        (["enroll", "a"], "photos is required"),
        (["enroll", "a", "a.jpg", "--label", "lab"], "KEY=VALUE"),
        (["enroll", "a", "a.jpg", "--valid-until", "01/02/2030"], "day first or month first"),
        (["enroll", "a", "a.jpg", "--valid-until", ""], "not a date"),
        (["person", "update", "a"], "what to change"),
        (["token", "create", "t"], "--role"),
        (["gallery", "create", "g", "--features", "sift"], "embedding, lbp, gabor, pixel"),
        (["gallery", "update", "", "--liveness", "off"], "empty"),
        (["gallery", "update", "g", "--max-false-accept-rate", "0"], "above 0"),
        (["gallery", "update", "g", "--erase-expired-after", "30"], "30d"),
        (["info", "--server", "http://localhost:1"], "host:port"),
        (["info", "--timeout", "0"], "timeout"),
    ]:
        result = lintel(*arguments, code=2)
        assert words in result.stderr and result.stdout == "", arguments
    assert "--allow-lookalike" in lintel("enroll", "--help").stdout


def test_where_the_token_comes_from(site, lintel, tmp_path):
    assert "data/admin.token" in lintel("info", code=2, env={"LINTEL_TOKEN_FILE": ""}).stderr
    (tmp_path / "data").mkdir()
    (tmp_path / "data/admin.token").write_text(f"{site.admin.token}\r\n", "utf-16")
    assert "Version" in lintel("info", env={"LINTEL_TOKEN_FILE": ""}).stdout
    wrong = {"LINTEL_TOKEN": "wrong"}
    assert lintel.json("info", code=2, env=wrong)["error"]["code"] == "UNAUTHENTICATED"
    lintel("--token-file", site.token_file, "info", env=wrong)
    assert lintel.reason("info", env={"LINTEL_TOKEN": "two\nlines"}) == "BAD_TOKEN"


def test_no_server_a_silent_one_and_a_proxy(lintel):
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{other.getsockname()[1]}"
        refused = lintel("info", "--server", address, code=2).stderr
        assert f"Cannot reach {address}. No server listens there." in refused
        lintel("info", env={"grpc_proxy": f"http://{address}", "no_proxy": "", "no_grpc_proxy": ""})
        other.listen()
        assert lintel.reason("info", "--server", address, "--timeout", "0.2") == "TIMED_OUT"


def test_tls_and_client_certificates(new_server, site, tmp_path):
    for name in ("server", "door"):
        subprocess.run(
            [
                *(program("openssl"), "req", "-x509", "-nodes", "-subj", f"/CN={name}"),
                *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
                *("-addext", "subjectAltName=IP:127.0.0.1"),
                *("-out", tmp_path / f"{name}.pem", "-keyout", tmp_path / f"{name}.key"),
            ],
            check=True,
            capture_output=True,
        )
    secure = new_server(
        *("--tls-cert", tmp_path / "server.pem", "--tls-key", tmp_path / "server.key"),
        *("--tls-client-ca", tmp_path / "door.pem"),
    ).start()
    lintel, door = Lintel(secure, tmp_path), ("--cert", "door.pem", "--key", "door.key")
    lintel("info", "--ca", "server.pem", *door)
    # Not "localhost": c-ares leaks when it looks that up, which fails a sanitized build.
    other_name = f"[::ffff:127.0.0.1]:{secure.port}"
    for options, advice in [
        ([], "give its CA file"),
        (["--ca", "door.pem", *door], "TLS failed"),
        (["--ca", "server.pem", "--server", site.address], "TLS failed"),
        (["--ca", "server.pem"], "client certificate"),
        (["--ca", "server.pem", *door, "--server", other_name], "--tls-name"),
        (["--ca", "server.key"], "Cannot read a CA certificate"),
        (["--ca", "server.pem", "--cert", "door.pem", "--key", "server.key"], "belong together"),
    ]:
        assert advice in lintel("info", *options, code=2).stderr, options


def test_galleries(lintel, crop):
    def options(gallery):
        return lintel.json("gallery", "get", gallery)["gallery"]["options"]

    lintel("gallery", "create", "old", *CROPS, "--erase-expired-after", "30d")
    trees = ("--method", "random-quad-tree", "--trees", "3", "--alpha", "0", "--seed", "9")
    lintel("gallery", "create", "new", "--input", "aligned", *trees, "--split-threshold", "0.25")
    assert options("new")["quad_tree"] == {
        "trees": 3,
        "alpha": 0,
        "split_threshold": 0.25,
        "seed": "9",
    }
    assert options("old")["erase_expired_after"] == "2592000s"
    lintel("gallery", "update", "old", "--erase-expired-after", "never")
    lintel("gallery", "update", "old", "--max-false-accept-rate", "0.01")
    old = options("old")
    assert "erase_expired_after" not in old
    assert (old["max_false_accept_rate"], old["liveness"]) == (0.01, "LIVENESS_OFF")

    lintel("--gallery", "old", "enroll", "a", crop)
    shown = lintel("gallery", "get", "--gallery", "old").stdout.splitlines()
    assert ["Features", "lbp"] in map(str.split, shown)
    assert lintel.reason("gallery", "delete", "old") == "GALLERY_NOT_EMPTY"
    lintel("gallery", "delete", "old", "--force")
    listed = lintel("gallery", "list").stdout.splitlines()
    assert [line.split()[0] for line in listed] == ["ID", "default", "new"]


def test_a_list_has_all_its_pages(site, lintel):
    for number in range(1005):
        site.new_token(f"door-{number}", "DOOR")
    listed = lintel.json("token", "list")
    assert (len(listed["tokens"]), listed["next_page_token"]) == (1006, "")
    assert len(lintel.lines("audit")) == 100
    assert len({event["event_id"] for event in lintel.lines("audit", "--limit", "1003")}) == 1003


def test_tokens_and_the_audit_log(lintel, crop, tmp_path):
    lintel("gallery", "create", "g", *CROPS)
    lintel("enroll", "a", crop, "--gallery", "g")
    limits = ("--require", "lab=yes", "--liveness-exempt", "--searches-per-minute", "600")
    galleries = ("--gallery", "g", "--gallery", "default")
    created = lintel("token", "create", "front", "--role", "door", *galleries, *limits)
    (tmp_path / "front.token").write_text(created.stdout)
    lintel("--gallery", "g", "token", "create", "desk", "--role", "enroller")
    _, front, desk = lintel.json("token", "list")["tokens"]
    assert (sorted(front["gallery_ids"]), desk["gallery_ids"]) == (["default", "g"], ["g"])
    assert "requires lab=yes; exempt from liveness; 600 searches" in lintel("token", "list").stdout

    door = ("--token-file", "front.token", "--gallery", "g")
    assert lintel.json("person", "list", *door, code=2)["error"]["code"] == "PERMISSION_DENIED"
    with lintel.start("audit", "--follow", "--door", "front", "--json") as follower:
        try:
            assert "Following" in follower.stderr.readline()
            event_id = lintel.json("identify", crop, *door, code=1)["event_id"]
            assert json.loads(follower.stdout.readline())["event_id"] == event_id
        finally:
            follower.terminate()

    def events(*options):
        return [event["event_id"] for event in lintel.lines("audit", *options)]

    assert events("--door", "front", "--since", "1h", "--decision", "no-match") == [event_id]
    assert events("--event", event_id) == [event_id]
    assert len(events("--person", "a", "--gallery", "g")) == 1
    assert events("--until", "2001-01-01") == events("--since", "2999-01-01") == []
    lintel("token", "revoke", "front")
    assert lintel.json("identify", crop, *door, code=2)["error"]["code"] == "UNAUTHENTICATED"


def test_backup_rotation_and_restore(site, lintel, new_server, crop, tmp_path):
    lintel("gallery", "create", "g", *CROPS)
    lintel("enroll", "a", crop, "--gallery", "g")
    old_key = lintel.json("info")["key_id"]
    key = lintel.json("rotate-key")["key_id"]
    saved = lintel("backup", "site.backup").stdout
    assert key != old_key and key in saved and "elsewhere" in saved
    backup = tmp_path / "site.backup"
    whole = backup.read_bytes()
    assert backup.stat().st_mode & 0o777 == 0o600

    lintel("backup", "site.backup", code=2, env={"LINTEL_TOKEN": "wrong"})
    assert backup.read_bytes() == whole and list(tmp_path.glob("site.backup*")) == [backup]
    assert lintel.reason("backup", "absent/x") == lintel.reason("backup", ".") == "FILE_ERROR"

    restored = new_server("--key-file", site.data_dir / "master.key")
    subprocess.run([*restored.command(), "restore", backup], check=True, capture_output=True)
    there = Lintel(restored.start(), tmp_path, "g")
    assert "confirm-restore" in there("info").stdout
    there("identify", crop, code=2)
    there("confirm-restore")
    [nearest] = there.json("identify", crop, "--candidates", "1", code=1)["candidates"]
    assert nearest["person_id"] == "a"
