"""What a call raises. A refusal at the door is no error, but a Result."""

from grpc import StatusCode


class Error(Exception):
    """Branch on the class or on `reason`, which is stable. `message` says what to do."""

    code = StatusCode.UNKNOWN
    # The id of the write that failed. Repeat the write with it, and it is made at most once.
    request_id = ""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason, self.message = reason, message

    def __str__(self) -> str:
        return f"{self.message} [{self.reason or self.code.name}]"


class InvalidArgumentError(Error):
    """A bad field, option or file, or a photo that is not fit to enrol."""

    code = StatusCode.INVALID_ARGUMENT


class UnauthenticatedError(Error):
    """The token is unknown, revoked or expired."""

    code = StatusCode.UNAUTHENTICATED


class PermissionDeniedError(Error):
    """The token may not do this."""

    code = StatusCode.PERMISSION_DENIED


class NotFoundError(Error):
    code = StatusCode.NOT_FOUND


class AlreadyExistsError(Error):
    code = StatusCode.ALREADY_EXISTS


class FailedPreconditionError(Error):
    code = StatusCode.FAILED_PRECONDITION


class AbortedError(Error):
    """The person has changed since `expected_revision`."""

    code = StatusCode.ABORTED


class ResourceExhaustedError(Error):
    """A limit was reached."""

    code = StatusCode.RESOURCE_EXHAUSTED


class UnavailableError(Error):
    """The server is away or busy. A write may still have been made."""

    code = StatusCode.UNAVAILABLE


class DeadlineExceededError(Error):
    """No answer came in time. A write may still have been made."""

    code = StatusCode.DEADLINE_EXCEEDED


_CLASSES = {kind.code: kind for kind in Error.__subclasses__()}


def error_for(code: StatusCode, reason: str, message: str) -> Error:
    error = _CLASSES.get(code, Error)(reason, message)
    error.code = code
    return error
