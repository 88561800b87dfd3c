"""Makes lintel/v1, the API's messages, from the protos. pip runs this when it builds the package.

protoc's own Python modules refuse any Protobuf that is older than protoc. So protoc gives only the
descriptors and the type stubs, and the modules are written here.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PROTOS = ROOT / "proto"
OUTPUT = HERE / "lintel/v1"
HEADER = "# Generated from Lintel's protos. Do not edit.\n# mypy: ignore-errors\n"
MODULE = """\
from google.protobuf import descriptor_pool
from google.protobuf.internal import builder
{imports}
DESCRIPTOR = descriptor_pool.Default().AddSerializedFile({descriptor!r})
builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
"""


def module_of(proto: str) -> str:
    return proto.removesuffix(".proto").replace("/", ".") + "_pb2"


def exports(file: FileDescriptorProto) -> str:
    """The lines that make lintel.v1.Person of lintel.v1.resources_pb2.Person, and so on."""
    names = [message.name for message in file.message_type]
    for enum in file.enum_type:
        names += [enum.name, *(value.name for value in enum.value)]
    return "".join(f"from {module_of(file.name)} import {name} as {name}\n" for name in names)


def sources(scratch: Path) -> dict[str, str]:
    """The text of each file in lintel/v1, by its name."""
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}"]
    outputs = [f"--pyi_out={scratch}", f"--descriptor_set_out={scratch / 'descriptors'}"]
    subprocess.run([*protoc, *outputs, *sorted(PROTOS.glob("lintel/v1/*.proto"))], check=True)
    files = FileDescriptorSet.FromString((scratch / "descriptors").read_bytes()).file
    texts = {stub.name: stub.read_text() for stub in scratch.rglob("*.pyi")}
    texts["__init__.py"] = "".join(map(exports, files))
    for file in files:
        texts[f"{Path(file.name).stem}_pb2.py"] = MODULE.format(
            imports="".join(f"import {module_of(proto)}\n" for proto in file.dependency),
            descriptor=file.SerializeToString(),
        )
    return {name: HEADER + text for name, text in texts.items()}


def generate() -> None:
    """Replaces each file atomically, since other processes may import or generate at once."""
    with tempfile.TemporaryDirectory() as scratch:
        texts = sources(Path(scratch))
    OUTPUT.mkdir(exist_ok=True)
    for name, text in texts.items():
        target = OUTPUT / name
        if not target.exists() or target.read_text() != text:
            partial = OUTPUT / f"{os.getpid()}.partial"
            partial.write_text(text)
            partial.replace(target)
    for path in OUTPUT.glob("*.py*"):
        if path.name not in texts:
            path.unlink(missing_ok=True)


class GenerateMessages(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A source distribution has the messages and the licence already, and no protos.
        if not (HERE / "PKG-INFO").exists():
            generate()
            build_data["force_include"][str(ROOT / "LICENSE")] = "lintel/LICENSE"


if __name__ == "__main__":
    generate()
