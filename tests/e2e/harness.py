"""Starts the built server on loopback and calls it as an outside client would."""

import contextlib
import functools
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import grpc
import pytest
from assets import assets_folder
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

sqlite_only = pytest.mark.parametrize("store", ["sqlite"], indirect=True)

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("LINTEL_BUILD", "build")
BIN = BUILD / "bin"
MODELS = BUILD / "share/lintel/models"
PHOTOS = assets_folder() / "data"


def load_api():
    with tempfile.NamedTemporaryFile() as out:
        protos = sorted((ROOT / "proto").rglob("*.proto"))
        subprocess.run(
            ["protoc", f"-I{ROOT / 'proto'}", "--include_imports", f"-o{out.name}", *protos],
            check=True,
        )
        files = descriptor_pb2.FileDescriptorSet.FromString(out.read()).file
    pool = descriptor_pool.DescriptorPool()
    for file in files:
        pool.Add(file)
    return pool


API = load_api()
METHODS = {
    method.name: method
    for service in ("FaceService", "AdminService")
    for method in API.FindServiceByName(f"lintel.v1.{service}").methods
}


def request_for(method, **fields):
    """Paths among the fields are read as bytes."""

    def plain(value):
        if isinstance(value, Path):
            return value.read_bytes()
        return [plain(item) for item in value] if isinstance(value, list) else value

    request = message_factory.GetMessageClass(METHODS[method].input_type)
    return request(**{name: plain(value) for name, value in fields.items()})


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


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Client:
    """Each RPC is a method that takes the request's fields: client.Identify(image=path)."""

    def __init__(self, channel, token):
        self.channel, self.token = channel, token

    def stub(self, method, wait=True):
        """The bare gRPC callable, with this client's token and a deadline."""
        about = METHODS[method]
        kind = "_".join(
            "stream" if streams else "unary"
            for streams in (about.client_streaming, about.server_streaming)
        )
        stub = getattr(self.channel, kind)(
            f"/{about.containing_service.full_name}/{method}",
            lambda request: request.SerializeToString(),
            message_factory.GetMessageClass(about.output_type).FromString,
        )
        metadata = [("authorization", f"Bearer {self.token}")] if self.token else []
        return functools.partial(stub if wait else stub.future, metadata=metadata, timeout=120)

    def begin(self, method, timeout=120, **fields):
        """Starts a unary call and returns its future."""
        return self.stub(method, wait=False)(request_for(method, **fields), timeout=timeout)

    def __getattr__(self, method):
        if method not in METHODS:
            raise AttributeError(method)
        return lambda **fields: self.stub(method)(request_for(method, **fields))


class Server:
    """A lintel-server with a folder of its own. `admin` is a Client with the first token."""

    def __init__(self, folder, *flags, env=None, host="127.0.0.1", http=False):
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir, self.log_file = folder / "data", folder / "server.log"
        self.flags, self.env, self.host = [str(flag) for flag in flags], env or {}, host
        self.choose_ports()
        self.http = http
        self.process = self.channel = None

    def choose_ports(self):
        self.port, self.http_port, self.metrics_port = free_port(), free_port(), free_port()

    @property
    def http_url(self):
        return f"http://127.0.0.1:{self.http_port}"

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    @property
    def token_file(self):
        return self.data_dir / "admin.token"

    def command(self):
        return [
            BIN / "lintel-server",
            *("--listen", f"{self.host}:{self.port}"),
            *(("--http-listen", f"{self.host}:{self.http_port}") if self.http else ()),
            *("--metrics-listen", f"{self.host}:{self.metrics_port}"),
            *("--data-dir", self.data_dir),
            *self.flags,
        ]

    def log(self):
        lines = self.log_file.read_text().split("\n")[:-1]
        return [json.loads(line) if line[:1] == "{" else {"message": line} for line in lines]

    def launch(self):
        """True once it serves, or False if it exits first."""
        self.log_file.write_text("")
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                self.command(), stdout=log, stderr=log, env=os.environ | self.env
            )
        eventually(
            lambda: (
                self.process.poll() is not None
                or any(line["message"] == "Serving." for line in self.log())
            ),
            seconds=120,
        )
        return self.process.poll() is None

    def start(self):
        while not self.launch():
            # Another test may have taken a port since it was chosen.
            assert self.log()[-1].get("reason") == "CANNOT_LISTEN", self.log_file.read_text()
            self.choose_ports()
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
        """A graceful stop, which must succeed. Under a sanitizer this is where a leak shows."""
        self.channel.close()
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.log_file.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        return self.start()

    def close(self):
        if self.process and self.process.poll() is None:
            self.stop() if self.channel else self.kill()
        elif self.process:
            assert self.process.returncode in (0, 1, -signal.SIGKILL), self.log_file.read_text()
            assert "Sanitizer" not in self.log_file.read_text(), self.log_file.read_text()
