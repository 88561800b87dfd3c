"""The time that OpenVINO alone takes for the networks of one Identify call."""

import math
import os
import statistics
import time

import numpy as np
import openvino
from inputs import MODELS

DETECTOR = "face_detection_yunet_2023mar.onnx"
# The fewest that a call runs, in their order, as file, height, width and runs. A tilted or doubtful
# face takes more close-ups or a second liveness check, and those count against the server.
NETWORKS = [
    (DETECTOR, 128, 128, 3),
    ("minifasnet-v2.xml", 80, 80, 1),
    ("minifasnet-v1se.xml", 80, 80, 1),
    ("espressif-mbf.xml", 112, 112, 1),
]
SETTINGS = {
    "INFERENCE_PRECISION_HINT": "f32",
    "INFERENCE_NUM_THREADS": 1,
    "NUM_STREAMS": 1,
    "ENABLE_CPU_PINNING": False,
}


class BareNetworks:
    def __init__(self) -> None:
        core = openvino.Core()
        random = np.random.default_rng(1)
        self.requests = []
        for file, height, width, runs in NETWORKS:
            graph = core.read_model(MODELS / file)
            graph.reshape([1, 3, height, width])
            request = core.compile_model(graph, "CPU", SETTINGS).create_infer_request()
            request.get_input_tensor().data[:] = random.integers(0, 256, (1, 3, height, width))
            self.requests += [request] * runs

    def once(self) -> float:
        total = 0.0
        for request in self.requests:
            request.infer(share_outputs=True)
            total += request.latency  # Taken around the inference itself, so without Python's part.
        return total

    def median_ms(self, cores: list[int], rate: float = math.inf) -> float:
        """The median time of a call on these cores, at `rate` a second or else back to back."""
        before = os.sched_getaffinity(0)
        os.sched_setaffinity(0, cores)
        try:
            start, times = time.perf_counter(), []
            for call in range(35):
                time.sleep(max(0, start + call / rate - time.perf_counter()))
                times.append(self.once())
            return statistics.median(times)
        finally:
            os.sched_setaffinity(0, before)
