"""A door's rules live on the server, and change without a new secret."""

import datetime
import json

import pytest
from crops import RESIDENTS, admitted, crop
from harness import name_of, refused, sqlite_only
from streams import Camera

SITE = {"gallery_id": "site"}
ANN, BOB, CAT = RESIDENTS[:3]


@pytest.fixture
def lab(site):
    return site.new_token("lab", "DOOR", searches_per_minute=6000)


def answer(door, person):
    """Why the door stays shut for this person, or MATCH."""
    reply = door.Identify(**SITE, image=crop(person, "door"))
    return name_of(reply, "reason" if reply.reason else "decision")


def label(site, person, /, **labels):
    site.admin.UpdatePerson(**SITE, person={"person_id": person}, set_labels=labels)


def test_any_of_several_label_sets_passes_and_the_rules_outlast_a_restart(site, desk):
    secret = site.new_token("lab", "DOOR", required_labels={"staff": "yes"}).token
    label(site, ANN, lab="yes", site="north")
    label(site, BOB, lab="yes", staff="yes")
    label(site, CAT, guard="yes")
    desk("door", "set", "lab", "--min-face", "0.1")
    assert "staff=yes" in desk("door", "get", "lab").stdout
    assert [bool(admitted(site.client(secret), p)) for p in (ANN, BOB, CAT)] == [False, True, False]

    desk("door", "set", "lab", "--allow", "lab=yes,site=north", "--allow", "guard=yes")
    door = site.restart().client(secret)
    assert [answer(door, p) for p in (ANN, BOB, CAT)] == ["MATCH", "LABEL_MISSING", "MATCH"]
    assert admitted(door, ANN, required_labels={"guard": "yes"}) == ""
    desk("door", "set", "lab", "--allow", "everybody")
    assert answer(door, BOB) == "MATCH"


@sqlite_only
def test_a_door_whose_secret_is_replaced_keeps_its_rules_and_its_lockdown(site, lab, desk):
    def replaced(role="DOOR", **fields):
        site.admin.RevokeToken(name="lab")
        return site.new_token("lab", role, **fields)

    label(site, ANN, lab="yes")
    label(site, BOB, guard="yes")
    desk("door", "set", "lab", "--allow", "lab=yes")
    desk("door", "lockdown", "lab")
    desk("token", "revoke", "lab")
    created = desk("token", "create", "lab", "--role", "door")
    assert "keeps the revoked door's rules" in created.stderr
    door = site.restart().client(created.stdout.strip())
    assert answer(door, ANN) == "LOCKED_DOWN"
    desk("door", "reopen", "lab")
    door = replaced()
    assert [answer(door, person) for person in (ANN, BOB)] == ["MATCH", "LABEL_MISSING"]

    site.admin.RevokeToken(name="lab")
    again = desk("token", "create", "lab", "--role", "door", "--require", "guard=yes", code=2)
    assert "lintel door set lab" in again.stderr

    # What the caller gives comes first, but lifts no other rule.
    door = site.new_token("lab", "DOOR", rules={"reveal_cards": True})
    assert answer(door, BOB) == "LABEL_MISSING"
    desk("door", "set", "lab", "--allow", "everybody")
    replaced(required_labels={"lab": "yes"})
    replaced(required_labels={"guard": "yes"})
    door = replaced()
    assert [answer(door, person) for person in (ANN, BOB)] == ["LABEL_MISSING", "MATCH"]
    desk("door", "lockdown", "lab")
    assert answer(replaced(rules={"reveal_cards": True}), ANN) == "LOCKED_DOWN"
    replaced("AUDITOR")
    assert answer(replaced(), CAT) == "MATCH", "the name has been another kind of token's since"


def test_a_replaced_door_keeps_every_rule_that_its_request_leaves_out(site):
    rules = {
        "allow": [{"labels": {"lab": "yes"}}],
        "hours": [{"days": [1], "start_minute": 420, "end_minute": 1140}],
        "closed_dates": ["2030-12-25"],
        "time_zone": "Europe/Berlin",
        "lockdown": True,
        "min_face_height": 0.25,
        "zone": {"left": 0.25, "right": 1, "bottom": 1},
        "reveal_cards": True,
        "hold_refused_minutes": 5,
    }
    whole = site.new_token("gate", "DOOR", rules=rules).ListDoors().doors[0].rules
    assert set(rules) == set(whole.DESCRIPTOR.fields_by_name), "a new rule must be kept too"
    for name, value in rules.items():
        site.admin.RevokeToken(name="gate")
        door = site.new_token("gate", "DOOR", rules={name: value})
        assert door.ListDoors().doors[0].rules == whole, name


def test_no_token_that_is_made_during_a_lockdown_of_all_doors_admits(site, lab, desk):
    desk("token", "revoke", "lab")
    desk("door", "lockdown", "--all")
    created = desk("token", "create", "lab", "--role", "door")
    assert "It is locked down" in created.stderr
    made = [site.client(created.stdout.strip())]
    made += [site.new_token("gate", "DOOR"), site.new_token("terminal", "ADMIN")]
    assert [answer(token, ANN) for token in made] == ["LOCKED_DOWN"] * 3

    desk("door", "reopen", "lab")
    made.append(site.new_token("yard", "DOOR"))
    assert [answer(token, ANN) for token in made] == ["MATCH", *["LOCKED_DOWN"] * 3]
    desk("door", "reopen", "--all")
    made.append(site.new_token("annexe", "DOOR"))
    assert [answer(token, ANN) for token in made] == ["MATCH"] * 5


def test_a_lockdown_stops_an_approach_under_way_and_the_log_says_who_was_kept_out(site, lab, desk):
    other = site.new_token("gate", "DOOR")
    with Camera(lab, "site") as camera:
        camera.show(crop(ANN, 1), crop(ANN, 2))
        assert "Locked down 2 doors" in desk("door", "lockdown", "--all").stdout
        assert camera.show(crop(ANN, 3)) == [("NOT_PERMITTED", "LOCKED_DOWN")]
    assert answer(site.admin, BOB) == "LOCKED_DOWN"
    assert not other.Verify(**SITE, person_id=BOB, image=crop(BOB, 1)).person_id
    (event,) = site.admin.ListAuditEvents(filter={"token_name": "lab"}).events
    assert (event.person_id, name_of(event, "reason")) == (ANN, "LOCKED_DOWN")
    assert [name_of(door, "state") for door in lab.ListDoors().doors] == ["LOCKED_DOWN"]

    desk("door", "reopen", "lab")
    assert (answer(lab, ANN), answer(other, ANN)) == ("MATCH", "LOCKED_DOWN")
    (reopening,) = [
        event
        for event in site.admin.ListAuditEvents().events
        if event.subject_token_name == "lab" and event.changes and not event.changes[0].to
    ]
    assert (name_of(reopening, "action"), reopening.changes[0].field) == ("UPDATE_DOOR", "lockdown")
    desk("door", "reopen", "--all")
    assert answer(site.admin, BOB) == answer(other, BOB) == "MATCH"


@sqlite_only
def test_hours_and_closed_dates_go_by_the_doors_zone(site, lab, desk):
    # A zone in which it is about noon, so that no hour or day ends during the test.
    east = 12 - datetime.datetime.now(datetime.UTC).hour
    today = datetime.datetime.now(datetime.timezone(datetime.timedelta(hours=east)))
    yesterday = today - datetime.timedelta(days=1)
    desk("door", "set", "lab", "--time-zone", f"Etc/GMT{-east:+}")
    for hours, expected in [
        (f"{today:%a} 11:00-14:00", "MATCH"),
        (f"{yesterday:%A} 11:00-14:00", "OUTSIDE_HOURS"),
        (f"{yesterday:%a} 22:00-14:00", "MATCH"),
        ("daily 14:00-11:00", "OUTSIDE_HOURS"),
        ("always", "MATCH"),
    ]:
        desk("door", "set", "lab", "--hours", hours)
        assert answer(lab, ANN) == expected, hours
    desk("door", "set", "lab", "--closed", f"{yesterday:%F}", "--closed", f"{today:%F}")
    assert (answer(lab, ANN), answer(lab, "stranger")) == ("CLOSED_TODAY", "UNKNOWN_FACE")
    assert "closed-today" in desk("door", "list").stdout


@sqlite_only
def test_a_door_learns_cards_only_if_it_may_and_only_with_a_match(site, lab, desk):
    site.admin.UpdatePerson(**SITE, person={"person_id": ANN}, add_cards=["017"])

    def cards():
        return list(lab.Identify(**SITE, image=crop(ANN, 1)).cards)

    assert cards() == []
    desk("door", "set", "lab", "--reveal-cards", "yes")
    assert cards() == ["017"]
    desk("door", "lockdown", "lab")
    assert cards() == []


@pytest.mark.parametrize(
    ("option", "value", "complaint"),
    [
        ("--hours", "weekdays 8-18", "mon-fri 07:00-19:00"),
        ("--hours", "mon 08:00-08:00", "whole day"),
        ("--hours", "mon 08:00-24:30", "end_minute"),
        ("--closed", "2030-02-30", "no date"),
        ("--allow", "", "lab=yes"),
        ("--allow", "site=a,site=b", "repeat the option"),
        ("--time-zone", "Europe/Berlim", "no time zone"),
        ("--time-zone", "/etc/localtime", "no time zone"),
        ("--zone", "0.8,0,0.2,1", "left before right"),
        ("--zone", "nan,0,1,1", "left before right"),
        ("--min-face", "80", "0.02 to 0.9"),
    ],
)
@sqlite_only
def test_a_bad_rule_is_refused_with_its_remedy(site, lab, desk, option, value, complaint):
    before = site.admin.ListDoors()
    assert complaint in desk("door", "set", "lab", option, value, code=2).stderr
    assert site.admin.ListDoors() == before


@sqlite_only
def test_only_doors_that_exist_can_be_named_and_then_none_is_changed(site, lab):
    lockdown = {"rules": {"lockdown": True}}
    refused(
        "NOT_FOUND", "DOOR_NOT_FOUND", site.admin.UpdateDoors, names=["lab", "admin"], **lockdown
    )
    refused("INVALID_ARGUMENT", "INVALID_FIELD", site.admin.UpdateDoors, **lockdown)
    empty_set = {"names": ["lab"], "rules": {"allow": [{}]}}
    refused("INVALID_ARGUMENT", "INVALID_FIELD", site.admin.UpdateDoors, **empty_set)
    assert answer(lab, ANN) == "MATCH"


@sqlite_only
def test_a_replay_locks_down_a_changed_door_and_repeats_only_stricter_gallery_options(
    site, lab, desk, new_server, tmp_path
):
    site.new_token("gate", "DOOR")
    desk("door", "set", "gate", "--hours", "daily 00:00-24:00")
    site.new_token("yard", "DOOR")
    desk("backup", "site.backup")
    desk("door", "set", "lab", "--allow", "lab=yes")
    desk("token", "revoke", "yard")
    options = {"liveness": "LIVENESS_REQUIRED", "max_false_accept_rate": 0.01}
    site.admin.UpdateGallery(**SITE, options=options)
    copy = new_server("--key-file", site.data_dir / "master.key")
    assert copy.run("restore", tmp_path / "site.backup").returncode == 0
    events = list(reversed(site.admin.ListAuditEvents().events))
    assert copy.start().admin.ReplayAuditEvents(events=events).doors_locked_down == 1
    copy.admin.ConfirmRestore()
    copy.new_token("yard", "DOOR")
    options = copy.admin.GetGallery(**SITE).gallery.options
    assert (name_of(options, "liveness"), options.max_false_accept_rate) == ("REQUIRED", 0.001)
    there = {"LINTEL_SERVER_ADDRESS": copy.address, "LINTEL_TOKEN_FILE": str(copy.token_file)}
    doors = json.loads(desk("door", "list", "--json", env=there).stdout)["doors"]
    assert [door["rules"]["lockdown"] for door in doors] == [True, False, True]
