#!/usr/bin/env python3
"""Runs the lintel-door command in its arguments, with an HTTP relay that only prints."""

import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class Relay(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        print(f"  >>> The lock OPENS for {self.path.removeprefix('/open/')}.", flush=True)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def main() -> int:
    relay = HTTPServer(("127.0.0.1", 0), Relay)
    threading.Thread(target=relay.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{relay.server_port}/open/{{person}}"
    command = [*sys.argv[1:], "--unlock-url", url]
    refused = False  # The stranger may get further tries, which need no further headline.
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as agent:
        for line in agent.stderr or ():
            print(f"  {line}", end="", flush=True)
            if "NO_MATCH" in line and not refused:
                refused = True
                print("  >>> The lock stays SHUT.", flush=True)
    return agent.returncode


if __name__ == "__main__":
    sys.exit(main())
