"""The agent's metrics port, its alerts and its row of the dashboard."""

import json
import re
import socket
import subprocess

import pytest
from door_harness import Doorway
from harness import ROOT, eventually, program
from wire import has_ended

RULES = ROOT / "deploy/prometheus/door_alerts.yml"
RULE_TESTS = ROOT / "deploy/prometheus/door_alerts_test.yml"
DASHBOARD = json.loads((ROOT / "deploy/grafana/lintel.json").read_text())
PANELS = [panel for row in DASHBOARD["panels"] for panel in row.get("panels", [])]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]
pytestmark = pytest.mark.slow


def test_each_alert_fires_when_it_should():
    alerts = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert alerts == set(re.findall(r'alertname="(\w+)"', RULE_TESTS.read_text()))
    subprocess.run([program("promtool"), "test", "rules", RULE_TESTS], check=True)


def test_every_query_parses_and_names_what_the_agent_serves(server, tmp_path):
    rules = [
        {"record": f"panel{n}", "expr": query.replace("$__rate_interval", "1m")}
        for n, query in enumerate(QUERIES)
    ]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "a", "rules": rules}]}))
    subprocess.run([program("promtool"), "check", "rules", tmp_path / "panels.yml"], check=True)

    with Doorway(server, tmp_path, "watched") as door:
        hook = ["--webhook-url", door.relay.url]
        (tmp_path / "secret").write_text("whsec_" + "A" * 32)
        hook += ["--webhook-secret-file", tmp_path / "secret"]
        door.start_camera("mjpeg")
        agent = door.start_agent(*door.flags, *hook, "--camera", door.camera.url, *door.login)
        page = eventually(lambda: agent.page("/metrics"))
    subprocess.run([program("promtool"), "check", "metrics"], input=page, text=True, check=True)
    selectors = re.findall(r"(lintel_\w+)(?:\{(.*?)\})?", RULES.read_text() + " ".join(QUERIES))
    assert len(selectors) > len(QUERIES) > 0
    for metric, matcher in selectors:
        assert re.search(rf"^{metric}\{{.*{matcher.replace('!=', '=')}", page, re.MULTILINE), metric


def test_a_crowd_at_the_metrics_port_is_held_to_32_connections(server, tmp_path):
    with Doorway(server, tmp_path, "crowded") as door:
        agent = door.go_live("mjpeg").agent
        address = "127.0.0.1", agent.port
        crowd = [door.enter_context(socket.create_connection(address)) for _ in range(200)]
        # Connections are accepted in order, so this answer comes after all of the crowd.
        assert agent.page("/livez") == "ok\n"
        assert sum(not has_ended(connection) for connection in crowd) <= 32
