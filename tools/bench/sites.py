"""Data folders to serve, and a door's load on them."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from inputs import BIN, frames, photo_set
from serving import CORES, Server, serving

BENCHMARKS = BIN / "lintel-benchmarks"


def filled(scratch: Path, people: int) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    subprocess.run([BENCHMARKS, "fill", folder, str(people)], check=True)
    return folder


def enrol_webcam_people(server: Server) -> None:
    for number, photos in enumerate(photo_set("webcam")):
        server.admin.enroll(f"member-{number}", photos[0], allow_lookalike=True)


def site(scratch: Path) -> Path:
    """A data folder of 1,000 people, the webcam's among them."""
    folder = filled(scratch, 1000 - len(photo_set("webcam")))
    with serving(folder) as server:
        enrol_webcam_people(server)
    return folder


def load(server: Server, rate: int, seconds: int, *more: object, cores: list[int] = CORES) -> Any:
    """Sends a door's frames at `rate` a second with `lintel bench`, and returns its report."""
    report = server.lintel(
        "bench", *frames(), "--rate", rate, "--seconds", seconds, *more, cores=cores
    )
    # A frame that is refused skips the last stages, and would flatter the figure.
    searched = sum(report["decisions"].get(word, 0) for word in ("match", "no-match"))
    if searched < 0.9 * report["calls"]:
        raise SystemExit(f"Too few frames reached the search: {report['decisions']}")
    return report
