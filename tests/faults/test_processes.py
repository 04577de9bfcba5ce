"""Workers and orchestrators that are killed, frozen or doubled."""

import os
import signal

import psutil
import pytest

from db.engine import connect
from tests.rig import toy
from tests.rig.cluster import signal_tree
from tests.rig.command import wait_until


def test_pool_child_killed(cluster, pictures, gate, whole):
    cluster.worker(**gate.environment)
    run = cluster.run(pictures)
    os.kill(gate.reached(), signal.SIGKILL)
    gate.open()
    run.finish()
    whole(cluster.artpose)


def test_whole_worker_killed(cluster, pictures, gate, whole):
    victim = cluster.worker(**gate.environment)
    run = cluster.run(pictures)
    gate.reached()
    signal_tree(victim, "kill")
    wait_until(lambda: "No live worker runs the model" in run.output)
    cluster.worker()
    run.finish()
    whole(cluster.artpose)


def test_orchestrator_killed_and_the_workers_finish_alone(cluster, pictures, gate, whole):
    cluster.worker(**gate.environment)
    run = cluster.run(pictures)
    gate.reached()
    run.kill()
    gate.open()
    wait_until(lambda: cluster.artpose.sql("SELECT bool_and(status = 'done') FROM store.jobs") == [(True,)])
    cluster.run(pictures).finish()
    whole(cluster.artpose)


def test_two_orchestrators_on_one_source(cluster, pictures, whole):
    both = [cluster.run(pictures), cluster.run(pictures)]
    cluster.worker("--processes", 2)
    for run in both:
        assert "60 done" in run.finish()
    whole(cluster.artpose)


def _look_inside(artpose):
    artpose("up", "--no-worker", "--no-flower")
    artpose.engine = connect(artpose("db", "url").stdout.strip())
    return artpose


def test_everything_killed_with_the_local_servers(local_artpose, pictures, gate, whole):
    command = ("run", pictures, "--models", toy.MODEL, "--no-flower", "--no-report")
    local_artpose.start(*command, **gate.environment)
    gate.reached()
    local_artpose.kill_all()
    local_artpose(*command)
    assert not local_artpose.processes()
    whole(_look_inside(local_artpose))


def test_a_local_run_restarts_its_worker_and_servers(local_artpose, pictures, gate, whole):
    run = local_artpose.start("run", pictures, "--models", toy.MODEL, "--no-flower", "--no-report", **gate.environment)
    gate.reached()
    for child in run.children():
        signal_tree(child, "kill")
    gate.open()
    run.finish()
    assert not local_artpose.processes()
    whole(_look_inside(local_artpose))


def test_ctrl_c_leaves_nothing_behind_and_nothing_is_redone(local_artpose, pictures, gate, whole):
    command = ("run", pictures, "--models", toy.MODEL)
    run = local_artpose.start(*command, **gate.environment)
    gate.reached()
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(30) == 130
    assert "type the same command" in run.output and "Traceback" not in run.output
    assert not local_artpose.processes()
    finished = "SELECT image_id, finished_at FROM store.images WHERE status = 'done'"
    before = local_artpose.sql(finished)
    assert 0 < len(before) < 60
    assert local_artpose.sql("SELECT max(attempts) FROM store.queue") == [("0",)]
    local_artpose(*command, "--no-flower", "--no-report")
    assert set(before) < set(local_artpose.sql(finished))
    whole(_look_inside(local_artpose))


def test_workers_end_with_a_killed_command(artpose, pictures, gate):
    run = artpose.start("run", pictures, "--models", toy.MODEL, **gate.environment)
    gate.reached()
    run.kill()
    wait_until(lambda: [process.name() for process in artpose.processes()] == ["valkey-server"])
    artpose("down")
    assert not artpose.processes()


@pytest.mark.slow
def test_frozen_worker_thaws_too_late(cluster, pictures, gate, whole):
    frozen = cluster.worker(**gate.environment)
    run = cluster.run(pictures)
    held = psutil.Process(gate.reached())
    signal_tree(frozen, "suspend")
    cluster.worker()
    run.finish(60)
    gate.open()
    signal_tree(frozen, "resume")
    wait_until(lambda: held in cluster.pool_children() and frozen.output.count("succeeded") == 6)
    whole(cluster.artpose)
