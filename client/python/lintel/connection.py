"""Calls with a token, a deadline and safe retries, whose failures are raised as lintel.Error."""

import random
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import grpc

from lintel.errors import (
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    UnavailableError,
    error_for,
)
from lintel.rpcs import build, request_class, stub

T = TypeVar("T")

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 2
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", 64 << 20),
    # Otherwise $http_proxy would carry a plaintext token off this machine.
    ("grpc.enable_http_proxy", 0),
    # By default channels share connections, and a new Client would inherit another's backoff.
    ("grpc.use_local_subchannel_pool", 1),
    # By default a door would wait up to two minutes to notice that its server is back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Keepalive pings detect a dead link while a stream is idle.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
]
# Name prefixes of the idempotent RPCs. Any other is retried only with a request_id, so CreateToken
# never is.
_REPEATABLE = (
    *("Get", "List", "Check", "Read", "Summarize", "Watch", "Export", "Backup"),
    *("Identify", "Verify", "ImportPeople", "ReplayAuditEvents"),
)


def open_channel(address: str, credentials: grpc.ChannelCredentials | None) -> grpc.Channel:
    if credentials is None:
        return grpc.insecure_channel(f"dns:///{address}", _CHANNEL_OPTIONS)
    return grpc.secure_channel(f"dns:///{address}", credentials, _CHANNEL_OPTIONS)


@dataclass(frozen=True)
class Connection:
    """A channel, and the settings of calls on it. Copies with other settings share the channel."""

    channel: grpc.Channel
    address: str
    tls: bool
    token: str = field(repr=False)
    timeout: float
    retry_for: float
    gallery_id: str
    min_revision: int = 0
    closed: threading.Event = field(default_factory=threading.Event)

    def close(self) -> None:
        self.closed.set()
        self.channel.close()

    def request(self, rpc: str, /, **fields: Any) -> Any:
        """Builds a request, with this connection's gallery and revision, and a request_id."""
        kind = request_class(rpc)
        for name, value in ("gallery_id", self.gallery_id), ("min_revision", self.min_revision):
            if name in kind.DESCRIPTOR.fields_by_name:
                fields.setdefault(name, value)
        if "request_id" in kind.DESCRIPTOR.fields_by_name and not fields.get("request_id"):
            fields["request_id"] = secrets.token_hex(16)
        return build(kind, fields)

    def call(self, rpc: str, reply: type[T], /, **fields: Any) -> T:
        """A unary call. The timeout covers its retries too."""
        request = self.request(rpc, **fields)
        request_id = getattr(request, "request_id", "")
        deadline = time.monotonic() + self.timeout

        def attempt() -> T:
            answer: T = self.begin(rpc, request, timeout=max(deadline - time.monotonic(), 0))
            return answer

        try:
            return self._retry(attempt, bool(request_id) or rpc.startswith(_REPEATABLE))
        except Error as error:
            error.request_id = request_id
            raise

    def open_stream(self, rpc: str, /, **fields: Any) -> tuple[Any, Any]:
        """A server's stream and its first message. Only until then is it retried."""
        request = self.request(rpc, **fields)

        def attempt() -> tuple[Any, Any]:
            call = self.begin(rpc, request)
            return call, self.receive(call)

        return self._retry(attempt, rpc.startswith(_REPEATABLE))

    def messages(self, rpc: str, /, **fields: Any) -> Iterator[Any]:
        call, message = self.open_stream(rpc, **fields)
        try:
            while message is not None:
                yield message
                message = self.receive(call)
        finally:
            call.cancel()

    def merged(self, rpc: str, reply: type[T], /, **fields: Any) -> T:
        """A whole stream as one message."""
        whole: Any = reply()
        for message in self.messages(rpc, **fields):
            whole.MergeFrom(message)
        answer: T = whole
        return answer

    def begin(self, rpc: str, request: Any, timeout: float | None = None) -> Any:
        """One attempt. Gives a unary call's reply, or a stream."""
        metadata = [("authorization", f"Bearer {self.token}")]
        try:
            return stub(self.channel, rpc)(request, timeout=timeout, metadata=metadata)
        except grpc.RpcError as error:
            raise self.to_error(error) from None
        except ValueError:
            if self.closed.is_set():
                raise _client_closed() from None
            raise

    def receive(self, call: Any) -> Any:
        """A stream's next message, or None at its end. gRPC's own deadline would bound the whole
        stream, so a timer bounds this message."""
        deadline = time.monotonic() + self.timeout
        timer = threading.Timer(self.timeout, call.cancel)
        timer.start()
        try:
            message = next(call, None)
        except grpc.RpcError as error:
            if time.monotonic() < deadline:
                raise self.to_error(error) from None
            raise self._timed_out() from None
        finally:
            timer.cancel()
        # A late match must not open a door for whoever stands there by now.
        if time.monotonic() >= deadline:
            call.cancel()
            raise self._timed_out()
        return message

    def to_error(self, error: Any) -> Error:
        code, details = error.code(), error.details() or ""
        if reason := dict(error.trailing_metadata() or ()).get("lintel-reason"):
            return error_for(code, reason, details)
        if self.closed.is_set():
            return _client_closed()
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return self._timed_out()
        if code != grpc.StatusCode.UNAVAILABLE:
            return error_for(code, "", details)
        advice = (
            "Check that it runs and speaks TLS, that ca_file is its CA and its certificate has "
            "this name, and whether it requires a client certificate."
            if self.tls
            else "Check that it runs. If it speaks TLS, give its ca_file."
        )
        message = f"Cannot reach {self.address}. {advice} (gRPC: {details})"
        return UnavailableError("SERVER_UNREACHABLE", message)

    def _timed_out(self) -> Error:
        return DeadlineExceededError(
            "TIMED_OUT",
            f"{self.address} did not answer within {self.timeout:g} s. Check the server, or allow "
            "a longer timeout. A write may still have been made.",
        )

    def _retry(self, attempt: Callable[[], T], repeatable: bool) -> T:
        give_up = time.monotonic() + min(self.retry_for, self.timeout)
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                return attempt()
            except UnavailableError:
                # Jitter, so that doors which failed together do not all retry at the same moment.
                wait = pause * random.uniform(0.5, 1)
                if not repeatable or not time.monotonic() + wait < give_up:
                    raise
            time.sleep(wait)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def _client_closed() -> Error:
    return FailedPreconditionError("CLIENT_CLOSED", "The client is closed. Make another.")
