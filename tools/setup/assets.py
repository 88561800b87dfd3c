"""What the set-up scripts share: the offline folder, and files that appear whole or not at all."""

import hashlib
import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def assets_folder() -> Path:
    """The folder that stands in for the internet. A relative name starts at the checkout."""
    return (CHECKOUT / (os.environ.get("LINTEL_ASSETS") or "../shared")).resolve()


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def install(path: Path, content: bytes) -> None:
    """Writes the file unless it is already right. An interruption leaves the old one."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(path)
