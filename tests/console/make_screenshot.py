"""Makes docs/images/console.png: the Doors page, after real decisions on the webcam photos.

PYTHONPATH=tests/e2e:tools/setup .deps/venv/bin/python tests/console/make_screenshot.py
"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

from chromium import launch
from console_harness import Console
from harness import ROOT, Server, photo_set
from PIL import Image
from playwright.sync_api import sync_playwright

DAYTIME = {"days": [1, 2, 3, 4, 5], "start_minute": 6 * 60, "end_minute": 22 * 60}
DOORS = {
    "main-entrance": {},
    "laboratory": {"allow": [{"labels": {"lab": "yes"}}]},
    "server-room": {"allow": [{"labels": {"team": "it"}}]},
    "loading-bay": {"hours": [DAYTIME]},
}
PEOPLE = {
    "Night guard": {},
    "Lab technician 4": {"lab": "yes"},
    "Visitor 12": {},
    "Network engineer": {"team": "it"},
}
ARRIVALS = [
    ("Night guard", "main-entrance"),
    ("A stranger", "main-entrance"),
    ("Network engineer", "server-room"),
    ("Visitor 12", "main-entrance"),
    ("Visitor 12", "laboratory"),
    ("Lab technician 4", "laboratory"),
]


def fill(server, faces):
    doors = {name: server.new_token(name, "DOOR", rules=rules) for name, rules in DOORS.items()}
    for number, (name, labels) in enumerate(PEOPLE.items()):
        details = {"display_name": name, "labels": labels}
        server.admin.Enroll(person_id=str(number), image=faces[name][0], **details)
    for name, door in ARRIVALS:
        doors[door].Identify(image=faces[name][1])
        time.sleep(3)


def main(folder):
    faces = dict(zip([*PEOPLE, "A stranger"], photo_set("webcam").values(), strict=False))
    with contextlib.closing(Server(folder, http=True)) as server, sync_playwright() as playwright:
        fill(server.start(), faces)
        browser = launch(playwright, faces["A stranger"][0], folder)
        console = Console(browser, server.http_url, viewport={"width": 1280, "height": 720})
        console.sign_in(server.new_token("security-desk", "ADMIN").token)
        console.shows("Live", "loading-bay", "4 admitted today")
        picture = Image.open(io.BytesIO(console.page.screenshot())).convert("RGB")
    picture.save(ROOT / "docs/images/console.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
