"""The calls behind the console's pages, on a site of 100,000 people and 3 million events."""

import base64
import json
import statistics
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from fairness import against_idle, turn
from figure import ROUNDS, Figure
from serving import Server, serving
from sites import BENCHMARKS

PEOPLE = 100_000
EVENTS = 3_000_000
READ_SHEET = "FaceService/ReadSheet"


def ago(days: float) -> str:
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def call_seconds(server: Server, method: str, fields: dict[str, Any]) -> float:
    """The time until the last byte of the reply. Raises if the call fails."""
    token = (server.folder / "admin.token").read_text().strip()
    request = urllib.request.Request(
        f"http://127.0.0.1:{server.http_port}/lintel.v1.{method}",
        json.dumps(fields).encode(),
        {"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
    )
    start = time.perf_counter()
    with urllib.request.urlopen(request) as reply:
        reply.read()
    return time.perf_counter() - start


def timed(server: Server, work: str, method: str, requests: list[dict[str, Any]]) -> Figure:
    """Times each request. The slowest is the one that must meet the target."""
    seconds = [
        statistics.median(call_seconds(server, method, fields) for _ in range(ROUNDS))
        for fields in requests
    ]
    each = ", ".join(f"{1000 * one:.0f}" for one in seconds)
    return Figure(work, f"{each} ms", max(seconds), "s", most=1)


def audit_filters() -> list[dict[str, Any]]:
    """Some match nearly everything, some little, and some nothing."""
    return [
        {},
        {"galleryId": "default"},
        {"tokenName": "door-007"},
        {"tokenName": "admin", "decisions": ["DECISION_MATCH"]},
        {"decisions": ["DECISION_MATCH"]},
        {"decisions": ["DECISION_AMBIGUOUS"]},
        {"actions": ["ACTION_CREATE_TOKEN"]},
        {"actions": ["ACTION_BACKUP"]},
        {"reasons": ["REASON_SPOOF_SUSPECTED"]},
        {"reasons": ["REASON_EXPIRED"]},
        {"tokenName": "door-008", "reasons": ["REASON_OUTSIDE_HOURS"]},
        {"tokenName": "door-008", "reasons": ["REASON_UNKNOWN_FACE"]},
        {"startTime": ago(30)},
        {"endTime": ago(29)},
        {"endTime": ago(40)},
        {"startTime": ago(30), "endTime": ago(1), "reasons": ["REASON_EXPIRED"]},
    ]


def time_pages(folder: Path) -> Iterator[Figure]:
    with serving(folder, http=True) as server:
        yield timed(
            server,
            "Summary of a day, a week, 30 days, and of one door's 30 days",
            "AdminService/SummarizeAuditEvents",
            [{"startTime": ago(days)} for days in (1, 7, 30)]
            + [{"startTime": ago(30), "tokenName": "door-007"}],
        )
        for size in (100, 1000):
            yield timed(
                server,
                f"A page of {size:,} events, under each of 16 filters",
                "AdminService/ListAuditEvents",
                [{"filter": one, "pageSize": size} for one in audit_filters()],
            )
        yield timed(
            server,
            "A person's history: all, at one door, and with a reason that it lacks",
            "AdminService/ListAuditEvents",
            [
                {"filter": {"personId": "000042", **more}}
                for more in ({}, {"tokenName": "door-007"}, {"reasons": ["REASON_EXPIRED"]})
            ],
        )
        yield timed(
            server,
            "People: all, by name, by card, by a name and a state that nobody has",
            "FaceService/ListPeople",
            [{"query": query} for query in ("", "employe 099999", "4099999", "nobody")]
            + [{"state": "PERSON_STATE_SUSPENDED"}],
        )
        yield timed(server, "200 doors", "AdminService/ListDoors", [{"pageSize": 1000}])
        yield from time_sheets(server)


def sheet_request(layout_only: bool) -> dict[str, Any]:
    rows = (
        f"{i:06},Employé {i},{i:06}.jpg,{4_000_000 + i},site=north,2035-12-31"
        for i in range(PEOPLE)
    )
    text = "\n".join(["id,name,photo,card,labels,valid_until", *rows, ""])
    return {
        "sheet": base64.b64encode(text.encode()).decode(),
        "fileNames": [f"{i:06}.jpg" for i in range(PEOPLE)],
        "layoutOnly": layout_only,
    }


@contextmanager
def reading_sheets(server: Server) -> Iterator[None]:
    """Two desks send one sheet after another."""
    fields, done = sheet_request(layout_only=False), threading.Event()

    def send() -> None:
        while not done.is_set():
            call_seconds(server, READ_SHEET, fields)

    with ThreadPoolExecutor() as pool:
        desks = [pool.submit(send) for _ in range(2)]
        try:
            yield
        finally:
            done.set()
    for desk in desks:
        desk.result()


def time_sheets(server: Server) -> Iterator[Figure]:
    layout, whole = (call_seconds(server, READ_SHEET, sheet_request(x)) for x in (True, False))
    yield Figure(f"ReadSheet of {PEOPLE:,} rows", f"{layout:.1f} s for the layout", whole, "s")
    yield against_idle("such sheets", [turn(server, reading_sheets) for _ in range(ROUNDS)])


def make_busy_site(scratch: Path) -> Path:
    subprocess.run([BENCHMARKS, "site", scratch / "site", str(PEOPLE), str(EVENTS)], check=True)
    return scratch / "site"


def pages(scratch: Path) -> Iterator[Figure]:
    yield from time_pages(make_busy_site(scratch))


if __name__ == "__main__":
    for figure in time_pages(Path(sys.argv[1])):
        print(figure, flush=True)
