"""The API's RPCs by name, their requests, and their bare gRPC calls."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from lintel import v1
from lintel.errors import InvalidArgumentError
from lintel.v1 import admin_service_pb2, face_service_pb2

M = TypeVar("M", bound=Message)

_FILES = face_service_pb2.DESCRIPTOR, admin_service_pb2.DESCRIPTOR
METHODS: dict[str, MethodDescriptor] = {
    method.name: method
    for file in _FILES
    for service in file.services_by_name.values()
    for method in service.methods
}
# Protobuf 4.21's MethodDescriptor does not say which sides stream.
_STREAMING_SIDES = {
    method.name: (method.client_streaming, method.server_streaming)
    for file in _FILES
    for service in FileDescriptorProto.FromString(file.serialized_pb).service
    for method in service.method
}


def request_class(rpc: str) -> Any:
    return getattr(v1, METHODS[rpc].input_type.name)


def stub(channel: grpc.Channel, rpc: str) -> Any:
    """gRPC's callable, with no token, deadline or retry."""
    method = METHODS[rpc]
    kind = "_".join("stream" if streams else "unary" for streams in _STREAMING_SIDES[rpc])
    return getattr(channel, kind)(
        f"/{method.containing_service.full_name}/{rpc}",
        request_class(rpc).SerializeToString,
        getattr(v1, method.output_type.name).FromString,
    )


def build(kind: type[M], fields: Mapping[str, Any]) -> M:
    """A message from Python's own values. None leaves a field unset."""
    message = kind()
    for name, value in fields.items():
        # Protobuf would split a string into a list of characters: cards="123" into three cards.
        if isinstance(value, str) and hasattr(getattr(message, name, None), "append"):
            raise InvalidArgumentError("INVALID_FIELD", f"{name} is a list. Put it in brackets.")
        try:
            message.MergeFrom(kind(**{name: _converted(value)}))
        except (TypeError, ValueError) as error:
            raise InvalidArgumentError("INVALID_FIELD", f"{name}: {error}") from None
    return message


def _converted(value: Any) -> Any:
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            raise ValueError("a time needs its zone. For this machine's, call astimezone() on it.")
        timestamp = Timestamp()
        timestamp.FromDatetime(value)
        return timestamp
    if isinstance(value, timedelta):
        duration = Duration()
        duration.FromTimedelta(value)
        return duration
    return dict(value) if isinstance(value, Mapping) else value
