import itertools
import os
import random
import resource
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from crops import RESIDENTS, admitted, answers, crop, everyone
from harness import eventually, refused, sqlite_only

KILLS = int(os.environ.get("LINTEL_KILLS", "20"))


def snapshot(server):
    """The bytes of every file that holds data. SQLite's empty log and its index hold none."""
    files = [path for path in server.data_dir.iterdir() if not path.name.endswith("-shm")]
    return {path.name: path.read_bytes() for path in files if path.stat().st_size}


def back_up(server, file):
    parts = list(server.admin.Backup())
    file.write_bytes(b"".join(part.data for part in parts))
    return parts[-1].key_id


def test_kills_lose_no_enrolment_and_undo_no_deletion(site):
    present, absent, numbers = set(), set(), itertools.count()

    def write_until_killed(client, seed):
        rng = random.Random(seed)
        try:
            while True:
                person = f"visitor-{next(numbers)}"
                client.Enroll(gallery_id="site", person_id=person, image=crop(person))
                if rng.random() < 0.3:
                    present.add(person)
                else:
                    client.DeletePerson(gallery_id="site", person_id=person)
                    absent.add(person)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE, error

    rng = random.Random(1)
    for kill in range(KILLS):
        with ThreadPoolExecutor(4) as pool:
            writers = [pool.submit(write_until_killed, site.admin, 4 * kill + n) for n in range(4)]
            time.sleep(rng.uniform(0, 0.2))
            site.kill()
        for writer in writers:
            writer.result()
        stored = set(everyone(site.start().admin))
        assert present <= stored
        assert not absent & stored
    assert len(present) > KILLS / 10 and len(absent) > KILLS / 10
    assert all(admitted(site.admin, person) == person for person in present)
    print(f"{KILLS} kills: {len(present)} enrolments kept, {len(absent)} deletions held")


@sqlite_only
def test_doors_work_on_a_full_disk_and_writes_resume(site):
    def limit_files(size):
        resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    ann = {"gallery_id": "site", "person_id": "ann", "image": crop("ann")}
    limit_files(0)
    refused("UNAVAILABLE", "STORE_IO_ERROR", site.admin.Enroll, **ann)
    decision = site.admin.Identify(gallery_id="site", image=crop(RESIDENTS[0], 1))
    assert (decision.person_id, admitted(site.admin, "ann")) == (RESIDENTS[0], "")
    eventually(lambda: site.metrics()['lintel_chore_failing{chore="write_audit"}'])
    assert list(site.admin.Backup())[-1].key_id

    limit_files(resource.RLIM_INFINITY)
    site.admin.Enroll(**ann)
    assert site.admin.ListAuditEvents(filter={"event_id": decision.event_id}).events
    assert admitted(site.restart().admin, "ann") == "ann"


def test_a_restore_decides_alike_once_an_admin_confirms(site, new_server, postgres, tmp_path):
    door, deputy = site.new_token("door", "DOOR"), site.new_token("deputy", "ADMIN")
    expected = answers(site.admin)
    old_key = back_up(site, tmp_path / "before")
    with (site.data_dir / "master.key").open("a") as keys:
        keys.write("5a" * 32 + "\n")
    assert site.admin.RotateKey().key_id == back_up(site, tmp_path / "after") != old_key
    assert answers(site.restart().admin) == expected

    # From either kind of store into either kind.
    for backup, store in [("before", ()), ("after", ("--store", postgres.new_database()))]:
        copy = new_server("--key-file", site.data_dir / "master.key", *store)
        assert copy.run("restore", tmp_path / backup).returncode == 0
        copy.start()
        taken = copy.admin.GetServerInfo().unconfirmed_backup_time.ToDatetime()
        unconfirmed = ("FAILED_PRECONDITION", "RESTORE_UNCONFIRMED")
        assert taken.isoformat()[:19] in refused(*unconfirmed, admitted, copy.admin, RESIDENTS[0])
        # A token in the backup may have been revoked since.
        refused(*unconfirmed, copy.client(deputy.token).ConfirmRestore)
        refused(*unconfirmed, admitted, copy.restart().client(door.token), RESIDENTS[0])
        copy.admin.ConfirmRestore()
        assert answers(copy.admin) == expected
        assert admitted(copy.client(door.token), RESIDENTS[0]) == RESIDENTS[0]


@sqlite_only
def test_an_unconfirmed_restore_erases_nobody(site, new_server, tmp_path):
    until = int(time.time()) + 4
    site.admin.UpdateGallery(gallery_id="site", options={"erase_expired_after": {}})
    person = {"person_id": RESIDENTS[0], "valid_until": {"seconds": until}}
    site.admin.UpdatePerson(gallery_id="site", person=person)
    back_up(site, tmp_path / "backup")
    eventually(lambda: time.time() > until)
    copy = new_server("--key-file", site.data_dir / "master.key")
    assert copy.run("restore", tmp_path / "backup").returncode == 0
    copy.start()
    eventually(lambda: 'lintel_chore_failing{chore="erase_expired"}' in copy.metrics())
    assert list(everyone(copy.admin)) == RESIDENTS
    copy.admin.ConfirmRestore()
    eventually(lambda: list(everyone(copy.admin)) == RESIDENTS[1:])


def test_a_restore_is_refused_whole(site, new_server, store, tmp_path):
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    key_id = back_up(site, whole)
    cut.write_bytes(whole.read_bytes()[:-1])
    copy, key = new_server(*store()), ("--key-file", site.data_dir / "master.key")
    for command, complaint in [((whole,), key_id), ((cut, *key), "cut short")]:
        result = copy.run("restore", *command)
        assert result.returncode == 1 and complaint in result.stderr
        assert list(copy.data_dir.iterdir()) == []
    assert copy.run("restore", whole, *key).returncode == 0
    site.stop()
    assert "never overwrites" in site.run("restore", whole).stderr


@pytest.mark.parametrize(
    ("harm", "reason"),
    [
        ("missing key", "KEY_MISSING"),
        ("wrong key", "KEY_MISSING"),
        ("newer", "STORE_TOO_NEW"),
        ("emptied", "STORE_DAMAGED"),
        ("cut", "STORE_DAMAGED"),
        ("overwritten", "STORE_DAMAGED"),
        ("one bit", "STORE_DAMAGED"),
    ],
)
@sqlite_only
def test_a_store_that_cannot_be_trusted_is_refused_and_left_alone(site, harm, reason):
    site.stop()
    store, key = site.data_dir / "lintel.db", site.data_dir / "master.key"
    data = bytearray(store.read_bytes())
    if harm == "missing key":
        key.unlink()
    elif harm == "wrong key":
        key.write_text("ab" * 32)
    elif harm == "newer":
        site.query("UPDATE head SET format = format + 1")
    elif harm == "one bit":
        ((sealed,),) = site.query("SELECT sealed FROM records ORDER BY number DESC LIMIT 1")
        data[data.index(sealed[-40:])] ^= 1
        store.write_bytes(data)
    else:
        store.write_bytes({"emptied": b"", "cut": data[:-8192], "overwritten": b"x" * 9000}[harm])
    before = snapshot(site)
    assert site.fails_to_start()["reason"] == reason
    assert snapshot(site) == before


@sqlite_only
def test_a_wrong_key_leaves_the_log_of_a_crash_alone(site):
    site.kill()
    before = snapshot(site)
    assert "lintel.db-wal" in before
    site.flags += ["--key-file", "/nonexistent"]
    assert site.fails_to_start()["reason"] == "KEY_MISSING"
    assert snapshot(site) == before


def test_the_key_can_live_elsewhere(new_server, tmp_path):
    server = new_server("--key-file", tmp_path / "elsewhere.key").start()
    key_id = server.admin.RotateKey().key_id
    assert not (server.data_dir / "master.key").exists()
    assert server.restart().admin.GetServerInfo().key_id == key_id


def test_a_lost_admin_token_is_replaced_while_the_server_runs(site):
    site.token_file.unlink()
    assert site.run("reset-admin-token").returncode == 0
    new = site.client(site.token_file.read_text().strip())
    eventually(lambda: site.metrics()["lintel_revision"] > len(RESIDENTS) + 3)
    assert list(everyone(new)) == RESIDENTS
    refused("UNAUTHENTICATED", "TOKEN_REVOKED", site.admin.GetServerInfo)
