"""Runs the built lintel-door against a real server, with a relay that notes each unlock."""

import contextlib
import os
import signal
import subprocess
import urllib.error
import urllib.parse
import urllib.request

from cameras import PASSWORD, USER, MjpegCamera, RtspCamera, Scene
from harness import BIN, eventually, free_port
from peers import Relay


class Lock(Relay):
    """A relay that is told for whom it opens, and answers with `status`."""

    status = 200

    def __init__(self):
        super().__init__(lambda _: (self.status, b""))

    @property
    def unlock_url(self):
        return self.url + "/open?for={person}"

    @property
    def people(self):
        return [urllib.parse.unquote(target.partition("=")[2]) for target in self.targets]


class Agent:
    def __init__(self, log_file, *flags, env=None):
        self.log_file, self.port = log_file, free_port()
        command = [BIN / "lintel-door", *flags, "--metrics-listen", f"127.0.0.1:{self.port}"]
        with log_file.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=os.environ | (env or {})
            )

    def log(self):
        return self.log_file.read_text()

    def page(self, path):
        """Its body, whatever the status. Empty until the agent listens."""
        assert self.process.poll() is None, self.log()
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=10) as page:
                return page.read().decode()
        except urllib.error.HTTPError as error:
            assert error.code == 503
            return error.read().decode()
        except urllib.error.URLError:
            return ""

    def metric(self, name, *labels):
        """The sum of lintel_door_<name> over the series that have all these label values."""
        lines = [line.rsplit(" ", 1) for line in self.page("/metrics").splitlines()]
        return sum(
            float(value)
            for series, value in lines
            if series.startswith(f"lintel_door_{name}{{")
            and all(f'"{label}"' in series for label in labels)
        )

    def await_ready(self, seconds=30):
        with contextlib.suppress(AssertionError):
            eventually(lambda: self.page("/readyz") == "ok\n", seconds)
            return self
        raise AssertionError(self.log())

    def await_down(self, part):
        eventually(lambda: f"{part} is down" in self.page("/readyz"), 10)
        assert self.metric("up", part) == 0 and self.page("/livez") == "ok\n"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        if self.process.returncode == -signal.SIGKILL:
            return
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
        assert self.process.wait(20) == 0, self.log()


class Doorway(contextlib.ExitStack):
    """A door with a token of its own. Leaving it stops whatever it started."""

    def __init__(self, server, folder, name, gallery="default"):
        super().__init__()
        self.server, self.folder, self.name = server, folder, name
        self.relay = self.enter_context(Lock())
        self.token_file, self.password_file = folder / f"{name}.token", folder / "camera.password"
        self.token_file.write_text(server.new_token(name, "DOOR").token + "\n")
        self.password_file.write_text(PASSWORD + "\n")
        self.flags = ["--server", server.address, "--token-file", self.token_file]
        self.flags += ["--unlock-url", self.relay.unlock_url]
        self.flags += ["--gallery", gallery] * (gallery != "default")
        self.login = ["--camera-username", USER, "--camera-password-file", self.password_file]

    def set_rules(self, **rules):
        self.server.admin.UpdateDoors(names=[self.name], rules=rules)

    def run(self, *words):
        command = [BIN / "lintel-door", *self.flags, *words]
        return subprocess.run(command, capture_output=True, text=True, cwd=self.folder, timeout=300)

    def start_agent(self, *flags, env=None):
        self.agent = Agent(self.folder / f"{self.name}.log", *flags, env=env)
        self.callback(self.agent.close)
        return self.agent

    def start_camera(self, kind, backdrop=None):
        """`kind` is h264, h265 or mjpeg."""
        self.scene = Scene(backdrop)
        mjpeg = kind == "mjpeg"
        self.camera = (
            MjpegCamera(self.scene) if mjpeg else RtspCamera(self.folder, self.scene, kind)
        )
        self.callback(self.camera.start().kill)

    def go_live(self, kind, *flags, backdrop=None):
        self.start_camera(kind, backdrop)
        self.start_agent(
            *self.flags, "--camera", self.camera.url, *self.login, *flags
        ).await_ready()
        return self
