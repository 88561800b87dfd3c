"""Reading files within a size limit, and writing them atomically."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lintel.errors import InvalidArgumentError

FilePath = str | os.PathLike[str]


def read_file(path: FilePath, max_bytes: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        # Cut short, since a whole image in base64 may have been taken for a path.
        raise InvalidArgumentError("CANNOT_READ", f"Cannot read {path!s:.500}: {why}.") from None
    if len(data) > max_bytes:
        raise InvalidArgumentError(
            "CANNOT_READ", f"Cannot read {path}: it is over the limit of {max_bytes} bytes."
        )
    return data


@contextmanager
def atomic_file(path: FilePath) -> Iterator[BinaryIO]:
    """A temporary file that only its owner can read. It replaces `path` if the block succeeds."""
    target = Path(path)
    try:
        # Renaming onto /dev/stdout would replace the link itself.
        if target.is_symlink() or (target.exists() and not target.is_file()):
            raise InvalidArgumentError(
                "FILE_ERROR", f"{target} is a folder, link or device. Name a plain file."
            )
        descriptor, partial = tempfile.mkstemp(prefix=f"{target.name}.partial-", dir=target.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(partial).replace(target)
        finally:
            Path(partial).unlink(missing_ok=True)
        _sync_folder(target.parent)
    except OSError as error:
        message = f"Cannot write {target}: {error.strerror}."
        raise InvalidArgumentError("FILE_ERROR", message) from error


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
