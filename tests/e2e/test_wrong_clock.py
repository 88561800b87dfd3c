"""A wrong clock destroys nothing and admits nobody."""

import time

import pytest
from crops import RESIDENTS, admitted, crop, everyone
from harness import eventually, faketime_library, name_of, refused, sqlite_only

SITE = {"gallery_id": "site"}
DAY = 86400
MEMBER, CONTRACTOR, STARTER, LEAVER = RESIDENTS[:4]
SUSPECT = 'lintel_chore_failing{chore="clock"}'
# libfaketime cannot be loaded into a sanitized program.
faked = pytest.mark.slow


def set_dates(site, person, **offsets):
    dates = {name: {"seconds": int(time.time()) + offset} for name, offset in offsets.items()}
    site.admin.UpdatePerson(**SITE, person={"person_id": person, **dates})


@pytest.fixture
def set_clock(site, tmp_path):
    """Moves the clock of a site where expired people are erased at once, with or without a stop."""
    site.admin.UpdateGallery(**SITE, options={"erase_expired_after": {}})
    set_dates(site, CONTRACTOR, valid_until=DAY)
    set_dates(site, STARTER, valid_from=30 * DAY)
    offset = tmp_path / "offset"

    def move(days, restart=True):
        if restart:
            site.stop()
        offset.with_suffix(".new").write_text(f"{days:+}d")
        offset.with_suffix(".new").replace(offset)
        return site.start() if restart else site

    site.env |= {
        "LD_PRELOAD": faketime_library(),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_CACHE_DURATION": "1",
        "DONT_FAKE_MONOTONIC": "1",
    }
    return move


def event_ids(site):
    return {event.event_id for event in site.admin.ListAuditEvents(page_size=1000).events}


def after_its_chores(site):
    eventually(lambda: 'lintel_chore_failing{chore="prune"}' in site.metrics())
    return site


def who_gets_in(site):
    return [person for person in (MEMBER, CONTRACTOR, STARTER) if admitted(site.admin, person)]


@faked
@pytest.mark.parametrize("days", [2, 100, 730])
def test_a_start_ahead_destroys_nothing_and_leaves_no_trace(site, set_clock, days):
    set_dates(site, STARTER, valid_from=DAY)
    events = event_ids(site)
    after_its_chores(set_clock(days))
    assert list(everyone(site.admin)) == RESIDENTS and events <= event_ids(site)
    assert who_gets_in(site) == [MEMBER]
    assert site.admin.GetServerInfo().clock_suspect
    set_clock(0)
    assert who_gets_in(site) == [MEMBER, CONTRACTOR]
    assert not site.admin.GetServerInfo().clock_suspect


@faked
@sqlite_only
def test_a_jump_while_running_is_reported_until_an_admin_confirms_it(site, set_clock, desk):
    events = event_ids(set_clock(0))
    set_clock(100, restart=False)
    eventually(lambda: site.metrics().get(SUSPECT))
    assert "confirm-clock" in desk("info").stdout
    assert any("Erasure and pruning wait" in line["message"] for line in site.log())
    assert who_gets_in(site) == [MEMBER] and CONTRACTOR in everyone(site.admin)
    assert name_of(everyone(site.admin)[STARTER], "state") == "NOT_YET_VALID"

    desk("confirm-clock")
    assert who_gets_in(site) == [MEMBER, STARTER]
    eventually(lambda: CONTRACTOR not in everyone(site.admin))
    assert not site.restart().admin.GetServerInfo().clock_suspect
    eventually(lambda: not events & event_ids(site))
    assert "CONFIRM_CLOCK" in [name_of(e, "action") for e in site.admin.ListAuditEvents().events]


@faked
def test_a_clock_that_is_behind_revives_no_leaver_and_no_token(site, set_clock):
    site.admin.UpdateGallery(**SITE, update_mask={"paths": ["erase_expired_after"]})
    door = site.new_token("door", "DOOR", expire_time={"seconds": int(time.time()) + 2})
    set_dates(site, LEAVER, valid_until=2)
    eventually(lambda: not admitted(site.admin, LEAVER))
    set_clock(-30)
    assert (admitted(site.admin, LEAVER), who_gets_in(site)) == ("", [MEMBER, CONTRACTOR])
    refused("UNAUTHENTICATED", "TOKEN_EXPIRED", admitted, site.client(door.token), MEMBER)
    # Stamped in the year 2000, this decision would be pruned as soon as the clock is right.
    decision = set_clock(-9000).admin.Identify(**SITE, image=crop(MEMBER))
    assert decision.event_id in event_ids(after_its_chores(set_clock(0)))


@faked
@sqlite_only
def test_what_is_granted_or_ended_under_a_clock_ahead_holds_once_it_is_right(site, set_clock, desk):
    limit = {"confined_labels": {"visitor": "yes"}, "max_validity": {"seconds": DAY}}
    secret = site.new_token("reception", "ENROLLER", **limit).token
    list(
        site.admin.ImportPeople(**SITE, entries=[{"person_id": p} for p in RESIDENTS], confirm=True)
    )
    set_clock(730)
    visitor = {"person_id": "visitor", "image": crop("visitor")}
    refused("FAILED_PRECONDITION", "CLOCK_SUSPECT", site.client(secret).Enroll, **SITE, **visitor)
    assert "CLOCK_SUSPECT" in desk("person", "update", MEMBER, "--valid-until", "8h", code=2).stderr
    desk("person", "update", MEMBER, "--valid-until", "now")
    stayers = [{"person_id": person} for person in RESIDENTS if person != LEAVER]
    list(site.admin.ImportPeople(**SITE, entries=stayers, sync=True, force=True))
    set_clock(0)
    assert (admitted(site.admin, LEAVER), who_gets_in(site)) == ("", [CONTRACTOR])


@pytest.mark.parametrize(
    ("zone", "end"),
    [
        ("JST-9", "2035-07-01T15:00:00Z"),
        (":Asia/Tokyo", "2035-07-01T15:00:00Z"),
        ("Europe/Berlin", "2035-07-01T22:00:00Z"),
        ("<-0330>3:30", "2035-07-02T03:30:00Z"),
    ],
)
@sqlite_only
def test_dates_follow_the_zone_however_it_is_written(site, desk, zone, end):
    desk("person", "update", MEMBER, "--valid-until", "2035-07-01", env={"TZ": zone})
    assert everyone(site.admin)[MEMBER].valid_until.ToJsonString() == end


def test_the_servers_day_follows_a_posix_zone(new_server):
    info = new_server(env={"TZ": "JST-9"}).start().admin.GetServerInfo()
    assert info.day_end_time.ToJsonString().endswith("T15:00:00Z")


@pytest.mark.parametrize("zone", ["Asia/Tokio", "JST", "+09:00", "CET-1CEST,M3.5.0,M10.5.0/3"])
@sqlite_only
def test_a_mistyped_zone_is_refused_where_it_matters(site, desk, new_server, tmp_path, zone):
    env = {"TZ": zone}
    assert new_server(env=env).fails_to_start()["reason"] == "INVALID_TIME_ZONE"
    (tmp_path / "staff.csv").write_text("id,photo,valid_until\nann,a.pgm,2035-07-01\n")
    for command in (
        ("person", "update", MEMBER, "--valid-until", "2035-07-01"),
        ("import", "staff.csv"),
    ):
        assert f'TZ is "{zone}"' in desk(*command, env=env, code=2).stderr
    assert list(everyone(site.admin)) == RESIDENTS
    desk("person", "suspend", MEMBER, env=env)
