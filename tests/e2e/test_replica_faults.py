"""Three replicas on a primary and a synchronous standby, through seeded faults."""

import collections
import contextlib
import functools
import os
import random
import signal
import time

import grpc
import pytest
from crops import answers, everyone, make_site
from harness import eventually
from history import BARS, OUTAGES, History
from postgres import Cable, Cluster
from replica_set import settle, start_together

pytestmark = pytest.mark.slow

FAULTS = int(os.environ.get("LINTEL_FAULTS", "10"))
SEED = int(os.environ.get("LINTEL_SEED", "1"))
STALENESS = 1


@pytest.fixture
def cluster():
    with contextlib.closing(Cluster()) as started:
        yield started


@pytest.fixture
def new_replicas(cluster, new_server, tmp_path):
    """Each replica has a cable of its own to each of the cluster's servers."""
    cables = [[Cable(node.port) for node in cluster.nodes] for _ in range(3)]

    def start(staleness):
        common = ("--key-file", tmp_path / "shared.key", "--max-staleness-seconds", staleness)
        for own in cables:
            new_server("--store", cluster.url([cable.port for cable in own]), *common).cables = own
        servers = start_together(new_server.made)
        make_site(servers[0].admin)
        settle(servers)
        return servers

    yield start
    for server in new_server.made:
        server.kill()
    for own in cables:
        for cable in own:
            cable.close()


@contextlib.contextmanager
def replica_killed(server):
    server.kill()
    yield
    server.start()


@contextlib.contextmanager
def replica_paused(server):
    server.process.send_signal(signal.SIGSTOP)
    yield
    server.process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def link_cut(server):
    for cable in server.cables:
        cable.cut = True
    yield
    for cable in server.cables:
        cable.mend()


@contextlib.contextmanager
def notifications_lost(server):
    for cable in server.cables:
        cable.deaf = True
    yield
    for cable in server.cables:
        cable.deaf = False


@contextlib.contextmanager
def database_killed(role, cluster, _history):
    node = getattr(cluster, role)
    node.crash()
    yield
    node.start()


def database_paused(role, cluster, _history):
    return getattr(cluster, role).paused()


@contextlib.contextmanager
def switchover(fence, cluster, history):
    cluster.switch_over(fence)
    history.make_progress()
    yield
    cluster.spare.crash()


REPLICA_FAULTS = {
    fault.__name__: fault
    for fault in (replica_killed, replica_paused, link_cut, notifications_lost)
}
DATABASE_FAULTS = {
    f"{fault.__name__} ({variant})": functools.partial(fault, variant)
    for fault, variants in [
        (database_killed, ("primary", "standby")),
        (database_paused, ("primary", "standby")),
        (switchover, (*Cluster.FENCES, "crashed", "unfenced")),
    ]
    for variant in variants
}


def schedule(rng):
    """FAULTS faults, in rounds of one or two. Each kind comes up before any is repeated."""

    def shuffled(names):
        while True:
            yield from rng.sample(sorted(names), len(names))

    of_replica, of_database, left = shuffled(REPLICA_FAULTS), shuffled(DATABASE_FAULTS), FAULTS
    while left:
        sources = rng.choice([[of_replica], [of_database], [of_replica, of_database]])[:left]
        left -= len(sources)
        yield [next(source) for source in sources]


def patiently(question, *arguments):
    """Waits out a moment of staleness, which a busy machine can cause."""

    def ask():
        try:
            return [question(*arguments)]
        except grpc.RpcError as error:
            assert error.code() in OUTAGES, error

    return eventually(ask, seconds=60)[0]


def test_nobody_is_admitted_late_and_no_write_is_lost(cluster, new_replicas):
    servers, rng, counts = new_replicas(STALENESS), random.Random(SEED), collections.Counter()
    with contextlib.closing(History(servers, STALENESS, SEED)) as history:
        history.make_progress()
        for names in schedule(rng):
            counts.update(names)
            print(f"{counts.total()}: {' and '.join(names)}", flush=True)
            with contextlib.ExitStack() as faults:
                for name in names:
                    if name in REPLICA_FAULTS:
                        faults.enter_context(REPLICA_FAULTS[name](rng.choice(servers)))
                    else:
                        faults.enter_context(DATABASE_FAULTS[name](cluster, history))
                # Now and then past the 5 s for which a silent replica keeps the write lock.
                time.sleep(rng.choice([0.2, 1.5, 2, 2.5, 3, 6]))
            history.make_progress()
            assert history.late_admissions() == history.reused_revisions() == []
            # Every replica comes back unaided, and none takes the store for a restored one.
            for server in servers:
                assert patiently(history.lost_writes, server) == []
    assert history.late_admissions() == history.reused_revisions() == []
    settle(servers)
    for server in servers[1:]:
        for question in everyone, answers:
            assert patiently(question, server.admin) == patiently(question, servers[0].admin)

    # A door that never opens, or is never tried, would pass all of the above.
    for bar in BARS:
        tries = [answer for answer in history.answers if answer[0].bar == bar]
        assert any(admitted for _, _, admitted in tries)
        assert any(history.is_overdue(subject, sent) for subject, sent, _ in tries)
    unheard = sum(cable.lost_notifications for server in servers for cable in server.cables)
    print(f"{dict(counts)}\n{unheard} lost notifications, {history.summary()}")


def test_the_model_notices_a_late_admission_and_a_lost_write(new_replicas):
    servers = new_replicas(staleness=600)
    with contextlib.closing(History(servers, STALENESS, SEED)) as history:
        history.make_progress()
        with link_cut(servers[0]):
            eventually(history.late_admissions)
    assert patiently(history.lost_writes, servers[1]) == []
    barred = next(s for s in history.barred[::-1] if s.states == {"SUSPENDED"})
    servers[1].admin.ResumePerson(gallery_id="site", person_id=barred.name)
    assert patiently(history.lost_writes, servers[1]) == [barred.name]
