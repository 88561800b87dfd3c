import io
import os
import re
import signal
import subprocess

import pytest
from crops import RESIDENTS, admitted, crop, everyone, make_site
from harness import BIN, ROOT, eventually, reason_of, refused, sqlite_only
from PIL import Image

SERVING = b"\x08\x01"
LONG_JOB = [crop("generic", shot) for shot in range(128)]


def health(server):
    return server.channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=30)


def test_without_models_it_serves_and_gives_the_remedy(new_server):
    server = new_server().start()
    assert health(server) == SERVING
    assert server.admin.GetServerInfo().problems
    assert any("make build" in line["message"] for line in server.log())
    missing = ("FAILED_PRECONDITION", "MODEL_MISSING")
    assert "make build" in refused(*missing, server.admin.CreateGallery, gallery_id="new")
    remedy = refused(*missing, server.admin.Identify, image=crop("ann"))
    assert server.admin.GetGallery().gallery.problem == remedy


@pytest.mark.parametrize("shared", ["data_dir", "port", "metrics_port"])
@sqlite_only
def test_a_second_server_fails_clearly(site, new_server, shared):
    second = new_server()
    setattr(second, shared, getattr(site, shared))
    last = second.fails_to_start()
    assert last["reason"] == ("DATA_FOLDER_IN_USE" if shared == "data_dir" else "CANNOT_LISTEN")
    assert str(getattr(site, shared)) in last["message"]
    assert admitted(site.admin, RESIDENTS[0]) == RESIDENTS[0]


def test_every_flag_is_a_variable_and_is_documented(new_server):
    usage = subprocess.run([BIN / "lintel-server", "--help"], capture_output=True, text=True).stdout
    manual = (ROOT / "docs/operating.md").read_text()
    for flag in set(re.findall(r"^  --([a-z-]+)", usage, re.MULTILINE)) - {"version"}:
        assert f"Env:LINTEL_{flag.upper().replace('-', '_')})" in usage
        assert f"`--{flag}`" in manual
    assert new_server(env={"LINTEL_WORKERS": "3"}).start().admin.GetServerInfo().workers == 3


def test_every_error_reason_is_documented():
    sources = [path for folder in ("core", "server") for path in (ROOT / folder).rglob("*.cc")]
    error = r'(?:[A-Z][a-z]\w+\(|StatusCode::\w+,)\s*"([A-Z][A-Z_]{5,})",\s*(?:"|fmt::|std::|[a-z])'
    used = {reason for path in sources for reason in re.findall(error, path.read_text())}
    used.discard("COMMIT")  # SQL, in a call that looks like an error's.
    assert len(used) > 40
    assert used - set(re.findall(r"`([A-Z_]+)`", (ROOT / "docs/errors.md").read_text())) == set()


def test_there_is_a_worker_for_each_usable_core(new_server):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        server = new_server().start()
    finally:
        os.sched_setaffinity(0, cores)
    assert server.admin.GetServerInfo().workers == 1


def test_a_stop_finishes_accepted_writes_and_ends_streams(new_server):
    server = new_server("--workers", 1).start()
    make_site(server.admin)
    watch = server.admin.WatchAuditEvents(filter={"gallery_id": "default"})
    next(watch)
    write = server.admin.begin("AddGeneric", gallery_id="site", images=LONG_JOB)
    decoded = 'lintel_stage_duration_seconds_count{stage="decode"}'
    eventually(lambda: server.metrics()[decoded] > len(RESIDENTS))
    server.process.send_signal(signal.SIGTERM)
    assert write.result().images_used == 128
    refused("UNAVAILABLE", "SERVER_STOPPING", list, watch)
    assert server.process.wait(60) == 0
    assert len(server.start().admin.ListGenericSubjects(gallery_id="site").subjects) == 1


def test_a_full_queue_is_unavailable_while_health_and_doors_answer(new_server):
    server = new_server("--workers", 1, "--queue-size", 1).start()
    make_site(server.admin)
    calls = [
        server.admin.begin("AddGeneric", gallery_id="site", images=LONG_JOB) for _ in range(12)
    ]
    assert health(server) == SERVING
    assert admitted(server.admin, RESIDENTS[0]) == RESIDENTS[0]
    outcomes = {(call.code().name, reason_of(call)) for call in calls}
    assert outcomes == {("OK", None), ("UNAVAILABLE", "OVERLOADED")}


def test_work_whose_deadline_has_passed_is_dropped(new_server):
    server = new_server("--workers", 1).start()
    make_site(server.admin)
    # Small to send and slow to decode. Doors go first, so the enrolment waits behind them all.
    slow = io.BytesIO()
    Image.linear_gradient("L").resize((5000, 5000)).save(slow, "PNG")
    doors = [
        server.admin.begin("Identify", gallery_id="site", image=slow.getvalue()) for _ in range(28)
    ]
    eventually(lambda: server.metrics()['lintel_queue_depth{queue="door"}'] > 0)
    late = server.admin.begin(
        "Enroll", 0.3, gallery_id="site", person_id="late", image=crop("late")
    )
    assert late.code().name == "DEADLINE_EXCEEDED"
    assert {door.code().name for door in doors} == {"OK"}
    eventually(
        lambda: any(re.search('(DEADLINE|CANCELLED).*"Enroll"', s) for s in server.metrics())
    )
    assert list(everyone(server.admin)) == RESIDENTS


@sqlite_only
def test_a_request_past_the_size_limit_is_refused(site):
    too_large = {"gallery_id": "site", "image": bytes(32 * 2**20 + 1)}
    assert "32 MiB" in refused(
        "INVALID_ARGUMENT", "IMAGE_TOO_LARGE", site.admin.Identify, **too_large
    )
    assert site.admin.begin("Identify", image=bytes(34 * 2**20)).code().name == "RESOURCE_EXHAUSTED"


def test_metrics_count_what_happened_under_bounded_labels(site):
    admitted(site.admin, RESIDENTS[0])
    admitted(site.admin, "stranger")
    refused("NOT_FOUND", "GALLERY_NOT_FOUND", site.admin.Identify, gallery_id="marker")
    metrics = site.metrics()
    assert {
        'lintel_rpcs_total{code="OK",rpc="Identify"}': 2,
        'lintel_rpcs_total{code="NOT_FOUND",rpc="Identify"}': 1,
        'lintel_rpc_duration_seconds_count{rpc="Identify"}': 2,
        'lintel_decisions_total{decision="MATCH",reason="NONE"}': 1,
        'lintel_decisions_total{decision="NO_MATCH",reason="UNKNOWN_FACE"}': 1,
        'lintel_stage_duration_seconds_count{stage="search"}': 2,
        'lintel_stage_duration_seconds_count{stage="queue"}': len(RESIDENTS) + 3,
        'lintel_stage_duration_seconds_count{stage="commit"}': len(RESIDENTS) + 1,
        'lintel_gallery_people{gallery="site"}': len(RESIDENTS),
        'lintel_gallery_serving{gallery="default"}': 0,
        'lintel_queue_depth{queue="door"}': 0,
    }.items() <= metrics.items()
    assert not [series for series in metrics if "marker" in series or "resident" in series]
    site.admin.DeleteGallery(gallery_id="site", force=True)
    assert not [series for series in site.metrics() if '"site"' in series]
    assert all({"time", "level", "message"} <= line.keys() for line in site.log())
