"""Writes the descriptors of gRPC's health and reflection services, as protoc reads them."""

import sys

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection_pb2

files = FileDescriptorSet()
for module in (health_pb2, reflection_pb2):
    module.DESCRIPTOR.CopyToProto(files.file.add())
sys.stdout.buffer.write(files.SerializeToString())
