"""Starts the built server on loopback and calls it as an outside client would."""

import contextlib
import functools
import os
import shutil
import signal
import sqlite3
import subprocess
import time
import urllib.request
from pathlib import Path

import checkout_client  # noqa: F401
import grpc
import pytest
from assets import assets_folder
from launcher import Launcher
from launcher import free_port as free_port
from lintel import rpcs
from lintel.rpcs import METHODS

sqlite_only = pytest.mark.parametrize("store", ["sqlite"], indirect=True)

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("LINTEL_BUILD", "build")
BIN = BUILD / "bin"
MODELS = BUILD / "share/lintel/models"
PHOTOS = assets_folder() / "data"


def request_for(method, **fields):
    """Paths among the fields are read as bytes."""

    def plain(value):
        if isinstance(value, Path):
            return value.read_bytes()
        return [plain(item) for item in value] if isinstance(value, list) else value

    return rpcs.request_class(method)(**{name: plain(value) for name, value in fields.items()})


def name_of(message, field):
    """An enum field's value without its prefix, such as "MATCH"."""
    enum = message.DESCRIPTOR.fields_by_name[field].enum_type
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    return enum.values_by_number[getattr(message, field)].name.removeprefix(prefix)


def reason_of(error):
    return dict(error.trailing_metadata() or ()).get("lintel-reason")


def refused(code, reason, call, *args, **fields):
    """Asserts that the call fails so, and returns the message."""
    with pytest.raises(grpc.RpcError) as caught:
        call(*args, **fields)
    error = caught.value
    assert (error.code().name, reason_of(error)) == (code, reason), error.details()
    return error.details()


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


@functools.cache
def photo_set(name):
    """Each person's photos, by name. Skips the test if the set is absent."""
    if not (PHOTOS / name).is_dir():
        pytest.skip(f"the photo set {name} is absent: set LINTEL_ASSETS to a folder that has it")
    people = sorted(path for path in (PHOTOS / name).iterdir() if path.is_dir())
    return {person.name: sorted(person.iterdir()) for person in people}


def program(name):
    """An outside program's path. Skips the test if it is absent."""
    path = shutil.which(name, path=f"{ROOT / '.deps/tools/bin'}:{os.environ['PATH']}")
    return path or pytest.skip(f"{name} is not installed")


def faketime_library():
    """For LD_PRELOAD. Skips the test if it is absent."""
    found = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
    return str(found[0]) if found else pytest.skip("libfaketime is not installed")


class Client:
    """Each RPC is a method that takes the request's fields: client.Identify(image=path).

    Unlike lintel.Client, it sends just what it is given, once, and raises gRPC's own errors."""

    def __init__(self, channel, token):
        self.channel, self.token = channel, token

    def stub(self, method, wait=True):
        """The bare gRPC callable, with this client's token and a deadline."""
        stub = rpcs.stub(self.channel, method)
        metadata = [("authorization", f"Bearer {self.token}")] if self.token else []
        return functools.partial(stub if wait else stub.future, metadata=metadata, timeout=120)

    def begin(self, method, timeout=120, **fields):
        """Starts a unary call and returns its future."""
        return self.stub(method, wait=False)(request_for(method, **fields), timeout=timeout)

    def __getattr__(self, method):
        if method not in METHODS:
            raise AttributeError(method)
        return lambda **fields: self.stub(method)(request_for(method, **fields))


class Server(Launcher):
    """A lintel-server with a folder of its own. `admin` is a Client with the first token."""

    def __init__(self, folder, *flags, **options):
        folder.mkdir(parents=True, exist_ok=True)
        paths = folder / "data", folder / "server.log"
        super().__init__([BIN / "lintel-server"], *paths, *flags, **options)
        self.channel = None

    def start(self, readiness="ok"):
        self.launch_on_free_ports(readiness)
        return self.attach()

    def attach(self):
        self.channel = self.connect()
        self.admin = self.client(self.token_file.read_text().strip())
        return self

    def fails_to_start(self):
        """The last line that it logged."""
        assert not self.launch(), "the server started"
        assert self.process.returncode == 1, self.log_file.read_text()
        return self.log()[-1]

    def connect(self, credentials=None):
        """A channel with a connection of its own."""
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_retries", 0)]
        if credentials:
            return grpc.secure_channel(self.address, credentials, options)
        return grpc.insecure_channel(self.address, options)

    def client(self, token):
        return Client(self.channel, token)

    def new_token(self, name, role, **fields):
        token = {"name": name, "role": f"ROLE_{role}", **fields}
        return self.client(self.admin.CreateToken(token=token).secret)

    def query(self, sql):
        """Reads or changes the store behind the server's back."""
        with contextlib.closing(sqlite3.connect(self.data_dir / "lintel.db")) as store, store:
            return store.execute(sql).fetchall()

    def run(self, *command):
        """Runs another of lintel-server's commands on this server's folder."""
        return subprocess.run([*self.command(), *command], capture_output=True, text=True)

    def metrics(self):
        """Each series, such as 'lintel_queue_depth{queue="door"}', and its value."""
        with urllib.request.urlopen(f"http://127.0.0.1:{self.metrics_port}/metrics") as page:
            lines = [line.rsplit(" ", 1) for line in page.read().decode().splitlines()]
        return {series: float(value) for series, value in lines if series[0] != "#"}

    def stop(self):
        self.channel.close()
        super().stop()

    def restart(self):
        self.stop()
        return self.start()

    def close(self):
        if self.process and self.process.poll() is None:
            self.stop() if self.channel else self.kill()
        elif self.process:
            assert self.process.returncode in (0, 1, -signal.SIGKILL), self.log_file.read_text()
            assert "Sanitizer" not in self.log_file.read_text(), self.log_file.read_text()
