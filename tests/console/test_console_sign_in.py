"""Who sees what, and for how long."""

import time

from console_harness import expect
from harness import eventually

STAFF = ["Add a visitor", "People", "Help a member", "Import"]
VIEWS = {
    "door": ({"role": "DOOR"}, ["Try it"]),
    "reception": ({"role": "ENROLLER", "confined_labels": {"visitor": "yes"}}, STAFF[:2]),
    "enroller": ({"role": "ENROLLER"}, [*STAFF, "Site"]),
    "auditor": ({"role": "AUDITOR"}, ["Doors", "People", "Audit", "Site"]),
    "bound": (
        {"role": "ADMIN", "gallery_ids": ["annex"]},
        ["Doors", *STAFF, "Audit", "Site", "Try it"],
    ),
}


def holds_nothing(console, *secrets):
    expect(console.field("Your token")).to_have_value("")
    kept = console.page.evaluate("JSON.stringify([sessionStorage, localStorage, document.cookie])")
    assert kept == '[{},{},""]'
    assert not any(secret in console.page.content() + console.page.url for secret in secrets)


def open_a_person(server, console):
    server.admin.CreatePerson(person={"person_id": "staff-007", "display_name": "Night guard"})
    console.go("People")
    console.follow("Night guard")
    console.shows("Details")


def test_each_role_sees_only_what_it_may_use(server, new_console):
    server.admin.CreateGallery(gallery_id="annex")
    console = new_console()
    for name, (fields, sections) in VIEWS.items():
        console.sign_in(server.new_token(name, **fields).token)
        expect(console.menu.get_by_role("link")).to_have_text(sections)
        for section in sections:
            console.go(section)
            expect(console.page.locator(".waiting")).to_have_count(0)
            expect(console.front.get_by_role("alert")).to_have_count(0)
            for admins_only in ("Lock down all doors", "Download a backup"):
                expect(console.button(admins_only)).to_have_count(0)
        if "Audit" not in sections:
            console.page.goto(f"{console.url}/#/audit")
            console.shows("your token does not reach it")
        console.activate(console.page.get_by_role("button", name="Sign out"))
    assert not server.admin.ListAuditEvents(filter={"actions": ["ACTION_REFUSE_TOKEN"]}).events

    console.sign_in(server.new_token("reader", "AUDITOR").token)
    open_a_person(server, console)
    expect(console.front.get_by_role("button")).to_have_count(0)


def test_signing_in_and_out(server, new_console):
    console = new_console()
    console.page.goto(console.url)
    console.inspect("sign-in")
    for wrong, answer in (("two words", "That is not a token"), ("wrong", "does not know this")):
        console.type("Your token", wrong)
        console.press("Sign in")
        console.shows(answer)
    console.give_files("Use a token file", server.token_file)
    open_a_person(server, console)
    assert "staff-007" not in console.page.url
    console.page.reload()
    console.shows("Night guard")
    assert console.page.evaluate("localStorage.length") == 0
    assert not any(server.admin.token in request.url for request in console.requests)
    console.activate(console.page.get_by_role("button", name="Sign out"))
    holds_nothing(console, "Night guard", "staff-007")
    console.page.go_back()
    holds_nothing(console, "Night guard")


def test_an_idle_sign_in_ends(server, new_console):
    console = new_console()
    console.page.clock.install()
    open_a_person(server, console.sign_in(server.admin.token))
    console.page.clock.fast_forward("14:05")
    console.shows("You will be signed out in a minute")
    console.page.keyboard.press("Shift")
    console.page.clock.fast_forward("10:00")
    expect(console.front).not_to_contain_text("signed out")
    console.page.clock.fast_forward("05:01")
    console.shows("signed out after 15 minutes without use")
    holds_nothing(console, "Night guard", "staff-007")

    # A tab that was elsewhere meanwhile has no timer to end it.
    console.sign_in(server.admin.token)
    console.page.goto(f"{console.url}/icon.svg")
    console.page.clock.fast_forward("16:00")
    console.page.goto(console.url)
    holds_nothing(console)


def test_a_revoked_or_expired_token_is_signed_out(server, new_console):
    console = new_console()
    console.page.clock.install()
    open_a_person(server, console.sign_in(server.new_token("desk", "ENROLLER").token))
    server.admin.RevokeToken(name="desk")
    console.page.clock.fast_forward("00:11")
    console.shows("This token has been revoked")
    holds_nothing(console, "Night guard", "staff-007")

    brief = server.new_token("brief", "AUDITOR", expire_time={"seconds": int(time.time()) + 4})
    console.type("Your token", brief.token)
    console.press("Sign in")
    # By its watch, or on a slow machine at the sign-in.
    console.shows("This token has expired")
    expect(console.menu).to_have_count(0)


def test_it_cannot_be_framed(server, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{server.metrics_port}/livez")  # Another origin.
        with page.expect_event("requestfailed") as framed:
            page.evaluate(
                "(url) => { document.body.innerHTML = `<iframe src=${url}>` }", server.http_url
            )
        assert framed.value.failure == "net::ERR_BLOCKED_BY_RESPONSE"


def test_try_it_and_a_browser_without_a_camera(server, new_console, faces):
    server.admin.Enroll(person_id="007", display_name="Night guard", image=faces[0][1])
    secret = server.new_token("front", "DOOR").token
    console = new_console().sign_in(secret)
    console.shows("is in the audit log")
    console.press("Who is this?")
    console.shows("Admitted", "Night guard")
    console.inspect("try")
    eventually(lambda: server.admin.ListAuditEvents(filter={"token_name": "front"}).events)
    assert console.cameras_on() == 1
    console.activate(console.page.get_by_role("button", name="Sign out"))
    eventually(lambda: console.cameras_on() == 0)

    new_console(permissions=[]).sign_in(secret).shows("The browser has blocked the camera")
    insecure = new_console(f"http://desk.test:{server.http_port}", permissions=[]).sign_in(secret)
    insecure.shows("only on a secure page")
    insecure.give_files("Try a photo file", faces[1][0])
    insecure.shows("Refused: Not recognised")
    insecure.inspect("try-no-camera")
