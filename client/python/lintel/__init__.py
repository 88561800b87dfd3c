"""The client of Lintel, a face-identification service for doors.

    client = lintel.Client("127.0.0.1:50051", token=token)
    client.enroll("alice", photo_bytes)
    client.identify(frame_bytes).person_id

`lintel.v1` has the API's messages and constants, as the protos name them.
"""

from lintel import v1
from lintel.admin_service import NewToken
from lintel.audit_follower import AuditFollower
from lintel.client import Client
from lintel.errors import (
    AbortedError,
    AlreadyExistsError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
)
from lintel.frame_stream import FrameStream
from lintel.images import Frame, Image
from lintel.results import Decision, PhotoCheck, Result, StreamResult

__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "AuditFollower",
    "Client",
    "DeadlineExceededError",
    "Decision",
    "Error",
    "FailedPreconditionError",
    "Frame",
    "FrameStream",
    "Image",
    "InvalidArgumentError",
    "NewToken",
    "NotFoundError",
    "PermissionDeniedError",
    "PhotoCheck",
    "ResourceExhaustedError",
    "Result",
    "StreamResult",
    "UnauthenticatedError",
    "UnavailableError",
    "v1",
]
