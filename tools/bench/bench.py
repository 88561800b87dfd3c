"""Makes the figures of docs/performance.md, each beside a peer or a limit from the same run.

It prints them as Markdown, and exits with 1 if a target is missed. Names on the command line choose
among the parts; without "inputs", the last run's are used.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from typing import Any

import inputs
from console import console
from fairness import fairness
from figure import ROUNDS, Figure
from http_port import http
from inputs import ROOT, WORK, frames
from networks import BareNetworks
from pages import pages
from serving import CORES, Server, on, serving
from sites import BENCHMARKS, enrol_webcam_people, filled, load, site

ONE_CORE, OTHER_CORE = CORES[:1], CORES[1:]
HERE = Path(__file__).parent
PEERS = ROOT / ".deps/peers/bin/python", HERE / "peers.py"
RELEASE_COMMIT = "8013c9c"


def number_from(*command: object) -> float:
    """Runs the command on one core and one thread, and returns the number that it prints."""
    alone = "env", "-u", "OPENBLAS_CORETYPE", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"
    return float(subprocess.check_output(on(ONE_CORE, *alone, *command)))


def benchmarks(pattern: str, repetitions: int = 5) -> dict[str, Any]:
    """Google Benchmark's median results by name, with the time in "ms"."""
    flags = (
        f"--benchmark_filter=^({pattern})",
        f"--benchmark_repetitions={repetitions}",
        "--benchmark_enable_random_interleaving",
        "--benchmark_min_time=0.3",
        "--benchmark_time_unit=ms",
        "--benchmark_format=json",
    )
    report = json.loads(subprocess.check_output(on(ONE_CORE, BENCHMARKS, *flags)))
    return {
        run["run_name"].split("/iterations")[0]: run | {"ms": run["real_time"]}
        for run in report["benchmarks"]
        if run["repetitions"] == 1 or run.get("aggregate_name") == "median"
    }


def identify(scratch: Path) -> Iterator[Figure]:
    rate, networks = 35, BareNetworks()
    in_turn = "--concurrency", 1
    peers, rounds = [], []
    with serving(site(scratch), ONE_CORE) as server:
        for _ in range(ROUNDS):
            peers.append(number_from(*PEERS, "face_recognition", *frames()[::5]))
            rounds += [
                (
                    load(server, rate, 2, cores=OTHER_CORE)["p50_ms"],
                    networks.median_ms(ONE_CORE, rate),
                    1000 / load(server, 150, 1, *in_turn, cores=OTHER_CORE)["per_second"],
                    networks.median_ms(ONE_CORE),
                )
                for _ in range(4)
            ]
    ours, paced, ours_hot, hot = map(median, zip(*rounds, strict=True))
    peer = median(peers)
    measured = f"{ours:.1f} ms; {peer:.0f} ms"
    yield Figure("Identify against face_recognition", measured, peer / ours, least=8)
    # A core that idles between calls runs the same networks more slowly, so the pace matters.
    for how, call, bare, most in (
        (f"both at {rate} a second", ours, paced, 1.35),
        ("both back to back", ours_hot, hot, 1.35),
        ("the networks alone back to back", ours, hot, None),
    ):
        work = f"Identify against its bare networks, {how}"
        yield Figure(work, f"{call:.1f} ms; {bare:.1f} ms", call / bare, most=most)


def built_release() -> Path:
    """The programs of release 1.0.0, built from this checkout's history."""
    source = WORK / "release"
    if not source.exists():
        source.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        (source / ".deps").symlink_to(ROOT / ".deps")
    # Not its `make build`, which would set the shared .deps back to that release's.
    for command in (
        [sys.executable, "tools/setup/get_models.py", "build/share/lintel/models"],
        ["cmake", "--preset", "release", "-DLINTEL_TESTS=OFF"],
        ["cmake", "--build", "build", "--target", "lintel-server"],
    ):
        subprocess.run(command, cwd=source, check=True, stdout=DEVNULL)
    return source / "build/bin"


def release(scratch: Path) -> Iterator[Figure]:
    """Each server has its own defaults, and the webcam's people."""
    with (
        serving(scratch / "now", ONE_CORE) as now,
        serving(scratch / "then", ONE_CORE, built_release()) as then,
    ):
        for server in (now, then):
            enrol_webcam_people(server)

        def turn(server: Server) -> tuple[float, float]:
            paced = load(server, 35, 2, cores=OTHER_CORE)["p50_ms"]
            in_turn = load(server, 210, 1, "--concurrency", 1, cores=OTHER_CORE)["per_second"]
            return paced, 1000 / in_turn

        rounds = [(*turn(now), *turn(then)) for _ in range(3 * ROUNDS)]
    paced, hot, paced_then, hot_then = map(median, zip(*rounds, strict=True))
    for how, ours, theirs in (
        ("the median at 35 a second", paced, paced_then),
        ("the mean back to back", hot, hot_then),
    ):
        measured = f"{ours:.1f} ms; {theirs:.1f} ms"
        yield Figure(f"Identify against 1.0.0, {how}", measured, ours / theirs, most=0.9)


def workers(scratch: Path) -> Iterator[Figure]:
    def capacity(cores: list[int]) -> float:
        with serving(folder, cores) as server:
            calls = 300 * len(cores)
            load(server, 10, 1)  # While the second worker's networks are made.
            return float(load(server, calls, 1, "--concurrency", 4 * len(cores))["per_second"])

    folder = site(scratch)
    rounds = [(capacity(ONE_CORE), capacity(CORES)) for _ in range(ROUNDS)]
    one, two = map(median, zip(*rounds, strict=True))
    yield Figure(
        "Two workers against one", f"{two:.0f} and {one:.0f} calls a second", two / one, least=1.7
    )


def enrolment(scratch: Path) -> Iterator[Figure]:
    """`lintel import` fills the doors' own gallery as fast as the server lets it."""

    def people(server: Server) -> int:
        return server.admin.get_gallery("default").person_count

    def revision(server: Server) -> int:
        return server.admin.get_server_info().revision

    def one_round(folder: Path, jobs: int) -> tuple[float, float, float]:
        with serving(folder) as server:
            load(server, 10, 1)
            idle = load(server, 30, 10)["p99_ms"]
            command = server.command("import", inputs.PHOTOS / "lfw", "--jobs", jobs)
            with subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL) as importer:
                try:
                    while people(server) == 1000 and importer.poll() is None:
                        time.sleep(0.1)
                    first = revision(server)
                    busy = load(server, 30, 10)
                    writes = revision(server) - first
                    if importer.poll() is not None:
                        raise SystemExit("The import ended before the measurement did.")
                finally:
                    importer.terminate()
        return idle, busy["p99_ms"], writes / busy["seconds"]

    for jobs in (1, 4):  # Four is the default, and keeps both workers busy.
        rounds = [one_round(site(scratch), jobs) for _ in range(ROUNDS)]
        idle, busy, rate = map(median, zip(*rounds, strict=True))
        work = f"Identify's p99 during `import --jobs {jobs}` against idle"
        measured = f"{busy:.1f} ms, at {rate:.0f} enrolments a second; {idle:.1f} ms"
        yield Figure(work, measured, busy / idle, most=2)


def scan(_: Path) -> Iterator[Figure]:
    runs = benchmarks("Search|Bandwidth|SameAsExactScan")
    peer = number_from(*PEERS, "faiss", WORK / "generated.f32", WORK / "members.f32")
    ours, check = runs["Search/1000000"], runs["SameAsExactScan/1000000"]
    speed = ours["bytes_per_second"] / 1e9
    limit = max(run["bytes_per_second"] for name, run in runs.items() if "Bandwidth" in name) / 1e9
    work = "Search of 1,000,000 against "
    yield Figure(work + "Faiss", f"{ours['ms']:.1f} ms; {peer:.0f} ms", peer / ours["ms"], least=3)
    measured = f"{speed:.1f} and {limit:.1f} GB/s"
    yield Figure(work + "a core's memory bandwidth", measured, 100 * speed / limit, "%", least=70)
    same, tried = check["same"], check["iterations"]
    measured = f"{same:.0f} of {tried} shortlists are the same"
    yield Figure(work + "the exact scan", measured, 100 * same / tried, "%", least=100)
    for people in (1000, 10_000, 100_000):
        yield Figure(f"Search of {people:,}", f"{runs[f'Search/{people}']['ms']:.2f} ms")


def updates(_: Path) -> Iterator[Figure]:
    runs = benchmarks("Enrol|Delete")
    for write in ("Enrol", "Delete"):
        large, small = (1000 * runs[f"{write}/{people}"]["ms"] for people in (100_000, 1000))
        work = f"{write} in the model at 100,000 against 1,000"
        yield Figure(work, f"{large:.0f} µs; {small:.0f} µs", large / small, most=2)


def start(scratch: Path) -> Iterator[Figure]:
    def started(folder: Path) -> tuple[float, int]:
        with serving(folder) as server:
            server.lintel("bench", *frames()[:10], "--rate", 10, "--seconds", 1)
            return server.start_seconds, server.peak_bytes()

    empty = filled(scratch, 0)
    per_person = []
    for people in (100_000, 1_000_000):
        folder = filled(scratch, people)
        rounds = [
            (
                float(subprocess.check_output([BENCHMARKS, "read", folder])),
                started(empty)[0],
                *started(folder),
            )
            for _ in range(ROUNDS)
        ]
        shutil.rmtree(folder)
        read, fixed, whole, memory = map(median, zip(*rounds, strict=True))
        work = f"Start at {people:,} against reading the store"
        yield Figure(work, f"{whole:.2f} s; {read:.2f} s", whole / read, most=3)
        measured = f"{whole:.2f} s less {fixed:.2f} s; {read:.2f} s"
        yield Figure("The same, less an empty server's start", measured, (whole - fixed) / read)
        per_person.append(1e6 * whole / people)
    small, large = per_person
    measured = f"{large:.1f} and {small:.1f} µs a person"
    yield Figure("Start at 1,000,000 against 100,000", measured, large / small, most=1.2)
    measured = f"{memory / 1e6:,.0f} MB at the peak"
    yield Figure("Memory at 1,000,000", measured, memory / people / 1000, "KB a person", most=2.5)


def admitted(_: Path) -> Iterator[Figure]:
    runs = benchmarks("Admitted")
    for people in sorted(int(name.split("/")[1]) for name in runs):
        run = runs[f"Admitted/{people}"]
        measured = "{admitted:.0f} of {tried:.0f}; {mistaken:.0f} as somebody else".format(**run)
        share = 100 * run["admitted"] / run["tried"]
        yield Figure(f"Members admitted among {people:,}", measured, share, "%")


def lbp(_: Path) -> Iterator[Figure]:
    runs = benchmarks("Lbp")
    ours, peer = runs["LbpWithLra"]["ms"], runs["LbphOfOpenCv"]["ms"]
    measured = f"{ours:.1f} ms; {peer:.1f} ms"
    yield Figure("LBP with LRA against OpenCV's LBPH", measured, peer / ours, least=5)


def stages(_: Path) -> Iterator[Figure]:
    for name, run in sorted(benchmarks("Stage|Kernel", ROUNDS).items()):
        yield Figure(f"{name} {run.get('label', '')}".strip(), f"{1000 * run['ms']:,.2f} µs")


PARTS: dict[str, Callable[[Path], Iterator[Figure]]] = {
    part.__name__: part
    for part in (
        identify,
        release,
        workers,
        enrolment,
        fairness,
        http,
        pages,
        console,
        scan,
        updates,
        start,
        admitted,
        lbp,
        stages,
    )
}


def main(names: list[str]) -> int:
    known = ["inputs", *PARTS]
    if set(names) - set(known):
        raise SystemExit(f"The parts are: {' '.join(known)}")
    if len(CORES) < 2:
        raise SystemExit("The benchmark needs two cores.")
    if not names or "inputs" in names or not (WORK / "generated.f32").exists():
        inputs.make()
    print("| Work | Measured | Result | Target |\n|---|---|---|---|")
    missed = False
    for name in PARTS:
        if names and name not in names:
            continue
        with tempfile.TemporaryDirectory(dir=WORK) as scratch:
            for figure in PARTS[name](Path(scratch)):
                print(figure, flush=True)
                missed |= figure.missed()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
