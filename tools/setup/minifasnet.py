"""Turns MiniFASNet's PyTorch weights into an OpenVINO graph, without PyTorch.

The makers publish weights alone, so the layers are written out here. Their widths, and which
blocks have a squeeze-and-excitation gate, are read from the weights.
"""

import collections
import pickle
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import openvino as ov
import openvino.opset13 as ops
from eight_bits import Node, Rounding, constant
from numpy.typing import NDArray

Weights = dict[str, NDArray[Any]]

SIDE = 80
BATCH_NORM_EPSILON = 1e-5


class Storage(NamedTuple):
    key: str
    dtype: str


class Tensor(NamedTuple):
    storage: Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class WeightsUnpickler(pickle.Unpickler):
    """A pickle can name any function to call. This one knows four names, all inert."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.dtypes: dict[str, str] = {}

    def find_class(self, module: str, name: str) -> Any:
        known = {
            "collections.OrderedDict": collections.OrderedDict,
            "torch._utils._rebuild_tensor_v2": lambda *fields: Tensor(*fields[:4]),
            "torch.FloatStorage": "<f4",
            "torch.LongStorage": "<i8",
        }
        if f"{module}.{name}" not in known:
            raise pickle.UnpicklingError(f"{module}.{name} has no place in a file of weights")
        return known[f"{module}.{name}"]

    def persistent_load(self, pid: Any) -> Storage:
        _, dtype, key, *_ = pid
        self.dtypes[key] = dtype
        return Storage(key, dtype)


def read_weights(path: Path) -> Weights:
    """Reads PyTorch's format from before 1.6: five pickles, then each storage's length and data."""
    with path.open("rb") as file:
        for _ in ("magic number", "version", "platform"):
            WeightsUnpickler(file).load()
        unpickler = WeightsUnpickler(file)
        tensors: dict[str, Tensor] = unpickler.load()
        storages = {}
        for key in WeightsUnpickler(file).load():
            dtype = np.dtype(unpickler.dtypes[key])
            count = int.from_bytes(file.read(8), "little")
            storages[key] = np.frombuffer(file.read(count * dtype.itemsize), dtype)

    def values(tensor: Tensor) -> NDArray[Any]:
        # Indexing, unlike a strided view, is checked against the storage's end.
        steps = zip(np.indices(tensor.shape), tensor.strides, strict=True)
        index = tensor.offset + sum(position * stride for position, stride in steps)
        return np.asarray(storages[tensor.storage.key][index])

    return {name.removeprefix("module."): values(tensor) for name, tensor in tensors.items()}


class Layers:
    def __init__(self, weights: Weights, rounding: Rounding) -> None:
        self.weights, self.rounding = weights, rounding

    def folded(self, linear: str, norm: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """The kernel and bias of a linear layer with the batch normalisation that follows it."""
        kernel = self.weights[f"{linear}.weight"].astype(np.float64)
        gain, shift, mean, variance = (
            self.weights[f"{norm}.{part}"].astype(np.float64)
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain /= np.sqrt(variance + BATCH_NORM_EPSILON)
        return (kernel.T * gain).T, shift - gain * mean

    def convolve(self, x: Node, linear: str, norm: str, stride: int = 1) -> Node:
        kernel, bias = self.folded(linear, norm)
        padding = [1, 1] if kernel.shape[-1] == 3 else [0, 0]
        geometry = ([stride, stride], padding, padding, [1, 1])
        if kernel.shape[1] == 1:  # One filter a channel.
            x = ops.group_convolution(x, constant(kernel[:, np.newaxis]), *geometry)
        elif kernel.shape[-1] == 1 and "se_module" not in linear:  # A gate is next to no work.
            x = ops.convolution(*self.rounding.operands(x, kernel, finest_step=1e-12), *geometry)
        else:
            x = ops.convolution(x, constant(kernel), *geometry)
        return ops.add(x, constant(bias.reshape(1, -1, 1, 1)))

    def unit(self, x: Node, name: str, stride: int = 1) -> Node:
        x = self.convolve(x, f"{name}.conv", f"{name}.bn", stride)
        slopes = self.weights.get(f"{name}.prelu.weight")
        return x if slopes is None else ops.prelu(x, constant(slopes.reshape(1, -1, 1, 1)))

    def bottleneck(self, x: Node, name: str, stride: int = 1) -> Node:
        x = self.unit(x, f"{name}.conv")
        x = self.unit(x, f"{name}.conv_dw", stride)
        x = self.unit(x, f"{name}.project")
        gate = f"{name}.se_module"
        if f"{gate}.fc1.weight" not in self.weights:
            return x
        pooled = ops.reduce_mean(x, np.array([2, 3]), keep_dims=True)
        squeezed = ops.relu(self.convolve(pooled, f"{gate}.fc1", f"{gate}.bn1"))
        return ops.multiply(x, ops.sigmoid(self.convolve(squeezed, f"{gate}.fc2", f"{gate}.bn2")))

    def probabilities(self, image: Node) -> Node:
        x = self.unit(self.unit(image, "conv1", stride=2), "conv2_dw")
        for stage, blocks in ((3, 4), (4, 6), (5, 2)):
            x = self.bottleneck(x, f"conv_{stage - 1}{stage}", stride=2)
            for block in range(blocks):
                x = ops.add(x, self.bottleneck(x, f"conv_{stage}.model.{block}"))
        x = self.unit(self.unit(x, "conv_6_sep"), "conv_6_dw")
        x = ops.reshape(x, np.array([1, -1]), special_zero=False)
        kernel, bias = self.folded("linear", "bn")
        x = ops.add(ops.matmul(x, constant(kernel), False, True), constant(bias[np.newaxis]))
        return ops.softmax(ops.matmul(x, constant(self.weights["prob.weight"]), False, True), 1)


def build(weights: Path, rounding: Rounding) -> ov.Model:
    """1 x 3 x 80 x 80 in, the three classes' probabilities out."""
    image = ops.parameter([1, 3, SIDE, SIDE], np.float32, name="image")
    return ov.Model([Layers(read_weights(weights), rounding).probabilities(image)], [image])
