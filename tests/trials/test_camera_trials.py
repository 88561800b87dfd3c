"""The stranger rate through poor cameras, simulated apart from those of `lintel-eval calibrate`."""

import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from harness import BIN, PHOTOS, photo_set
from pictures import encoded, opened
from PIL import Image, ImageFilter, ImageOps

# Set, the side of its faces in pixels, every how many photos are used, and gallery sizes.
SITES = [("webcam", 190, 1, "1,4"), ("orl", 85, 1, "1,20"), ("yaleb", 170, 3, "1,19")]
EMBEDDERS = ["espressif-mbf", "intel-0095"]


def levels(picture, change):
    changed = change(np.asarray(picture, float))
    return Image.fromarray(np.clip(changed, 0, 255).astype(np.uint8))


def far(picture, side, _):
    return ImageOps.scale(picture, 56 / side)


def small(picture, side, _):
    return opened(io.BytesIO(encoded(ImageOps.scale(picture, 46 / side), "JPEG", quality=80)))


def soft(picture, side, _):
    return picture.filter(ImageFilter.GaussianBlur(side / 80))


def noisy(picture, _, rng):
    return levels(picture, lambda pixels: 0.5 * pixels + rng.normal(0, 8, pixels.shape))


def compressed(picture, side, _):
    small = ImageOps.scale(picture, 80 / side)
    return opened(io.BytesIO(encoded(small, "JPEG", quality=15)))


def burnt(picture, *_):
    return levels(picture, lambda pixels: pixels * (1.9, 1.6, 1.2))


def hazy(picture, *_):
    return levels(ImageOps.grayscale(picture), lambda pixels: 110 + 0.4 * pixels)


def stretched(picture, *_):
    return picture.resize((picture.width * 4 // 3, picture.height))


def door(folder, sizes, embedder, report):
    """lintel-eval's row for each size."""
    command = [BIN / "lintel-eval", "door", folder, "--sizes", sizes, "--embedder", embedder]
    subprocess.run([*command, "--json", report], check=True, stdout=subprocess.DEVNULL)
    return json.loads(report.read_text())["studies"][0]["sections"][0]["rows"]


def figures(rows):
    return ", ".join(
        "{people}: {members_admitted:.1f} / {strangers_admitted:.2f}".format(**row) for row in rows
    )


@pytest.mark.parametrize("embedder", EMBEDDERS)
def test_people_that_the_rule_was_not_fitted_on(tmp_path, embedder):
    photo_set("webcam-prints")
    rows = door(PHOTOS / "webcam-prints", "1,4", embedder, tmp_path / "report.json")
    print(f"\n{embedder}, the prints' people, members / strangers admitted: {figures(rows)}")
    assert all(row["strangers_admitted"] <= 0.1 for row in rows)


@pytest.mark.parametrize(("name", "side", "step", "sizes"), SITES)
@pytest.mark.parametrize("camera", [far, small, soft, noisy, compressed, burnt, hazy, stretched])
def test_the_rate_holds_through_a_poor_camera(tmp_path, camera, name, side, step, sizes):
    folder, rng, rates = tmp_path / "photos", np.random.default_rng(0), []
    for person, own in photo_set(name).items():
        (folder / person).mkdir(parents=True)
        for photo in own[::step]:
            camera(opened(photo), side, rng).save(folder / person / f"{photo.stem}.bmp")
    for embedder in EMBEDDERS:
        rows = door(folder, sizes, embedder, tmp_path / "report.json")
        print(f"\n{embedder}, {camera.__name__}, {name}, {figures(rows)}", end="")
        rates += [row["strangers_admitted"] for row in rows]
    shutil.rmtree(folder)
    assert max(rates) <= 0.1
