"""Live cameras on loopback: ffmpeg behind a real RTSP server, and MJPEG over HTTP."""

import base64
import contextlib
import itertools
import json
import signal
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import eventually, free_port, program
from pictures import encoded
from walk_ups import FPS, Sensor, corridor, raw_input

USER, PASSWORD = "viewer", "s3cr@t#w0rd"
ENCODERS = {
    "h264": ["libx264"],
    "h265": ["libx265", "-x265-params", "log-level=none:pools=none"],
}


class Scene:
    """What is before the camera at each moment. Frames that are sent late show their own time."""

    def __init__(self, backdrop=None):
        self.backdrop, self.films = backdrop or corridor(), []
        self.sensor, self.stuck = Sensor(self.backdrop.size), None

    def play(self, frames):
        """Returns when the film begins, on time.time()."""
        self.films = [*self.films[-2:], (time.time(), frames)]
        return self.films[-1][0]

    def leave(self):
        self.play([])

    def at(self, moment):
        for start, frames in reversed(self.films):
            if start <= moment:
                number = int((moment - start) * FPS)
                return frames[number] if number < len(frames) else self.backdrop
        return self.backdrop

    def frames(self):
        start = time.time()
        for number in itertools.count():
            due = start + number / FPS
            time.sleep(max(0, due - time.time()))
            yield self.stuck or self.sensor.capture(self.at(due), number)


class RtspServer:
    def __init__(self, folder):
        self.port, self.process = free_port(), None
        self.config, self.log = folder / "mediamtx.yml", folder / "mediamtx.log"
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ]
        off = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False)
        rtsp = {"rtspAddress": f"127.0.0.1:{self.port}", "rtspTransports": ["tcp"]}
        paths = {"all_others": {}}
        self.config.write_text(
            json.dumps(off | rtsp | {"authInternalUsers": users, "paths": paths})
        )

    def start(self):
        with self.log.open("w") as log:
            command = [program("mediamtx"), self.config]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.config.parent)
        eventually(lambda: "[RTSP]" in self.log.read_text())
        return self

    def url(self, path):
        return f"rtsp://127.0.0.1:{self.port}/{path}"

    def kill(self):
        self.process.kill()
        self.process.wait()


class RtspCamera:
    def __init__(self, folder, scene, codec="h264"):
        self.scene, self.codec, self.server = scene, codec, RtspServer(folder)
        self.url = self.server.url("door")

    def start(self):
        self.server.start()
        command = [program("ffmpeg"), "-v", "fatal", *raw_input(self.scene.backdrop.size)]
        command += ["-probesize", "32", "-i", "-", "-c:v", *ENCODERS[self.codec], "-threads", "1"]
        command += ["-preset", "ultrafast", "-tune", "zerolatency", "-g", str(FPS), "-crf", "23"]
        command += ["-pix_fmt", "yuv420p", "-f", "rtsp", "-rtsp_transport", "tcp", self.url]
        self.encoder = subprocess.Popen(command, stdin=subprocess.PIPE)
        self.feeder = threading.Thread(target=self.feed, args=[self.encoder.stdin], daemon=True)
        self.feeder.start()
        eventually(lambda: "is publishing" in self.server.log.read_text())
        return self

    def feed(self, pipe):
        with contextlib.suppress(BrokenPipeError), pipe:
            for frame in self.scene.frames():
                pipe.write(frame.tobytes())

    def freeze(self):
        self.server.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.server.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.server.kill()
        self.encoder.kill()
        self.encoder.wait()
        self.feeder.join()


class MjpegCamera:
    def __init__(self, scene):
        self.scene, self.port, self.flowing = scene, free_port(), threading.Event()
        self.url = f"http://127.0.0.1:{self.port}/video"

    def start(self):
        camera = self
        login = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with contextlib.suppress(ConnectionError):
                    camera.flowing.wait()
                    self.stream() if self.headers["Authorization"] == login else self.refuse()

            def refuse(self):
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.end_headers()

            def stream(self):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                for frame in camera.scene.frames():
                    camera.flowing.wait()
                    if self.server is not camera.server:
                        return
                    jpeg = encoded(frame, "JPEG", quality=85)
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    self.wfile.write(head.encode() + b"\r\n\r\n" + jpeg + b"\r\n")

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()
        self.thaw()
        return self

    def freeze(self):
        self.flowing.clear()

    def thaw(self):
        self.flowing.set()

    def kill(self):
        server, self.server = self.server, None
        self.thaw()
        if server:
            server.shutdown()
            server.server_close()


class UsbCamera:
    """A V4L2 device that exists only for a program which is started with `environment`."""

    device = "/dev/video-imitation"

    def __init__(self, folder):
        self.file, library = folder / "usb.yuyv", folder / "usb_camera.so"
        source = Path(__file__).with_name("usb_camera.c")
        subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
        self.environment = {
            "LD_PRELOAD": str(library),
            "USB_CAMERA": self.device,
            "USB_PICTURE": str(self.file),
        }

    def show(self, picture):
        command = [program("ffmpeg"), "-v", "error", *raw_input(picture.size), "-i", "-"]
        command += ["-f", "rawvideo", "-pix_fmt", "yuyv422", draft := self.file.with_suffix(".new")]
        subprocess.run(command, input=picture.tobytes(), check=True)
        draft.replace(self.file)

    def unplug(self):
        self.file.unlink()
