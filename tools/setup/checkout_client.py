"""Import this before `lintel`, to get this checkout's package with messages from its protos."""

import sys
from pathlib import Path

PACKAGE_FOLDER = Path(__file__).resolve().parents[2] / "client/python"

sys.path.insert(0, str(PACKAGE_FOLDER))
from generate import generate  # noqa: E402

generate()
