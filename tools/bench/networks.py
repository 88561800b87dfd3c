"""Prints the milliseconds that OpenVINO alone takes for the networks of one Identify call."""

import statistics

import numpy as np
import openvino
from inputs import MODELS

DETECTOR = "face_detection_yunet_2023mar.onnx"
# The fewest that a call runs, in their order, as file, height, width and runs. A tilted or doubtful
# face takes more close-ups, and those count against the server.
NETWORKS = [
    (DETECTOR, 192, 256, 1),
    (DETECTOR, 128, 128, 2),
    ("minifasnet-v2.xml", 80, 80, 1),
    ("minifasnet-v1se.xml", 80, 80, 1),
    ("face-reidentification-retail-0095.xml", 128, 128, 1),
]
SETTINGS = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1}


def bare_milliseconds() -> float:
    core = openvino.Core()
    requests = []
    for file, height, width, runs in NETWORKS:
        graph = core.read_model(MODELS / file)
        graph.reshape([1, 3, height, width])
        request = core.compile_model(graph, "CPU", SETTINGS).create_infer_request()
        request.get_input_tensor().data[:] = np.random.default_rng(1).integers(
            0, 256, (1, 3, height, width)
        )
        requests += [request] * runs

    def call() -> float:
        total = 0.0
        for request in requests:
            request.infer(share_outputs=True)
            total += request.latency  # Taken around the inference itself, so without Python's part.
        return total

    return statistics.median(call() for _ in range(200))


if __name__ == "__main__":
    print(bare_milliseconds())
