"""A real PostgreSQL of the tests' own, alone or with a standby, and a cable that can be cut."""

import contextlib
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
from harness import eventually
from launcher import reserve_port

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/nonexistent"))
# PostgreSQL refuses to run as root.
USER = "nobody" if os.geteuid() == 0 else None


class Node:
    """One PostgreSQL server's folder and port. It has no data yet."""

    def __init__(self):
        if not (PROGRAMS / "initdb").exists():
            pytest.skip("PostgreSQL is not installed")
        self.folder = Path(tempfile.mkdtemp(prefix="lintel-postgres-"))
        self.data = self.folder / "data"
        if USER:
            shutil.chown(self.folder, USER)
        # So that no other test gets the port while this server is down.
        self.reservation = reserve_port()
        self.port = self.reservation.getsockname()[1]

    def url(self, database="postgres", user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def run(self, name, *arguments):
        # Popen's `user` would need a full fork, which runs gRPC's handlers among its threads.
        command = [*(["setpriv", "--reuid", USER] if USER else []), PROGRAMS / name, *arguments]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert result.returncode == 0, result
        return result.stdout

    def sql(self, statement, url=None):
        return self.run("psql", "-XAt", "-c", statement, url or self.url()).strip()

    def create(self):
        self.run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "data")
        self.start()
        self.sql("CREATE ROLE lintel LOGIN")

    def follow(self, primary):
        """Starts afresh as a standby."""
        self.crash()
        shutil.rmtree(self.data, ignore_errors=True)
        self.run("pg_basebackup", "-d", primary.url(), "-D", "data", "-RN", "--checkpoint=fast")
        self.start()
        eventually(lambda: self.sql("SELECT status FROM pg_stat_wal_receiver") == "streaming")

    def configure(self, setting, value):
        self.sql(f"ALTER SYSTEM SET {setting} = '{value}'")
        self.run("pg_ctl", "reload", "-D", "data")
        eventually(lambda: self.sql(f"SHOW {setting}") == value)

    def start(self):
        # Only the machine's crash, not the database's, would notice the missing flush.
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self, mode="fast"):
        if (self.data / "postmaster.pid").exists():
            self.run("pg_ctl", "stop", "-D", "data", "-m", mode)

    def crash(self):
        self.stop("immediate")

    @contextlib.contextmanager
    def paused(self):
        postmaster = int((self.data / "postmaster.pid").read_text().split()[0])
        os.kill(postmaster, signal.SIGSTOP)
        stopped = [postmaster]
        try:
            children = Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text()
            for child in map(int, children.split()):
                os.kill(child, signal.SIGSTOP)
                stopped.append(child)
            yield
        finally:
            for process in reversed(stopped):
                os.kill(process, signal.SIGCONT)

    def close(self):
        self.crash()
        self.reservation.close()
        shutil.rmtree(self.folder)


class Postgres(Node):
    """A running server that hands out empty databases."""

    def __init__(self):
        super().__init__()
        self.made = self.in_use = 0
        self.create()

    def new_database(self):
        """The URL of an empty database, whose owner is no superuser."""
        self.in_use += 1
        url = self.url(f"site{self.in_use}", "lintel")
        # Emptying an earlier test's database is much quicker than making one.
        if self.in_use > self.made:
            self.made += 1
            self.sql(f"CREATE DATABASE site{self.made} OWNER lintel")
        self.sql("DROP SCHEMA IF EXISTS lintel CASCADE", url)
        return url


class Cluster:
    """A primary with the database "site", its synchronous standby, and a spare that is down."""

    # The ways to make an old primary read-only.
    FENCES = ("reload", "alter database", "alter role", "restart as standby")

    def __init__(self):
        self.primary, self.standby, self.spare = self.nodes = [Node() for _ in range(3)]
        self.primary.create()
        self.primary.sql("CREATE DATABASE site OWNER lintel")
        self.primary.configure("synchronous_standby_names", "*")
        self.standby.follow(self.primary)

    def url(self, ports=None):
        ports = ports or [node.port for node in self.nodes]
        return f"postgresql://lintel@{','.join(f'127.0.0.1:{port}' for port in ports)}/site"

    def switch_over(self, fence):
        """Promotes the standby and gives it one of its own. The old primary becomes the spare, and
        stays as `fence` leaves it: read-only, "crashed" or "unfenced"."""
        old, new = self.primary, self.standby
        altered = {"alter database": "DATABASE site", "alter role": "ROLE lintel"}.get(fence)
        if altered:
            old.sql(f"ALTER {altered} SET default_transaction_read_only = true")
        elif fence == "reload":
            old.configure("default_transaction_read_only", "on")
        elif fence == "restart as standby":
            old.stop()
        elif fence == "crashed":
            old.crash()
        new.sql("SELECT pg_promote()")
        if fence == "restart as standby":
            (old.data / "standby.signal").touch(0o644)
            old.start()
        self.primary, self.standby, self.spare = new, self.spare, old
        self.standby.follow(new)
        if altered:
            new.sql(f"ALTER {altered} RESET default_transaction_read_only")

    def close(self):
        for node in self.nodes:
            node.close()


def copy_to_postgres(file, url):
    """Copies an SQLite store, laid out as release 1.0.0 does there."""
    script = ["CREATE SCHEMA lintel; SET search_path = lintel"]
    with contextlib.closing(sqlite3.connect(file)) as store:
        for kind, name, sql in store.execute(
            "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL"
        ).fetchall():
            script.append(
                sql.replace("INTEGER", "BIGINT").replace("BLOB", "BYTEA").replace("REAL", "FLOAT8")
            )
            for row in store.execute(f"SELECT * FROM {name}") if kind == "table" else []:
                values = (
                    f"'\\x{v.hex()}'" if isinstance(v, bytes) else "NULL" if v is None else repr(v)
                    for v in row
                )
                script.append(f"INSERT INTO {name} VALUES ({','.join(values)})")
    psql = [PROGRAMS / "psql", "-Xq1", "-v", "ON_ERROR_STOP=1", "-f", "-", url]
    subprocess.run(psql, input=";\n".join(script), text=True, check=True)


class Cable:
    """Forwards a loopback port to PostgreSQL, as a proxy does: a new `target_port` is for new
    connections only. While it is `cut`, bytes vanish and neither end is told. While it is `deaf`,
    notifications alone vanish."""

    def __init__(self, target_port):
        self.target_port, self.cut, self.deaf = target_port, False, False
        self.ends, self.lost_notifications = set(), 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                threading.Thread(target=self.connect, args=(near,), daemon=True).start()

    def connect(self, near):
        target = ("127.0.0.1", self.target_port)
        with near, contextlib.suppress(OSError), socket.create_connection(target) as far:
            self.ends |= {near, far}
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = threading.Thread(
                target=self.pump, args=(self.answers(far), near), daemon=True
            )
            answers.start()
            self.pump(iter(lambda: near.recv(65536), b""), far)
            answers.join()
            self.ends -= {near, far}

    def answers(self, far):
        """Each of the server's messages is a letter, and a length that counts itself."""
        # But for the first answer, a lone N, which declines TLS.
        yield far.recv(1)
        pending = b""
        while data := far.recv(65536):
            pending, whole = pending + data, b""
            while len(pending) >= 5 and len(pending) > (size := int.from_bytes(pending[1:5])):
                message, pending = pending[: size + 1], pending[size + 1 :]
                if self.deaf and message.startswith(b"A"):
                    self.lost_notifications += 1
                else:
                    whole += message
            yield whole

    def pump(self, pieces, sink):
        with contextlib.suppress(OSError):
            for piece in pieces:
                if not self.cut:
                    sink.sendall(piece)
        with contextlib.suppress(OSError):
            if not self.cut:
                sink.shutdown(socket.SHUT_RDWR)

    def mend(self):
        """As when a network returns: connections that lost bytes are reset."""
        self.cut = False
        for end in list(self.ends):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.mend()
