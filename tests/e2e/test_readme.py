"""The README's commands, run as they stand but for the ports."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BIN, BUILD, ROOT, free_port, photo_set, program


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


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                slugs = [
                    re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings
                ]
                assert anchor in slugs, f"{page.name} links to {file}#{anchor}"
