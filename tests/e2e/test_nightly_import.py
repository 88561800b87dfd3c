"""HR's file, night after night, beside what the security desk and reception do."""

import shutil
from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter
from cli_harness import failures
from crops import RESIDENTS, admitted, crop, everyone
from harness import PHOTOS, name_of, refused, sqlite_only

SHEETS = PHOTOS.parent / "sheets"


@pytest.fixture
def night(desk):
    """Imports these rows with --sync, and gives the report."""

    def run(*rows, header="id,photo,labels,until", flags=(), code=0, file="staff.csv", end="\n"):
        (desk.folder / file).write_text("\n".join([header, *rows]) + end)
        return desk.json("import", file, "--sync", *flags, code=code)

    return run


def let_in(site, people="abcdefgh"):
    return "".join(person for person in people if admitted(site.admin, person))


def test_the_desks_decisions_outlast_the_night(site, desk, night):
    rows = [f"{person},{person}.pgm,lab=yes,2090-12-31" for person in "abcdef"]
    assert night(*rows)["enrolled"] == list("abcdef")
    desk("person", "update", "a", "--valid-until", "now")
    desk("person", "suspend", "b", "--reason", "Under review")
    desk("person", "delete", "c")
    desk("enroll", "d", "h.pgm", "--replace")
    desk("person", "update", "e", "--remove-label", "lab")
    desk("enroll", "g", "g.pgm", "--valid-until", "8h")
    site.restart()

    revision = site.admin.GetServerInfo().revision
    report = night(*rows, file="under-another-name.csv")
    assert (report["unchanged"], report["skipped"]) == (5, ["c"])
    assert site.admin.GetServerInfo().revision == revision
    assert let_in(site) == "efgh" and desk.person("e")["labels"] == {}

    # HR enters a last day for the barred, and changes another label.
    night(*(row.replace("2090", "2080").replace("=yes", "=yes;site=n") for row in rows))
    assert let_in(site) == "efgh" and desk.person("e")["labels"] == {"site": "n"}
    night(*(row.replace("2090", "2095") for row in rows))
    assert let_in(site) == "aefgh", "a later end is HR's new word, but lifts no suspension"
    desk("enroll", "c", "c.pgm")
    assert night(*rows)["skipped"] == [] and "c" in let_in(site)


@sqlite_only
def test_each_source_answers_for_its_own_people(site, night):
    night("a,a.pgm,,", "b,b.pgm,,")
    night("c,c.pgm,,", "d,d.pgm,,", flags=["--source", "cleaners"])
    assert night("a,a.pgm,,")["expired"] == ["b"]
    assert night("d,d.pgm,,", flags=["--source", "cleaners"])["expired"] == ["c"]
    assert let_in(site) == "ad" and admitted(site.admin, RESIDENTS[0])


@sqlite_only
def test_a_filter_expires_members_and_adds_no_leaver(site, night):
    def statuses(**people):
        rows = (f"{person},{person}.pgm,{status}," for person, status in people.items())
        return night(
            *rows,
            "h,absent.pgm,Active,2020-01-01",
            header="id,photo,Status,until",
            flags=["--where", "Status=Active"],
        )

    assert statuses(a="Active", b="active", c="Terminated")["skipped"] == ["c", "h"]
    assert statuses(a="Active", b="Suspended", c="Terminated")["expired"] == ["b"]
    assert let_in(site) == "a" and not {"c", "h"} & set(everyone(site.admin))
    assert statuses(a="Active", b="Active")["readmitted"] == ["b"]

    statuses(a="Active", b="Terminated")
    another_filter = ["--where", "Site=n", "--ignore-other-columns"]
    night("a,Active,n", "b,Terminated,n", header="id,Status,Site", flags=another_filter)
    assert let_in(site) == "a"


@sqlite_only
def test_a_cut_file_locks_out_nobody_and_a_bad_row_holds_up_nobody(night):
    rows = [f"{number},,,2090-12-31" for number in range(100, 400)]
    night(*rows)
    report = night(*rows[:168], "26", code=2)
    assert (report["error"]["reason"], report["expired"]) == ("TOO_MANY_EXPIRIES", [])
    assert night(*rows[:269], code=2)["expired"] == []
    report = night("100,,,soon", "101,,oops,2020-01-01", *rows[2:-1], code=2)
    assert report["expired"] == ["101", "399"]
    assert failures(report) == [("staff.csv:2", "BAD_DATE"), ("staff.csv:3", "BAD_ROW")]
    assert len(night(*rows[:169], flags=["--force"])["expired"]) == 130


@sqlite_only
def test_the_pass_after_the_photos_expires_nobody_whom_the_first_held_back(site, desk, night):
    stayers = [f"{number},,," for number in range(20)]
    night("a,a.pgm,,", *stayers)
    leavers = [f"{number},,,2001-01-01" for number in range(3)]
    # Three leave and four are missing: too many together, and few enough apart.
    (desk.folder / "a2.pgm").write_bytes(crop("a", 2))
    report = night("a,a2.pgm,lab=yes,", *leavers, *stayers[7:], code=2)
    assert (report["error"]["reason"], report["expired"]) == ("TOO_MANY_EXPIRIES", ["0", "1", "2"])
    assert everyone(site.admin)["a"].labels == {"lab": "yes"}


def test_the_pass_after_the_photos_leaves_out_a_row_that_may_be_cut(site, desk, night):
    night("a,a.pgm,,", "b,b.pgm,,2090-12-31", *(f"{number},,," for number in range(20)))
    until = everyone(site.admin)["b"].valid_until
    (desk.folder / "a2.pgm").write_bytes(crop("a", 2))
    report = night("a,a2.pgm,lab=yes,", "b,b.pgm,,", end="", code=2)
    assert report["error"]["reason"] == "TOO_MANY_EXPIRIES"
    people = everyone(site.admin)
    assert (people["a"].labels, people["b"].valid_until) == ({"lab": "yes"}, until)


def test_a_file_that_is_cut_within_a_leavers_row_admits_nobody(site, night):
    rows = [f"{number},,,2090-12-31" for number in range(10)]
    night("a,a.pgm,,", *rows)
    night("a,a.pgm,,2020-01-01", *rows)
    report = night(*rows, "a,a.pgm,,", end="", code=2)
    assert failures(report) == [("staff.csv:12", "CONFIRMATION_NEEDED")]
    night("b,b.pgm,,", end="", code=2)
    assert let_in(site) == ""
    assert night(*rows, "b,b.pgm,,", end="")["enrolled"] == ["b"]


@sqlite_only
def test_a_leavers_id_does_not_come_back_as_a_newcomer_who_has_no_photo_yet(site, night):
    header = "id,name,photo,labels"
    night("a,Leaver,a.pgm,", "b,Before,b.pgm,", header=header)
    night("b,Married,,", header=header)
    report = night("a,Newcomer,,", "b,Another,,lab=yes", header=header, code=2)
    assert [reason for _, reason in failures(report)] == ["ID_REUSED"] * 2
    b = everyone(site.admin)["b"]
    assert (let_in(site), b.display_name, dict(b.labels)) == ("b", "Married", {})


@sqlite_only
def test_a_preview_shows_what_a_new_photo_will_bring(desk, night):
    night("a,a.pgm,,")
    night("a,a.pgm,,2020-01-01")
    (desk.folder / "new.pgm").write_bytes(crop("a", 1))
    preview = night("a,new.pgm,lab=yes,", flags=["--dry-run"])
    assert preview["readmitted"] == ["a"]
    assert night("a,new.pgm,lab=yes,") == preview | {"dry_run": False}


@sqlite_only
def test_a_source_does_not_lift_anothers_date_with_an_empty_cell_or_a_later_one(desk, night):
    desk("person", "add", "b", "--valid-until", "2080-12-31")
    night("a,,,2080-12-31")
    for until in ("", "2090-12-31"):
        night(f"a,,,{until}", "b,,,", flags=["--source", "club"])
        assert [desk.person(p)["valid_until"][:4] for p in "ab"] == ["2080"] * 2


@sqlite_only
def test_a_card_that_the_desk_has_moved_stays_moved(desk, night):
    night("a,17", header="id,card")
    desk("person", "update", "a", "--remove-card", "17")
    desk("person", "add", "b", "--card", "17")
    night("a,17", header="id,card")
    desk("person", "delete", "b")
    assert night("a,17", header="id,card")["unchanged"] == 1


@sqlite_only
def test_a_person_comes_before_their_photo_and_with_cards(site, desk, night):
    header = "id,photo,Card number"
    assert night("a,,0017", "b,b.pgm,", header=header)["without_photo"] == ["a"]
    assert desk.person("a")["state"] == "PERSON_STATE_NO_PHOTO"
    report = night("a,a.pgm,0017", "b,b.pgm,0017;9", header=header, code=2)
    assert (report["updated"], failures(report)) == (["a", "b"], [("staff.csv:3", "CARD_IN_USE")])
    assert desk.json("verify", "--card", "0017", "a.pgm")["person_id"] == "a"
    desk("verify", "--card", "9", "a.pgm", code=1)


@sqlite_only
def test_a_card_number_with_thousands_commas_is_not_two_cards(site, night):
    lists = 'd,"4,711; 12"', 'e,"4,711, 5,123"'
    report = night('a,"4,711"', 'b,"1,234,567"', 'c,"4711,712"', *lists, header="id,cards", code=2)
    assert [reason for _, reason in failures(report)] == ["BAD_ROW"] * 4
    people = everyone(site.admin)
    assert ("a" in people, "b" in people, people["c"].cards) == (False, False, ["4711", "712"])


@sqlite_only
def test_reception_cannot_wait_under_a_newcomers_id(site, night):
    reception = site.new_token("reception", "ENROLLER", confined_labels={"visitor": "yes"})
    reception.Enroll(gallery_id="site", person_id="1042", image=crop("h"))
    report = night("1042,,lab=yes,", code=2)
    assert failures(report) == [("staff.csv:2", "CONFIRMATION_NEEDED")]
    assert admitted(site.admin, "h", required_labels={"lab": "yes"}) == ""
    night("1042,yes", header="id,label:lab", flags=["--confirm"])
    assert admitted(site.admin, "h", required_labels={"lab": "yes"}) and not everyone(reception)


@sqlite_only
def test_lists_within_a_list_are_counted_before_they_are_parsed(site):
    entries = [{"person_id": "a", "absent_labels": [""] * 2_200_000}]
    refused("INVALID_ARGUMENT", "MALFORMED_REQUEST", list, site.admin.ImportPeople(entries=entries))


@sqlite_only
def test_a_list_has_limits(site):
    def run(entries):
        return list(site.admin.ImportPeople(gallery_id="site", entries=entries, dry_run=True))

    refused("INVALID_ARGUMENT", "INVALID_FIELD", run, [{"person_id": "a"}] * 2)
    refused("INVALID_ARGUMENT", "MALFORMED_REQUEST", run, [{}] * 200_001)
    refused("INVALID_ARGUMENT", "MALFORMED_REQUEST", run, [{"display_name": "x" * 2**24}])
    outcomes = run([{"person_id": "x" * 257}, {"person_id": "fine"}])[0].outcomes
    assert [(o.problem.reason, name_of(o, "effect")) for o in outcomes] == [
        ("INVALID_FIELD", "UNSPECIFIED"),
        ("", "ADDED"),
    ]


@sqlite_only
@pytest.mark.parametrize(
    ("file", "named", "flags", "enrolled"),
    [
        (
            "leaver-by-status.csv",
            "Position Status",
            ["--where", "Position Status=Active", "--column", "valid_until=Term Date"],
            ["2"],
        ),
        (
            "leaver-by-second-date.csv",
            "Separation date",
            ["--where", "Separation date=", "--where", "accountEnabled=true"],
            ["2"],
        ),
        (
            "suspended-or-no-consent.csv",
            "Consent",
            ["--where", "Suspended=No", "--where", "Consent=Yes"],
            [],
        ),
        ("null-dates.csv", None, [], ["1", "2"]),
        ("formula-id.csv", None, [], ["007", "012"]),
        ("bare-quote.tsv", None, [], ["1"]),
    ],
)
def test_exports_as_hr_systems_write_them(site, desk, file, named, flags, enrolled):
    if not SHEETS.is_dir():
        pytest.skip("the sheets are absent: set LINTEL_ASSETS to a folder that has them")
    shutil.copy(SHEETS / file, desk.folder)
    for person in "ab":
        (desk.folder / f"{person}.jpg").write_bytes(crop(person))
    if named:
        error = desk.json("import", file, code=2)["error"]
        assert error["reason"] == "UNREAD_COLUMN" and f'"{named}"' in error["message"]
        assert list(everyone(site.admin)) == RESIDENTS
    assert desk.json("import", file, *flags)["enrolled"] == enrolled
    assert len(let_in(site)) == len(enrolled)
    if file == "null-dates.csv":
        assert not any("valid_until" in desk.person(person) for person in enrolled)


def by_openpyxl(path, rows):
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for row in rows:
        book.active.append(row)
    book.active["A3"].number_format = "000"
    book.create_sheet("Empty")
    book.save(path)


def by_xlsxwriter(path, rows, **options):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy", **options}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
            if number == 2:
                sheet.write(2, 0, row[0], book.add_format({"num_format": "000"}))


def with_inline_text(path, rows):
    by_xlsxwriter(path, rows, constant_memory=True)


@sqlite_only
@pytest.mark.parametrize("write", [by_openpyxl, by_xlsxwriter, with_inline_text])
def test_a_workbook_is_read_as_it_is_shown(desk, write):
    rows = [
        ["Staff list"],
        ["Employee ID", "Name", "Photo", "Card", "Active", "End date"],
        [7, "Zoë & <李>", "a.pgm", 123456789012, True, date(2090, 2, 1)],
        ["012", None, "b.pgm", None, True, datetime(2090, 2, 1, 18, 30)],
        [13, "", "c.pgm", None, False],
        [14, "", "d.pgm", 12345678901234567, True],
    ]
    write(desk.folder / "staff.xlsx", rows)
    report = desk.json("import", "staff.xlsx", "--where", "Active=true", code=2)
    assert (report["enrolled"], report["skipped"]) == (["007", "012"], ["13"])
    assert failures(report) == [("staff.xlsx:6", "BAD_ROW")]
    first = desk.person("007")
    assert (first["display_name"], first["cards"]) == ("Zoë & <李>", ["123456789012"])
    assert first["valid_until"] == "2090-02-01T22:00:00Z"
    assert desk.person("012")["valid_until"] == "2090-02-01T16:30:00Z"


@sqlite_only
def test_a_doubtful_workbook_is_refused(desk):
    book, file = openpyxl.Workbook(), desk.folder / "staff.xlsx"
    for sheet in (book.active, book.create_sheet("Leavers")):
        sheet.append(["id", "until"])
        sheet.append(["a", "=TODAY()"])
    book.save(file)
    assert desk.reason("import", file) == "WHICH_SHEET"
    report = desk.json("import", file, "--sheet", "leavers", code=2)
    assert [reason for _, reason in failures(report)] == ["BAD_ROW"]
    file.write_bytes(file.read_bytes()[:-100])
    assert desk.reason("import", file) == "BAD_WORKBOOK"
