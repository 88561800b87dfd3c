"""Doors, the audit log and the site's upkeep."""

import csv
import os
import subprocess

from console_harness import FORMULA, MARKUP, expect
from harness import BIN, eventually, name_of
from pictures import empty_room


def test_a_door_is_added_given_rules_and_locked_down(server, admin, faces, tmp_path):
    server.admin.Enroll(person_id="007", image=faces[0][0], labels={"lab": "yes"})
    admin.shows("No doors yet", "Live")
    admin.inspect("doors-empty")
    admin.press("Add a door")
    admin.type("Name", "-lab")
    admin.press("Add door")
    camera = "rtsp://camera/it's $(echo x) `echo y` \\ \" & ;"
    admin.type("Camera", camera)
    expect(admin.front.locator("pre")).not_to_contain_text("ca.crt")
    admin.tick("uses TLS")
    expect(admin.front.locator("pre")).to_contain_text("--ca ca.crt")
    admin.inspect("new-door")

    # In a real shell, with a function that prints what the program would be given.
    script = "lintel-door() { printf '%s\\n' \"$@\"; }\n" + admin.front.locator("pre").inner_text()
    words = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, text=True).splitlines()
    assert words[-4:] == ["--token-file", "./-lab.token", "--camera", camera]
    assert (tmp_path / "-lab.token").stat().st_mode & 0o077 == 0
    door = server.client((tmp_path / "-lab.token").read_text().strip())
    admin.confirm("Done")
    assert door.Identify(image=faces[0][1]).person_id == "007"

    admin.press("Lock down all doors")
    expect(admin.button("Cancel")).to_be_focused()
    assert door.Identify(image=faces[0][1]).person_id == "007"
    admin.confirm("Lock down")
    admin.shows("Nobody is admitted at any door")
    assert name_of(door.Identify(image=faces[0][1]), "reason") == "LOCKED_DOWN"
    admin.shows("Refused: Door is locked down")
    admin.inspect("doors-lockdown")

    admin.follow("-lab")
    admin.press("Change rules")
    admin.press("Add group")
    admin.type("Name of label 1", "lab")
    admin.type("Value of label 1", "yes")
    admin.press("Add hours")
    admin.tick("Sat")
    admin.type("Until", "00:00")
    admin.press("Add closed day")
    admin.type("closed day 1", "2081-12-25")
    admin.choose("Hold refused pictures", "For 5 minutes")
    admin.inspect("door-rules")
    admin.confirm("Save rules")
    admin.shows("Mon\N{EN DASH}Sat 07:00\N{EN DASH}24:00", "25 Dec 2081", "Held for 5 minutes")
    admin.inspect("door")
    rules = server.admin.ListDoors().doors[0].rules
    assert [dict(each.labels) for each in rules.allow] == [{"lab": "yes"}]
    assert [(each.days, each.end_minute) for each in rules.hours] == [([1, 2, 3, 4, 5, 6], 1440)]
    assert rules.lockdown

    admin.press("Reopen")
    admin.confirm("Reopen")
    assert not server.admin.ListDoors().doors[0].rules.lockdown
    admin.press("Remove door")
    admin.confirm("Remove")
    admin.shows("No doors yet", "It still holds for terminals that use an admin's token")
    admin.press("Add a door")
    admin.type("Name", "-lab")
    admin.press("Add door")
    admin.shows("It keeps the rules of the removed door", "It is locked down")
    admin.confirm("Done")
    admin.press("Reopen all doors")
    admin.confirm("Reopen")
    assert server.admin.Identify(image=faces[0][1]).person_id == "007"


def test_the_live_list_says_when_it_is_cut_off_and_resumes(server, admin, faces):
    secret = server.new_token("front", "DOOR").token
    server.client(secret).Identify(image=faces[0][0])
    decisions = admin.front.get_by_role("list", name="Latest decisions").get_by_role("listitem")
    expect(decisions).to_have_count(1)

    admin.page.route("**/WatchAuditEvents", lambda route: route.abort())
    server.restart()
    admin.shows("Cut off", "New decisions are not arriving")
    admin.inspect("doors-cut-off")
    server.client(secret).Identify(image=empty_room())
    admin.page.unroute("**/WatchAuditEvents")
    expect(decisions).to_contain_text(["No face in the picture", "Not recognised"])
    expect(decisions).to_have_count(2)
    assert len(admin.calls("ListAuditEvents")) == 1

    # More often than a browser has connections, or a token may have watches.
    for _ in range(10):
        admin.go("People")
        admin.go("Doors")
        expect(decisions).to_have_count(2)


def test_the_audit_shows_a_bad_camera_and_keeps_formulas_as_text(server, admin, faces):
    admin.go("Audit")
    admin.shows("No decisions in this time")
    admin.inspect("audit-empty")
    names = [FORMULA, MARKUP, " \N{FULLWIDTH EQUALS SIGN}2", '@a,"b"', "-3", "+4"]
    server.admin.Enroll(person_id="007", display_name=names[0], image=faces[0][0])
    for number, name in enumerate(names[1:]):
        server.admin.CreatePerson(person={"person_id": f"p{number}", "display_name": name})
    server.admin.CreatePerson(person={"person_id": "x;=1+1;"})
    good, bad = server.new_token("front", "DOOR"), server.new_token("yard", "DOOR")
    for _ in range(10):
        good.Identify(image=faces[0][1])
        bad.Identify(image=empty_room())
    eventually(lambda: server.admin.SummarizeAuditEvents().total.refused == 10)

    admin.choose("When", "The last 30 days")
    expect(admin.rows("By door")).to_have_text(
        ["yard010100%No face in the picture Check this door", "front1000%"]
    )
    admin.inspect("audit")
    admin.activate(admin.front.get_by_text("Show as a table").first)
    expect(admin.rows("By day")).to_have_count(30)
    admitted = admin.rows("By day").locator("td:first-of-type").all_inner_texts()
    assert sum(map(int, admitted)) == 10

    admin.press("yard")
    expect(admin.rows("Events")).to_contain_text(["No face in the picture"] * 10)
    expect(admin.rows("Events")).to_have_count(10)
    admin.type("Door or token", "nobody")
    admin.shows("No event fits")
    admin.type("Door or token", "")
    admin.choose("What", "Everything")
    admin.shows(MARKUP, FORMULA)
    admin.inspect("audit-events")

    with admin.download("Download as CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["name"] for row in rows} == {"", MARKUP, *(f"'{n}" for n in names if n != MARKUP)}
    assert "x;'=1+1;" in {row["person"] for row in rows}
    where = "--server", server.address, "--token-file", server.token_file
    printed = subprocess.check_output(
        [BIN / "lintel", *where, "audit", "--csv"], text=True, env=os.environ | server.env
    )
    assert rows == list(csv.DictReader(printed.splitlines()))


def test_tokens_an_upgrade_and_a_backup(server, admin, faces, tmp_path):
    admin.go("Site")
    admin.shows("The server reports no problems")
    admin.inspect("site-empty")
    for number in (0, 1):
        server.admin.Enroll(person_id=f"00{number}", image=faces[number][0])
    (other,) = set(server.admin.GetServerInfo().embedders) - {"espressif-mbf"}
    server.admin.UpgradeGallery(embedder=other)
    server.admin.Enroll(person_id="000", image=faces[0][0])
    admin.page.reload()
    admin.shows("waits for photos of 1 person")
    expect(admin.front.get_by_role("progressbar")).to_have_js_property("position", 0.5)
    admin.inspect("site")

    backup = admin.download("Download a backup")
    keys = "--key-file", server.data_dir / "master.key"
    restore = BIN / "lintel-server", "restore", backup, "--data-dir", tmp_path / "restored", *keys
    subprocess.run(restore, check=True)

    server.admin.Enroll(person_id="001", image=faces[1][0])
    admin.page.reload()
    admin.press("Finish the upgrade")
    admin.confirm("Finish")
    assert server.admin.GetGallery().gallery.options.embedder == other

    admin.follow("Tokens")
    admin.press("New token")
    admin.type("Name", "front-desk")
    admin.inspect("new-token")
    admin.press("Create token")
    reception = server.client(admin.download("Save the token as a file").read_text().strip())
    assert dict(reception.GetCaller().token.confined_labels) == {"visitor": "yes"}
    admin.confirm("Done")
    admin.shows("Admits for up to 24 hours")
    admin.inspect("tokens")
    admin.press("Revoke front-desk")
    admin.confirm("Revoke")
    assert server.admin.ListTokens().tokens[-1].HasField("revoke_time")


def test_what_was_cut_short_is_not_saved(server, admin):
    server.admin.CreatePerson(person={"person_id": "007"})
    downloads = []
    admin.page.on("download", lambda download: downloads.append(download))
    for rpc in ("Backup", "ExportPerson", "ListAuditEvents"):
        admin.cut_short(rpc)
    admin.go("Site")
    admin.press("Download a backup")
    admin.shows("Nothing was saved")
    admin.go("Audit")
    admin.follow("Events")
    admin.press("Download as CSV")
    admin.shows("Nothing was saved")
    admin.inspect("audit-error")
    admin.go("People")
    admin.follow("007")
    admin.press("Export their data")
    expect(admin.front.get_by_role("alert")).to_have_count(2)  # The history's, and the export's.
    assert downloads == []
