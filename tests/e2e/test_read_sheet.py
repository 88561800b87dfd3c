"""ReadSheet gives a form what the `lintel import` command reads."""

import hashlib
import io
import random
import shutil
import zipfile

import grpc
import openpyxl
import pytest
from cli_harness import Lintel
from crops import PIXEL_GALLERY, crop, everyone
from harness import PHOTOS, Server, name_of, refused

SHEETS = PHOTOS.parent / "sheets"
TOO_LARGE = ("INVALID_ARGUMENT", "SHEET_TOO_LARGE")


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """In the zone of cli_harness."""
    folder = tmp_path_factory.mktemp("sheets")
    server = Server(folder, "--models-dir", folder / "none", env={"TZ": "Etc/GMT-2"}).start()
    yield server
    server.close()


def read(server, sheet=None, file_names=(), sheet_name="", layout_only=False, **options):
    """The layout, the entries and the failures."""
    first, *rest = server.admin.ReadSheet(
        sheet=sheet.encode() if isinstance(sheet, str) else sheet,
        file_names=list(file_names),
        sheet_name=sheet_name,
        layout_only=layout_only,
        options=options,
    )
    entries = [entry for reply in rest for entry in reply.entries]
    return first.layout, entries, [failure for reply in rest for failure in reply.failures]


def problem_of(layout):
    assert "--" not in layout.problem.message and "lintel " not in layout.problem.message
    return layout.problem.reason


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def with_worksheet(xml):
    """A workbook whose one sheet is this text."""
    out = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(Staff=[["id"]]))) as plain,
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as changed,
    ):
        for name in plain.namelist():
            changed.writestr(name, xml if name.endswith("sheet1.xml") else plain.read(name))
    return out.getvalue()


def import_as_a_browser_does(client, gallery, folder, layout, entries):
    photos = {e.entry.person_id: [folder / p.file_name for p in e.photos] for e in entries}
    for one in entries:
        for photo, path in zip(one.photos, photos[one.entry.person_id], strict=True):
            digest = b"" if photo.missing else hashlib.sha256(path.read_bytes()).digest()
            one.entry.photo_sha256s.append(digest)
    run = {"gallery_id": gallery, "entries": [e.entry for e in entries], "filters": layout.filters}
    for outcome in [outcome for reply in client.ImportPeople(**run) for outcome in reply.outcomes]:
        for index in outcome.photos_wanted:
            image = photos[outcome.person_id][index]
            client.Enroll(gallery_id=gallery, person_id=outcome.person_id, image=image)
    list(client.ImportPeople(**run))


def what_was_imported(client, gallery):
    """The entries as the server has kept them, and each person's photos."""
    return {
        person_id: (
            next(client.ExportPerson(gallery_id=gallery, person_id=person_id)).imported["default"],
            [photo.sha256 for photo in person.photos],
        )
        for person_id, person in everyone(client, gallery).items()
    }


def test_hrs_exports_give_the_same_through_the_command_and_the_rpc(reader, tmp_path):
    if not SHEETS.is_dir():
        pytest.skip(f"{SHEETS} is absent: set LINTEL_ASSETS to a folder that has it")
    for name in "ab":
        (tmp_path / f"{name}.jpg").write_bytes(crop(name))
    compared = 0
    for file in sorted(SHEETS.glob("*.?sv")):
        shutil.copy(file, tmp_path)
        galleries = [f"{file.stem}.{way}" for way in ("command", "rpc")]
        for gallery in galleries:
            reader.admin.CreateGallery(gallery_id=gallery, options=PIXEL_GALLERY)
        lintel = Lintel(reader, tmp_path, galleries[0])
        given = file.read_bytes(), ["a.jpg", "b.jpg"]
        layout, *_ = read(reader, *given)
        if layout.problem.reason:
            assert lintel.reason("import", file.name) == problem_of(layout), file.name
        # Only those who have, in each column that is not read, what the first row has.
        wanted = {c.header: c.samples[0] for c in layout.columns if c.unread}
        flags = [word for pair in wanted.items() for word in ("--where", "=".join(pair))]
        filters = [{"header": header, "any_of": [value]} for header, value in wanted.items()]
        layout, entries, failures = read(reader, *given, filters=filters)
        report = lintel.json("import", file.name, *flags, code=2 if failures else 0)
        assert [(f["where"], f["reason"]) for f in report["failures"]] == [
            (f"{file.name}:{f.line}", f.problem.reason) for f in failures
        ]
        import_as_a_browser_does(reader.admin, galleries[1], tmp_path, layout, entries)
        by_command, by_rpc = (what_was_imported(reader.admin, gallery) for gallery in galleries)
        assert by_command == by_rpc, file.name
        assert len(entries) == len(by_command) + len(report.get("skipped", [])), file.name
        compared += len(by_command)
    assert compared >= 6


def test_a_form_is_led_from_problem_to_problem(reader):
    sheet = (
        "Staff list\nCode;Who;Status;Ends;Office;\n1;A;Active;01/02/2090;Köln;\n"
        "2;B;Gone;;Bonn;\n3;C;Active;soon;Bonn;\n"
    ).encode("cp1252")
    assert problem_of(read(reader, sheet)[0]) == "BAD_ENCODING"
    options = {"encoding": "windows-1252"}
    layout, entries, _ = read(reader, sheet, **options)
    assert (problem_of(layout), layout.row_count, entries) == ("NO_ID_COLUMN", 3, [])
    assert [c.header for c in layout.columns] == ["Code", "Who", "Status", "Ends", "Office"]
    assert [(v.value, v.rows) for v in layout.columns[2].values] == [("Active", 2), ("Gone", 1)]
    assert layout.columns[4].samples == ["Köln", "Bonn"]

    options["columns"] = [
        {"header": "Code", "field": "SHEET_FIELD_ID"},
        {"header": "Office", "field": "SHEET_FIELD_LABEL", "label_key": "site"},
    ]
    layout, *_ = read(reader, sheet, **options)
    assert problem_of(layout) == "UNREAD_COLUMN"
    assert [c.header for c in layout.columns if c.unread] == ["Who", "Status"]
    options["ignored_columns"] = ["who"]
    absent = [{"header": "State", "any_of": ["x"]}]
    assert problem_of(read(reader, sheet, **options, filters=absent)[0]) == "BAD_HEADER"
    options["filters"] = [{"header": "Status", "none_of": ["gone"]}]
    layout, entries, _ = read(reader, sheet, **options)
    assert (problem_of(layout), len(layout.columns), entries) == ("AMBIGUOUS_DATE", 5, [])

    options["date_order"] = "DATE_ORDER_DAY_FIRST"
    layout, entries, failures = read(reader, sheet, **options)
    assert (problem_of(layout), layout.filters) == ("", ["status"])
    assert [(name_of(c, "field"), c.filtered) for c in layout.columns[2:]] == [
        ("UNSPECIFIED", True),
        ("VALID_UNTIL", False),
        ("LABEL", False),
    ]
    assert [(e.line, name_of(e.entry, "row")) for e in entries] == [
        (3, "UNSPECIFIED"),
        (4, "FILTERED_OUT"),
        (5, "UNREADABLE"),
    ]
    assert entries[0].entry.valid_until.time.ToJsonString() == "2090-02-01T22:00:00Z"
    assert entries[0].entry.labels == {"site": "Köln"}
    assert [(f.line, f.problem.reason) for f in failures] == [(5, "BAD_DATE")]
    assert read(reader, sheet, **options, layout_only=True) == (layout, [], [])


def test_a_workbooks_sheets_are_named(reader):
    book = workbook(Staff=[["id", "name"], [1, "A"]], Empty=[], Leavers=[["id", "name"], [2, "B"]])
    layout, *_ = read(reader, book)
    assert (problem_of(layout), layout.worksheets) == ("WHICH_SHEET", ["Staff", "Leavers"])
    layout, entries, _ = read(reader, book, worksheet="leavers")
    assert (layout.worksheets, entries[0].entry.display_name) == (["Staff", "Leavers"], "B")


@pytest.mark.parametrize(
    ("cell", "names", "found"),
    [
        (r"Photos\ZOË.jpg", ["hr/photos/Zoe\u0308.JPG", "photos/zoë.jpg"], 0),
        ("../a.jpg", ["hr/a.jpg", "a.jpg"], 1),
        ("A.jpg", ["hr/a.jpg", "hr/A.jpg"], 1),
        ("a.JPG", ["hr/a.jpg", "hr/A.jpg"], None),
        ("a.jpg", ["dropped/a.jpg", "dropped/ba.jpg"], 0),
        (r"C:\HR\photos\a.jpg", ["b.jpg", "a.jpg"], 1),
        ("a.jpg", ["one/a.jpg", "two/a.jpg"], None),
        ("two/a.jpg", ["one/a.jpg"], None),
    ],
)
def test_a_cell_names_one_dropped_file_or_none(reader, cell, names, found):
    layout, (entry,), _ = read(reader, f"id,photo\n1,{cell}\n", names, "hr/staff.csv")
    (photo,) = entry.photos
    assert (None if photo.missing else names.index(photo.file_name)) == found
    assert layout.missing_photo_count == photo.missing


def test_a_folder_is_read_from_its_names(reader):
    names = ["007.JPG", "b/2.png", "b/1.jpg", "c.tiff", "d/e/1.jpg", "d/e/2.jpg", "__MACOSX/x.jpg"]
    _, entries, failures = read(reader, file_names=names)
    assert [(e.entry.person_id, [p.file_name for p in e.photos]) for e in entries] == [
        ("007", ["007.JPG"]),
        ("b", ["b/1.jpg", "b/2.png"]),
        ("c", []),
        ("d", []),
    ]
    assert [(f.file_name, f.problem.reason) for f in failures] == [
        ("c.tiff", "NOT_A_PHOTO"),
        ("d/e", "NOT_A_PHOTO"),
    ]
    refused("INVALID_ARGUMENT", "NOBODY_LISTED", read, reader, file_names=["Thumbs.db"])


@pytest.mark.slow
def test_it_takes_100000_people_and_no_more(reader):
    rows = ["id,photo\n", *(f"{i},{i}.jpg\n" for i in range(100_001))]
    names = [f"{i}.jpg" for i in range(100_000)]
    layout, entries, _ = read(reader, "".join(rows[:-1]), names)
    assert (layout.entry_count, layout.missing_photo_count) == (100_000, 0)
    assert [entry.photos[0].file_name for entry in entries] == names
    assert "100000 people" in refused(*TOO_LARGE, read, reader, "".join(rows))


def rows_of(xml):
    return with_worksheet(f"<worksheet><sheetData>{xml}</sheetData></worksheet>")


OVERSIZED = {
    "16 MiB": lambda: "id,name\n" + "x" * (16 << 20),
    "cells": lambda: "id,name\n" + "," * 2_000_000,
    "rows": lambda: "id,name\n" + "1,a\n" * 200_000,
    "columns": lambda: "id,name" + ",x" * 255,
    "one cell": lambda: "id,name\n1," + "x" * 40_000,
    "unpacked": lambda: with_worksheet(b" " * (97 << 20)),
    "2000000 cells": lambda: rows_of('<row><c r="IV1"><v>1</v></c></row>' * 8000),
    "entries": lambda: f"id,label:{'k' * 30_000}\n" + "".join(f"{i},\n" for i in range(2000)),
}


@pytest.mark.parametrize("limit", OVERSIZED)
def test_too_much_is_refused_by_its_name(reader, limit):
    assert limit in refused(*TOO_LARGE, read, reader, OVERSIZED[limit]())


def understated():
    """A workbook whose directory gives its sheet as 100 bytes."""
    book = bytearray(rows_of("<row/>" * 10_000))
    entry = book.rindex(b"PK\1\2", 0, book.rindex(b"xl/worksheets/sheet1.xml"))
    book[entry + 24 : entry + 28] = (100).to_bytes(4, "little")
    return bytes(book)


SWELLING = {
    "entities": lambda: with_worksheet('<!DOCTYPE w [<!ENTITY a "b">]><worksheet>&a;</worksheet>'),
    "depth": lambda: rows_of("<a>" * 100 + "</a>" * 100),
    "one row": lambda: rows_of("<row>" + "<c/>" * 200_000 + "</row>"),
    "one tag": lambda: rows_of(f'<a b="{"x" * (9 << 20)}"/>'),
    "names": lambda: rows_of("".join(f"<a{i}/>" for i in range(200_000))),
    "size": understated,
}


@pytest.mark.parametrize("kind", SWELLING)
def test_a_workbook_that_would_swell_in_memory_is_refused(reader, kind):
    refused("INVALID_ARGUMENT", "BAD_WORKBOOK", read, reader, SWELLING[kind]())


@pytest.mark.parametrize(
    "options",
    [
        {"filters": [{"header": "Status"}]},
        {"columns": [{"header": "a"}]},
        {"columns": [{"header": "a", "field": "SHEET_FIELD_LABEL"}]},
        {"columns": [{"header": name, "field": "SHEET_FIELD_ID"} for name in "ab"]},
        {"ignored_columns": ["x"] * 1001},
        {"date_order": 3},
    ],
)
def test_senseless_options_are_refused(reader, options):
    refused("INVALID_ARGUMENT", "INVALID_FIELD", read, reader, "id,Status\n1,x\n", **options)


def test_damaged_sheets_get_an_answer_and_no_server_error(reader):
    rng = random.Random(1)
    text = (
        'id,name,labels,cards,until,photo\n1,"Zoë ""A""",a=b;c=d,1|2,2030-01-31,p/é.jpg\n2,B,,,,\n'
    )
    xml = (
        '<worksheet><sheetData><row r="1"><c t="inlineStr"><is><t>id</t></is></c><c t="str">'
        '<v>until</v></c></row><row><c r="A2" s="0"><v>7</v></c><c t="s"><v>0</v></c></row>'
        "</sheetData></worksheet>"
    )
    answered = 0
    for number in range(300):
        damaged = bytearray((xml if number % 3 == 0 else text).encode())
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(len(damaged))] = rng.choice([*damaged, rng.randrange(256)])
        try:
            read(reader, with_worksheet(bytes(damaged)) if number % 3 == 0 else bytes(damaged))
            answered += 1
        except grpc.RpcError as error:
            assert error.code().name == "INVALID_ARGUMENT", damaged
    assert answered > 100
