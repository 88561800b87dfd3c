"""What the audit log says, following it without loss, and replaying it after a restore."""

import csv
import io
import json

from cli_harness import Lintel
from crops import RESIDENTS, admitted, crop, everyone, make_site
from harness import eventually, name_of, refused, sqlite_only

ANN, BOB, CY, DI, ED = RESIDENTS[:5]
SITE = {"gallery_id": "site"}


def test_a_change_says_from_what_to_what_until_its_person_is_erased(desk):
    desk("person", "update", ANN, "--name", "First", "--label", "lab=yes")
    desk("person", "update", ANN, "--name", "Second", "--remove-label", "lab", "--card", "7")
    (event,) = desk.lines("audit", "--limit", "1")
    assert (event["display_name"], event["changes"]) == (
        "Second",
        [
            {"field": "display_name", "from": "First", "to": "Second"},
            {"field": "labels.lab", "from": "yes"},
            {"field": "cards", "to": "7"},
        ],
    )
    assert 'display_name "First" -> "Second"' in desk("audit").stdout
    desk("person", "delete", ANN)
    assert desk.json("audit", "--event", event["event_id"])["changes"] == []
    assert not any(text in desk("--json", "audit").stdout for text in ("First", "Second", ANN))


@sqlite_only
def test_a_stranger_is_filed_under_nobody_and_a_near_miss_is_marked(site):
    def blend(share):
        own, other = crop(ANN), crop("stranger")
        return own[:13] + bytes(
            round(share * a + (1 - share) * b) for a, b in zip(own[13:], other[13:], strict=True)
        )

    for step in range(60):
        site.admin.Identify(**SITE, image=blend(step / 100))
    events = site.admin.ListAuditEvents(filter={"decisions": ["DECISION_NO_MATCH"]}).events
    assert {(e.person_id, e.near_miss) for e in events} == {("", False), (ANN, True)}
    assert all(e.near_miss == (e.score > 0.8 * e.threshold) for e in events)
    exported = [e for part in site.admin.ExportPerson(**SITE, person_id=ANN) for e in part.events]
    assert [e for e in exported if name_of(e, "decision") == "NO_MATCH"] == [
        e for e in events if e.near_miss
    ]


@sqlite_only
def test_refused_tokens_are_recorded_at_a_bounded_rate(site):
    door = site.new_token("stolen", "DOOR")
    for _ in range(30):
        refused("UNAUTHENTICATED", "TOKEN_INVALID", site.client("a guess").GetServerInfo)
    refused("PERMISSION_DENIED", "ROLE_FORBIDDEN", door.ListPeople)
    site.admin.RevokeToken(name="stolen")
    refused("UNAUTHENTICATED", "TOKEN_REVOKED", admitted, door, ANN)
    events = [
        e for e in site.admin.ListAuditEvents().events if name_of(e, "action") == "REFUSE_TOKEN"
    ]
    assert [(e.token_name, e.token_refusal.reason, e.token_refusal.rpc) for e in events] == [
        ("stolen", "TOKEN_REVOKED", "Identify"),
        ("stolen", "ROLE_FORBIDDEN", "ListPeople"),
        *[("", "TOKEN_INVALID", "GetServerInfo")] * 10,
    ]
    assert "127.0.0.1" in events[0].token_refusal.peer and "guess" not in str(events)


@sqlite_only
def test_in_csv_users_text_stays_text(desk):
    names = ['=HYPERLINK("x","y")', " +1", "@a,b", "-2", "\uff1d1", "two\nlines"]
    for number, name in enumerate(names):
        desk("person", "add", f"={number}", f"--name={name}")
    rows = list(csv.DictReader(io.StringIO(desk("audit", "--csv").stdout)))
    assert len(rows) == len(names) + len(RESIDENTS) + 1
    assert [row["name"] for row in rows[: len(names)]] == [
        "two\\u000alines",
        *(f"'{name}" for name in names[-2::-1]),
    ]
    assert rows[0]["person"] == "'=5"


def test_in_csv_no_formula_follows_a_semicolon(desk):
    desk("enroll", "a", "a.pgm", "--name", 'x;=1+1; "@2;y')
    assert """x;'=1+1;' ""@2;y""" in desk("audit", "--csv").stdout


def test_a_follower_loses_nothing_when_it_or_the_server_restarts(site, desk):
    log = desk.folder / "audit.jsonl"

    def follow():
        with log.open("a") as out:
            return desk.start("--json", "audit", "--follow", "--cursor-file", "cursor", stdout=out)

    def logged():
        return list(
            dict.fromkeys(json.loads(line)["person_id"] for line in log.read_text().splitlines())
        )

    def bar(person):
        site.admin.SuspendPerson(**SITE, person_id=person)

    with follow() as follower:
        try:
            eventually((desk.folder / "cursor").exists)
            bar(ANN)
            site.kill()
            site.start()
            bar(BOB)
            eventually(lambda: logged() == [ANN, BOB])
        finally:
            follower.kill()
    bar(CY)
    site.restart()
    with follow() as follower:
        try:
            bar(DI)
            eventually(lambda: logged() == [ANN, BOB, CY, DI])
        finally:
            follower.kill()


def test_a_restored_server_replays_what_the_log_took_away(site, desk, new_server, store):
    site.new_token("lost", "DOOR")
    make_site(site.admin, "annex")
    desk("person", "update", DI, "--label", "lab=yes")
    desk("backup", "site.backup")
    watch = site.admin.WatchAuditEvents()
    cursor = next(watch).cursor
    watch.cancel()
    with desk.start(
        "--json", "audit", "--follow", "--cursor", cursor, env={"LINTEL_GALLERY": ""}
    ) as follower:
        try:
            desk("person", "delete", ANN)
            desk("person", "suspend", BOB)
            desk("person", "update", CY, "--valid-until", "now")
            desk("person", "update", DI, "--remove-label", "lab", "--label", "vault=yes")
            desk("person", "suspend", ED)
            desk("person", "resume", ED)
            desk("enroll", "a", "a.pgm")
            desk("person", "suspend", "a")
            desk("gallery", "delete", "annex", "--force")
            desk("token", "revoke", "lost")
            desk("person", "update", ED, "--name", "The last change")
            lines = [follower.stdout.readline()]
            while "The last change" not in lines[-1]:
                lines.append(follower.stdout.readline())
        finally:
            follower.kill()
    (desk.folder / "audit.jsonl").write_text("".join(lines))

    restored = new_server(*store(), "--key-file", site.data_dir / "master.key")
    assert restored.run("restore", desk.folder / "site.backup").returncode == 0
    lintel = Lintel(restored.start(), desk.folder, "site")
    done = lintel.json("replay", "audit.jsonl")
    assert (done["people_erased"], done["people_restricted"]) == (1, 4)
    assert lintel.json("replay", "audit.jsonl")["revision"] == done["revision"]
    lintel("confirm-restore")
    assert lintel.reason("replay", "audit.jsonl") == "NOTHING_TO_CONFIRM"

    assert [admitted(restored.admin, person) for person in RESIDENTS[:5]] == ["", "", "", DI, ED]
    assert not everyone(restored.admin)[DI].labels
    assert (done["galleries_erased"], done["tokens_revoked"]) == (1, 1)
    (desk.folder / "staff.csv").write_text(f"id,photo\n{ANN},b.pgm\na,a.pgm")
    assert lintel.json("import", "staff.csv")["skipped"] == [ANN] and not admitted(
        restored.admin, "a"
    )


@sqlite_only
def test_the_import_after_a_replay_undoes_nothing(site, desk, new_server):
    def night(lintel, *rows):
        (desk.folder / "staff.csv").write_text(
            "\n".join(["id,photo,labels,cards,until", *rows, ""])
        )
        lintel("import", "staff.csv", "--sync")

    night(desk, "a,a.pgm,,,2080-12-31", "b,b.pgm,,,")
    desk("backup", "site.backup")
    rows = [
        "a,a.pgm,,,2090-12-31",
        "b,b.pgm,lab=yes;site=n,7,",
        "c,c.pgm,lab=yes,,",
        "d,d.pgm,,,",
        "e,e.pgm,,,",
    ]
    night(desk, *rows)
    desk("person", "update", "a", "--valid-until", "now")
    desk("person", "update", "b", "--remove-label", "lab", "--remove-card", "7")
    desk("person", "update", "c", "--remove-label", "lab")
    desk("person", "delete-photo", "d", desk.person("d")["photos"][0]["sha256"])
    desk("person", "delete", "e")
    # Read only now, the log names nobody for the erasure.
    (desk.folder / "audit.jsonl").write_text(desk("--json", "audit").stdout)

    restored = new_server("--key-file", site.data_dir / "master.key")
    assert restored.run("restore", desk.folder / "site.backup").returncode == 0
    lintel = Lintel(restored.start(), desk.folder, "site")
    lintel("replay", "audit.jsonl")
    lintel("confirm-restore")
    night(lintel, *rows)

    def rights(server):
        people = everyone(server.admin).items()
        return {key: (p.state, dict(p.labels), list(p.cards)) for key, p in people}

    assert rights(restored) == rights(site)
