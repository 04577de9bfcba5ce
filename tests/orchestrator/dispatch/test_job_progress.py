from db.work.jobs import Job
from db.work.workers import Worker
from orchestrator.dispatch import progress
from orchestrator.dispatch.feeder import Round


def test_only_the_worker_that_holds_the_job_is_shown(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LINE_INTERVAL_SECONDS", -1)
    workers = [
        Worker("other", "corpus@host", "host", 1, None, 1, job_done=1, job_total=2),
        Worker("own", "corpus@host", "host", 2, None, 1, job_done=640, job_total=5000),
    ]
    with progress.JobProgress("Scoring", "figures") as shown:
        for holder in (None, "own"):
            job = Job(1, "artpose.score_characters", "pending", None, None, None, holder)
            shown.update(Round(workers=workers, pending_jobs=[job]))
    assert capsys.readouterr().err.strip() == "640 of 5,000 figures"
