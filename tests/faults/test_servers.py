"""Redis, Postgres and the source, when they fail."""

import os
import subprocess
from contextlib import ExitStack, suppress

import pytest

from db.engine import connect
from tests.rig import toy
from tests.rig.cluster import taken_away
from tests.rig.command import Artpose, wait_until

FAULTS = {
    "redis flushed": lambda cluster: cluster.redis().flushall(),
    "redis restarted": lambda cluster: cluster.restart(cluster.valkey),
    "postgres restarted": lambda cluster: cluster.restart(cluster.postgres),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_server_fault(cluster, pictures, gate, whole, fault):
    cluster.worker(**gate.environment)
    run = cluster.run(pictures)
    gate.reached()
    FAULTS[fault](cluster)
    gate.open()
    run.finish()
    whole(cluster.artpose)


def test_every_message_delivered_twice(cluster, pictures, whole):
    with cluster.doubling_messages() as doubled:
        worker = cluster.worker("--processes", 2)
        cluster.run(pictures).finish()
    assert len(doubled) > 15 and "already taken" in worker.output
    whole(cluster.artpose)


def test_source_gone_for_a_while(cluster, pictures, gate, whole):
    cluster.worker(**gate.environment)
    run = cluster.run(pictures)
    gate.reached()
    with taken_away(pictures):
        gate.open()
        wait_until(lambda: "is waiting" in run.output)
        assert str(pictures) in cluster.artpose("status").stdout
        assert cluster.artpose("worker", "--check", check=False).returncode
    run.finish()
    whole(cluster.artpose)


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
def test_disk_full(tmp_path, pictures, gate, whole):
    disk = tmp_path / "disk"
    disk.mkdir()
    with ExitStack() as stack:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=150m", "tmpfs", disk], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", disk])
        artpose = Artpose(disk / "home")
        stack.callback(artpose.kill_all)
        run = artpose.start("run", pictures, "--models", toy.MODEL, "--no-flower", "--no-report", **gate.environment)
        gate.reached()
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while filler.write(bytes(4096)):
                pass
        gate.open()
        wait_until(lambda: "No space left" in run.output)
        (disk / "filler").unlink()
        run.finish()
        artpose("up", "--no-worker", "--no-flower")
        artpose.engine = connect(artpose("db", "url").stdout.strip())
        whole(artpose)
