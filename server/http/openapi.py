"""Describes the HTTP API in OpenAPI 3.1, from the protos and their comments.

openapi.py DESCRIPTOR_SET VERSION OUTPUT writes it as a C++ string literal.
"""

import json
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

Json = dict[str, Any]

# A 64-bit number is a string in JSON, since JavaScript would round it.
SCALARS: dict[int, Json] = {
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    Field.TYPE_DOUBLE: {"type": "number"},
    Field.TYPE_FLOAT: {"type": "number"},
    Field.TYPE_INT32: {"type": "integer", "format": "int32"},
    Field.TYPE_INT64: {"type": "string", "format": "int64"},
    Field.TYPE_STRING: {"type": "string"},
    Field.TYPE_UINT64: {"type": "string", "format": "uint64"},
}
WELL_KNOWN: dict[str, Json] = {
    ".google.protobuf.Duration": {"type": "string", "examples": ["3600s"]},
    ".google.protobuf.FieldMask": {"type": "string", "examples": ["displayName,validUntil"]},
    ".google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
}
ERROR: Json = {
    "type": "object",
    "properties": {
        "code": {"type": "string", "examples": ["not_found"]},
        "reason": {"type": "string", "examples": ["PERSON_NOT_FOUND"]},
        "message": {"type": "string", "description": "The cause and the remedy, for people."},
        "details": {"type": "array", "items": {"type": "object"}},
    },
}
BARE_IMAGE: Json = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


def reference(type_name: str) -> Json:
    return {"$ref": "#/components/schemas/" + type_name.rsplit(".", 1)[-1]}


def json_of(type_name: str, media: str = "application/json") -> Json:
    return {media: {"schema": reference(type_name)}}


class ProtoFile:
    """One file's declarations. A comment is found by the field numbers that lead to its subject."""

    def __init__(self, file: FileDescriptorProto) -> None:
        self.file = file
        self.comments = {
            tuple(place.path): textwrap.dedent(place.leading_comments).strip()
            for place in file.source_code_info.location
        }

    def described(
        self, parent: Any, name: str, path: tuple[int, ...] = ()
    ) -> Iterator[tuple[Any, Json, tuple[int, ...]]]:
        number = parent.DESCRIPTOR.fields_by_name[name].number
        for index, child in enumerate(getattr(parent, name)):
            child_path = (*path, number, index)
            comment = self.comments.get(child_path)
            yield child, {"description": comment} if comment else {}, child_path

    def schemas(self) -> Iterator[tuple[str, Json]]:
        for enum, about, _ in self.described(self.file, "enum_type"):
            names = [value.name for value in enum.value]
            yield enum.name, {"type": "string", "enum": names, **about}
        for message, about, path in self.described(self.file, "message_type"):
            properties = {
                field.json_name: schema_of(field, message.nested_type) | about_field
                for field, about_field, _ in self.described(message, "field", path)
            }
            yield message.name, {"type": "object", "properties": properties, **about}

    def operations(self, schemas: Json) -> Iterator[tuple[str, Json]]:
        for service, _, path in self.described(self.file, "service"):
            for method, about, _ in self.described(service, "method", path):
                if not method.client_streaming:
                    address = f"/{self.file.package}.{service.name}/{method.name}"
                    yield address, operation(method, schemas) | about | {"tags": [service.name]}


def schema_of(field: Field, map_entries: Iterable[Any]) -> Json:
    for entry in map_entries:
        if field.type_name.endswith("." + entry.name):
            return {"type": "object", "additionalProperties": schema_of(entry.field[1], ())}
    if field.type_name:
        one = WELL_KNOWN.get(field.type_name, reference(field.type_name))
    else:
        one = SCALARS[field.type]
    return {"type": "array", "items": one} if field.label == Field.LABEL_REPEATED else one


def query_parameters(request: Json) -> list[Json]:
    """Maps and messages are left out, since OpenAPI has no style for labels.site=north."""
    return [
        {"name": name, "in": "query", "schema": schema, "description": "With a bare image only."}
        for name, schema in request["properties"].items()
        if name != "image" and schema.get("type", "object") != "object"
    ]


def operation(method: Any, schemas: Json) -> Json:
    reply = {"description": "The reply.", "content": json_of(method.output_type)}
    if method.server_streaming:
        reply = {
            "description": 'One reply a line. If it fails midway, the last is {"error": ...}.',
            "content": json_of(method.output_type, "application/x-ndjson"),
        }
    request = schemas[method.input_type.rsplit(".", 1)[-1]]
    takes_image = "image" in request["properties"]
    return {
        "operationId": method.name,
        "parameters": query_parameters(request) if takes_image else [],
        "requestBody": {
            "required": True,
            "content": json_of(method.input_type) | (BARE_IMAGE if takes_image else {}),
        },
        "responses": {
            "200": reply,
            "default": {"description": "An error.", "content": json_of("Error")},
        },
    }


def match_operation(schemas: Json) -> Json:
    either = {"anyOf": [reference("IdentifyResponse"), reference("Error")]}
    return {
        "operationId": "Match",
        "tags": ["FaceService"],
        "description": "For panels that look only at the status: nothing but a match is 2xx. It is "
        "Identify, or Verify if the query has a card or a personId. Role: door.",
        "parameters": query_parameters(schemas["VerifyRequest"]),
        "requestBody": {"required": True, "content": BARE_IMAGE},
        "responses": {
            "200": {"description": "A match.", "content": json_of("IdentifyResponse")},
            "403": {
                "description": "Any other decision, or a token that may not ask.",
                "content": {"application/json": {"schema": either}},
            },
            "default": {"description": "An error.", "content": json_of("Error")},
        },
    }


def document(files: list[ProtoFile], version: str) -> Json:
    schemas = {name: schema for file in files for name, schema in file.schemas()}
    operations = dict(pair for file in files for pair in file.operations(schemas))
    operations["/match"] = match_operation(schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Lintel", "version": version},
        "security": [{"token": []}],
        "paths": {address: {"post": post} for address, post in operations.items()},
        "components": {
            "schemas": schemas | {"Error": ERROR},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def main(descriptor_set: str, version: str, output: str) -> None:
    files = FileDescriptorSet.FromString(Path(descriptor_set).read_bytes()).file
    text = json.dumps(document([ProtoFile(file) for file in files], version), indent=1)
    Path(output).write_text(f'R"openapi({text}\n)openapi"\n')


if __name__ == "__main__":
    main(*sys.argv[1:])
