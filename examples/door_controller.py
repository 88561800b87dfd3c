#!/usr/bin/env python3
"""A door controller. It reads a frame's file name from each line of its input, and opens the door
only if Lintel answers with a match in time. Make its stubs and its token first:

    pip install grpcio grpcio-tools
    python -m grpc_tools.protoc -I proto --python_out=examples --pyi_out=examples \\
        --grpc_python_out=examples proto/lintel/v1/*.proto
    (umask 077; lintel token create front --role door > front.token)
    echo frame.jpg | python examples/door_controller.py --token-file front.token
"""

import argparse
import sys
from pathlib import Path

import grpc
from lintel.v1 import decision_pb2, face_service_pb2, face_service_pb2_grpc

DEADLINE_SECONDS = 2


def open_door(person_id: str) -> None:
    print(f"OPEN for {person_id!r}", flush=True)  # Pulse the relay here.


def stay_shut(prompt: str) -> None:
    print(f"SHUT: {prompt}", flush=True)  # Show it on the display here.


def connect(server: str, ca: Path | None) -> grpc.Channel:
    # After an outage gRPC would otherwise wait up to two minutes before it tries again.
    options = [("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 2000)]
    if ca:
        return grpc.secure_channel(server, grpc.ssl_channel_credentials(ca.read_bytes()), options)
    if server.rpartition(":")[0] not in ("127.0.0.1", "[::1]", "localhost"):
        sys.exit("Give --ca: the token and the frames must not leave this machine unencrypted.")
    return grpc.insecure_channel(server, options)


def main() -> None:
    flags = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    flags.add_argument("--server", default="127.0.0.1:50051", help="host:port")
    flags.add_argument("--token-file", type=Path, required=True, help="a token of the role door")
    flags.add_argument("--ca", type=Path, help="speak TLS, and trust this CA certificate")
    flags.add_argument("--gallery", default="default")
    args = flags.parse_args()

    faces = face_service_pb2_grpc.FaceServiceStub(connect(args.server, args.ca))
    metadata = [("authorization", f"Bearer {args.token_file.read_text('utf-8-sig').strip()}")]
    for line in sys.stdin:
        try:
            frame = Path(line.rstrip("\r\n")).read_bytes()
            request = face_service_pb2.IdentifyRequest(gallery_id=args.gallery, image=frame)
            reply = faces.Identify(request, metadata=metadata, timeout=DEADLINE_SECONDS)
        except (OSError, ValueError, grpc.RpcError) as error:
            print(error, file=sys.stderr)
            stay_shut("Out of order. Use your card.")
            continue
        # Any other value keeps the door shut, even one that a later server adds.
        if reply.decision == decision_pb2.DECISION_MATCH:
            open_door(reply.person_id)
        else:
            stay_shut(reply.prompt)


if __name__ == "__main__":
    main()
