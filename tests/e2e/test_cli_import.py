"""`lintel import` with real photos. test_nightly_import.py has its rules from night to night."""

import contextlib
import os
import pty
import shutil
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from cli_harness import Lintel, failures, people
from harness import METHODS, eventually, photo_set, request_for

HEADER = "id,photo,name,labels,valid_until"


@pytest.fixture
def lintel(server, new_gallery, tmp_path):
    """Its folder has staff/a.jpg, b.jpg and c.jpg, and other photos of them in spare/."""
    for index, folder in enumerate(("staff", "spare")):
        (tmp_path / folder).mkdir()
        for name, photos in zip("abc", people(), strict=False):
            shutil.copyfile(photos[index], tmp_path / folder / f"{name}.jpg")
    return Lintel(server, tmp_path, new_gallery())


def sheet(lintel, *rows, header=HEADER):
    (lintel.folder / "staff/list.csv").write_text("\r\n".join([header, *rows, ""]), "utf-8-sig")
    return "staff/list.csv"


def crowd(new_server, folder, *flags):
    """A server of its own with a gallery of crops, and 40 people in `folder`/crowd."""
    site = new_server(*flags).start()
    lintel = Lintel(site, folder, "crops")
    lintel("gallery", "create", "crops", "--features", "gabor", "--input", "aligned")
    for person, photos in photo_set("orl").items():
        (folder / "crowd" / person).mkdir(parents=True)
        for photo in photos[:2]:
            shutil.copy(photo, folder / "crowd" / person)
    return site, lintel


def test_a_folder_is_previewed_enrolled_and_not_enrolled_twice(lintel, tmp_path):
    (tmp_path / "staff/a").mkdir()
    shutil.copy(tmp_path / "spare/a.jpg", tmp_path / "staff/a/second.JPG")
    shutil.copy(tmp_path / "spare/a.jpg", tmp_path / "staff/a/second copy.jpg")
    (tmp_path / "staff/._a.jpg").write_text("resource fork")
    before = lintel.json("info")["revision"]
    assert "enrolled a: 2 new photos" in lintel("import", "staff", "--dry-run").stdout
    assert lintel.json("info")["revision"] == before

    (tmp_path / "staff/aa.jpg").write_text("no photo")
    result = lintel("import", "staff", code=1)
    assert result.stdout.startswith(
        "3 enrolled, 0 updated, 0 unchanged, 0 expired, 1 added without a photo; 4 photos"
    )
    assert result.stderr.startswith("lintel: staff/aa.jpg: ")
    assert lintel.json("identify", "spare/b.jpg")["person_id"] == "b"

    (tmp_path / "staff/aa.jpg").unlink()
    before = lintel.json("info")["revision"]
    assert lintel.json("import", "staff/")["unchanged"] == 3
    assert lintel.json("info")["revision"] == before


def test_a_rerun_follows_the_sheet(lintel):
    rows = ["007,a.jpg,Zoë,lab=yes,2099-12-31", "012,B.JPG,Bob,,9999-12-31"]
    assert lintel.json("import", sheet(lintel, *rows))["enrolled"] == ["007", "012"]
    assert lintel.person("007")["valid_until"] == "2099-12-31T22:00:00Z"
    assert lintel.json("import", sheet(lintel, *rows))["unchanged"] == 2

    lintel("import", sheet(lintel, "007,Z", header="id,name"))
    person = lintel.person("007")
    assert (person["display_name"], person["labels"]) == ("Z", {"lab": "yes"})
    assert "valid_until" in person

    result = lintel("import", sheet(lintel, r"007,..\spare\a.jpg,,,"))
    assert 'updated 007: 1 new photo, labels.lab "yes" -> none, display_name "Z"' in result.stdout
    person = lintel.person("007")
    assert (person["labels"], len(person["photos"]), "valid_until" in person) == ({}, 2, False)


def test_each_failure_has_its_line_and_the_rest_go_on(lintel):
    rows = ["a,a.jpg,,,01/02/2099", "b,b.jpg,,,", "c,x.jpg,,,", "d,,,,", "e,c.jpg,,,", "f,c.jpg,,,"]
    report = lintel.json("import", sheet(lintel, *rows), code=2)
    assert (report["enrolled"], report["without_photo"]) == (["b"], list("cdef"))
    assert failures(report) == [
        ("staff/list.csv:2", "AMBIGUOUS_DATE"),
        ("staff/list.csv:4 (staff/x.jpg)", "CANNOT_READ"),
        ("staff/list.csv:6", "SHARED_PHOTO"),
        ("staff/list.csv:7", "SHARED_PHOTO"),
    ]
    lintel("import", sheet(lintel, rows[0]), "--date-order", "dmy")
    assert lintel.person("a")["valid_until"] == "2099-02-01T22:00:00Z"


def test_a_reused_id_does_not_readmit_its_last_owner(lintel):
    lintel("import", sheet(lintel, "17,a.jpg,Leaver,,", "18,b.jpg,,lab=yes,"))
    lintel("import", sheet(lintel, "17,a.jpg,Leaver,,2001-01-01"))
    rows = ["17,c.jpg,Newcomer,vault=yes,", "18,absent.jpg,,,2001-01-01"]
    report = lintel.json("import", sheet(lintel, *rows), code=2)
    assert [reason for _, reason in failures(report)] == ["ID_REUSED", "CANNOT_READ"]
    assert (lintel.person("17")["display_name"], lintel.person("17")["labels"]) == ("Leaver", {})
    report = lintel.json("import", sheet(lintel, "17,c.jpg,Leaver,,"), code=1)
    assert [reason for _, reason in failures(report)] == ["NOT_THE_SAME_PERSON", "PHOTO_PENDING"]
    for photo in ("spare/a.jpg", "spare/b.jpg"):
        assert lintel.json("identify", photo, code=1)["reason"] == "REASON_EXPIRED"


def test_sync_expires_the_absent_and_readmits_those_who_return(lintel, tmp_path):
    lintel("import", "staff")
    lintel("person", "update", "b", "--valid-until", "2099-12-31", "--label", "lab=yes")
    lintel("person", "update", "c", "--valid-until", "now")
    before = lintel.person("b")
    (tmp_path / "only-a").mkdir()
    shutil.copy(tmp_path / "staff/a.jpg", tmp_path / "only-a")
    assert lintel.json("import", "only-a", "--sync", "--dry-run")["expired"] == ["b"]
    lintel("identify", "spare/b.jpg")
    assert lintel.json("import", "only-a", "--sync")["expired"] == ["b"]
    assert "b was expired by an earlier --sync" in lintel("import", "staff").stderr
    lintel("identify", "spare/b.jpg", code=1)

    assert lintel.json("import", "staff", "--sync")["updated"] == ["b"]
    assert lintel.person("b") | {"revision": 0} == before | {"revision": 0}
    lintel("identify", "spare/c.jpg", code=1)


def test_sync_expires_nobody_on_a_doubtful_input(lintel, tmp_path):
    lintel("import", sheet(lintel, "007,a.jpg,,,", "b,b.jpg,,,"))
    (tmp_path / "empty").mkdir()
    assert lintel.reason("import", "empty", "--sync") == "NOBODY_LISTED"
    assert lintel.reason("import", sheet(lintel), "--sync") == "NOBODY_LISTED"
    report = lintel.json("import", sheet(lintel, "b,b.jpg,,,", "7,a.jpg,,,"), "--sync", code=2)
    assert failures(report) == [("staff/list.csv:3", "ID_LOST_ZEROS")]
    assert not any("valid_until" in person for person in lintel.json("person", "list")["people"])
    report = lintel.json("import", sheet(lintel, "b,absent.jpg,,,"), "--sync", code=1)
    assert report["expired"] == ["007"]


def test_a_busy_server_is_waited_for_and_a_mass_expiry_takes_force(new_server, tmp_path):
    _, lintel = crowd(new_server, tmp_path, "--workers", "1", "--queue-size", "1")
    screen, terminal = pty.openpty()
    report = lintel.json("import", "crowd", "--jobs", "8", stderr=terminal)
    assert (len(report["enrolled"]), report["photos_added"]) == (40, 80)
    assert b"[###" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)

    for person in sorted((tmp_path / "crowd").iterdir())[19:]:
        shutil.rmtree(person)
    assert "21 of 40" in lintel("import", "crowd", "--sync", code=2).stderr
    assert len(lintel.json("import", "crowd", "--sync", "--force")["expired"]) == 21


def test_an_import_outlives_a_crash_of_the_server(new_server, tmp_path):
    site, lintel = crowd(new_server, tmp_path)
    with lintel.start("import", "crowd", "--jobs", "1") as importer:
        eventually(lambda: any(p.photos for p in site.admin.ListPeople(gallery_id="crops").people))
        site.kill()
        site.start()
        assert "40 enrolled" in importer.communicate(timeout=120)[0]
    assert [len(person["photos"]) for person in lintel.json("person", "list")["people"]] == [2] * 40


def test_a_copied_photo_is_enrolled_for_neither_id(lintel):
    shutil.copy(lintel.folder / "staff/a.jpg", lintel.folder / "staff/b.jpg")
    report = lintel.json("import", "staff", code=1)
    assert [reason for _, reason in failures(report)] == ["SHARED_PHOTO", "SHARED_PHOTO"]
    assert report["enrolled"] == ["c"]


@contextlib.contextmanager
def erased_after_one_upload(server):
    """The address of a relay to `server`, which erases the first person to be enrolled through it
    before it passes the reply on."""
    erased = []

    def forward(method, request):
        reply = server.admin.stub(method)(request)
        if method == "Enroll" and not erased:
            erased.append(request.person_id)
            server.admin.DeletePerson(gallery_id=request.gallery_id, person_id=request.person_id)
        return reply

    class Relay(grpc.GenericRpcHandler):
        def service(self, details):
            method = details.method.rpartition("/")[2]

            def handle(request, context):
                try:
                    reply = forward(method, request)
                    for message in reply if METHODS[method].server_streaming else [reply]:
                        yield message.SerializeToString()
                except grpc.RpcError as error:
                    context.set_trailing_metadata(error.trailing_metadata())
                    context.abort(error.code(), error.details())

            return grpc.unary_stream_rpc_method_handler(handle, request_for(method).FromString)

    relay = grpc.server(ThreadPoolExecutor(1), [Relay()])
    port = relay.add_insecure_port("127.0.0.1:0")
    relay.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        relay.stop(None).wait()


@pytest.mark.parametrize("enrolled_before", [True, False])
def test_somebody_erased_during_an_import_stays_erased(server, lintel, enrolled_before):
    if enrolled_before:
        lintel("import", sheet(lintel, f"a,{people()[0][2]}", header="id,photo"))
    source = sheet(lintel, "a,a.jpg", "a,../spare/a.jpg", "b,b.jpg", header="id,photo")
    with erased_after_one_upload(server) as address:
        env = {"LINTEL_SERVER_ADDRESS": address}
        report = lintel.json("import", source, "--jobs", "1", env=env, code=1)
    assert [reason for _, reason in failures(report)] == ["PERSON_NOT_FOUND"]
    assert [person["person_id"] for person in lintel.json("person", "list")["people"]] == ["b"]
