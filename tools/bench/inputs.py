"""Makes what the benchmarks read, in build/bench/, from the photo sets and the installed models."""

import os
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build/bin"
MODELS = ROOT / "build/share/lintel/models"
WORK = ROOT / "build/bench"
PHOTOS = ROOT / (os.environ.get("LINTEL_ASSETS") or "../shared") / "data"

WIDTH = 512
MEMBERS = 1000
PROBED = 500  # As kProbedMembers in inputs.h.
GENERATED = 1_000_000
CROPS = 2046  # See kFirstProbeCrop in stages.cc.

Floats = NDArray[np.float32]


def photo_set(name: str) -> list[list[Path]]:
    """Each person's photos."""
    if not (PHOTOS / name).is_dir():
        raise SystemExit(f"{PHOTOS / name} is absent. Set LINTEL_ASSETS; see docs/performance.md.")
    return [sorted(person.iterdir()) for person in sorted((PHOTOS / name).iterdir())]


def frames() -> list[Path]:
    """A door's frames: ten of each person, and not the first, from which they are enrolled."""
    return [frame for person in photo_set("webcam") for frame in person[1::4]]


def embed(purpose: str, photos: list[Path]) -> Floats:
    floats = subprocess.check_output(
        [BIN / "lintel-benchmarks", "embed", purpose], input="\n".join(map(str, photos)).encode()
    )
    return np.frombuffer(floats, np.float32).reshape(-1, WIDTH)


def real_members() -> Floats:
    """Pairs of a first photo that can be enrolled and, for the first PROBED people, a second."""
    people = sorted(photo_set("lfw"), key=lambda photos: len(photos) < 2)[: MEMBERS * 11 // 10]
    first = embed("enroll", [photos[0] for photos in people])
    kept = np.flatnonzero(np.isfinite(first[:, 0]))[:MEMBERS]
    if len(kept) < MEMBERS:
        raise SystemExit(f"The set lfw gives {len(kept)} members, and {MEMBERS} are needed.")
    second = np.full((MEMBERS, WIDTH), np.nan, np.float32)
    second[:PROBED] = embed("probe", [people[i][1] for i in kept[:PROBED]])
    return np.stack([first[kept], second], axis=1)


def generate(real: Floats, file: Path) -> None:
    """Unit vectors from the normal distribution that has the real ones' mean and covariance."""
    random = np.random.default_rng(1)
    spread = np.linalg.cholesky(np.cov(real.T)).T.astype(np.float32)
    batch = 20_000
    with file.open("wb") as out:
        for _ in range(GENERATED // batch):
            rows = real.mean(axis=0) + random.standard_normal((batch, WIDTH), np.float32) @ spread
            (rows / np.linalg.norm(rows, axis=1, keepdims=True)).tofile(out)


def make() -> None:
    WORK.mkdir(exist_ok=True)
    (WORK / "frame.jpg").write_bytes(frames()[0].read_bytes())
    with (WORK / "crops.u8").open("wb") as out:
        for photos in photo_set("lfw")[:CROPS]:
            out.write(Image.open(photos[0]).convert("L").crop((61, 61, 189, 189)).tobytes())
    members = real_members()
    members.tofile(WORK / "members.f32")
    generate(members[:, 0], WORK / "generated.f32")
