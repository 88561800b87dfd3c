"""Reads a network from an .espdl file, the format of Espressif's ESP-DL.

The file is a short header and a FlatBuffer that mirrors ONNX. The numbers in `Record` calls are the
fields' slots in the makers' schema, esp-dl/fbs_loader/espdl.fbs.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from flatbuffers import number_types, table
from numpy.typing import NDArray

HEADER_BYTES = 16
BLOCK_BYTES = 16  # A tensor's data is counted in these.
DTYPES = {3: "i1", 6: "<i4"}


@dataclass(frozen=True)
class Tensor:
    """Its values are `integers` times 2 ** `exponent`, in the file's own order."""

    dims: list[int]
    integers: NDArray[Any]
    exponent: int


@dataclass(frozen=True)
class Layer:
    operation: str
    inputs: list[str]
    output: str
    attributes: dict[str, list[int]]


@dataclass(frozen=True)
class Graph:
    input: str
    layers: list[Layer]  # In the order in which they run.
    tensors: dict[str, Tensor]


class Record:
    """One FlatBuffer table."""

    def __init__(self, content: bytes, position: int) -> None:
        self.table = table.Table(content, position)

    def offset(self, slot: int) -> int:
        return int(self.table.Offset(4 + 2 * slot))

    def follow(self, position: int) -> "Record":
        return Record(self.table.Bytes, self.table.Indirect(position))

    def elements(self, slot: int) -> range:
        """Where each reference in a vector lies."""
        if not (offset := self.offset(slot)):
            return range(0)
        start = self.table.Vector(offset)
        return range(start, start + 4 * self.table.VectorLen(offset), 4)

    def record(self, slot: int) -> "Record":
        return self.follow(self.table.Pos + self.offset(slot))

    def records(self, slot: int) -> list["Record"]:
        return [self.follow(position) for position in self.elements(slot)]

    def text(self, slot: int) -> str:
        return str(self.table.String(self.table.Pos + self.offset(slot)).decode())

    def texts(self, slot: int) -> list[str]:
        return [self.table.String(position).decode() for position in self.elements(slot)]

    def number(self, slot: int, flags: Any = number_types.Int64Flags) -> int:
        return int(self.table.GetSlot(4 + 2 * slot, 0, flags))

    def numbers(self, slot: int) -> list[int]:
        if not (offset := self.offset(slot)):
            return []
        return [int(n) for n in self.table.GetVectorAsNumpy(number_types.Int64Flags, offset)]

    def blocks(self, slot: int) -> bytes:
        start, count = self.table.Vector(self.offset(slot)), len(self.elements(slot))
        return bytes(self.table.Bytes[start : start + count * BLOCK_BYTES])


def read_tensor(tensor: Record) -> Tensor:
    dims, dtype = tensor.numbers(0), DTYPES[tensor.number(1, number_types.Int32Flags)]
    integers = np.frombuffer(tensor.blocks(8), dtype, count=int(np.prod(dims)))
    (exponent,) = tensor.numbers(13)
    return Tensor(dims, integers, exponent)


def read_layer(node: Record) -> Layer:
    attributes = {each.text(0): each.numbers(11) or [each.number(5)] for each in node.records(5)}
    return Layer(node.text(3), node.texts(0), node.texts(1)[0], attributes)


def read_graph(path: Path) -> Graph:
    graph = Record(path.read_bytes()[HEADER_BYTES:], 0).follow(0).record(7)
    tensors = [
        each for each in graph.records(2) if each.number(1, number_types.Int32Flags) in DTYPES
    ]
    return Graph(
        input=graph.records(4)[0].text(0),
        layers=[read_layer(node) for node in graph.records(0)],
        tensors={tensor.text(6): read_tensor(tensor) for tensor in tensors},
    )
