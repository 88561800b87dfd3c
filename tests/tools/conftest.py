import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from assets import assets_folder
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("LINTEL_BUILD", "build")
MODELS = BUILD / "share/lintel/models"
DATA = assets_folder() / "data"


class Eval:
    """The real lintel-eval."""

    def __init__(self, scratch):
        self.program = BUILD / "bin/lintel-eval"
        self.models = MODELS
        self.results = scratch / "results.json"

    def run(self, *arguments):
        command = [self.program, *map(str, arguments), "--json", self.results]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)

    def study(self, *arguments):
        """The first study, with each kind of section's rows under that kind."""
        done = self.run(*arguments)
        assert (done.returncode, done.stderr) == (0, "")
        study = json.loads(self.results.read_text())["studies"][0]
        return study | {s["kind"]: s["rows"] for s in study["sections"]} | {"text": done.stdout}

    def refusal(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode in (1, 2), done.stderr
        return done.stderr


@pytest.fixture
def lintel_eval(tmp_path):
    return Eval(tmp_path)


@pytest.fixture
def photo_set():
    def find(name):
        if not (DATA / name).is_dir():
            pytest.skip(f"{DATA / name} is absent: set LINTEL_ASSETS to a folder that has it")
        return DATA / name

    return find


@pytest.fixture
def needs_models():
    if not (MODELS / "espressif-mbf.receipt").exists():
        pytest.skip("the models are absent: run `make build` online, or with LINTEL_ASSETS set")


@pytest.fixture
def draw_faces(tmp_path):
    """Writes <person>/<photo> patterns: a person's own, under a mix of three lights that all
    share, with noise."""

    def draw(people=12, photos=4, light=0.0, noise=0.3, side=64, name="faces"):
        random = np.random.default_rng(5)
        lights = random.normal(size=(side, side, 3))
        for person in range(people):
            folder = tmp_path / name / f"p{person:02}"
            folder.mkdir(parents=True)
            own = random.normal(size=(side, side))
            for photo in range(photos):
                levels = own + light * lights @ random.normal(size=3)
                levels += noise * random.normal(size=own.shape)
                grey = np.clip(128 + 35 * levels / levels.std(), 0, 255).astype(np.uint8)
                Image.fromarray(grey).save(folder / f"{photo}.png")
        return tmp_path / name

    return draw
