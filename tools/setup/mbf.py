"""Turns Espressif's MobileFaceNet into an OpenVINO graph.

The layers that mix channels are most of the work, and run in 8 bits. The first layer and the
depthwise ones stay in floats: they are cheap, and rounding their inputs costs the most accuracy.
"""

from pathlib import Path
from typing import Any

import espdl
import numpy as np
import openvino as ov
import openvino.opset13 as ops
from numpy.typing import NDArray

Node = Any  # OpenVINO's graph nodes have no usable type.

SIDE = 112
FILTERS_PER_BLOCK = 16
LEVELS = 256
# A processor without VNNI adds two products of a weight and an input in 16 bits, and saturates.
# Weights of at most this size keep the sum in range, so it computes the same as one with VNNI.
LARGEST_WEIGHT = 64


def constant(values: Any) -> Node:
    return ops.constant(np.asarray(values, np.float32))


def real_values(tensor: espdl.Tensor) -> NDArray[Any]:
    return np.asarray(tensor.integers * 2.0**tensor.exponent)


def is_depthwise(layer: espdl.Layer) -> bool:
    return layer.attributes.get("group", [1]) != [1]


def filters_of(tensor: espdl.Tensor, depthwise: bool) -> NDArray[Any]:
    """The integers as [filter][channel][row][column]. The file interleaves blocks of filters."""
    rows, columns, channels, filters = tensor.dims
    if depthwise:
        channels, filters = filters, channels
    blocks = tensor.integers.reshape(-1, rows, columns, channels, FILTERS_PER_BLOCK)
    return blocks.transpose(0, 4, 3, 1, 2).reshape(filters, channels, rows, columns).astype(float)


def rounded_weights(integers: NDArray[Any], unit: float) -> Node:
    each_filter = tuple(range(1, integers.ndim))
    shrink = np.maximum(np.abs(integers).max(each_filter, keepdims=True) / LARGEST_WEIGHT, 1)
    rounded = ops.constant(np.round(integers / shrink).astype(np.int8))
    return ops.multiply(ops.convert(rounded, np.float32), constant(shrink * unit))


def rounded_input(x: Node, least: float, most: float) -> Node:
    step = (most - least) / (LEVELS - 1)
    least = round(least / step) * step  # Zero must be one of the levels.
    limits = [constant(least), constant(least + (LEVELS - 1) * step)]
    return ops.fake_quantize(x, *limits, *limits, LEVELS)


class Network:
    """With `ranges`, one (least, most) for each of `mixed`, it is in 8 bits; without, in floats."""

    def __init__(self, weights: Path, ranges: list[list[float]] | None) -> None:
        self.graph, self.ranges = espdl.read_graph(weights), ranges
        self.image = ops.parameter([1, 3, SIDE, SIDE], np.float32, name="image")
        self.mixed: list[Node] = []  # The input of each layer that mixes channels.
        values = {self.graph.input: self.image}
        for layer in self.graph.layers:
            values[layer.output] = self.apply(layer, [values.get(name) for name in layer.inputs])
        self.embedding = values[self.graph.layers[-1].output]

    def apply(self, layer: espdl.Layer, inputs: list[Node]) -> Node:
        match layer.operation:
            case "Conv" | "Gemm":
                return self.linear(layer, inputs[0])
            case "PRelu":
                slopes = real_values(self.graph.tensors[layer.inputs[1]])
                return ops.prelu(inputs[0], constant(slopes.reshape(1, -1, 1, 1)))
            case "Add":
                return ops.add(*inputs)
            case "Transpose":  # It puts the channels first, where OpenVINO has them already.
                return inputs[0]
            case "Flatten":
                return ops.reshape(inputs[0], np.array([1, -1]), special_zero=False)
        raise ValueError(f"the file has a layer of the unknown kind {layer.operation}")

    def linear(self, layer: espdl.Layer, x: Node) -> Node:
        kernel, bias = (self.graph.tensors[name] for name in layer.inputs[1:])
        depthwise, dense = is_depthwise(layer), layer.operation == "Gemm"
        integers, unit = filters_of(kernel, depthwise), 2.0**kernel.exponent
        if dense:
            integers = integers[..., 0, 0]
        if depthwise:
            integers = integers[:, np.newaxis]

        weights = constant(integers * unit)
        if not depthwise and x is not self.image:
            self.mixed.append(x)
            if self.ranges is not None:
                x = rounded_input(x, *self.ranges[len(self.mixed) - 1])
                weights = rounded_weights(integers, unit)

        if dense:
            return ops.add(ops.matmul(x, weights, False, True), constant([real_values(bias)]))
        convolve = ops.group_convolution if depthwise else ops.convolution
        pads = layer.attributes["pads"]
        x = convolve(x, weights, layer.attributes["strides"], pads[:2], pads[2:], [1, 1])
        return ops.add(x, constant(real_values(bias).reshape(1, -1, 1, 1)))


def convert(weights: Path, manifest: dict[str, Any], xml: Path) -> None:
    """Writes `xml` and its .bin: 1 x 3 x 112 x 112 in, 512 values out."""
    network = Network(weights, manifest.get("activation_ranges"))
    model = ov.Model([network.embedding], [network.image], xml.stem)
    ov.save_model(model, xml, compress_to_fp16=False)
