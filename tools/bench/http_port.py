"""Identify over HTTP against gRPC, and a door beside slow, huge and endless HTTP requests."""

import base64
import gzip
import json
import multiprocessing
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from fairness import await_rest
from figure import ROUNDS, Figure
from inputs import frames
from lintel import Client, v1
from serving import Server, serving
from sites import site

IDENTIFY = "/lintel.v1.FaceService/Identify"
MIB = 1 << 20
FLOODERS = 8
SLOW_CLIENTS = 900
MOST_MEGABYTES = 1000

# Says whether the frame matched.
Identify = Callable[[bytes], bool]


def secret_of(server: Server, token: str) -> str:
    return (server.folder / f"{token}.token").read_text()


@contextmanager
def door_clients(server: Server) -> Iterator[dict[str, Identify]]:
    """A client for each transport. Each keeps its connection, and its encoding is timed too."""
    secret = secret_of(server, "door")
    with (
        Client(server.address, token=secret) as client,
        closing(HTTPConnection("127.0.0.1", server.http_port)) as connection,
    ):

        def post(body: bytes, content_type: str) -> bool:
            headers = {"Authorization": f"Bearer {secret}", "Content-Type": content_type}
            connection.request("POST", IDENTIFY, body, headers)
            return bool(json.load(connection.getresponse())["decision"] == "DECISION_MATCH")

        yield {
            "gRPC": lambda frame: client.identify(frame).decision == v1.DECISION_MATCH,
            "a bare image": lambda frame: post(frame, "image/jpeg"),
            "JSON": lambda frame: post(
                b'{"image": "%s"}' % base64.b64encode(frame), "application/json"
            ),
        }


def medians_ms(ways: dict[str, Identify], images: list[bytes]) -> dict[str, float]:
    """The ways take turns on each image."""
    seconds: dict[str, list[float]] = {way: [] for way in ways}
    for image in images:
        for way, identify in ways.items():
            start = time.perf_counter()
            if not identify(image):
                raise SystemExit(f"A member was refused over {way}.")
            seconds[way].append(time.perf_counter() - start)
    return {way: 1000 * median(times) for way, times in seconds.items()}


def header(secret: str, *lines: str) -> bytes:
    start = f"POST {IDENTIFY} HTTP/1.1", f"Authorization: Bearer {secret}", "Connection: close"
    return "\r\n".join([*start, *lines, "", ""]).encode()


def hostile_requests(secret: str) -> dict[str, list[bytes]]:
    """Each request by name, as the list of pieces to send."""
    huge = b'{"image": "%s"}' % base64.b64encode(bytes(32 * MIB))
    bomb = gzip.compress(bytes(1000 * MIB), 1)
    chunk = b"100000\r\n" + bytes(MIB) + b"\r\n"
    as_json = "Content-Type: application/json", f"Content-Length: {len(huge)}"
    return {
        "43 MiB of JSON without a token": [header("wrong", *as_json), huge],
        "43 MiB of JSON": [header(secret, *as_json), huge],
        "endless bodies": [header(secret, "Transfer-Encoding: chunked"), *[chunk] * 100],
        "1,000 MiB in gzip": [
            header(secret, "Content-Encoding: gzip", f"Content-Length: {len(bomb)}"),
            bomb,
        ],
    }


def send_for_ever(port: int, pieces: list[bytes]) -> None:
    """Sends the request again as soon as the server answers or closes the connection."""
    while True:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as out:
            for piece in pieces:
                out.sendall(piece)
            out.recv(1)


def run_flooders(port: int, pieces: list[bytes]) -> None:
    for _ in range(FLOODERS):
        threading.Thread(target=send_for_ever, args=(port, pieces)).start()


@contextmanager
def flood(server: Server, pieces: list[bytes]) -> Iterator[None]:
    """From another process, so that the door's client does not wait for Python's lock."""
    flooders = multiprocessing.get_context("spawn").Process(
        target=run_flooders, args=(server.http_port, pieces)
    )
    flooders.start()
    try:
        time.sleep(3)
        yield
        if not flooders.is_alive():
            raise SystemExit("The load ended before the measurement did.")
    finally:
        flooders.kill()
        flooders.join()


@contextmanager
def slow_crowd(server: Server) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(SLOW_CLIENTS):
            out = stack.enter_context(socket.create_connection(("127.0.0.1", server.http_port)))
            out.sendall(b"POST / HTTP/1.1\r\nX: " + b"x" * 15_000)
        yield


def http(scratch: Path) -> Iterator[Figure]:
    with serving(site(scratch), http=True) as server:
        for token in ("door", "greedy"):
            server.add_door(token)
        # Keep the frames that match. The admin asks, since a door's refusals would pause a face.
        images = [f.read_bytes() for f in frames() if server.admin.identify(f).person_id]
        with door_clients(server) as ways:
            times = medians_ms(ways, images * ROUNDS)
        over_grpc = times.pop("gRPC")
        for way, ms in times.items():
            measured = f"{ms:.1f} ms; {over_grpc:.1f} ms"
            yield Figure(f"Identify as {way}, against gRPC", measured, ms / over_grpc, most=1.15)

        burdens = {f"{SLOW_CLIENTS} unfinished headers": slow_crowd(server)} | {
            name: flood(server, pieces)
            for name, pieces in hostile_requests(secret_of(server, "greedy")).items()
        }
        for name, burden in burdens.items():
            await_rest(server)
            with door_clients(server) as ways:
                door = {"door": ways["a bare image"]}
                idle = medians_ms(door, images)["door"]
                with burden:
                    busy = medians_ms(door, images)["door"]
            work = f"A door's median over HTTP beside {name}, against idle"
            yield Figure(work, f"{busy:.1f} ms; {idle:.1f} ms", busy / idle, most=3)
        peak = server.peak_bytes() / 1e6
        yield Figure("Peak memory through all of these", "", peak, "MB", most=MOST_MEGABYTES)
