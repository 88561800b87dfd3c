"""Several servers on one PostgreSQL."""

import shutil
from concurrent.futures import ThreadPoolExecutor

from harness import eventually


def start_together(servers):
    """Starts them at once on a new database. Each gets the admin token that one of them makes."""
    with ThreadPoolExecutor(len(servers)) as pool:
        list(pool.map(lambda server: server.launch_on_free_ports(), servers))
    (first,) = [server for server in servers if server.token_file.exists()]
    for server in servers:
        if server is not first:
            shutil.copy(first.token_file, server.token_file)
        server.attach()
        eventually(lambda server=server: server.metrics()["lintel_revision"] == 2)
    return servers


def ready(server):
    return server.readiness() == "ok"


def settle(servers):
    eventually(lambda: all(map(ready, servers)))
    eventually(lambda: len({server.metrics()["lintel_revision"] for server in servers}) == 1)
