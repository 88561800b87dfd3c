#!/usr/bin/env python3
"""Prints the `activation_ranges` of models/espressif-mbf.json: what its 8-bit layers must span."""

import argparse
import json
from pathlib import Path

import mbf
import numpy as np
import openvino as ov
from PIL import Image

# Funneled LFW has every face at one place. This part of a photo is close to the network's crop.
FACE = (55, 48, 195, 188)
PHOTOS = 400
# The share of photos in which no value is clipped. A wider range rounds every value more coarsely.
UNCLIPPED = 0.85


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("weights", type=Path, help="the makers' .espdl file")
    flags.add_argument("lfw", type=Path, help="funneled LFW, as <person>/<photo>")
    args = flags.parse_args()

    network = mbf.Network(args.weights, ranges=None)
    model = ov.Model(network.mixed, [network.image])
    run = ov.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    extremes = []
    for photo in sorted(args.lfw.glob("*/*.jpg"))[:PHOTOS]:
        crop = Image.open(photo).convert("RGB").resize((mbf.SIDE, mbf.SIDE), box=FACE)
        planes = np.asarray(crop, np.float32).transpose(2, 0, 1)[np.newaxis] / 127.5 - 1
        extremes.append([(-values.min(), values.max()) for values in run(planes).values()])
    ranges = np.quantile(np.array(extremes, float), UNCLIPPED, axis=0) * [-1, 1]
    print(json.dumps(ranges.round(2).tolist()))


if __name__ == "__main__":
    main()
