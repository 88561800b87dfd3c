"""The devices that a door's locks talk to: relays, brokers and panels, on loopback or a pty.

Each is a context manager. Times are `time.time()`, so that they compare across processes.
"""

import base64
import contextlib
import hashlib
import json
import os
import re
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
import tty
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from launcher import free_port

DEPS = Path(__file__).resolve().parents[2] / ".deps"
OSDP_PANELS = ["libosdp", "osdp"]


def wait_for(condition, seconds=10):
    """The default is how long a door may take to recover."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Not within {seconds} s"
        time.sleep(0.02)
    return result


def self_signed(folder, name, host="IP:127.0.0.1"):
    """Returns the certificate's path. Its key is beside it, as NAME.key."""
    certificate = folder / f"{name}.crt"
    request = (
        f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
    )
    files = ["-out", certificate, "-keyout", certificate.with_suffix(".key")]
    names = ["-addext", f"subjectAltName={host}"]
    subprocess.run([*request.split(), *files, *names], check=True, capture_output=True)
    return certificate


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    time: float


class Relay:
    """An HTTP server. `requests` are those that passed its password check.

    `answer(request)` returns a status, a body and perhaps headers, or None to hang up. `auth` is
    "MD5" or "SHA-256" for a digest, or "Basic".
    """

    def __init__(self, answer=None, auth=None, user="admin", password="", certificate=None):
        self.answer = answer or (lambda _: (200, b""))
        self.auth, self.user, self.password, self.certificate = auth, user, password, certificate
        self.requests, self.authorizations, self.nonces = [], [], set()
        self.awake = threading.Event()
        self.port = 0

    @property
    def url(self):
        return f"http{'s' if self.certificate else ''}://127.0.0.1:{self.port}"

    @property
    def targets(self):
        return [request.target for request in self.requests]

    def start(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), RelayHandler)
        self.server.relay, self.port = self, self.server.server_port
        self.server.handle_error = lambda *_: None  # A door resets what it has given up on.
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate, self.certificate.with_suffix(".key"))
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        self.thaw()
        return self

    def freeze(self):
        """Requests wait in the kernel's buffers, as they do for a process that is stopped."""
        self.awake.clear()

    def thaw(self):
        self.awake.set()

    def kill(self):
        self.thaw()
        self.server.shutdown()
        self.server.server_close()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def challenge(self):
        if self.auth == "Basic":
            return 'Basic realm="relay"'
        self.nonces.add(nonce := secrets.token_hex(8))
        return f'Digest qop="auth", realm="relay", nonce="{nonce}", algorithm={self.auth}'

    def admits(self, request):
        header = request.headers.get("Authorization", "")
        self.authorizations.append(header)
        if not self.auth:
            return True
        if self.auth == "Basic":
            return (
                header
                == "Basic " + base64.b64encode(f"{self.user}:{self.password}".encode()).decode()
            )

        def digest(*parts):  # RFC 7616, section 3.4.1.
            return hashlib.new(self.auth.replace("-", ""), ":".join(parts).encode()).hexdigest()

        given = dict(re.findall(r'(\w+)="?([^",]*)', header))
        return given.get("nonce") in self.nonces and given["response"] == digest(
            digest(self.user, "relay", self.password),
            *(given[field] for field in ("nonce", "nc", "cnonce", "qop")),
            digest(request.method, request.target),
        )


class RelayHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        self.server.relay.awake.wait()
        super().handle()

    def respond(self):
        relay = self.server.relay
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body, time.time())
        if relay.admits(request):
            relay.requests.append(request)
            answer = relay.answer(request)
        else:
            answer = (401, b"", {"WWW-Authenticate": relay.challenge()})
        if answer is None:
            self.close_connection = True
            return
        status, body, *headers = answer
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in dict(*headers, **{"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = respond

    def log_message(self, *_):
        pass


class PeerProcess:
    """A child that can be frozen, killed and started again. Subclasses give `start`."""

    process = None

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        end(self.process)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.kill()


def end(process):
    if process:
        process.kill()
        process.wait()


def installed(path):
    if not path or not Path(path).exists():
        pytest.skip("A lock's peer is not installed. Run `make deps-test`.")
    return path


def whole_lines(path):
    return path.read_text().split("\n")[:-1]


@dataclass
class MqttMessage:
    time: float
    qos: int
    retained: bool
    topic: str
    payload: str

    @property
    def json(self):
        return json.loads(self.payload)


class Broker(PeerProcess):
    """Mosquitto, and a subscriber to everything. The subscriber has an open port of its own."""

    def __init__(self, folder, password=None, certificate=None, acl=None):
        """With a `password`, the only user is "door"."""
        self.folder = folder / "broker"
        self.folder.mkdir()
        self.port, self.watch_port, self.watcher = free_port(), free_port(), None
        self.url = f"mqtt{'s' if certificate else ''}://127.0.0.1:{self.port}"
        lines = ["per_listener_settings true", "user root", "log_type all", "set_tcp_nodelay true"]
        lines += [f"listener {self.watch_port} 127.0.0.1", "allow_anonymous true"]
        lines += [f"listener {self.port} 127.0.0.1", f"allow_anonymous {not password}".lower()]
        if password:
            (passwords := self.folder / "passwords").write_text(f"door:{password}\n")
            subprocess.run(
                [installed(DEPS / "tools/bin/mosquitto_passwd"), "-U", passwords], check=True
            )
            lines += [f"password_file {passwords}"]
        if certificate:
            lines += [f"certfile {certificate}", f"keyfile {certificate.with_suffix('.key')}"]
        if acl:
            (self.folder / "acl").write_text(acl + "\n")
            lines += [f"acl_file {self.folder / 'acl'}"]
        (self.folder / "conf").write_text("\n".join(lines) + "\n")

    def start(self):
        subscriptions = self.log().count("Sending SUBACK") if self.process else 0
        with (self.folder / "log").open("a") as log:
            command = [installed(DEPS / "tools/bin/mosquitto"), "-c", self.folder / "conf"]
            self.process = subprocess.Popen(command, stderr=log)
        wait_for(self.listens)
        with (self.folder / "messages").open("a") as messages:
            self.watcher = subprocess.Popen(
                [installed(shutil.which("mosquitto_sub")), "-L", f"mqtt://127.0.0.1:{self.watch_port}/#",
                 "-V", "5", "-q", "2", "--retain-as-published", "-F", "%U %q %r %x %t"],
                stdout=messages,
            )  # fmt: skip
        wait_for(lambda: self.log().count("Sending SUBACK") > subscriptions)
        return self

    def listens(self):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.watch_port)):
            return True
        return False

    def kill(self):
        super().kill()
        end(self.watcher)

    def log(self):
        return (self.folder / "log").read_text()

    def messages(self, ending=""):
        """What the subscriber has had on topics that end so."""
        rows = (line.split(" ", 4) for line in whole_lines(self.folder / "messages"))
        return [
            MqttMessage(float(when), int(qos), kept == "1", topic, bytes.fromhex(payload).decode())
            for when, qos, kept, payload, topic in rows
            if topic.endswith(ending)
        ]

    def unlocks_received(self):
        """By the broker's own log, which misses none while the subscriber reconnects."""
        return len(re.findall(r"Received PUBLISH from .*/unlock'", self.log()))


class Panel(PeerProcess):
    """An OSDP panel, of a kind in OSDP_PANELS, on a pty that outlives it as a cable would.

    `settings` are the door's. With `install`, `key_file` is not made, and the panel tries to give
    its key to the reader.
    """

    def __init__(self, folder, kind="libosdp", address=0, install=False):
        self.folder = folder / "panel"
        self.folder.mkdir(parents=True)
        self.kind, self.address, self.install = kind, address, install
        self.port, self.key_file = self.folder / "port", self.folder / "key"
        self.settings = {"osdp-port": str(self.port), "osdp-key-file": str(self.key_file)}
        self.key = secrets.token_hex(16)
        if not install:
            self.key_file.write_text(self.key + "\n")
        self.plug_in()

    def plug_in(self):
        self.panel_end, self.reader_end = os.openpty()
        tty.setraw(self.reader_end)
        self.port.symlink_to(os.ttyname(self.reader_end))

    def unplug(self):
        """As when a USB adapter is pulled out."""
        self.kill()
        self.port.unlink()
        os.close(self.panel_end)
        os.close(self.reader_end)

    def start(self):
        library = installed(DEPS / "osdp-panels" / self.kind)
        script = Path(__file__).with_name("osdp_panel.py")
        arguments = [self.kind, str(self.panel_end), str(self.address), self.key]
        with (self.folder / "reports").open("a") as reports:
            self.process = subprocess.Popen(
                [sys.executable, script, *arguments, *(["install"] if self.install else [])],
                env={**os.environ, "PYTHONPATH": str(library)},
                pass_fds=[self.panel_end],
                stdout=reports,
            )
        return self

    def __exit__(self, *_):
        self.unplug()

    def reports(self, field):
        rows = map(json.loads, whole_lines(self.folder / "reports"))
        return [row for row in rows if field in row]

    def cards(self):
        """Each card that was read, as a string of 0 and 1. `reports("card")` has their times."""
        return [row["card"] for row in self.reports("card")]


def wiegand26(facility, number):
    bits = f"{facility:08b}{number:016b}"
    return f"{bits[:12].count('1') % 2}{bits}{1 - bits[12:].count('1') % 2}"
