"""The manual's commands, run as they stand but for the addresses, and its links."""

import itertools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cameras import PASSWORD, RtspCamera, Scene
from guide_reader import Reader, pattern_of, steps_of
from harness import BIN, BUILD, ROOT, free_port, photo_set, program
from peers import Relay
from walk_ups import nobody, standing

# In the README's order, since each goes on from the one before.
GUIDES = [
    ROOT / path
    for path in dict.fromkeys(
        re.findall(r"docs/guides/[\w-]+\.md", (ROOT / "README.md").read_text())
    )
]
SOURCE_FOLDERS = [
    "client",
    "core",
    "deploy",
    "docs",
    "examples",
    "proto",
    "server",
    "tests",
    "tools",
]
MOST_BLOCKS_NOT_RUN = 4


def run_shell_lines(server, text):
    """In a folder that has the photos which the manual names. Gives what they print."""
    here, photos = server.data_dir.parent, photo_set("webcam")
    (here / "build").symlink_to(BIN.parent)
    for name, photo in [
        ("alice", photos["0002"][0]),
        ("bob", photos["0010"][0]),
        ("door", photos["0002"][5]),
    ]:
        shutil.copy(photo, here / f"{name}.jpg")
    ports = {"50051": server.port, "8480": server.http_port, "9464": server.metrics_port}
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    script = re.sub("|".join(ports), lambda port: str(ports[port[0]]), script)
    path = f"{Path(program('grpcurl')).parent}:{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=here,
        env=os.environ | {"PATH": path, "LINTEL_SERVER_ADDRESS": server.address},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_curl_does_the_main_job(models, new_server):
    server = new_server(models=True, http=True).start()
    printed = run_shell_lines(server, (ROOT / "docs/http.md").read_text())
    enrolled, *decisions, found, exported = map(json.loads, printed.splitlines()[:6])
    assert enrolled["created"]
    assert [(d["decision"], d["personId"]) for d in decisions] == [("DECISION_MATCH", "alice")] * 3
    assert found["people"][0]["labels"] == exported["person"]["labels"] == {"site": "north"}


def test_the_shell_lines_work(models, new_server):
    section = (ROOT / "README.md").read_text().split("## Your own photos")[1].split("\n## ")[0]
    printed = run_shell_lines(new_server(models=True, http=True).start(), section)
    for expected in [
        "MATCH alice",
        "lintel.v1.AdminService",
        '"status": "SERVING"',
        '"decision": "DECISION_MATCH"',
        'lintel_decisions_total{decision="MATCH",reason="NONE"} 2',
    ]:
        assert expected in printed
    assert re.findall(r'"person_?[iI]d": "(.*)"', printed) == ["alice", "alice", "bob"]


@pytest.mark.slow
@pytest.mark.parametrize("with_models", [True, False])
def test_the_demo_admits_members_and_no_stranger(request, tmp_path, with_models):
    photo_set("orl")
    env = os.environ | {
        "LINTEL_BUILD": str(BUILD),
        "LINTEL_DEMO_DIR": str(tmp_path),
        "LINTEL_LISTEN": f"127.0.0.1:{free_port()}",
        "LINTEL_HTTP_LISTEN": f"127.0.0.1:{free_port()}",
        "LINTEL_METRICS_LISTEN": f"127.0.0.1:{free_port()}",
    }
    if with_models:
        request.getfixturevalue("models")
    else:
        env["LINTEL_MODELS_DIR"] = str(tmp_path / "none")
    demo = ROOT / "tools/demo/demo.sh"
    try:
        shown = subprocess.run([demo], env=env, capture_output=True, text=True, check=True).stdout
    finally:
        stopped = subprocess.run([demo, "stop"], env=env, capture_output=True, text=True).stdout
    members, strangers = map(int, re.search(r"Admitted: (\d+) .* and (\d+) of", shown).groups())
    assert members >= (18 if with_models else 5) and strangers == 0
    assert ("uses LBP" in shown) != with_models
    assert (
        re.findall(r"The lock (OPENS|stays SHUT)", shown) == ["OPENS", "stays SHUT"] * with_models
    )
    assert f"console is at http://{env['LINTEL_HTTP_LISTEN']}/" in shown and "Stopped" in stopped


def lay_out_photos(folder):
    """Those that the guides name."""
    people = photo_set("webcam")
    for name, photo in {
        "badge": people["0002"][0],
        "photos/007": people["0002"][0],
        "frames/007": people["0002"][5],
        "photos/012": people["0010"][0],
        "frames/012": people["0010"][1],
        "frames/019": people["0004"][0],
        "frames/019-later": people["0004"][1],
        "guest": people["0008"][0],
        "frames/guest": people["0008"][1],
    }.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(photo, folder / f"{name}.jpg")


def test_the_guides_work_one_after_another(models, tmp_path):
    lay_out_photos(tmp_path)
    (tmp_path / "front-camera.password").write_text(PASSWORD + "\n")
    scene = Scene()
    # The reader comes to the door again and again, so a busy machine gets another chance.
    scene.play((standing([tmp_path / "frames/007.jpg"], 4) + nobody(3)) * 100)
    camera, address = RtspCamera(tmp_path, scene), f"127.0.0.1:{free_port()}"
    env = {name: value for name, value in os.environ.items() if not name.startswith("LINTEL_")} | {
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "TZ": "UTC",
        "STATE_DIRECTORY": str(tmp_path),
        "LINTEL_LISTEN": address,
        "LINTEL_SERVER_ADDRESS": address,
        "LINTEL_METRICS_LISTEN": f"127.0.0.1:{free_port()}",
        "LINTEL_DOOR_METRICS_LISTEN": f"127.0.0.1:{free_port()}",
    }
    with Relay(lambda _: (200, b'{"id": 0, "output": false, "was_on": false}')) as shelly:
        stand_ins = {
            "127.0.0.1:50051": address,
            "127.0.0.1:8480": f"127.0.0.1:{free_port()}",
            "rtsp://192.0.2.20:554/stream1": camera.url,
            "http://192.0.2.30": shelly.url,
        }
        with Reader(tmp_path, env, stand_ins) as reader:
            first_door, *others = GUIDES
            camera.start()
            try:
                reader.follow(first_door.read_text())
            finally:
                camera.kill()
            unlocks = [target for target in shelly.targets if "Switch.Set" in target]
            assert len(unlocks) >= 2, "one for the check's pulse, and one for the reader"
            for guide in others:
                reader.follow(guide.read_text())


def test_every_guide_is_run_and_little_of_it_is_left_out():
    assert sorted(GUIDES) == sorted((ROOT / "docs/guides").iterdir())
    kinds = {guide.name: [step.kind for step in steps_of(guide.read_text())] for guide in GUIDES}
    assert [name for name in kinds if "run" not in kinds[name]] == []
    assert sum(found.count("not run") for found in kinds.values()) <= MOST_BLOCKS_NOT_RUN


@pytest.mark.parametrize(
    ("shown", "printed", "agree"),
    [
        ("score=0.876  at 2027-03-02T08:15:04Z", "score=0.901 at 2031-01-01T00:00:00Z", True),
        ("2 enrolled.", "1 enrolled.", False),
        ("Enrolled 007.", "Enrolled 007.\nA warning.", False),
        ("MATCH 007\n…", "MATCH 007\n  Score\n  Event", True),
        ("MATCH 007\n…", "NO MATCH 007\n  Score", False),
    ],
)
def test_only_what_varies_may_differ_from_a_guide(shown, printed, agree):
    assert bool(pattern_of(shown).fullmatch(printed)) == agree


def files_named(*patterns):
    found = [path for pattern in patterns for path in ROOT.glob(pattern)]
    for folder, pattern in itertools.product(SOURCE_FOLDERS, patterns):
        found += (ROOT / folder).rglob(pattern)
    return found


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_link_leads_somewhere_and_every_page_is_linked():
    broken, linked = [], set()
    for page in files_named("*.md"):
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = (page.parent / file).resolve() if file else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.relative_to(ROOT)}: {file}#{anchor}")
            if file:
                linked.add(target)
    assert not broken, "\n".join(broken)
    assert set((ROOT / "docs").rglob("*.md")) - linked == set()


def test_the_pages_that_the_sources_name_exist():
    sources = files_named("*.cc", "*.h", "*.proto", "*.py", "*.sh", "*.yaml", "*.ts", "*.tsx")
    named = {page for path in sources for page in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert len(named) > 5
    assert [page for page in named if not (ROOT / page).exists()] == []
