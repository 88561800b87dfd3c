"""A lintel-server on chosen cores, with a client and the `lintel` command pointed at it."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import checkout_client  # noqa: F401
from inputs import BIN
from launcher import Launcher
from lintel import Client, v1

CORES = sorted(os.sched_getaffinity(0))[:2]


def on(cores: list[int], *command: object) -> list[str]:
    """The command, kept to these cores."""
    return ["taskset", "-c", ",".join(map(str, cores)), *map(str, command)]


@dataclass
class Server:
    folder: Path
    address: str
    pid: int
    start_seconds: float
    admin: Client
    http_port: int

    def command(
        self, *arguments: object, cores: list[int] = CORES, token: str = "admin"
    ) -> list[str]:
        where = "--server", self.address, "--token-file", self.folder / f"{token}.token"
        return on(cores, BIN / "lintel", "--json", *where, *arguments)

    def lintel(self, *arguments: object, cores: list[int] = CORES) -> Any:
        """Runs `lintel` and returns its JSON. Raises if it fails, or if a `bench` call does."""
        return json.loads(subprocess.check_output(self.command(*arguments, cores=cores)))

    def add_door(self, name: str) -> None:
        """Makes a token that `command` can name."""
        secret = self.admin.create_token(name, v1.ROLE_DOOR, searches_per_minute=60_000).secret
        (self.folder / f"{name}.token").write_text(secret)

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0])


@contextmanager
def serving(
    folder: Path, cores: list[int] = CORES, programs: Path = BIN, http: bool = False
) -> Iterator[Server]:
    """Runs a server on the data folder, with a worker for each of `cores`."""
    program = on(cores, programs / "lintel-server")
    log_file = folder.with_name(f"{folder.name}.log")
    launcher = Launcher(program, folder, log_file, "--workers", len(cores), http=http)
    start = time.perf_counter()
    launcher.launch_on_free_ports()
    seconds = time.perf_counter() - start
    try:
        with Client(launcher.address, token_file=launcher.token_file) as admin:
            yield Server(
                folder, launcher.address, launcher.process.pid, seconds, admin, launcher.http_port
            )
    finally:
        launcher.stop()
