"""The results of identify, verify, check_photo and streams.

Every Protobuf message is truthy, and so is every refusal's enum value. These classes replace them,
so that `if client.identify(frame):` and `if result.decision:` open a door only for a match.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from lintel import v1


class Decision(IntEnum):
    """Equal to the v1.DECISION_ constant of its name. Only MATCH is true."""

    UNSPECIFIED = v1.DECISION_UNSPECIFIED  # In a stream: not decided yet.
    MATCH = v1.DECISION_MATCH
    NO_MATCH = v1.DECISION_NO_MATCH
    AMBIGUOUS = v1.DECISION_AMBIGUOUS
    NO_FACE = v1.DECISION_NO_FACE
    MULTIPLE_FACES = v1.DECISION_MULTIPLE_FACES
    LOW_QUALITY = v1.DECISION_LOW_QUALITY
    NOT_LIVE = v1.DECISION_NOT_LIVE
    NOT_PERMITTED = v1.DECISION_NOT_PERMITTED

    def __bool__(self) -> bool:
        return self is Decision.MATCH

    if TYPE_CHECKING:
        # Without it, mypy refuses a comparison with a v1 constant.
        def __eq__(self, other: object) -> bool: ...
        def __hash__(self) -> int: ...

    @classmethod
    def _missing_(cls, value: object) -> "Decision":
        """A decision that a later server adds is a refusal."""
        return cls.NO_MATCH


@dataclass(frozen=True)
class Result:
    """True only for a match. IdentifyResponse in the protos explains the fields."""

    decision: Decision
    # These three are empty without a match.
    person_id: str
    display_name: str
    cards: tuple[str, ...]
    # Names without their prefix, such as "BLURRED" and "PASSED", or empty.
    reason: str
    advice: str
    liveness: str
    # For the person at the door, and for the operator.
    prompt: str
    remedy: str
    score: float | None
    threshold: float | None
    candidates: tuple[v1.Candidate, ...]
    face: v1.Face | None
    event_id: str
    revision: int

    @property
    def matched(self) -> bool:
        return self.decision is Decision.MATCH

    def __bool__(self) -> bool:
        return self.matched


@dataclass(frozen=True)
class StreamResult(Result):
    """The answer to one frame. Most have no decision, and at most a prompt."""

    frame_id: int
    occupied: bool
    wants_frames: bool


@dataclass(frozen=True)
class PhotoCheck:
    """True only if the picture is good enough to enrol. It says nothing of who is in it."""

    acceptable: bool
    face: v1.Face | None
    reason: str
    prompt: str
    remedy: str

    def __bool__(self) -> bool:
        return self.acceptable


def photo_check_of(reply: v1.CheckPhotoResponse) -> PhotoCheck:
    face = reply.face if reply.HasField("face") else None
    reason = _short_name(v1.Reason, reply.reason)
    return PhotoCheck(reply.acceptable, face, reason, reply.prompt, reply.remedy)


def result_of(reply: v1.IdentifyResponse | v1.VerifyResponse) -> Result:
    return Result(**_fields_of(reply))


def stream_result_of(reply: v1.IdentifyStreamResponse) -> StreamResult:
    return StreamResult(
        **_fields_of(reply.result),
        frame_id=reply.frame_id,
        occupied=reply.occupied,
        wants_frames=reply.wants_frames,
    )


def _fields_of(reply: v1.IdentifyResponse | v1.VerifyResponse) -> dict[str, Any]:
    return {
        "decision": Decision(reply.decision),
        "person_id": reply.person_id,
        "display_name": reply.display_name,
        "cards": tuple(getattr(reply, "cards", ())),
        "reason": _short_name(v1.Reason, reply.reason),
        "advice": _short_name(v1.Reason, reply.advice),
        "liveness": _short_name(v1.LivenessCheck, reply.liveness),
        "prompt": reply.prompt,
        "remedy": reply.remedy,
        "score": reply.score if reply.HasField("score") else None,
        "threshold": reply.threshold if reply.HasField("threshold") else None,
        "candidates": tuple(getattr(reply, "candidates", ())),
        "face": reply.face if reply.HasField("face") else None,
        "event_id": reply.event_id,
        "revision": reply.revision,
    }


def _short_name(enum: Any, number: int) -> str:
    """A value that a later server adds is named by its number."""
    if number not in enum.values():
        return str(number)
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    return enum.Name(number).removeprefix(prefix) if number else ""
