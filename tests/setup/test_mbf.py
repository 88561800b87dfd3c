import json

import mbf
import numpy as np
import openvino as ov
import pytest
from assets import CHECKOUT, assets_folder
from eight_bits import Rounding

MANIFEST = json.loads((CHECKOUT / "models/espressif-mbf.json").read_text())


@pytest.fixture(scope="module")
def weights():
    path = assets_folder() / "models" / MANIFEST["files"][0]["name"]
    if not path.is_file():
        pytest.skip(f"{path} is absent: set LINTEL_ASSETS to a folder that has it")
    return path


def test_in_floats_it_gives_the_values_of_an_independent_reading(weights):
    run = ov.compile_model(
        mbf.build(weights, Rounding(None)), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    ramp = (np.arange(3 * 112 * 112) % 251 / 125 - 1).astype(np.float32).reshape(1, 3, 112, 112)
    embedding = run(ramp)[0][0]
    assert embedding[:4] == pytest.approx([0.0871, -0.0177, -0.2459, -0.0501], abs=1e-4)
    assert (embedding.size, np.linalg.norm(embedding)) == pytest.approx((512, 3.0257), abs=1e-3)


def test_no_8_bit_weight_can_saturate_a_processor_without_vnni(weights):
    nodes = mbf.build(weights, Rounding(MANIFEST["activation_ranges"])).get_ops()
    rounded = [
        node.get_data()
        for node in nodes
        if node.get_type_name() == "Constant" and node.get_element_type() == ov.Type.i8
    ]
    assert len(rounded) == len(MANIFEST["activation_ranges"])
    assert all(-(2**15) <= 2 * 255 * int(w) < 2**15 for r in rounded for w in (r.min(), r.max()))
