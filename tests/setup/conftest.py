import os
import subprocess
import sys
from pathlib import Path

import pytest

SETUP = Path(__file__).resolve().parents[2] / "tools" / "setup"


@pytest.fixture
def run_script(tmp_path):
    """Runs a set-up script with tmp_path/assets as its offline folder, and pip with no index."""

    def run(script, *arguments, **environment):
        isolated = {"LINTEL_ASSETS": tmp_path / "assets", "PIP_NO_INDEX": "1", "no_proxy": "*"}
        return subprocess.run(
            [sys.executable, SETUP / script, *arguments],
            env={**os.environ, **isolated, **environment},
            capture_output=True,
            text=True,
            check=False,
        )

    return run
