"""Visitors and members, from the desk."""

import datetime
import json
from zoneinfo import ZoneInfo

from console_harness import MARKUP, expect
from harness import eventually, name_of
from pictures import empty_room

NEW_YORK = ZoneInfo("America/New_York")
RECEPTION = {"confined_labels": {"visitor": "yes"}, "max_validity": {"seconds": 86400}}


def local(timestamp):
    return timestamp.ToDatetime(datetime.UTC).astimezone(NEW_YORK).isoformat()


def test_a_visitor_is_enrolled_admitted_suspended_refused_and_erased(server, new_console, faces):
    door = server.new_token("front", "DOOR")
    guard = new_console().sign_in(server.admin.token)
    guard.shows("Live", "Nobody has come to a door yet")
    latest = guard.front.get_by_role("list", name="Latest decisions").get_by_role("listitem").first
    reception = new_console().sign_in(server.new_token("desk", "ENROLLER", **RECEPTION).token)

    reception.shows("Good picture")
    expect(reception.front.get_by_role("radio")).to_have_count(2)  # Its token allows no "Longer".
    reception.page.keyboard.type(MARKUP)
    reception.inspect("visitor")
    reception.page.keyboard.press("Enter")
    reception.shows(f"{MARKUP} can come in")
    eventually(lambda: reception.cameras_on() == 0)
    reception.inspect("visitor-done")
    (visitor,) = server.admin.ListPeople().people
    assert (visitor.display_name, dict(visitor.labels)) == (MARKUP, {"visitor": "yes"})
    assert visitor.valid_until.seconds <= server.admin.GetServerInfo().day_end_time.seconds

    assert door.Identify(image=faces[0][1]).person_id == visitor.person_id
    expect(latest).to_contain_text(f"{MARKUP}Admittedfront")

    reception.follow("Open their page")
    reception.press("Suspend")
    reception.type("Reason", MARKUP)
    reception.confirm("Suspend")
    reception.shows(f"Reason: {MARKUP}")
    expect(reception.front.get_by_role("button")).to_have_count(0)
    assert name_of(door.Identify(image=faces[0][1]), "reason") == "SUSPENDED"
    expect(latest).to_contain_text("Refused: Suspended")
    guard.inspect("doors")

    eraser = new_console().sign_in(server.admin.token)
    eraser.follow(MARKUP)
    eraser.shows("History", "Admitted")
    eraser.inspect("person")
    eraser.press("Erase")
    eraser.inspect("erase")
    eraser.press("Erase for good")
    expect(eraser.front.locator("input:invalid")).to_be_focused()
    assert eraser.calls("DeletePerson") == []
    eraser.tick("cannot be undone")
    eraser.confirm("Erase for good")
    eraser.shows("Nobody is here yet")
    assert not server.admin.ListPeople().people
    expect(latest).to_contain_text("An erased person")
    expect(guard.front).not_to_contain_text(MARKUP)


def test_a_visitor_who_comes_back_needs_no_new_photo(server, new_console, faces):
    earlier = {"labels": {"visitor": "yes"}, "valid_until": {"seconds": 1_700_000_000}}
    server.admin.Enroll(person_id="v", display_name="Visitor 12", image=faces[0][1], **earlier)
    brief = RECEPTION | {"max_validity": {"seconds": 600}}
    reception = new_console().sign_in(server.new_token("desk", "ENROLLER", **brief).token)
    reception.shows("Good picture")
    reception.type("Visitor's name", "visitor 12")
    reception.type("Card number, if they get a card", "4711")
    reception.press("Take photo and add visitor")
    reception.shows("Lintel already knows this face", "Been here before?")
    reception.inspect("visitor-again")
    reception.press("Admit again")
    reception.shows("Visitor 12 can come in")
    assert server.admin.Identify(image=faces[0][0]).person_id == "v"
    assert server.admin.GetPerson(person_id="v").person.cards == ["4711"]


def test_one_click_revives_no_further_label(server, admin):
    ended = {"valid_until": {"seconds": 1_700_000_000}}
    for name, more in (("Visitor 1", {}), ("Visitor 2", {"lab": "yes"})):
        labels = {"visitor": "yes", **more}
        server.admin.CreatePerson(person={"person_id": name, "labels": labels, **ended})
    admin.go("Add a visitor")
    admin.type("Visitor's name", "visitor")
    expect(admin.front.get_by_role("listitem")).to_contain_text(["Admit again", "Access ended"])
    admin.follow("Visitor 2")
    admin.shows("Details")
    expect(admin.button("Admit again")).to_have_count(0)


def test_a_zone_with_a_wrong_name_does_not_move_the_last_day(server, new_console):
    def misname(route):
        route.fulfill(json=route.fetch().json() | {"timeZone": "Etc/UTC"})

    console = new_console()
    console.page.route("**/GetServerInfo", misname)
    console.sign_in(server.admin.token).go("People")
    console.follow("Add a person")
    console.type("ID", "007")
    info = server.admin.GetServerInfo()
    console.type("First day", local(info.day_start_time)[:10])
    console.press("Add person")
    console.shows("Needs a photo")
    console.page.unroute_all(behavior="wait")
    assert server.admin.GetPerson(person_id="007").person.valid_from == info.day_start_time


def test_a_member_is_added_from_a_file_edited_found_and_exported(server, admin, faces):
    admin.go("People")
    admin.inspect("people-empty")
    admin.follow("Add a person")
    admin.type("ID", "00/7 #?")
    admin.type("Name", "Night guard")
    # Summer time begins on the first of these days, and ends on the second.
    admin.type("First day", "2021-03-14")
    admin.type("Last day", "2081-11-02")
    admin.press("Add card")
    admin.type("Number of card 1", "0017")
    admin.press("Add label")
    admin.type("Name of label 1", "lab")
    admin.type("Value of label 1", "yes")
    room = {"name": "room.png", "mimeType": "image/png", "buffer": empty_room()}
    admin.give_files("Choose a photo file", room)
    admin.shows("No face was found")
    admin.press("Add person")
    admin.shows("There is no face in the picture", "added without a photo")
    admin.give_files("Choose a photo file", faces[1][0])
    admin.shows("Good picture")
    admin.inspect("new-person")
    admin.press("Add the photo")
    admin.shows("The end of 2 Nov 2081")

    def stored():
        return server.admin.GetPerson(person_id="00/7 #?").person

    assert local(stored().valid_from) == "2021-03-14T00:00:00-05:00"
    assert local(stored().valid_until) == "2081-11-03T00:00:00-05:00"
    assert (stored().cards, dict(stored().labels)) == (["0017"], {"lab": "yes"})

    admin.press("Edit")
    admin.type("Name", "Day guard")
    noon = {"seconds": 3_000_000_000}
    server.admin.UpdatePerson(person={"person_id": "00/7 #?", "valid_until": noon})
    admin.press("Save")
    admin.shows("Somebody else has just changed this person")
    admin.inspect("edit")
    admin.page.keyboard.press("Escape")
    expect(admin.button("Edit")).to_be_focused()
    admin.shows("24 Jan 2065, 00:20")
    admin.press("Edit")
    admin.type("Name", "Day guard")
    admin.confirm("Save")
    assert (stored().display_name, stored().valid_until.seconds) == ("Day guard", noon["seconds"])

    admin.shows("Day guard")
    admin.press("Add a photo")
    admin.shows("Good picture")
    admin.inspect("add-photo")
    admin.press("Take photo and add it")
    admin.shows("does not look like")
    admin.confirm("Cancel")
    eventually(lambda: admin.cameras_on() == 0)

    exported = json.loads(admin.download("Export their data").read_text())
    assert (exported["person"]["displayName"], len(exported["templates"])) == ("Day guard", 1)
    assert "ACTION_ENROLL" in [event["action"] for event in exported["events"]]

    extremes = {"display_name": "W" * 200, "valid_until": {"seconds": 253_402_300_799}}
    for number in range(30):
        server.admin.CreatePerson(person={"person_id": f"s{number}", **extremes})
    admin.go("People")
    expect(admin.rows("People")).to_have_count(25)
    admin.inspect("people-long-names")
    admin.press("Next")
    expect(admin.rows("People")).to_have_count(6)
    admin.type("Search", "0017")
    expect(admin.rows("People")).to_contain_text(["Day guard"])

    admin.follow("Add a person")
    admin.type("ID", "s1")
    admin.give_files("Choose a photo file", faces[2][0])
    admin.press("Add person")
    admin.shows("Somebody already has this ID")
    assert not server.admin.GetPerson(person_id="s1").person.photos


def test_a_write_whose_answer_is_lost_is_made_once(server, admin):
    server.admin.CreatePerson(person={"person_id": "007"})
    admin.go("People")
    admin.follow("007")

    def lose(route):
        route.fetch()
        route.abort()

    admin.page.route("**/SuspendPerson", lose, times=1)
    admin.press("Suspend")
    admin.confirm("Suspend")
    assert len(admin.calls("SuspendPerson")) == 2
    events = server.admin.ListAuditEvents(filter={"actions": ["ACTION_SUSPEND_PERSON"]}).events
    assert len(events) == 1


def test_the_desk_helps_a_refused_member(server, new_console, faces):
    helper = new_console().sign_in(server.new_token("security", "ENROLLER").token)
    helper.go("Help a member")
    helper.shows("No door holds refused pictures")
    helper.inspect("help-empty")
    door = server.new_token("front", "DOOR", rules={"hold_refused_minutes": 5})
    member = {"person_id": "007", "display_name": "Night guard", "cards": ["0017"]}
    server.admin.CreatePerson(person=member)
    server.admin.Enroll(person_id="008", display_name="Cleaner", image=faces[1][0])
    assert name_of(door.Identify(image=faces[0][0]), "decision") == "NO_MATCH"

    def viewings():
        about = {"actions": ["ACTION_VIEW_REFUSED_FRAME"]}
        return [event.token_name for event in server.admin.ListAuditEvents(filter=about).events]

    helper.shows("Not recognised")
    assert viewings() == []
    helper.activate(helper.front.get_by_role("button", name="View the picture"))
    expect(helper.front.get_by_alt_text("What the door saw")).to_have_js_property(
        "naturalWidth", 640
    )
    helper.type("Their card number, name or ID", "cleaner")
    helper.press("Add the picture to Cleaner")
    helper.shows("does not look like")
    helper.type("Their card number, name or ID", "0017")
    helper.shows("Night guard")
    expect(helper.button("Add the picture to Night guard")).to_be_disabled()
    helper.tick("I have seen proof")
    helper.inspect("help")
    helper.press("Add the picture to Night guard")
    helper.shows("The picture was added to Night guard")
    expect(helper.front.get_by_role("img")).to_have_count(0)
    assert viewings() == ["security"]
    assert door.Identify(image=faces[0][1]).person_id == "007"

    # Without the server, nobody can tell whether a picture is still held.
    door.Identify(image=faces[2][0])
    helper.activate(helper.front.get_by_role("button", name="View the picture"))
    expect(helper.front.get_by_role("img")).to_have_count(1)
    helper.page.route("**/ListRefusedFrames", lambda route: route.abort())
    expect(helper.front.get_by_role("img")).to_have_count(0)
