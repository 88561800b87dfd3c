"""The package as a user gets it: installed by pip, away from the checkout, and by its guide."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import venv

import pytest
from checkout_client import PACKAGE_FOLDER
from crops import RESIDENTS, crop
from harness import ROOT, photo_set

pytestmark = pytest.mark.slow
WHEELS = ROOT / ".deps/wheels"
GUIDE = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S))
MAIN_JOB = """
import importlib.util, pathlib, sys
import lintel

assert lintel.__file__.startswith(sys.prefix) and not importlib.util.find_spec("numpy")
assert not importlib.util.find_spec("grpc_tools")
client = lintel.Client(sys.argv[1], token=sys.argv[2], gallery="site")
with client.watch_audit_events() as events, client.identify_stream() as stream:
    client.enroll("alice", pathlib.Path("alice.pgm").read_bytes(), cards=["12"])
    print(next(events).person_id, client.identify("door.pgm").person_id)
    print(stream.send("door.pgm", end_of_approach=True).person_id)
print(bool(client.identify("stranger.pgm")), len(list(client.list_people(page_size=5))))
"""


def run(*command, check=True, **variables):
    """With neither the checkout's package nor a registry in reach."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(WHEELS)} | variables
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0 or not check, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of what the package is made from, without what git ignores."""
    if not WHEELS.is_dir():
        pytest.skip("the wheels are absent: run tools/setup/deps.sh test")
    folder = tmp_path_factory.mktemp("clone")
    for name in "client/python", "proto":
        shutil.copytree(ROOT / name, folder / name)
    for name in "LICENSE", ".gitignore":
        shutil.copy(ROOT / name, folder)
    git = "git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "The package")
    run(*git, "clean", "-dfx")
    assert not (folder / "client/python/lintel/v1").exists()
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    flags = "--no-deps", "--no-build-isolation", "-w", folder
    run(sys.executable, "-m", "pip", "wheel", *flags, clone / "client/python")
    return folder / "lintel-2.0.0-py3-none-any.whl"


def install(folder, *requirements):
    """Gives the Python of a new environment that has only these."""
    venv.create(folder, symlinks=True)
    python = folder / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *requirements)
    return python


def does_the_main_job(python, site, folder):
    for name, image in (
        ("alice", crop("alice")),
        ("door", crop("alice", "door")),
        ("stranger", crop("stranger")),
    ):
        (folder / f"{name}.pgm").write_bytes(image)
    printed = run(python, "-c", MAIN_JOB, site.address, site.admin.token)
    return printed.split() == ["alice", "alice", "alice", "False", str(len(RESIDENTS) + 1)]


def test_the_wheel_works_on_the_oldest_libraries_that_it_allows(wheel, site, tmp_path):
    project = tomllib.loads((PACKAGE_FOLDER / "pyproject.toml").read_text())["project"]
    # Later Pythons have no builds of those versions, and get the newest.
    floors = [
        requirement.replace(">=", "==") + '; python_version < "3.12"'
        for requirement in project["dependencies"]
    ]
    assert does_the_main_job(install(tmp_path / "env", wheel, *floors), site, tmp_path)


def test_it_installs_from_git(clone, site, tmp_path):
    python = install(tmp_path / "env", f"git+file://{clone}#subdirectory=client/python")
    assert does_the_main_job(python, site, tmp_path)


def test_the_guide_runs(new_server, tmp_path):
    photos, server = photo_set("webcam"), new_server("guide", models=True).start()
    (tmp_path / "data").symlink_to(server.data_dir)
    for name, person, number in ("alice", "0002", 0), ("door", "0002", 5), ("bob", "0010", 0):
        shutil.copy(photos[person][number], tmp_path / f"{name}.jpg")
    # The door's timeout is lifted for slow machines.
    program = GUIDE.replace("50051", str(server.port)).replace("timeout=2", "timeout=120")
    assert run(sys.executable, "-c", program, PYTHONPATH=str(PACKAGE_FOLDER)).splitlines() == [
        "Open for alice",
        "Card and face: MATCH",
        "From an array: alice",
        "The stream opens for alice",
        "People: ['alice', 'visitor-7']",
        "Not enrolled: FACE_ALREADY_ENROLLED",
        "Suspended: bob",
        f"A restore needs key {server.admin.GetServerInfo().key_id}",
    ]


def test_mypy_passes_the_guide_and_finds_a_users_mistakes(wheel, tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", "installed", wheel)
    mistakes = [
        "client.identify(pixels)",
        "lintel.Frame(pixels, 'gbr')",
        "client.identify('door.jpg').person",
        "client.get_person('alice').name",
        "client.create_person('a', valid_until='2030-01-01')",
    ]
    (tmp_path / "program.py").write_text(GUIDE + "\n".join(mistakes))
    # mypy takes what is on PYTHONPATH for installed, and so asks for py.typed.
    mypy = sys.executable, "-m", "mypy", "--strict", "program.py"
    report = run(*mypy, check=False, PYTHONPATH=str(tmp_path / "installed"))
    first = GUIDE.count("\n") + 1
    lines = [int(line) for line in re.findall(r":(\d+): error", report)]
    assert lines == list(range(first, first + len(mistakes))), report
