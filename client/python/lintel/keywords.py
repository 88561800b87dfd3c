"""Keyword arguments that several methods share. They are the fields of the protos' messages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import TypedDict

from google.protobuf.field_mask_pb2 import FieldMask

from lintel import v1
from lintel.errors import InvalidArgumentError
from lintel.rpcs import build

Labels = Mapping[str, str]


class PersonDetails(TypedDict, total=False):
    display_name: str | None
    labels: Labels | None
    valid_from: datetime | None
    valid_until: datetime | None
    cards: Sequence[str] | None


class GallerySettings(TypedDict, total=False):
    """The options that can change later."""

    liveness: v1.Liveness
    max_false_accept_rate: float
    erase_expired_after: timedelta


class GalleryOptions(GallerySettings, total=False):
    features: v1.Features
    method: v1.Method
    input: v1.Input
    embedder: str
    quad_tree: v1.QuadTreeOptions


class DoorRules(TypedDict, total=False):
    allow: Sequence[v1.LabelSet]
    hours: Sequence[v1.WeeklyHours]
    closed_dates: Sequence[str]
    time_zone: str
    lockdown: bool
    min_face_height: float
    zone: v1.Zone
    reveal_cards: bool
    hold_refused_minutes: int


class TokenRights(TypedDict, total=False):
    gallery_ids: Sequence[str]
    required_labels: Labels
    liveness_exempt: bool
    searches_per_minute: int
    expire_time: datetime
    confined_labels: Labels
    max_validity: timedelta
    rules: v1.DoorRules


class AuditFilter(TypedDict, total=False):
    person_id: str
    token_name: str
    start_time: datetime
    end_time: datetime
    event_id: str
    decisions: Sequence[v1.Decision | int]
    actions: Sequence[v1.Action]
    reasons: Sequence[v1.Reason]


def update_mask(changes: Mapping[str, object], clear: Sequence[str]) -> FieldMask:
    """A mask of the fields in `clear`, and of every change that is not None, even False or []."""
    given = [name for name, value in changes.items() if value is not None]
    if both := set(given) & set(clear):
        raise InvalidArgumentError("INVALID_FIELD", f"Either set or clear {min(both)}, not both.")
    mask = build(FieldMask, {"paths": clear})
    mask.paths.extend(given)
    return mask
