"""A store that loses acknowledged writes is an unconfirmed restore, however that is found."""

import shutil

import pytest
from crops import RESIDENTS, admitted, crop, everyone, make_site
from harness import eventually, refused, sqlite_only

SITE = {"gallery_id": "site"}
LEAVER, MEMBER = RESIDENTS[:2]
UNCONFIRMED = ("FAILED_PRECONDITION", "RESTORE_UNCONFIRMED")
TABLES = ("head", "keys", "records", "requests", "audit", "audit_hours")


class Replicas:
    """A site on PostgreSQL, whose leaver was erased after a snapshot of the database."""

    def __init__(self, new_server, postgres, key_file):
        self.postgres, self.url = postgres, postgres.new_database()
        self.flags = ("--store", self.url, "--key-file", key_file)
        self.new_server, self.first = new_server, new_server(*self.flags).start()
        self.old_admin = self.first.admin.token
        make_site(self.first.admin)
        self.door = self.first.new_token("door", "DOOR").token
        self.in_one_transaction("CREATE TABLE public.old_{0} AS TABLE lintel.{0}")
        self.first.admin.DeletePerson(**SITE, person_id=LEAVER)

    def in_one_transaction(self, statement, then=""):
        lock = "SELECT pg_advisory_xact_lock(x'6c696e74656c'::bigint)"
        statements = [lock, *(statement.format(table) for table in TABLES), then]
        self.postgres.sql(";".join(statements), self.url)

    def roll_back(self):
        self.in_one_transaction(
            "DELETE FROM lintel.{0}; INSERT INTO lintel.{0} TABLE public.old_{0};"
            "DROP TABLE public.old_{0}"
        )

    def add(self):
        """A replica that has seen nothing so far."""
        server = self.new_server(*self.flags)
        server.data_dir.mkdir()
        server.token_file.write_text(self.old_admin)
        return server.start()

    def assert_shut(self, server):
        refused(*UNCONFIRMED, admitted, server.client(self.door), LEAVER)
        refused("UNAUTHENTICATED", "TOKEN_REVOKED", server.client(self.old_admin).ConfirmRestore)


@pytest.fixture
def replicas(new_server, postgres, tmp_path):
    return Replicas(new_server, postgres, tmp_path / "shared.key")


def test_running_replicas_shut_the_site_and_one_confirmation_opens_it(replicas):
    first, second, absent = replicas.first, replicas.add(), replicas.add()
    absent.kill()
    replicas.roll_back()
    for server in (first, second):
        assert server.process.wait(60) == 1
        assert server.log()[-1]["reason"] == "STORE_WENT_BACK"
    # The mark is in the database, so it holds for a replica with an empty folder too.
    newcomer = replicas.add()
    for server in (newcomer, first.start(), second.start()):
        replicas.assert_shut(server)
    newcomer.admin.DeletePerson(**SITE, person_id=LEAVER)
    newcomer.admin.ConfirmRestore()
    for server in (first, absent.start()):
        eventually(lambda server=server: not server.metrics()["lintel_restore_unconfirmed"])
        door = server.client(replicas.door)
        assert (admitted(door, LEAVER), admitted(door, MEMBER)) == ("", MEMBER)


def test_a_replica_that_was_killed_before_the_rollback_still_knows(replicas):
    replicas.first.kill()
    replicas.roll_back()
    replicas.assert_shut(replicas.first.start())


def test_other_writes_that_reach_the_same_revision_do_not_hide_it(replicas):
    replicas.first.kill()
    replicas.roll_back()
    unaware = replicas.add()
    for person in ("ann", "bob", "cat"):
        unaware.admin.Enroll(**SITE, person_id=person, image=crop(person))
    replicas.assert_shut(replicas.first.start())
    revision = replicas.first.admin.GetServerInfo().revision
    eventually(lambda: unaware.metrics()["lintel_revision"] == revision)
    replicas.assert_shut(unaware)


@sqlite_only
def test_an_older_copy_of_the_store_awaits_confirmation_and_a_new_store_does_not(site, tmp_path):
    store = site.data_dir / "lintel.db"
    site.stop()
    shutil.copy(store, tmp_path)
    site.start().admin.DeletePerson(**SITE, person_id=LEAVER)
    site.stop()
    shutil.copy(tmp_path / "lintel.db", store)
    refused(*UNCONFIRMED, admitted, site.start().admin, LEAVER)
    site.admin.ConfirmRestore()
    assert list(everyone(site.restart().admin)) == RESIDENTS

    site.stop()
    store.unlink()
    assert not site.start().admin.GetServerInfo().HasField("unconfirmed_backup_time")
