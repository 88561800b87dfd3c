"""Writes the API's TypeScript types from a descriptor set: api_types.py DESCRIPTORS OUTPUT.

Proto3 JSON leaves out fields that have their default. The types say that they are always there,
and the SHAPES table lets the console's client fill them in.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorSet

# JSON has these as text, since its numbers hold only 53 bits.
WIDE_INTEGERS = {Field.TYPE_INT64, Field.TYPE_UINT64}
NUMBERS = {Field.TYPE_INT32, Field.TYPE_UINT32, Field.TYPE_FLOAT, Field.TYPE_DOUBLE}
TEXT_MESSAGES = {f".google.protobuf.{name}" for name in ("Timestamp", "Duration", "FieldMask")}


def short(type_name: str) -> str:
    return type_name.rpartition(".")[2]


def value_type(field: Any) -> str:
    """The TypeScript type of one value of a field."""
    if field.type == Field.TYPE_BOOL:
        return "boolean"
    if field.type in NUMBERS:
        return "number"
    if field.type in WIDE_INTEGERS | {Field.TYPE_STRING, Field.TYPE_BYTES}:
        return "string"
    if field.type_name in TEXT_MESSAGES:
        return "string"
    if field.type_name.startswith(".lintel."):
        return short(field.type_name)
    raise ValueError(f"The field {field.name} has a type that api_types.py does not know.")


def scalar_default(field: Any, first_values: dict[str, str]) -> object:
    if field.type == Field.TYPE_ENUM:
        return first_values[short(field.type_name)]
    if field.type in WIDE_INTEGERS:
        return "0"
    return {"boolean": False, "number": 0, "string": ""}[value_type(field)]


def describe_fields(
    message: Any, first_values: dict[str, str]
) -> Iterator[tuple[str, str, dict[str, object]]]:
    """Each field's JSON name, its TypeScript declaration, and its entry in SHAPES."""
    map_values = {entry.name: entry.field[1] for entry in message.nested_type}
    for field in message.field:
        value = map_values.get(short(field.type_name), field)
        kind = value_type(value)
        shape: dict[str, object] = {}
        if value is not field:
            kind, shape = f"Record<string, {kind}>", {"absent": {}}
        elif field.label == Field.LABEL_REPEATED:
            kind, shape = f"{kind}[]", {"absent": []}
        elif field.type != Field.TYPE_MESSAGE and not field.HasField("oneof_index"):
            shape = {"absent": scalar_default(field, first_values)}
        if value.type == Field.TYPE_MESSAGE and value.type_name not in TEXT_MESSAGES:
            shape["message"] = value_type(value)
        optional = "" if "absent" in shape else "?"
        yield field.json_name, f"{field.json_name}{optional}: {kind};", shape


def typescript(files: Any) -> Iterator[str]:
    yield "// Made from the protos by server/console/api_types.py."
    enums = [enum for file in files for enum in file.enum_type]
    for enum in enums:
        yield f"export type {enum.name} = {' | '.join(json.dumps(v.name) for v in enum.value)};"

    first_values = {enum.name: enum.value[0].name for enum in enums}
    shapes = {}
    for message in (message for file in files for message in file.message_type):
        fields = list(describe_fields(message, first_values))
        yield f"export interface {message.name} {{ {' '.join(text for _, text, _ in fields)} }}"
        if not message.name.endswith("Request"):
            shapes[message.name] = {name: shape for name, _, shape in fields if shape}
    yield "export interface FieldShape { absent?: unknown; message?: string }"
    yield f"export const SHAPES: Record<string, Record<string, FieldShape>> = {json.dumps(shapes)};"

    routes = {}
    services = [(file.package, service) for file in files for service in file.service]
    for interface, streaming in (("UnaryRpcs", False), ("StreamingRpcs", True)):
        yield f"export interface {interface} {{"
        for package, service in services:
            for rpc in service.method:
                if rpc.server_streaming == streaming and not rpc.client_streaming:
                    request, response = short(rpc.input_type), short(rpc.output_type)
                    yield f"  {rpc.name}: {{ request: {request}; response: {response} }};"
                    path = f"{package}.{service.name}/{rpc.name}"
                    routes[rpc.name] = {"path": path, "response": response}
        yield "}"
    yield f"export const ROUTES = {json.dumps(routes)};"


if __name__ == "__main__":
    descriptors = FileDescriptorSet.FromString(Path(sys.argv[1]).read_bytes())
    Path(sys.argv[2]).write_text("\n".join(typescript(descriptors.file)) + "\n")
