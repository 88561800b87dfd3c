import contextlib
import itertools
import json
import re
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import grpc
import pytest
from crops import RESIDENTS, admitted, crop, make_site
from harness import ROOT, eventually, free_port, program

pytestmark = pytest.mark.slow
RULES = ROOT / "deploy/prometheus/alerts.yml"
RULE_TESTS = ROOT / "deploy/prometheus/alerts_test.yml"
DASHBOARD = json.loads((ROOT / "deploy/grafana/lintel.json").read_text())


@contextlib.contextmanager
def prometheus(server, folder):
    """Runs the shipped configuration, faster and against `server`. Gives a caller of its API."""
    config = (RULES.parent / "prometheus.yml").read_text()
    for shipped, here in {
        "15s": "200ms",
        "alerts.yml": str(RULES),
        "https": "http",  # As on any loopback address.
        "/etc/lintel-ca": str(server.data_dir / "tls"),
        "lintel:9464": f"127.0.0.1:{server.metrics_port}",
    }.items():
        assert shipped in config
        config = config.replace(shipped, here)
    (folder / "prometheus.yml").write_text(config)
    address = f"127.0.0.1:{free_port()}"

    def api(path, **fields):
        url = f"http://{address}/api/v1/{path}?{urllib.parse.urlencode(fields)}"
        with urllib.request.urlopen(url, timeout=30) as reply:
            return json.load(reply)["data"]

    def scraping():
        assert process.poll() is None
        with contextlib.suppress(urllib.error.URLError):
            return api("query", query="up == 1")["result"]

    command = [program("prometheus"), f"--web.listen-address={address}", "--log.level=error"]
    command += [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/series"]
    with subprocess.Popen(command) as process:
        try:
            eventually(scraping, seconds=60)
            yield api
        finally:
            process.terminate()


def check_names(api, query):
    """Every metric, label and label value that the query names must exist."""
    selectors = re.findall(r"\b(lintel_\w+|up|ALERTS)\b(?:\{(.*?)\})?", query)
    assert selectors, query
    labels = set()
    for metric, matchers in selectors:
        series = api("series", **{"match[]": metric})
        assert series, f"{metric} in {query}"
        labels.update(*series)
        for label, values in re.findall(r'(\w+)[=!]~?=?"(.*?)"', matchers):
            known = {one.get(label, "") for one in series} - {""}
            if label == "code":  # A rare code has no series until it occurs.
                known |= set(grpc.StatusCode.__members__)
            for value in values.split("|"):
                assert any(re.fullmatch(value, one) for one in known), f"{value} in {query}"
    for grouping in re.findall(r"by \((.*?)\)", query):
        assert set(grouping.split(", ")) <= labels, query


def test_every_query_fits_a_loaded_server(new_server, tmp_path):
    # It has no models, so the gallery "default" does not serve.
    server = new_server("--tls-name", "lintel").start()
    ca = (server.data_dir / "tls/ca.crt").read_bytes()
    server.admin.channel = server.connect(grpc.ssl_channel_credentials(ca))
    make_site(server.admin)
    visitors = itertools.cycle([*RESIDENTS, "stranger"])

    panels = [
        target["expr"].replace("$instance", ".*").replace("$__rate_interval", "1m")
        for panel in DASHBOARD["panels"]
        for target in panel["targets"]
    ]
    with prometheus(server, tmp_path) as api:

        def load_and_look():
            for visitor in itertools.islice(visitors, 26):
                admitted(server.admin, visitor)
            return all(api("query", query=query)["result"] for query in panels)

        server.admin.Verify(gallery_id="site", person_id=RESIDENTS[0], image=crop(RESIDENTS[0]))
        eventually(load_and_look)
        rules = [rule["query"] for group in api("rules")["groups"] for rule in group["rules"]]
        assert len(rules) == RULES.read_text().count("- alert:")
        for query in [*panels, *rules]:
            api("query", query=query)
            check_names(api, query)
        variable = DASHBOARD["templating"]["list"][1]["query"]
        metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable).groups()
        assert api(f"label/{label}/values", **{"match[]": metric})

        def alerts():
            labels = [alert["labels"] for alert in api("alerts")["alerts"]]
            return [(each["alertname"], each.get("gallery")) for each in labels]

        # A scrape that caught a call in the queue leaves an alert pending until the next.
        eventually(lambda: alerts() == [("LintelGalleryNotServing", "default")])


def test_each_alert_fires_when_it_should():
    for alert in re.findall(r"alert: (\w+)", RULES.read_text()):
        assert f'alertname="{alert}"' in RULE_TESTS.read_text()
    subprocess.run([program("promtool"), "test", "rules", RULE_TESTS], check=True)
