"""Lost replies, silence and restarts."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import lintel
import pytest
from crops import RESIDENTS, crop
from harness import eventually
from lintel import v1
from raising import raises

MEMBER = RESIDENTS[0]


def test_a_write_whose_reply_is_lost_is_made_once(client, relay):
    relay.spoil("lost", times=2)
    client.add_generic([crop("a", 1), crop("a", 2)])
    assert relay.calls == ["AddGeneric"] * 3
    assert len(list(client.list_generic_subjects())) == 1


def test_a_failed_write_can_be_repeated_under_its_request_id(site, relay):
    with lintel.Client(relay.address, token=site.admin.token, retry_for=0) as client:
        relay.spoil("lost")
        error = raises("SERVER_UNREACHABLE", client.create_person, "a")
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy)) == (lintel.UnavailableError, str(error))
        client.create_person("a", request_id=copy.request_id)
        raises("PERSON_EXISTS", client.create_person, "a")


def test_a_token_is_never_created_twice(client, relay):
    relay.spoil("lost")
    raises("SERVER_UNREACHABLE", client.create_token, "front", v1.ROLE_DOOR)
    assert relay.calls == ["CreateToken"]


def test_reads_are_retried_and_refusals_are_not(client, relay):
    relay.spoil("lost")
    assert client.identify(crop(MEMBER))
    raises("IMAGE_FORMAT_UNSUPPORTED", client.identify, b"no picture")
    assert relay.calls == ["Identify"] * 3


def test_retries_end_at_the_timeout(client, relay):
    relay.spoil("lost", times=1000)
    with pytest.raises((lintel.UnavailableError, lintel.DeadlineExceededError)):
        client.using(timeout=0.3).get_server_info()


@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.identify(crop(MEMBER)),
        lambda client: client.identify_stream().send(crop(MEMBER)),
        lambda client: client.export_person(MEMBER),
        lambda client: client.watch_audit_events(),
        lambda client: client.backup("site.backup"),
    ],
)
def test_silence_ends_at_the_timeout(client, relay, call):
    relay.spoil("hangs")
    error = raises("TIMED_OUT", call, client.using(timeout=0.2))
    assert isinstance(error, lintel.DeadlineExceededError)


def test_a_stream_is_over_after_an_error(client, relay):
    relay.spoil("lost", after=1)
    stream = client.identify_stream()
    stream.send(crop(MEMBER))
    raises("SERVER_UNREACHABLE", stream.send, crop(MEMBER))
    raises("STREAM_CLOSED", stream.send, crop(MEMBER))
    assert relay.calls == ["IdentifyStream"]


def test_streams_that_are_dropped_leave_no_thread(site):
    with lintel.Client(site.address, token=site.admin.token, gallery="site") as client:
        before = set(threading.enumerate())
        client.identify_stream().send(crop(MEMBER))
        eventually(lambda: set(threading.enumerate()) <= before)


@pytest.mark.parametrize(
    ("how", "reason"), [("lost", "SERVER_UNREACHABLE"), ("ends", "BACKUP_INCOMPLETE")]
)
def test_half_a_backup_is_not_kept(client, relay, tmp_path, how, reason):
    (folder := tmp_path / "backups").mkdir()
    (folder / "site.backup").write_text("last night's")
    relay.spoil(how, after=1)
    raises(reason, client.backup, folder / "site.backup")
    assert [file.read_text() for file in folder.iterdir()] == ["last night's"]
    assert relay.calls == ["Backup"]


def test_a_backup_needs_a_plain_file(client, tmp_path):
    (tmp_path / "link").symlink_to("elsewhere")
    for path in "link", ".", "absent/site.backup":
        raises("FILE_ERROR", client.backup, path)


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_the_follower_goes_on_after_a_restart(site, ending):
    with (
        lintel.Client(site.address, token=site.admin.token, gallery="site", retry_for=30) as client,
        ThreadPoolExecutor() as pool,
        client.watch_audit_events() as events,
    ):
        client.create_person("a")
        assert next(events).person_id == "a"
        client.create_person("b")
        getattr(site, ending)()
        following = pool.submit(lambda: [next(events).person_id for _ in range(2)])
        assert site.launch()
        site.attach()
        client.create_person("c")
        assert following.result(60) == ["b", "c"]


def test_the_follower_loses_nothing_with_a_reply(client, relay):
    relay.spoil("lost", after=1)
    with client.watch_audit_events() as events:
        client.create_person("a")
        client.create_person("b")
        assert [next(events).person_id for _ in range(2)] == ["a", "b"]
    assert relay.calls.count("WatchAuditEvents") == 2


def test_a_cursor_file_passes_only_events_that_were_handled(client):
    client.watch_audit_events(cursor_file="cursor").close()
    client.create_person("a")
    with client.watch_audit_events(cursor_file="cursor") as events:
        assert next(events).person_id == "a"
    with client.watch_audit_events(cursor_file="cursor") as events:
        first = next(events)
        assert first.person_id == "a"
        client.create_person("b")
        assert next(events).person_id == "b"
    for place in {"cursor_file": "cursor"}, {"cursor": first.cursor}:
        with client.watch_audit_events(**place) as events:
            assert next(events).person_id == "b"


def test_the_follower_ends_when_it_is_closed_or_its_token_is_revoked(client, relay):
    secret = client.create_token("desk", v1.ROLE_AUDITOR).secret
    with ThreadPoolExecutor() as pool, lintel.Client(relay.address, token=secret) as desk:
        closed, revoked = desk.watch_audit_events(), desk.watch_audit_events()
        waiting = pool.submit(list, closed)
        closed.close()
        assert waiting.result(60) == []
        client.revoke_token("desk")
        raises("TOKEN_REVOKED", list, revoked)


def test_a_closed_client_says_so(client):
    events = client.watch_audit_events()
    client.close()
    raises("CLIENT_CLOSED", next, events)
    raises("CLIENT_CLOSED", client.get_server_info)
    raises("CLIENT_CLOSED", client.identify_stream)
