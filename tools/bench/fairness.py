"""A quiet door beside greedy tokens, a refit and a purge, against the same door when idle."""

import shutil
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import checkout_client  # noqa: F401
import numpy as np
from figure import ROUNDS, Figure
from inputs import frames
from lintel import v1
from PIL import Image
from serving import CORES, Server, serving
from sites import BENCHMARKS, enrol_webcam_people, load

TREE_PEOPLE = 2000
OLD_EVENTS = 1_000_000
TOKENS = "greedy-1", "greedy-2"

# Keeps a server busy while it is entered.
Burden = Callable[[Server], AbstractContextManager[None]]


def door_median(server: Server) -> float:
    return float(load(server, 10, 3)["p50_ms"])


@contextmanager
def running(*commands: list[str]) -> Iterator[None]:
    """Fails if one of them ends before the block does."""
    with ExitStack() as stack:
        processes = []
        for command in commands:
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            stack.callback(process.terminate)
            processes.append(process)
        yield
        if any(process.poll() is not None for process in processes):
            raise SystemExit("The load ended before the measurement did.")


@contextmanager
def flood(images: list[Path], rate: int, tokens: int, server: Server) -> Iterator[None]:
    """Each token keeps eight calls under way."""
    flags = "--rate", rate, "--seconds", 600, "--concurrency", 8, "--timeout", 600
    with running(*(server.command("bench", *images, *flags, token=t) for t in TOKENS[:tokens])):
        time.sleep(3)  # `lintel bench` sends its first call alone.
        yield


@contextmanager
def refit(crop: Path, server: Server) -> Iterator[None]:
    """Makes a Random Quad-Tree gallery need a refit, with eight searches waiting for it."""
    trees = server.admin.using(gallery="trees")
    trees.enroll("visitor", crop)
    flags = "--gallery", "trees", "--timeout", 600
    search = server.command(*flags, "identify", crop, token=TOKENS[0])
    with running(*[search] * 8):
        yield
    trees.delete_person("visitor")


def add_trees(server: Server, folder: Path) -> Path:
    """A Random Quad-Tree gallery of made-up crops. Returns one more, which is not enrolled."""
    folder.mkdir()
    random = np.random.default_rng(1)
    crops = [folder / f"{number}.png" for number in range(TREE_PEOPLE + 1)]
    for crop in crops:
        Image.fromarray(random.integers(0, 256, (32, 32), np.uint8)).save(crop)
    spare = crops[-1].rename(folder.with_suffix(".png"))
    server.admin.create_gallery(
        "trees",
        method=v1.METHOD_RANDOM_QUAD_TREE,
        input=v1.INPUT_ALIGNED,
        liveness=v1.LIVENESS_OFF,
        quad_tree=v1.QuadTreeOptions(trees=64),
    )
    subprocess.check_output(server.command("--gallery", "trees", "import", folder))
    return spare


def await_rest(server: Server) -> None:
    """Waits until the server is idle, so that earlier jobs do not disturb the next measurement."""
    for _ in range(600):
        before = server.cpu_seconds()
        time.sleep(0.5)
        if server.cpu_seconds() - before < 0.05:
            return
    raise SystemExit("The server never came to rest.")


def against_idle(beside: str, rounds: list[tuple[float, float]]) -> Figure:
    idle, busy = map(median, zip(*rounds, strict=True))
    work = f"A door's median beside {beside}, against idle"
    return Figure(work, f"{busy:.1f} ms; {idle:.1f} ms", busy / idle, most=3)


def turn(server: Server, burden: Burden) -> tuple[float, float]:
    """A door's median in milliseconds: on an idle server, and then beside the burden."""
    await_rest(server)
    idle = door_median(server)
    with burden(server):
        return idle, door_median(server)


def purge(folder: Path, scratch: Path) -> Figure:
    """A door's median while the server purges old audit events, as it does at each start."""
    aged = shutil.copytree(folder, scratch / "aged")
    subprocess.run([BENCHMARKS, "age", aged, str(OLD_EVENTS)], check=True)

    def after_start(source: Path) -> tuple[float, int]:
        """The door's median, and how many events are left by then."""
        copy = shutil.copytree(source, scratch / "copy")
        with serving(copy) as server:
            took = door_median(server)
            with closing(sqlite3.connect(copy / "lintel.db")) as store:
                (events,) = store.execute("SELECT count(*) FROM audit").fetchone()
        shutil.rmtree(copy)
        return took, events

    rounds = []
    for _ in range(ROUNDS):
        (idle, kept), (busy, left) = after_start(folder), after_start(aged)
        if not 1000 <= left - kept <= OLD_EVENTS - 1000:
            raise SystemExit(f"No purge was under way: {left - kept} old events are left.")
        rounds.append((idle, busy))
    return against_idle(f"a purge of {OLD_EVENTS:,} events", rounds)


def fairness(scratch: Path) -> Iterator[Figure]:
    folder, blank = scratch / "site", scratch / "blank.png"
    Image.new("RGB", (8000, 8000), "grey").save(blank)
    with serving(folder) as server:
        enrol_webcam_people(server)
        for token in TOKENS:
            server.add_door(token)
    yield purge(folder, scratch)
    with serving(folder) as server:
        crop = add_trees(server, scratch / "crops")
    burdens: dict[str, Burden] = {
        "a token's 64-megapixel PNGs": partial(flood, [blank], 50, 1),
        "two such tokens": partial(flood, [blank], 50, 2),
        "a token's flood of ordinary frames": partial(flood, frames(), 500, 1),
        "a Random Quad-Tree refit": partial(refit, crop),
    }
    for cores, workers in ((CORES, "two workers"), (CORES[:1], "one worker")):
        with serving(folder, cores) as server:
            for name, burden in burdens.items():
                rounds = [turn(server, burden) for _ in range(ROUNDS)]
                yield against_idle(f"{name}, with {workers}", rounds)
