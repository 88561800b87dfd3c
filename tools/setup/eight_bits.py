"""Runs the layers that mix channels, which are most of a network's work, in 8 bits.

The first layer and the depthwise ones stay in floats: they are cheap, and rounding their inputs
costs the most accuracy.
"""

from typing import Any

import numpy as np
import openvino.opset13 as ops
from numpy.typing import NDArray

Node = Any  # OpenVINO's graph nodes have no usable type.

LEVELS = 256
# A processor without VNNI adds two products of a weight and an input in 16 bits, and saturates.
# Weights of at most this size keep the sum in range, so it computes the same as one with VNNI.
LARGEST_WEIGHT = 64


def constant(values: Any) -> Node:
    # Pruning leaves subnormal weights, which add nothing and make a processor crawl.
    return ops.constant(np.where(np.abs(values) < 1e-15, 0, values).astype(np.float32))


def rounded_weights(weights: NDArray[Any], finest_step: float) -> Node:
    largest = np.abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True)  # Of each filter.
    step = np.maximum(largest / LARGEST_WEIGHT, finest_step)
    rounded = ops.constant(np.round(weights / step).astype(np.int8))
    return ops.multiply(ops.convert(rounded, np.float32), constant(step))


def rounded_input(x: Node, least: float, most: float) -> Node:
    step = (most - least) / (LEVELS - 1)
    least = round(least / step) * step  # Zero must be one of the levels.
    limits = [constant(least), constant(least + (LEVELS - 1) * step)]
    return ops.fake_quantize(x, *limits, *limits, LEVELS)


class Rounding:
    """`ranges` has a (least, most) for each layer's input. Without it, nothing is rounded."""

    def __init__(self, ranges: list[list[float]] | None) -> None:
        self.ranges = ranges
        self.inputs: list[Node] = []

    def operands(self, x: Node, weights: NDArray[Any], finest_step: float) -> tuple[Node, Node]:
        """The next layer's input and weights."""
        self.inputs.append(x)
        if self.ranges is None:
            return x, constant(weights)
        least, most = self.ranges[len(self.inputs) - 1]
        return rounded_input(x, least, most), rounded_weights(weights, finest_step)
