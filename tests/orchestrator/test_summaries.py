"""What `status` and the Progress page say is going on."""

from dataclasses import replace

from db.work import jobs, status, workers
from db.work.workers import Worker
from orchestrator import summaries
from orchestrator.dispatch.liveness import has_died_here
from orchestrator.dispatch.run_request import RunRequest
from tests.rig import toy
from tests.rig.command import wait_until
from worker.config import machine_id


def said(engine):
    with engine.connect() as connection:
        return " ".join(summaries.status_lines(status.status(connection, has_died_here), None))


def heartbeat(engine, worker):
    with engine.begin() as connection:
        workers.update_heartbeat(connection, worker)


def test_a_run_is_starting_going_held_up_or_stopped(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("ARTPOSE_HOME", str(tmp_path / "home"))
    run = RunRequest([str(toy.write(tmp_path / "pictures", 2))], models=toy.MODEL).queue(engine)
    with workers.announce_start(engine, [run.model_id + 1, None]):
        assert "No live worker" in said(engine)
    with workers.announce_start(engine, [run.model_id]):
        assert "A worker is starting." in said(engine) and "No live worker" not in said(engine)
    wait_until(lambda: "No live worker" in said(engine), 5)

    worker = Worker("w", "images@here", "here", 1, run.model_id, 4)
    heartbeat(engine, worker)
    assert "being read" in said(engine)
    heartbeat(engine, replace(worker, cause="source", trouble="The share is gone."))
    assert "held up. The share is gone." in said(engine)


def test_corpus_jobs_are_under_way_only_while_a_worker_takes_them(engine):
    with engine.begin() as connection:
        jobs.add(connection, "artpose.analyse", {})
    assert "no live worker takes them" in said(engine) and "under way" not in said(engine)
    heartbeat(engine, Worker("w", "corpus@here", "here", 1, None, 4))
    assert "under way" in said(engine)
    no_such_pid = 2**22 + 1
    heartbeat(engine, Worker("w", "corpus@here", machine_id(), no_such_pid, None, 4))
    assert "under way" not in said(engine)
