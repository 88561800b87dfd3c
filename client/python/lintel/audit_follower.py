"""Following the audit log through lost connections and restarts."""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
from grpc import StatusCode

from lintel import v1
from lintel.connection import Connection
from lintel.errors import Error
from lintel.files import FilePath, atomic_file, read_file

_MAX_CURSOR_BYTES = 4096
_PAUSE_SECONDS = 0.5
_SERVER_AWAY = (StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED)
_log = logging.getLogger("lintel")


class AuditFollower(Iterator[v1.AuditEvent]):
    """Yields each event once, oldest first, and waits for the next. The watch has begun when the
    constructor returns. If the server goes away, this reconnects and resumes at its cursor.

    The cursor file is written when the next event is asked for, so a program that dies while it
    handles an event gets it again, perhaps with a few before it.
    """

    def __init__(
        self,
        connection: Connection,
        audit_filter: v1.AuditFilter,
        cursor: str,
        cursor_file: FilePath | None,
    ) -> None:
        if cursor_file is not None and Path(cursor_file).exists():
            cursor = read_file(cursor_file, _MAX_CURSOR_BYTES).decode(errors="replace").strip()
        self._connection, self._filter, self._cursor_file = connection, audit_filter, cursor_file
        self._cursor = cursor  # Just after the newest of _events.
        self._events: deque[v1.AuditEvent] = deque()
        self._closed = threading.Event()
        self._call: Any = None
        self._watch()
        self._save_cursor()

    def __next__(self) -> v1.AuditEvent:
        while not self._closed.is_set():
            if self._events:
                return self._events.popleft()
            self._save_cursor()
            try:
                self._read() if self._call else self._watch()
            except Error as error:
                was_connected, self._call = self._call is not None, None
                if self._closed.is_set():
                    break
                if error.code not in _SERVER_AWAY:
                    raise
                if was_connected:
                    _log.warning("The audit log will go on once the server is back: %s", error)
            if not self._call:
                self._closed.wait(_PAUSE_SECONDS)
        raise StopIteration

    def close(self) -> None:
        """Ends the iteration. Any thread may call it."""
        self._closed.set()
        if call := self._call:
            call.cancel()

    def __enter__(self) -> "AuditFollower":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _watch(self) -> None:
        self._call, first = self._connection.open_stream(
            "WatchAuditEvents", filter=self._filter, cursor=self._cursor
        )
        if self._closed.is_set():  # Another thread called close() before this call existed.
            self.close()
        self._take(first)

    def _read(self) -> None:
        try:
            self._take(next(self._call, None))
        except grpc.RpcError as error:
            raise self._connection.to_error(error) from None

    def _take(self, message: v1.WatchAuditEventsResponse | None) -> None:
        if message is None:
            self._call = None
        else:
            self._events += message.events
            self._cursor = message.cursor

    def _save_cursor(self) -> None:
        if self._cursor_file is not None and self._call:
            with atomic_file(self._cursor_file) as file:
                file.write(f"{self._cursor}\n".encode())
