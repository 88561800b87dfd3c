import functools
import hashlib
import http.server
import json
import pickle
import threading
from pathlib import Path

import pytest
from assets import assets_folder
from minifasnet import read_weights

WEIGHTS = b"the right weights"
MANIFESTS = Path(__file__).resolve().parents[2] / "models"


@pytest.fixture
def hub(tmp_path):
    """The address of a loopback server that has /right and /wrong."""
    folder = tmp_path / "hub"
    folder.mkdir()
    (folder / "right").write_bytes(WEIGHTS)
    (folder / "wrong").write_bytes(b"<html>Please sign in</html>")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def get_model(tmp_path, run_script):
    def run(*urls):
        file = {"name": "m.onnx", "sha256": hashlib.sha256(WEIGHTS).hexdigest(), "urls": urls}
        (tmp_path / "m.json").write_text(json.dumps({"files": [file]}))
        result = run_script("get_models.py", tmp_path / "out", "--manifests", tmp_path)
        assert result.returncode == 0, result.stderr
        return result

    return run


def put_offline(tmp_path, name, content):
    (tmp_path / "assets/models").mkdir(parents=True, exist_ok=True)
    (tmp_path / "assets/models" / name).write_bytes(content)


def test_prefers_the_offline_folder(tmp_path, get_model, hub):
    put_offline(tmp_path, "m.onnx", WEIGHTS)
    assert get_model(f"{hub}/right").stdout == ""
    assert (tmp_path / "out/m.onnx").read_bytes() == WEIGHTS
    assert (tmp_path / "out/m.json").read_bytes() == (tmp_path / "m.json").read_bytes()


def test_tries_each_source_until_the_hash_is_right(tmp_path, get_model, hub):
    put_offline(tmp_path, "m.onnx", b"damaged")
    assert get_model(f"{hub}/absent", f"{hub}/wrong", f"{hub}/right").stderr == ""
    assert (tmp_path / "out/m.onnx").read_bytes() == WEIGHTS


def test_never_installs_a_wrong_hash_and_gives_the_remedy(tmp_path, get_model, hub):
    said = get_model(f"{hub}/absent", f"{hub}/wrong").stderr
    for part in ("Model m is not installed", "404", "wrong SHA-256", "LINTEL_ASSETS"):
        assert part in said
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["m.json"]


def test_downloads_again_only_what_is_damaged(tmp_path, get_model, hub):
    assert "Downloading" in get_model(f"{hub}/right").stdout
    assert get_model(f"{hub}/right").stdout == ""
    (tmp_path / "out/m.onnx").write_bytes(b"damaged")
    get_model(f"{hub}/right")
    assert (tmp_path / "out/m.onnx").read_bytes() == WEIGHTS


def test_converts_liveness_weights_once_and_mends_the_result(tmp_path, run_script):
    manifest = json.loads((MANIFESTS / "minifasnet-v1se.json").read_text())
    manifest["files"][0]["urls"] = []
    weights = assets_folder() / "models" / manifest["files"][0]["name"]
    if not weights.is_file():
        pytest.skip(f"{weights} is absent: set LINTEL_ASSETS to a folder that has it")
    put_offline(tmp_path, weights.name, weights.read_bytes())
    (tmp_path / "live.json").write_text(json.dumps(manifest))
    graph = tmp_path / "out/live.bin"

    def convert():
        result = run_script("get_models.py", graph.parent, "--manifests", tmp_path)
        assert result.returncode == 0, result.stderr
        return graph.stat().st_mtime_ns, hashlib.sha256(graph.read_bytes()).hexdigest()

    written, digest = convert()
    assert digest in (tmp_path / "out/live.receipt").read_text()
    assert convert() == (written, digest)
    graph.write_bytes(b"damaged")
    assert convert()[1] == digest


def test_weights_cannot_call_functions(tmp_path):
    class Caller:
        def __reduce__(self):
            return (len, ("harmless",))

    (tmp_path / "w.pth").write_bytes(pickle.dumps(Caller()))
    with pytest.raises(pickle.UnpicklingError, match=r"builtins\.len"):
        read_weights(tmp_path / "w.pth")
