"""Client's methods for running a site. admin_service.proto has each one's rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from grpc import StatusCode

from lintel import v1
from lintel.audit_follower import AuditFollower
from lintel.connection import Connection
from lintel.errors import InvalidArgumentError, error_for
from lintel.files import FilePath, atomic_file
from lintel.keywords import (
    AuditFilter,
    DoorRules,
    GalleryOptions,
    GallerySettings,
    TokenRights,
    update_mask,
)
from lintel.pages import Pages
from lintel.rpcs import build

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class NewToken:
    """The server cannot show the secret again. Printing this object leaves it out."""

    secret: str = field(repr=False)
    revision: int
    kept_rules: bool  # From a revoked door of the same name.
    locked_down: bool


class AdminService:
    _connection: Connection

    def create_gallery(
        self, gallery_id: str, *, request_id: str = "", **options: Unpack[GalleryOptions]
    ) -> v1.CreateGalleryResponse:
        return self._connection.call(
            "CreateGallery",
            v1.CreateGalleryResponse,
            gallery_id=gallery_id,
            options=build(v1.GalleryOptions, options),
            request_id=request_id,
        )

    def get_gallery(self, gallery_id: str) -> v1.Gallery:
        reply = self._connection.call("GetGallery", v1.GetGalleryResponse, gallery_id=gallery_id)
        return reply.gallery

    def list_galleries(self, *, page_size: int = 1000) -> Iterator[v1.Gallery]:
        return Pages(self._connection, "ListGalleries", "galleries", page_size=page_size)

    def update_gallery(
        self,
        gallery_id: str,
        *,
        clear: Sequence[str] = (),
        request_id: str = "",
        **settings: Unpack[GallerySettings],
    ) -> v1.UpdateGalleryResponse:
        """Changes the options that are given. Those that `clear` names return to their default."""
        return self._connection.call(
            "UpdateGallery",
            v1.UpdateGalleryResponse,
            gallery_id=gallery_id,
            options=build(v1.GalleryOptions, settings),
            update_mask=update_mask(settings, clear),
            request_id=request_id,
        )

    def delete_gallery(
        self, gallery_id: str, *, force: bool = False, request_id: str = ""
    ) -> v1.DeleteGalleryResponse:
        """With `force`, it also erases the gallery's people."""
        return self._connection.call(
            "DeleteGallery",
            v1.DeleteGalleryResponse,
            gallery_id=gallery_id,
            force=force,
            request_id=request_id,
        )

    def upgrade_gallery(
        self,
        gallery_id: str,
        *,
        embedder: str = "",
        finish: bool = False,
        cancel: bool = False,
        force: bool = False,
        request_id: str = "",
    ) -> v1.UpgradeGalleryResponse:
        """One step of a move to another embedder: give `embedder`, `finish` or `cancel`."""
        steps = {"embedder": embedder, "finish": finish, "cancel": cancel}
        step = {name: value for name, value in steps.items() if value}
        if len(step) != 1:
            raise InvalidArgumentError("INVALID_FIELD", "Give one of embedder, finish and cancel.")
        return self._connection.call(
            "UpgradeGallery",
            v1.UpgradeGalleryResponse,
            gallery_id=gallery_id,
            force=force,
            request_id=request_id,
            **step,
        )

    def create_token(self, name: str, role: v1.Role, **rights: Unpack[TokenRights]) -> NewToken:
        """Never retried. If the reply is lost, revoke the token and create it again."""
        token = build(v1.Token, {"name": name, "role": role, **rights})
        reply = self._connection.call("CreateToken", v1.CreateTokenResponse, token=token)
        return NewToken(reply.secret, reply.revision, reply.kept_rules, reply.locked_down)

    def list_tokens(self, *, page_size: int = 1000) -> Iterator[v1.Token]:
        return Pages(self._connection, "ListTokens", "tokens", page_size=page_size)

    def revoke_token(self, name: str, *, request_id: str = "") -> v1.RevokeTokenResponse:
        return self._connection.call(
            "RevokeToken", v1.RevokeTokenResponse, name=name, request_id=request_id
        )

    def get_caller(self) -> v1.Token:
        """The name and the rights of this client's own token."""
        return self._connection.call("GetCaller", v1.GetCallerResponse).token

    def list_doors(self, *, page_size: int = 1000) -> Iterator[v1.Door]:
        return Pages(self._connection, "ListDoors", "doors", page_size=page_size)

    def update_doors(
        self,
        names: Sequence[str] = (),
        *,
        all_doors: bool = False,
        clear: Sequence[str] = (),
        request_id: str = "",
        **rules: Unpack[DoorRules],
    ) -> v1.UpdateDoorsResponse:
        """Replaces the rules that are given. Those that `clear` names return to their default."""
        return self._connection.call(
            "UpdateDoors",
            v1.UpdateDoorsResponse,
            names=names,
            all_doors=all_doors,
            rules=build(v1.DoorRules, rules),
            update_mask=update_mask(rules, clear),
            request_id=request_id,
        )

    def list_audit_events(
        self, *, page_size: int = 1000, **conditions: Unpack[AuditFilter]
    ) -> Iterator[v1.AuditEvent]:
        """Newest first. A client that names no gallery gets the events of all."""
        wanted = self._audit_filter(conditions)
        return Pages(
            self._connection, "ListAuditEvents", "events", filter=wanted, page_size=page_size
        )

    def watch_audit_events(
        self,
        *,
        cursor: str = "",
        cursor_file: FilePath | None = None,
        **conditions: Unpack[AuditFilter],
    ) -> AuditFollower:
        """Follows the log from the place in `cursor_file` if that exists, or else from after an
        event's `cursor`, or else from now."""
        return AuditFollower(self._connection, self._audit_filter(conditions), cursor, cursor_file)

    def summarize_audit_events(
        self,
        *,
        token_name: str = "",
        start_time: datetime | None = None,
        end_time: datetime | None = None,
    ) -> v1.SummarizeAuditEventsResponse:
        """Counts decisions by door, hour and reason. By default, those of the last 24 hours."""
        return self._connection.call(
            "SummarizeAuditEvents",
            v1.SummarizeAuditEventsResponse,
            only_gallery_id=self._connection.gallery_id,
            token_name=token_name,
            start_time=start_time,
            end_time=end_time,
        )

    def backup(self, path: FilePath) -> v1.BackupResponse:
        """Saves the whole backup, or leaves `path` as it was. The reply has the revision that was
        copied, and the id of the master key that a restore needs."""
        last = v1.BackupResponse()
        with atomic_file(path) as file:
            for last in self._connection.messages("Backup"):
                file.write(last.data)
            if not last.key_id:
                message = "The backup ended early and was not kept. Try again."
                raise error_for(StatusCode.DATA_LOSS, "BACKUP_INCOMPLETE", message)
        return v1.BackupResponse(key_id=last.key_id, revision=last.revision)

    def replay_audit_events(self, events: Iterable[v1.AuditEvent]) -> v1.ReplayAuditEventsResponse:
        """On a restored server, repeats the erasures, bars and revocations among these events,
        which are in the order of watch_audit_events or of list_audit_events."""
        changes = [event for event in events if event.subject_ref]
        if changes and changes[0].time.ToNanoseconds() > changes[-1].time.ToNanoseconds():
            changes.reverse()
        return self._connection.call(
            "ReplayAuditEvents", v1.ReplayAuditEventsResponse, events=changes
        )

    def confirm_restore(self, *, request_id: str = "") -> v1.ConfirmRestoreResponse:
        """Lets a restored server admit people."""
        return self._connection.call(
            "ConfirmRestore", v1.ConfirmRestoreResponse, request_id=request_id
        )

    def confirm_clock(self, *, request_id: str = "") -> v1.ConfirmClockResponse:
        """Tells a server that doubts its clock that the clock is right."""
        return self._connection.call("ConfirmClock", v1.ConfirmClockResponse, request_id=request_id)

    def rotate_key(self, *, request_id: str = "") -> v1.RotateKeyResponse:
        """Moves the store to a new master key."""
        return self._connection.call("RotateKey", v1.RotateKeyResponse, request_id=request_id)

    def get_server_info(self) -> v1.GetServerInfoResponse:
        return self._connection.call("GetServerInfo", v1.GetServerInfoResponse)

    def _audit_filter(self, conditions: AuditFilter) -> v1.AuditFilter:
        return build(v1.AuditFilter, {"gallery_id": self._connection.gallery_id, **conditions})
