import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from harness import BIN, BUILD, MODELS, ROOT, Server, photo_set

OUTSIDE = ROOT / "tests/deploy/outside"


def run(*command, code=0):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def models():
    if not any(MODELS.glob("face-reidentification-*.bin")):
        pytest.skip("the models are absent: run `make build` online, or with LINTEL_ASSETS set")


def test_an_installed_tree_serves_an_outside_project_after_a_move(models, tmp_path):
    frames = next(iter(photo_set("webcam").values()))
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "installed")
    prefix = (tmp_path / "installed").rename(tmp_path / "moved here")
    assert {path.name for path in (prefix / "include").iterdir()} == {"lintel"}
    assert (prefix / "share/lintel/proto/lintel/v1/face_service.proto").is_file()
    assert (prefix / "share/lintel/licences/openvino/LICENSE").is_file()
    run(prefix / "bin/lintel-eval", "--version")

    run("cmake", "-S", OUTSIDE, "-B", tmp_path / "door", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "door")

    class Installed(Server):
        def command(self):
            return [prefix / "bin/lintel-server", *super().command()[1:]]

    server = Installed(tmp_path / "server").start()
    try:
        server.admin.Enroll(person_id="member", image=frames[0])
        assert (
            run(tmp_path / "door/door", server.address, server.token_file, frames[1]) == "member\n"
        )
        maps = Path(f"/proc/{server.process.pid}/maps").read_text()
        loaded = set(re.findall(r"/.*/lib(?:openvino|tbb|hwloc).*", maps))
        assert loaded == {str(library) for library in (prefix / "lib/lintel").iterdir()}
    finally:
        server.close()


@pytest.mark.parametrize("name", ["lintel", "lintel-door", "lintel-eval", "lintel-server"])
def test_no_built_program_seeks_libraries_in_the_current_folder(name):
    paths = re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", run("readelf", "--dynamic", BIN / name))
    assert paths == ([] if name in ("lintel", "lintel-door") else ["$ORIGIN/../lib/lintel"])


@pytest.mark.parametrize("name", ["lintel", "lintel-door", "lintel-eval", "lintel-server"])
def test_only_the_agent_links_ffmpeg(name):
    assert ("libavcodec" in run("ldd", BIN / name)) == (name == "lintel-door")


def test_as_a_subproject_it_needs_none_of_the_servers_dependencies(tmp_path):
    """tools/package/check_fetch.sh goes on to build and run it."""
    hidden = ("Lintel", "OpenCV", "OpenVINO", "Eigen3", "CLI11", "spdlog", "GTest")
    run(
        *("cmake", "-S", OUTSIDE, "-B", tmp_path, f"-DFETCHCONTENT_SOURCE_DIR_LINTEL={ROOT}"),
        *(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in hidden),
    )
    targets = run("cmake", "--build", tmp_path, "--target", "help")
    assert "lintel_client" in targets
    assert "lintel-server" not in targets


@pytest.mark.parametrize(
    "name",
    [
        "yunet.json",
        "espressif-mbf.bin",
        "face-reidentification-retail-0095.bin",
        "minifasnet-v2.xml",
        "minifasnet-v1se.receipt",
    ],
)
def test_a_package_is_refused_without_a_model_file(models, tmp_path, name):
    copy = shutil.copytree(MODELS, tmp_path / "models")
    check = ("cmake", f"-Dmanifests={ROOT / 'models'}", f"-Dmodels={copy}")
    check += ("-P", ROOT / "cmake/RequireModels.cmake")
    run(*check)
    (copy / name).write_bytes((copy / name).read_bytes()[:99])
    run(*check, code=1)
    (copy / name).unlink()
    assert name in run(*check, code=1)


def test_a_pods_data_folder_outlives_it_so_that_a_rollback_is_noticed():
    replicas = next(yaml.safe_load_all((ROOT / "deploy/kubernetes/lintel.yaml").read_text()))
    (container,) = replicas["spec"]["template"]["spec"]["containers"]
    mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
    (folder,) = re.findall(r"LINTEL_DATA_DIR=(\S+)", (ROOT / "Dockerfile").read_text())
    claims = [claim["metadata"]["name"] for claim in replicas["spec"]["volumeClaimTemplates"]]
    assert mounts[folder] in claims


@pytest.mark.parametrize(
    "file",
    [
        "Dockerfile",
        "deploy/compose.yaml",
        "deploy/door/Dockerfile",
        "deploy/kubernetes/lintel.yaml",
        "deploy/systemd/lintel.env",
    ],
)
def test_every_variable_that_is_set_is_one_that_a_program_reads(file):
    def variables(text):
        return set(re.findall(r"LINTEL_[A-Z_]+", text))

    helps = [run(BIN / name, "--help") for name in ("lintel", "lintel-door", "lintel-server")]
    used = variables((ROOT / file).read_text()) - {"LINTEL_ASSETS", "LINTEL_TESTS"}
    assert set() < used <= variables("".join(helps))
