"""Counts of decisions, and the filters by action and reason."""

import time

import pytest
from crops import RESIDENTS, admitted, crop, make_site
from harness import ROOT, eventually, name_of, refused, sqlite_only

ANN, BOB = RESIDENTS[:2]
FORMAT_1 = ROOT / "tests/formats/1"


def counts(some):
    return some.admitted, some.refused, [(name_of(r, "reason"), r.count) for r in some.reasons]


def often_refused(summary):
    return [(p.person_id, p.near_misses, p.failed_claims) for p in summary.often_refused]


def nearly(client, person):
    """A crop with just too little of the person in it to match."""
    own, other = crop(person), crop("nobody")
    for size in range(len(own), 100, -8):
        blend = own[:size] + other[size:]
        if not client.Identify(gallery_id="site", image=blend).person_id:
            return blend
    pytest.fail("every blend matched")


def test_decisions_are_counted_by_door_hour_reason_and_person(new_server, store):
    # After events of an earlier hour, those of this one are read from the hourly counts.
    flags = "--key-file", FORMAT_1 / "master.key", "--audit-retention-days", 36500
    site = new_server(*flags, *store())
    assert site.run("restore", FORMAT_1 / "site.backup").returncode == 0
    admin = site.start().admin
    admin.ConfirmRestore()
    make_site(admin, "site")
    make_site(admin, "other")
    front, back = site.new_token("front", "DOOR"), site.new_token("back", "DOOR")
    near_ann = nearly(site.new_token("probe", "ADMIN"), ANN)
    admitted(front, ANN)
    admitted(front, ANN, "other")
    front.Identify(gallery_id="site", image=near_ann)
    for stranger in ("x", "y"):
        back.Verify(gallery_id="site", person_id=BOB, image=crop(stranger))
    admitted(back, "z")
    admin.RevokeToken(name="back")
    admitted(site.new_token("back", "DOOR"), BOB)

    later = {"end_time": {"seconds": int(time.time()) + 7200}}
    summary = admin.SummarizeAuditEvents(only_gallery_id="site", **later)
    doors = {door.token_name: counts(door.counts) for door in summary.doors}
    assert list(doors) == ["back", "front", "probe"]
    assert doors["back"] == (1, 3, [("NOT_THE_CLAIMED_PERSON", 2), ("UNKNOWN_FACE", 1)])
    assert doors["front"] == (1, 1, [("UNKNOWN_FACE", 1)])
    assert summary.total.refused == sum(hour.counts.refused for hour in summary.hours) == 5
    assert all(hour.start_time.seconds % 3600 == 0 for hour in summary.hours)
    assert often_refused(summary) == [(ANN, 2, 0), (BOB, 0, 2)]
    assert admin.SummarizeAuditEvents(only_gallery_id="site") == summary

    assert admin.SummarizeAuditEvents(token_name="front", **later).total.admitted == 2
    bound = site.new_token("bound", "AUDITOR", gallery_ids=["other"])
    assert counts(bound.SummarizeAuditEvents(**later).total) == (1, 0, [])
    refused(
        "PERMISSION_DENIED", "GALLERY_FORBIDDEN", bound.SummarizeAuditEvents, only_gallery_id="site"
    )
    assert not bound.SummarizeAuditEvents(**later).often_refused
    admin.DeletePerson(gallery_id="site", person_id=BOB)
    after = admin.SummarizeAuditEvents(only_gallery_id="site", **later)
    assert (often_refused(after), after.total) == ([(ANN, 2, 0)], summary.total)


def test_filters_by_action_and_reason(site, desk):
    door = site.new_token("door", "DOOR")
    site.admin.SuspendPerson(gallery_id="site", person_id=ANN)
    for person in (ANN, BOB, "stranger"):
        admitted(door, person)

    def found(**fields):
        events = site.admin.ListAuditEvents(filter=fields).events
        return [(name_of(event, "action"), name_of(event, "reason")) for event in events]

    assert found(reasons=["REASON_SUSPENDED", "REASON_BLURRED"]) == [("IDENTIFY", "SUSPENDED")]
    assert found(actions=["ACTION_SUSPEND_PERSON"]) == [("SUSPEND_PERSON", "UNSPECIFIED")]
    assert found(actions=["ACTION_VERIFY"], reasons=["REASON_SUSPENDED"]) == []
    assert len(desk.lines("audit", "--reason", "suspended", "--reason", "unknown-face")) == 2
    assert desk("summary", "--since", "1h").stdout.splitlines()[1].split()[:3] == ["door", "1", "2"]
    for field in ("actions", "reasons"):
        refused("INVALID_ARGUMENT", "INVALID_FIELD", found, **{field: [99]})


@sqlite_only
@pytest.mark.parametrize("days", [-1, 93])
def test_a_range_is_forwards_and_at_most_92_days(site, days):
    start = {"seconds": int(time.time()) - days * 86400}
    refused("INVALID_ARGUMENT", "INVALID_FIELD", site.admin.SummarizeAuditEvents, start_time=start)


def test_on_postgresql_too_the_counts_are_pruned_with_their_events(new_server, postgres):
    url = postgres.new_database()
    site = new_server("--store", url).start()
    make_site(site.admin)
    site.stop()
    postgres.sql("UPDATE lintel.audit SET time = 0; UPDATE lintel.audit_hours SET hour = 0", url)
    count = "SELECT count(*) FROM lintel.audit_hours"
    assert postgres.sql(count, url) != "0"
    site.start()
    eventually(lambda: postgres.sql(count, url) == "0")
