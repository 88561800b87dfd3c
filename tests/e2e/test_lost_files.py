"""Files that vanish under a running server, and a store that is not where it can be trusted."""

import shutil
import subprocess
import urllib.error
import urllib.request

import pytest
from crops import RESIDENTS, admitted, crop, everyone
from harness import eventually, refused, sqlite_only

SITE = {"gallery_id": "site"}
ANN = {"person_id": "ann", "image": crop("ann")}
KEY_LOST = 'lintel_chore_failing{chore="key_file"}'
GONE = ("UNAVAILABLE", "STORE_GONE")


def back_up(server):
    return b"".join(part.data for part in server.admin.Backup())


def bar(server, person):
    server.admin.UpdatePerson(**SITE, person={"person_id": person, "valid_until": {"seconds": 1}})


def readiness(server):
    try:
        return urllib.request.urlopen(f"http://127.0.0.1:{server.metrics_port}/readyz").read()
    except urllib.error.HTTPError as error:
        return error.read()


@pytest.mark.parametrize("left", [None, "", "ab" * 32], ids=["removed", "emptied", "replaced"])
def test_without_its_key_file_a_server_says_so_and_takes_no_backup(site, left):
    key_file = site.data_dir / "master.key"
    keys = key_file.read_text()
    key_file.unlink() if left is None else key_file.write_text(left)
    refused("FAILED_PRECONDITION", "KEY_FILE_LOST", back_up, site)
    eventually(lambda: site.metrics().get(KEY_LOST))
    eventually(lambda: any(str(key_file) in line["message"] for line in site.log()))
    assert str(key_file) in site.admin.GetServerInfo().problems[-1]
    bar(site, RESIDENTS[0])
    assert [admitted(site.admin, person) for person in RESIDENTS[:2]] == ["", RESIDENTS[1]]

    key_file.write_text(keys)
    assert back_up(site)
    eventually(lambda: not site.metrics()[KEY_LOST])


def test_a_key_with_no_copy_is_saved_by_rotating_to_a_new_one(site):
    (site.data_dir / "master.key").write_text("5a" * 32 + "\n")
    eventually(lambda: site.metrics().get(KEY_LOST))
    site.admin.RotateKey()
    assert list(everyone(site.restart().admin)) == RESIDENTS


@pytest.mark.parametrize("lost", ["", "lintel.db", "lintel.db-wal", "lintel.db-shm"])
@sqlite_only
def test_a_server_whose_store_is_gone_takes_no_write_and_admits_nobody(site, lost):
    bar(site, RESIDENTS[0])
    (site.data_dir / lost).unlink() if lost else shutil.rmtree(site.data_dir)
    refused(*GONE, site.admin.Enroll, **SITE, **ANN)
    refused(*GONE, admitted, site.admin, RESIDENTS[1])
    assert (readiness(site), site.metrics()["lintel_ready"]) == (b"STORE_GONE\n", 0)
    site.kill()
    if lost.startswith("lintel.db-"):
        # What the log held has been saved, the bar included.
        assert list(everyone(site.start().admin)) == RESIDENTS
        assert [admitted(site.admin, person) for person in RESIDENTS[:2]] == ["", RESIDENTS[1]]


@sqlite_only
def test_an_idle_server_notices_a_moved_folder_and_resumes_when_it_is_back(site, tmp_path):
    site.data_dir.rename(tmp_path / "moved")
    shutil.copytree(tmp_path / "moved", site.data_dir)
    eventually(lambda: not site.metrics()["lintel_ready"])
    eventually(lambda: any("removed or replaced" in line["message"] for line in site.log()))
    shutil.rmtree(site.data_dir)
    (tmp_path / "moved").rename(site.data_dir)
    eventually(lambda: site.metrics()["lintel_ready"])
    site.admin.Enroll(**SITE, **ANN)
    assert admitted(site.restart().admin, "ann") == "ann"


NFS_EVERYWHERE = """
#include <sys/vfs.h>
int statfs(const char* path, struct statfs* about) { about->f_type = 0x6969; return 0; }
"""


@pytest.mark.slow  # Nothing can be preloaded into a sanitized program.
def test_sqlite_is_refused_on_a_network_file_system(new_server, postgres, tmp_path):
    shim = tmp_path / "nfs.so"
    compiler = ["cc", "-shared", "-xc", "-", "-o", shim]
    subprocess.run(compiler, input=NFS_EVERYWHERE, text=True, check=True)
    env = {"LD_PRELOAD": str(shim)}
    server = new_server(env=env)
    last = server.fails_to_start()
    assert last["reason"] == "STORE_ON_NETWORK" and "NFS" in last["message"]
    assert list(server.data_dir.iterdir()) == []
    assert new_server("--store", postgres.new_database(), env=env).launch()
