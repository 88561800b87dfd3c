"""HR's sheet, from the files to the doors."""

import shutil

import pytest
from cli_harness import Lintel
from console_harness import FORMULA, MARKUP, expect
from harness import name_of


@pytest.fixture
def folder(tmp_path, faces):
    (tmp_path / "hr/photos").mkdir(parents=True)
    for number in (1, 2, 3):
        shutil.copy(faces[number][0], tmp_path / f"hr/photos/00{number}.jpg")
    return tmp_path / "hr"


def states(server):
    return {each.person_id: name_of(each, "state") for each in server.admin.ListPeople().people}


def test_a_sheet_is_mapped_previewed_and_applied(server, admin, folder, faces):
    list(server.admin.ImportPeople(entries=[{"person_id": "009", "display_name": "Leaver 9"}]))
    (folder / "staff.csv").write_text(
        "Payroll code,Name,Photo,Status,Office,Notes,End date\n"
        f"001,{MARKUP},photos/001.jpg,Active,North,a,01/02/2081\n"
        f"002,{FORMULA},photos/002.jpg,Active,South,b,\n"
        "003,Leaver 3,photos/003.jpg,Terminated,North,c,\n"
        "004,Cleaner 4,photos/absent.jpg,Active,North,d,\n"
    )
    admin.go("Import")
    admin.inspect("import-empty")
    admin.give_files("Choose a folder", folder)
    admin.tick("This is the whole list")
    admin.inspect("import-files")
    admin.press("Continue")
    admin.choose("Read Payroll code as", "ID")
    admin.choose("Read Office as", "One label")
    admin.choose("Read Notes as", "Ignore it")
    admin.choose("Read Status as", "Who has left")
    expect(admin.front.get_by_role("status")).to_contain_text("Status")
    expect(admin.button("Preview")).to_be_disabled()
    admin.inspect("import-columns")
    admin.tick("Active (3 rows)")
    admin.choose("01/02/2030 means", "1 February")
    admin.choose("Read Name as", "Who has left")  # The server would go on reading this column.
    admin.shows("tick who keeps access")
    expect(admin.button("Preview")).to_be_disabled()
    admin.choose("Read Name as", "Name")
    admin.press("Preview")

    expect(admin.rows("People who gain access")).to_contain_text([MARKUP, FORMULA, "Cleaner 4"])
    expect(admin.rows("People who lose access")).to_contain_text(["Leaver 9"])
    expect(admin.rows("People who are skipped")).to_contain_text(["003"])
    expect(admin.rows("Problems")).to_contain_text(["photos/absent.jpg"])
    admin.shows("hr/photos/001.jpg")
    admin.inspect("import-preview")
    assert states(server) == {"009": "NO_PHOTO"}

    admin.press("Apply these changes")
    admin.shows("The import is done")
    admin.inspect("import-done")
    assert states(server) == {"001": "ACTIVE", "002": "ACTIVE", "004": "NO_PHOTO", "009": "EXPIRED"}
    assert server.admin.Identify(image=faces[2][1]).display_name == FORMULA

    # The command finds nothing left to do, so the two have read the sheet alike.
    revision = server.admin.GetServerInfo().revision
    Lintel(server, folder, "default")(
        *("import", "staff.csv", "--sync", "--where", "Status=Active", "--date-order", "dmy"),
        *("--column", "id=Payroll code", "--column", "label:office=Office"),
        *("--ignore-column", "Notes"),
        env=server.env,
        code=1,
    )
    assert server.admin.GetServerInfo().revision == revision


def test_a_short_list_locks_nobody_out_until_that_is_agreed(server, admin, folder):
    list(server.admin.ImportPeople(entries=[{"person_id": f"s{n}"} for n in range(20)]))
    admin.go("Import")
    # A real drop, which only the browser's own protocol can make.
    box = admin.front.get_by_role("group", name="Files to import").bounding_box()
    files = {"items": [], "files": [str(folder / "photos")], "dragOperationsMask": 1}
    browser = admin.context.new_cdp_session(admin.page)
    for step in ("dragEnter", "dragOver", "drop"):
        place = {"x": box["x"] + 20, "y": box["y"] + 20}
        browser.send("Input.dispatchDragEvent", {"type": step, "data": files, **place})
    admin.tick("This is the whole list")
    admin.press("Continue")
    admin.shows("An unusual number of people would lose access", "3 gain access", "0 lose access")
    admin.tick("So many have really left")
    admin.shows("20 lose access")
    admin.inspect("import-many-leavers")
    admin.press("Apply these changes")
    admin.shows("The import is done")
    newcomers = dict.fromkeys(("001", "002", "003"), "ACTIVE")
    assert states(server) == newcomers | {f"s{n}": "EXPIRED" for n in range(20)}


def test_a_second_pass_expires_nobody_whom_the_first_held_back(server, admin, folder, faces):
    ids = ["001", *(f"s{number}" for number in range(19))]
    list(server.admin.ImportPeople(entries=[{"person_id": each} for each in ids]))
    server.admin.Enroll(person_id="001", image=faces[1][1])
    # One change waits for its photo. Four leave by their rows, and four more are missing.
    rows = ["id,photo,cards,valid_until", "001,photos/001.jpg,0017,"]
    rows += [f"{each},,,2020-01-01" for each in ids[1:5]] + [f"{each},,," for each in ids[9:]]
    (folder / "staff.csv").write_text("\n".join(rows) + "\n")
    admin.go("Import")
    admin.give_files("Choose a folder", folder)
    admin.tick("This is the whole list")
    admin.press("Continue")
    admin.press("Preview")
    admin.shows("4 lose access")
    admin.press("Apply these changes")
    admin.shows("The import is unfinished")
    assert len(admin.calls("ImportPeople")) == 3
    assert [each for each, state in states(server).items() if state == "EXPIRED"] == ids[1:5]
    assert server.admin.GetPerson(person_id="001").person.cards == ["0017"]


def test_an_import_outlasts_an_idle_sign_out(server, new_console, folder):
    console = new_console()
    console.page.clock.install()
    console.sign_in(server.admin.token).go("Import")
    console.give_files("Choose a folder", folder / "photos")
    console.press("Continue")
    console.shows("3 gain access")
    held = []
    console.page.route("**/ImportPeople", lambda route: held.append(route))
    console.press("Apply these changes")
    console.activate(console.page.get_by_role("button", name="Sign out"))
    console.shows("An import is under way")
    console.confirm("Cancel")
    console.page.clock.fast_forward("15:01")
    console.shows("The import goes on")
    held[0].continue_()
    console.type("Your token", server.admin.token)
    console.press("Sign in")
    console.go("Import")
    console.shows("The import is done", "3 gained access")
    assert set(states(server).values()) == {"ACTIVE"}


def test_an_import_that_is_cut_off_says_so(admin, folder):
    admin.go("Import")
    admin.give_files("Choose files", sorted((folder / "photos").iterdir()))
    admin.press("Continue")
    admin.shows("3 gain access")
    admin.cut_short("ImportPeople")
    admin.press("Apply these changes")
    admin.shows("The import is unfinished", "Import the same files again")
    # It is still there after a look at another page.
    admin.go("People")
    admin.go("Import")
    admin.shows("The import is unfinished")
