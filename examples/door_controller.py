#!/usr/bin/env python3
"""How a terminal of your own speaks to Lintel. For an ordinary camera and lock, use lintel-door.

It reads a frame's file name from each line of its input, sends the frames down one stream, and
opens the door only if Lintel answers with a match in time. An empty line says that the person has
gone, for a terminal that can tell. Install the package and make the door's token first:

    pip install ./client/python
    (umask 077; lintel token create front --role door > front.token)
    ls frames/*.jpg | python examples/door_controller.py --token-file front.token
"""

import argparse
import sys
from collections.abc import Iterable

import lintel

DEADLINE_SECONDS = 2


def open_door(person_id: str) -> None:
    print(f"OPEN for {person_id!r}", flush=True)  # Pulse the relay here.


def stay_shut(prompt: str) -> None:
    print(f"SHUT: {prompt}", flush=True)  # Show it on the display here.


def run_door(client: lintel.Client, frames: Iterable[str]) -> None:
    stream = None
    admitted = ""  # Who was let in and has not left. A new stream would match them again.
    for frame in frames:
        try:
            stream = stream or client.identify_stream()
            result = stream.send(frame) if frame else stream.end_approach()
        except lintel.Error as error:
            print(error, file=sys.stderr)
            stay_shut("Out of order. Use your card.")
            if stream:
                stream.close()
            stream = None
            continue
        if not result.matched:
            stay_shut(result.prompt)
            if not result.occupied:
                admitted = ""
        elif result.person_id == admitted:
            stay_shut("Step back, and come again.")
        else:
            admitted = result.person_id
            open_door(admitted)


def main() -> None:
    flags = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    flags.add_argument("--server", help="host:port")
    flags.add_argument("--token-file", required=True, help="a token of the role door")
    flags.add_argument("--ca", help="speak TLS, and trust this CA certificate")
    flags.add_argument("--gallery")
    args = flags.parse_args()

    try:
        client = lintel.Client(
            args.server,
            token_file=args.token_file,
            ca_file=args.ca,
            gallery=args.gallery,
            timeout=DEADLINE_SECONDS,
        )
    except lintel.Error as error:
        sys.exit(str(error))
    with client:
        run_door(client, (line.rstrip("\r\n") for line in sys.stdin))


if __name__ == "__main__":
    main()
