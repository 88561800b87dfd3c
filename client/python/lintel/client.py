"""The client, and its settings. Its methods are in face_service.py and admin_service.py."""

import copy
import dataclasses
import os

from lintel.admin_service import AdminService
from lintel.connection import Connection, open_channel
from lintel.face_service import FaceService
from lintel.files import FilePath
from lintel.options import find_credentials, find_timeout, find_token


class Client(FaceService, AdminService):
    """Calls a Lintel server, with a method for each RPC. Threads may share it.

    What is not given comes from the `lintel` command's variables, such as LINTEL_TOKEN. Only
    loopback gets plaintext, unless `plaintext` asks for it. The first call connects.

    `timeout` is in seconds, for a call with its retries, or for each message of a stream. While the
    server is away or busy, a call is retried for `retry_for` seconds. That is safe because each
    write has a request_id. Every failure is a lintel.Error.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        token_file: FilePath | None = None,
        gallery: str | None = None,
        ca_file: FilePath | None = None,
        cert_file: FilePath | None = None,
        key_file: FilePath | None = None,
        plaintext: bool | None = None,
        timeout: float | None = None,
        retry_for: float = 2,
    ) -> None:
        if address is None:
            address = os.environ.get("LINTEL_SERVER_ADDRESS") or "127.0.0.1:50051"
        credentials = find_credentials(address, ca_file, cert_file, key_file, plaintext)
        self._connection = Connection(
            address=address,
            tls=credentials is not None,
            token=find_token(token, token_file),
            timeout=find_timeout(timeout),
            retry_for=retry_for,
            gallery_id=os.environ.get("LINTEL_GALLERY", "") if gallery is None else gallery,
            channel=open_channel(address, credentials),
        )

    def using(
        self,
        *,
        gallery: str | None = None,
        timeout: float | None = None,
        min_revision: int | None = None,
    ) -> "Client":
        """A client with these settings, on the same connection. With a write's revision as
        `min_revision`, any replica answers unary calls with that write applied."""
        old, other = self._connection, copy.copy(self)
        other._connection = dataclasses.replace(
            old,
            gallery_id=old.gallery_id if gallery is None else gallery,
            timeout=old.timeout if timeout is None else find_timeout(timeout),
            min_revision=old.min_revision if min_revision is None else min_revision,
        )
        return other

    def close(self) -> None:
        """Ends every call and stream on this connection."""
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        connection = self._connection
        transport = "TLS" if connection.tls else "plaintext"
        return (
            f"<lintel.Client {connection.address}, {transport}, gallery={connection.gallery_id!r}>"
        )
