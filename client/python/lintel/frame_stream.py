"""A camera's frames down one IdentifyStream call."""

import queue
import weakref
from collections.abc import Mapping
from typing import Any

from lintel import v1
from lintel.connection import Connection
from lintel.errors import Error, FailedPreconditionError
from lintel.images import Image, image_fields
from lintel.results import StreamResult, stream_result_of


class FrameStream:
    """Send the camera's newest frame whenever the last one is answered. For one thread at a time.

    Once a frame has failed the stream is over: open another. It never reopens by itself, since the
    new stream would match again whoever still stands at the door.
    """

    def __init__(self, connection: Connection, required_labels: Mapping[str, str] | None) -> None:
        self._connection = connection
        self._labels = dict(required_labels or {})
        self._frames_sent = 0
        self._outbox: queue.SimpleQueue[v1.IdentifyStreamRequest | None] = queue.SimpleQueue()
        self._call = connection.begin("IdentifyStream", iter(self._outbox.get, None))
        # A token may have only a few streams open, so garbage collection cancels one left unclosed.
        self._cancel = weakref.finalize(self, _cancel, self._call, self._outbox)

    def send(self, image: Image, *, end_of_approach: bool = False) -> StreamResult:
        """Waits for the frame's answer. With `end_of_approach`, the server decides now."""
        return self._exchange(**image_fields(image), end_of_approach=end_of_approach)

    def send_unchanged(self) -> StreamResult:
        """In place of a frame, each second while the scene is still."""
        return self._exchange(unchanged=True)

    def end_approach(self) -> StreamResult:
        """Says that the person has gone, and gives the decision if there was none yet."""
        return self._exchange(end_of_approach=True)

    def close(self) -> None:
        """An approach that is still undecided is refused."""
        self._cancel()

    def __enter__(self) -> "FrameStream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _exchange(self, **fields: Any) -> StreamResult:
        if not self._cancel.alive:
            raise _stream_closed()
        request = self._connection.request(
            "IdentifyStream", required_labels=self._labels, frame_id=self._frames_sent, **fields
        )
        self._frames_sent += 1
        try:
            self._outbox.put(request)
            reply = self._connection.receive(self._call)
            if reply is None:
                raise _stream_closed()
        except BaseException:
            # Also on KeyboardInterrupt: this frame's reply would otherwise be read as the next
            # one's.
            self.close()
            raise
        return stream_result_of(reply)


def _cancel(call: Any, outbox: "queue.SimpleQueue[Any]") -> None:
    call.cancel()
    outbox.put(None)


def _stream_closed() -> Error:
    return FailedPreconditionError("STREAM_CLOSED", "The stream is closed. Open another.")
