"""Times one peer and prints its median in milliseconds. It runs in the peers' own environment.

peers.py face_recognition FRAME...
peers.py faiss ROWS PROBES
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np


def median_ms(work: Callable[[Any], object], items: Iterable[Any]) -> float:
    times = []
    for item in items:
        start = time.perf_counter()
        work(item)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def detect_and_encode(*frames: str) -> float:
    """With its defaults, on frames that are decoded already and in which it finds a face."""
    import face_recognition

    images = [face_recognition.load_image_file(frame) for frame in frames]
    return median_ms(
        face_recognition.face_encodings, list(filter(face_recognition.face_locations, images))
    )


def flat_search(rows: str, probes: str) -> float:
    import faiss

    width, shortlist = 512, 8
    faiss.omp_set_num_threads(1)
    index = faiss.IndexFlatIP(width)
    index.add(np.memmap(rows, np.float32, "r").reshape(-1, width))
    queries = np.fromfile(probes, np.float32).reshape(-1, 1, width)[:60:2]
    return median_ms(lambda query: index.search(query, shortlist), queries)


if __name__ == "__main__":
    peers: dict[str, Callable[..., float]] = {
        "face_recognition": detect_and_encode,
        "faiss": flat_search,
    }
    print(peers[sys.argv[1]](*sys.argv[2:]))
