"""Starts a lintel-server on this machine, for the tests and the benchmarks."""

import json
import os
import signal
import socket
import ssl
import subprocess
import time
from collections.abc import Mapping, Sequence
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 120
POLL_SECONDS = 0.005  # Short, since the benchmarks time the start.
WILDCARDS = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}
MOST_RESERVATIONS = 100
RESERVATIONS: list[socket.socket] = []


def reserve_port() -> socket.socket:
    """Bound but never listening, so that the kernel gives its port to nobody else. A server can
    still listen there, since servers set SO_REUSEADDR."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation


def free_port() -> int:
    """A port that stays reserved until many more have been asked for."""
    if len(RESERVATIONS) == MOST_RESERVATIONS:
        RESERVATIONS.pop(0).close()
    RESERVATIONS.append(reserve_port())
    return int(RESERVATIONS[-1].getsockname()[1])


class Launcher:
    """`program` is the command up to the server's flags. `http` also opens the HTTP port."""

    def __init__(
        self,
        program: Sequence[str | Path],
        data_dir: Path,
        log_file: Path,
        *flags: object,
        env: Mapping[str, str] | None = None,
        host: str = "127.0.0.1",
        http: bool = False,
    ) -> None:
        self.program, self.data_dir, self.log_file = program, data_dir, log_file
        self.flags, self.env = [str(flag) for flag in flags], dict(env or {})
        self.host, self.http = host, http
        self.process: Any = None
        self.choose_ports()

    def choose_ports(self) -> None:
        self.port, self.http_port, self.metrics_port = free_port(), free_port(), free_port()

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def http_url(self) -> str:
        return f"http://127.0.0.1:{self.http_port}"

    @property
    def token_file(self) -> Path:
        return self.data_dir / "admin.token"

    def command(self) -> list[str | Path]:
        return [
            *self.program,
            *("--listen", f"{self.host}:{self.port}"),
            *(("--http-listen", f"{self.host}:{self.http_port}") if self.http else ()),
            *("--metrics-listen", f"{self.host}:{self.metrics_port}"),
            *("--data-dir", self.data_dir),
            *self.flags,
        ]

    def log(self) -> list[dict[str, str]]:
        lines = self.log_file.read_text().split("\n")[:-1]
        return [json.loads(line) if line[:1] == "{" else {"message": line} for line in lines]

    def readiness(self) -> str | None:
        """What /readyz says: "ok", or a reason. None while it does not answer."""
        # Until the server has logged this, the port may be some other program's.
        serving = next((line for line in self.log() if line["message"] == "Serving."), None)
        if serving is None:
            return None
        address = f"{WILDCARDS.get(self.host, self.host)}:{self.metrics_port}"
        connection = HTTPConnection(address, timeout=5)
        if serving["metrics"].startswith("https:"):
            # Nothing secret is sent, and some tests' certificates are wrong on purpose.
            trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
            connection = HTTPSConnection(address, timeout=5, context=trusting)
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().read().decode().strip()
        except (OSError, HTTPException):
            return None
        finally:
            connection.close()

    def launch(self, readiness: str = "ok") -> bool:
        """True once /readyz says this, or False if the server exits first."""
        self.log_file.write_text("")
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                self.command(), stdout=log, stderr=log, env=os.environ | self.env
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (answer := self.readiness()) != readiness:
            if self.process.poll() is not None:
                return False
            if time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"/readyz said {answer}:\n{self.log_file.read_text()}")
            time.sleep(POLL_SECONDS)
        return True

    def launch_on_free_ports(self, readiness: str = "ok") -> None:
        while not self.launch(readiness):
            # Another program may have taken a port since it was chosen.
            if not any(line.get("reason") == "CANNOT_LISTEN" for line in self.log()):
                raise RuntimeError(f"The server did not start:\n{self.log_file.read_text()}")
            self.choose_ports()

    def stop(self) -> None:
        """A graceful stop, which must succeed. Under a sanitizer this is where a leak shows."""
        self.process.send_signal(signal.SIGTERM)
        if self.process.wait(60) != 0:
            raise RuntimeError(f"The server did not stop well:\n{self.log_file.read_text()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
