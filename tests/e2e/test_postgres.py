"""PostgreSQL as sites set it up: rights, logins, publications and restarts."""

import gzip

import pytest
from crops import RESIDENTS, admitted, crop, everyone, make_site
from harness import ROOT, eventually, refused
from postgres import Postgres, copy_to_postgres
from replica_set import ready

FORMAT_1 = ROOT / "tests/formats/1"
TABLE_RIGHTS = "SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA lintel"


class Site:
    """A database of the role "lintel", in which "guest" has no rights yet."""

    def __init__(self, postgres, name):
        postgres.sql(f"CREATE DATABASE {name} OWNER lintel")
        self.postgres, self.name = postgres, name
        self.url, self.guest_url = postgres.url(name, "lintel"), postgres.url(name, "guest")

    def sql(self, statement):
        return self.postgres.sql(statement, self.postgres.url(self.name))

    def fill_as_release_1(self, folder):
        """Returns the flag for its key."""
        (folder / "old.db").write_bytes(gzip.decompress((FORMAT_1 / "lintel.db.gz").read_bytes()))
        copy_to_postgres(folder / "old.db", self.url)
        return "--key-file", FORMAT_1 / "master.key"


@pytest.fixture(scope="module")
def own_postgres():
    postgres = Postgres()
    postgres.sql("CREATE ROLE guest LOGIN")
    yield postgres
    postgres.close()


@pytest.fixture
def database(own_postgres):
    yield Site(own_postgres, "site")
    own_postgres.sql("DROP DATABASE site WITH (FORCE)")


def assert_takes_writes(server):
    make_site(server.admin)
    server.admin.DeletePerson(gallery_id="site", person_id=RESIDENTS[0])
    assert sorted(everyone(server.admin)) == sorted(RESIDENTS[1:])


def assert_lacks(server, words):
    last = server.fails_to_start()
    assert last["reason"] == "STORE_GRANT_MISSING", last
    assert words in last["message"] and '"guest"' in last["message"]
    assert "backup" not in last["message"]


@pytest.mark.parametrize("store_is", ["new", "running", "of release 1.0.0", "restored"])
def test_a_publication_of_all_tables_stops_no_write(database, new_server, tmp_path, store_is):
    server = new_server("--store", database.url)
    if store_is == "running":
        server.start()
    elif store_is == "of release 1.0.0":
        server.flags += database.fill_as_release_1(tmp_path)
    database.sql("CREATE PUBLICATION everything FOR ALL TABLES")
    if store_is == "restored":
        server.flags += ["--key-file", FORMAT_1 / "master.key"]
        assert server.run("restore", FORMAT_1 / "site.backup").returncode == 0
        server.start().admin.ConfirmRestore()
    elif store_is == "of release 1.0.0":
        assert server.run("reset-admin-token").returncode == 0
    assert_takes_writes(server if server.process else server.start())
    # Pruning deletes from the other tables.
    database.sql(
        "DELETE FROM lintel.audit; DELETE FROM lintel.audit_hours; DELETE FROM lintel.requests"
    )


def test_each_right_to_make_a_store_is_asked_for(database, new_server):
    server = new_server("--store", database.guest_url)
    assert_lacks(server, "permission denied for database")
    database.sql("CREATE SCHEMA lintel")
    for right in ("USAGE", "CREATE"):
        assert_lacks(server, "permission denied for schema lintel")
        database.sql(f"GRANT {right} ON SCHEMA lintel TO guest")
    assert_takes_writes(server.start())


def test_each_right_to_use_a_store_is_asked_for(database, new_server):
    server = new_server("--store", database.url).start()
    server.stop()
    server.flags = ["--store", database.guest_url, *server.flags[2:]]
    assert_lacks(server, "permission denied for schema lintel")
    database.sql("GRANT USAGE ON SCHEMA lintel TO guest")
    assert_lacks(server, "permission denied for table head")
    database.sql(
        f"GRANT {TABLE_RIGHTS} TO guest; ALTER TABLE lintel.records ENABLE ROW LEVEL SECURITY"
    )
    assert_lacks(server, "row-level security")
    database.sql("ALTER TABLE lintel.records DISABLE ROW LEVEL SECURITY")
    assert_takes_writes(server.start())

    leavers = iter(RESIDENTS[1:])
    for harm, remedy, words in [
        (
            "REVOKE UPDATE ON lintel.keys FROM guest",
            f"GRANT {TABLE_RIGHTS} TO guest",
            "permission denied for table keys",
        ),
        (
            "REVOKE USAGE ON SCHEMA lintel FROM guest",
            "GRANT USAGE ON SCHEMA lintel TO guest",
            "permission denied for schema lintel",
        ),
        (
            "ALTER TABLE lintel.head REPLICA IDENTITY DEFAULT; CREATE PUBLICATION p FOR ALL TABLES",
            "ALTER TABLE lintel.head REPLICA IDENTITY FULL",
            "ALTER TABLE lintel.head REPLICA IDENTITY FULL",
        ),
    ]:
        leaver = {"gallery_id": "site", "person_id": next(leavers)}
        database.sql(harm)
        assert words in refused(
            "UNAVAILABLE", "STORE_GRANT_MISSING", server.admin.DeletePerson, **leaver
        )
        database.sql(remedy)
        server.admin.DeletePerson(**leaver)


def test_only_the_owner_migrates(database, new_server, tmp_path):
    server = new_server("--store", database.guest_url, *database.fill_as_release_1(tmp_path))
    database.sql(f"GRANT USAGE ON SCHEMA lintel TO guest; GRANT {TABLE_RIGHTS} TO guest")
    assert_lacks(server, "must be owner of table")
    assert database.sql("SELECT format FROM lintel.head") == "1"
    database.sql("REASSIGN OWNED BY lintel TO guest")
    assert server.launch()


def test_a_failed_login_says_what_to_check(database, new_server):
    postgres = database.postgres
    postgres.sql("CREATE ROLE careful LOGIN PASSWORD 'right'; CREATE ROLE barred")
    rules = postgres.data / "pg_hba.conf"
    rules.write_text("host all careful 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
    postgres.run("pg_ctl", "reload", "-D", "data")
    database.sql(f"REVOKE CONNECT ON DATABASE {database.name} FROM PUBLIC")
    for url, words in [
        (postgres.url("absent", "lintel"), 'database "absent" does not exist'),
        (postgres.url(database.name, "absent"), 'role "absent" does not exist'),
        (postgres.url(database.name, "careful:hunter2"), "password authentication failed"),
        (postgres.url(database.name, "careful"), "no password supplied"),
        (postgres.url(database.name, "barred"), "not permitted to log in"),
        (database.guest_url, "CONNECT privilege"),
    ]:
        last = new_server("--store", url).fails_to_start()
        assert last["reason"] == "STORE_LOGIN_FAILED", last
        assert words in last["message"] and "hunter2" not in last["message"]


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_the_first_calls_after_a_restart_succeed(database, new_server, mode):
    server = new_server("--store", database.url, "--max-staleness-seconds", 600).start()
    make_site(server.admin)
    database.postgres.stop(mode)
    database.postgres.start()
    server.admin.DeletePerson(gallery_id="site", person_id=RESIDENTS[0])
    database.postgres.stop(mode)
    database.postgres.start()
    # A revision that the server has not seen makes it read the store.
    refused("OUT_OF_RANGE", "REVISION_UNKNOWN", admitted, server.admin, "ann", min_revision=10**9)
    assert server.admin.ListAuditEvents().events


@pytest.mark.parametrize("altered", ["SYSTEM", "DATABASE {}", "ROLE lintel", "ROLE ALL"])
def test_a_read_only_database_is_not_current_until_it_is_writable(database, new_server, altered):
    def alter(change):
        writable = database.postgres.url() + "?options=-cdefault_transaction_read_only%3Doff"
        database.postgres.sql(f"ALTER {altered.format(database.name)} {change}", writable)
        database.postgres.run("pg_ctl", "reload", "-D", "data")

    server = new_server("--store", database.url, "--max-staleness-seconds", 2).start()
    make_site(server.admin)
    alter("SET default_transaction_read_only = on")
    try:
        eventually(lambda: not ready(server))
        stale = refused("UNAVAILABLE", "REPLICA_STALE", admitted, server.admin, RESIDENTS[0])
        assert "STORE_READ_ONLY" in stale
        assert any("writes may be going elsewhere" in line["message"] for line in server.log())
    finally:
        alter("RESET default_transaction_read_only")
    eventually(lambda: ready(server))
    server.admin.Enroll(gallery_id="site", person_id="ann", image=crop("ann"))


def test_a_role_that_may_write_in_a_read_only_database_is_served(database, new_server):
    for altered, value in [("DATABASE", "on"), ("ROLE lintel IN DATABASE", "off")]:
        database.postgres.sql(
            f"ALTER {altered} {database.name} SET default_transaction_read_only = {value}"
        )
    assert_takes_writes(new_server("--store", database.url).start())


def test_a_write_that_a_switchover_overtakes_is_not_acknowledged(database, new_server):
    server = new_server("--store", database.url).start()
    make_site(server.admin)
    # The fence goes up in the middle of the write.
    database.sql(f"""
        CREATE FUNCTION fence() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS $$ BEGIN
          ALTER DATABASE {database.name} SET default_transaction_read_only = on; RETURN NULL;
        END $$;
        CREATE TRIGGER fence AFTER UPDATE ON lintel.records EXECUTE FUNCTION fence()""")
    leaver = {"gallery_id": "site", "person_id": RESIDENTS[0]}
    refused("UNAVAILABLE", "STORE_READ_ONLY", server.admin.DeletePerson, **leaver)
    server.kill()
