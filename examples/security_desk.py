#!/usr/bin/env python3
"""Prints each refusal at any door as it happens, and misses none while it or the server is down.

pip install ./client/python
(umask 077; lintel token create desk --role auditor > desk.token)
LINTEL_TOKEN_FILE=desk.token python examples/security_desk.py desk.cursor
"""

import argparse
import sys
from datetime import timezone

import lintel
from lintel import v1

REFUSALS = [
    decision
    for decision in lintel.Decision
    if decision not in (lintel.Decision.UNSPECIFIED, lintel.Decision.MATCH)
]


def describe(event: v1.AuditEvent) -> str:
    time = event.time.ToDatetime(timezone.utc).astimezone()
    # A near miss names somebody whom the face only resembled.
    who = repr(event.person_id) if event.person_id and not event.near_miss else "somebody"
    decision = lintel.Decision(event.decision)
    return f"{time:%Y-%m-%d %H:%M:%S} {event.token_name} refused {who}: {decision.name}"


def main() -> None:
    flags = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    flags.add_argument("cursor_file", help="keeps the place in the audit log between runs")
    cursor_file = flags.parse_args().cursor_file

    try:
        with lintel.Client() as client:
            events = client.watch_audit_events(cursor_file=cursor_file, decisions=REFUSALS)
            print("Watching. Press Ctrl-C to stop.", flush=True)
            for event in events:
                print(describe(event), flush=True)  # Page the guard here.
    except lintel.Error as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
