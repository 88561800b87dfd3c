"""Runs clang-tidy on a configured build's own sources, skipping those unchanged since they passed.

Usage: tidy.py BUILD_DIR [PART_OF_A_PATH ...]
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PASSED = Path.home() / ".cache/lintel/clang-tidy"


def fingerprint(entry: dict[str, str]) -> str:
    """A hash of all that the verdict depends on, the same wherever the checkout lies."""
    command = shlex.split(entry["command"])
    del command[command.index("-o") : command.index("-o") + 2]
    source = subprocess.run(
        [*command, "-E", "-C", "-P"], cwd=entry["directory"], check=True, capture_output=True
    ).stdout
    inputs = source + entry["command"].encode() + (ROOT / ".clang-tidy").read_bytes()
    return hashlib.sha256(inputs.replace(bytes(ROOT), b"")).hexdigest()


def check(build: Path, entry: dict[str, str]) -> bool:
    stamp = PASSED / fingerprint(entry)
    if stamp.exists():
        return True
    result = subprocess.run(
        [
            "clang-tidy-19",
            "--quiet",
            f"-p={build}",
            f"--config-file={ROOT / '.clang-tidy'}",
            entry["file"],
        ],
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main(build: Path, parts: list[str]) -> int:
    entries = [
        entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if not entry["file"].endswith(".pb.cc")
        and (not parts or any(part in entry["file"] for part in parts))
    ]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda entry: check(build, entry), entries))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} sources are clean")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
