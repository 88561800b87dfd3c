"""Starts Debian's Chromium with a fake camera, for the console's tests and its benchmark."""

import subprocess
from pathlib import Path

from playwright.sync_api import Browser, Playwright


def launch(playwright: Playwright, face: Path, folder: Path) -> Browser:
    """Its camera shows this photo. It knows one name, desk.test: 127.0.0.1, but not secure."""
    film = folder / "camera.y4m"
    convert = "ffmpeg", "-v", "error", "-y", "-r", "5", "-i", face, "-pix_fmt", "yuv420p", film
    subprocess.run(convert, check=True)
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
        "--host-resolver-rules=MAP desk.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
    ]
    return playwright.chromium.launch(executable_path="/usr/bin/chromium", args=flags)
