"""Writes small valid inputs for each fuzzer, into <folder>/<fuzzer>/."""

import shutil
import struct
import sys
from datetime import date
from pathlib import Path

import openpyxl
import pillow_heif
from PIL import Image

pillow_heif.register_heif_opener()


def number(*values):
    return struct.pack(f"<{len(values)}q", *values)


def counted(data):
    return struct.pack("<I", len(data)) + data


def count(items):
    return struct.pack("<I", items)


def field(number, data):
    """Of a Protobuf message, and under 128 bytes."""
    return bytes([number << 3 | 2, len(data)]) + data


def row(table, *values):
    kinds = {
        type(None): lambda _: number(0),
        int: lambda v: number(1, v),
        bytes: lambda v: number(3) + counted(v),
    }
    return number(table) + b"".join(kinds[type(value)](value) for value in values)


LABELS = count(1) + counted(b"lab") + counted(b"yes")
TEMPLATE, HASH = counted(struct.pack("<2f", 0.6, 0.8)), counted(bytes(32))
OPTIONS = number(1, 1, 1, 1, 0) + counted(b"embedder") + number(0, 20, 0, 0, 0)
DETAILS = counted(b"name") + LABELS + number(0, 0)
BOUNDS = count(1) + counted(b"site") + LABELS + number(0, 60)
KEYS = row(1, 1, bytes(72)) + row(1, 2, bytes(72))
EVENT = row(3, *range(12), None, None, None, b"details")
PHOTO = field(12, field(1, bytes(32))) + field(13, field(1, b"recipe") + field(2, TEMPLATE[4:]))
SEEDS = {
    "record": [
        counted(b"site") + counted(b"recipe") + number(0) + OPTIONS,
        counted(b"id") + DETAILS + number(0) + count(1) + TEMPLATE + HASH + number(0),
        number(0) + count(2) + 2 * TEMPLATE,
        counted(b"door") + number(1) + BOUNDS + HASH + number(0, 0),
        field(1, b"id") + field(3, bytes(32)) + PHOTO + field(15, field(1, b"default")),
    ],
    "sheet": [
        'id,name,labels,cards,until,photo\n="07","Zoë",a=b;c=d,1|2,31.01.2030,a.jpg\n'.encode(),
        b'<w><sheetData><x:row r="1"><c t="s"><v>0&amp;</v></c></x:row></sheetData></w>',
    ],
    "page_token": [b"people.4.17"],
    "backup": [row(0, 2, 1, 2, 0, b"KEY_ID", None, 0) + KEYS + row(2, 2, 1, 0, 1, None) + EVENT],
}
IMAGE_MODES = {
    "jpg": "RGB L CMYK",
    "png": "RGBA P L",
    "webp": "RGB RGBA",
    "heic": "RGB",
    "bmp": "P 1",
    "pgm": "L",
}


def main(folder):
    for fuzzer in (*SEEDS, "image"):
        (folder / fuzzer).mkdir(parents=True, exist_ok=True)
    stored = Path(__file__).parents[1] / "formats/1/site.backup"
    shutil.copy(stored, folder / "backup")
    key_id = counted(stored.read_bytes()[32:48])
    for fuzzer, seeds in SEEDS.items():
        for index, seed in enumerate(seeds):
            (folder / fuzzer / str(index)).write_bytes(seed.replace(counted(b"KEY_ID"), key_id))

    book = openpyxl.Workbook()
    for cells in (["id", "until"], [7, date(2030, 1, 31)]):
        book.active.append(cells)
    book.save(folder / "sheet/book.xlsx")

    picture = Image.merge("RGB", [Image.radial_gradient("L")] * 3).resize((64, 48))
    exif = Image.Exif()
    exif[0x0112] = 6
    for suffix, modes in IMAGE_MODES.items():
        for mode in modes.split():
            file = folder / "image" / f"{mode}.{suffix}"
            picture.convert(mode).save(file, exif=exif.tobytes(), progressive=mode == "L")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
