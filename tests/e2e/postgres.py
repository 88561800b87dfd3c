"""A real PostgreSQL of the tests' own, and a cable to it that can be cut."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
from harness import free_port

PROGRAMS = Path("/usr/lib/postgresql/15/bin")
# PostgreSQL refuses to run as root.
USER = "nobody" if os.geteuid() == 0 else None


class Postgres:
    def __init__(self):
        if not (PROGRAMS / "initdb").exists():
            pytest.skip("PostgreSQL 15 is not installed")
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="lintel-postgres-")), free_port()
        self.made = self.in_use = 0
        if USER:
            shutil.chown(self.folder, USER)
        self.run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "data")
        self.start()
        self.sql("CREATE ROLE lintel LOGIN")

    def run(self, name, *arguments):
        # Popen's `user` would need a full fork, which runs gRPC's handlers among its threads.
        command = [*(["setpriv", "--reuid", USER] if USER else []), PROGRAMS / name, *arguments]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert result.returncode == 0, result
        return result.stdout

    def start(self):
        # Only the machine's crash, not the database's, would notice the missing flush.
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def crash(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def sql(self, statement, url=None):
        url = url or f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        return self.run("psql", "-XAt", "-c", statement, url).strip()

    def new_database(self):
        """The URL of an empty database, whose owner is no superuser."""
        self.in_use += 1
        url = f"postgresql://lintel@127.0.0.1:{self.port}/site{self.in_use}"
        # Emptying an earlier test's database is much quicker than making one.
        if self.in_use > self.made:
            self.made += 1
            self.sql(f"CREATE DATABASE site{self.made} OWNER lintel")
        self.sql("DROP SCHEMA IF EXISTS lintel CASCADE", url)
        return url

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)


class Cable:
    """Forwards a loopback port. While it is cut, bytes vanish and neither end is told."""

    def __init__(self, target_port):
        self.target_port, self.cut, self.ends = target_port, False, []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                try:
                    far = socket.create_connection(("127.0.0.1", self.target_port))
                except ConnectionError:
                    near.close()
                    continue
                self.ends += [near, far]
                for source, sink in ((near, far), (far, near)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.pump, args=(source, sink), daemon=True).start()

    def pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if not self.cut:
                    sink.sendall(data)
        with contextlib.suppress(OSError):
            if not self.cut:
                sink.shutdown(socket.SHUT_RDWR)

    def mend(self):
        """As when a network returns: connections that lost bytes are reset."""
        for end in self.ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.cut = False

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        for end in [self.listener, *self.ends]:
            end.close()
