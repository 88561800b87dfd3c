#!/usr/bin/env python3
"""Prints a converted model's `activation_ranges`: what the inputs of its 8-bit layers must span."""

import argparse
import importlib
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import openvino as ov
from assets import assets_folder
from eight_bits import Rounding
from PIL import Image, ImageEnhance, ImageOps

# Funneled LFW has every face at one place. This part of a photo is close to an embedder's crop.
LFW_FACE = (55, 48, 195, 188)
# The share of photos in which no value is clipped. A wider range rounds every value more coarsely.
UNCLIPPED = 0.85


def face_crops(side: int) -> Iterator[Image.Image]:
    for photo in sorted(assets_folder().glob("data/lfw/*/*.jpg"))[:400]:
        yield Image.open(photo).convert("RGB").resize((side, side), box=LFW_FACE)


def scenes(side: int) -> Iterator[Image.Image]:
    """The middle of live and printed frames, which is about what a liveness network sees."""
    for name in ("webcam", "webcam-prints", "caltech"):
        for photo in sorted(assets_folder().glob(f"data/{name}/*/*"))[::3]:
            scene = ImageOps.fit(Image.open(photo), (side, side), Image.Resampling.NEAREST)
            yield from (ImageEnhance.Brightness(scene).enhance(gain) for gain in (1, 1.5))


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("manifest", type=Path, help="in the folder that `make build` installs")
    path = flags.parse_args().manifest
    manifest = json.loads(path.read_text())
    convention, rounding = manifest["input"], Rounding(ranges=None)
    weights = path.with_name(manifest["files"][0]["name"])
    whole = importlib.import_module(manifest["convert"]).build(weights, rounding)
    layers = ov.Model(rounding.inputs, whole.get_parameters())
    run = ov.compile_model(layers, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})

    extremes = []
    for picture in (face_crops if manifest["role"] == "embedder" else scenes)(convention["side"]):
        planes = np.stack([np.asarray(picture.getchannel(name)) for name in convention["channels"]])
        values = (planes[np.newaxis].astype(np.float32) - convention["mean"]) / convention[
            "deviation"
        ]
        extremes.append([(-layer.min(), layer.max()) for layer in run(values).values()])
    ranges = np.quantile(np.array(extremes, float), UNCLIPPED, axis=0) * [-1, 1]
    print(json.dumps(ranges.round(2).tolist()))


if __name__ == "__main__":
    main()
