"""Runs the built `lintel` command as a user would."""

import json
import os
import subprocess

from harness import BIN, photo_set


def failures(report):
    """Of an import."""
    return [(failure["where"], failure["reason"]) for failure in report["failures"]]


def people():
    """Each person's webcam frames."""
    return list(photo_set("webcam").values())


class Lintel:
    """Calling it runs the command, asserts its exit code and returns the finished process."""

    def __init__(self, server, folder, gallery=""):
        self.folder = folder
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("LINTEL_")} | {
            "LINTEL_SERVER_ADDRESS": server.address,
            "LINTEL_TOKEN_FILE": str(server.token_file),
            "LINTEL_GALLERY": gallery,
            "TZ": "Etc/GMT-2",  # Two hours east of Greenwich.
        }

    def start(self, *args, env=None, **streams):
        return subprocess.Popen(
            [BIN / "lintel", *args],
            env=self.env | (env or {}),
            cwd=self.folder,
            encoding="utf-8",
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            | streams,
        )

    def __call__(self, *args, code=0, **options):
        with self.start(*args, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=120)
            finally:
                process.kill()
        assert process.returncode == code, f"{stdout}\n{stderr}"
        return subprocess.CompletedProcess(args, code, stdout, stderr)

    def lines(self, *args, **options):
        return [json.loads(line) for line in self("--json", *args, **options).stdout.splitlines()]

    def json(self, *args, **options):
        [reply] = self.lines(*args, **options)
        return reply

    def reason(self, *args, **options):
        """Of an error that the command must end in."""
        return self.json(*args, code=2, **options)["error"]["reason"]

    def person(self, person_id):
        return self.json("person", "get", "--", person_id)["person"]
