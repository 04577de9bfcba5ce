"""Processes that are killed for lack of memory.

The toy model plays the kernel: it raises the count of kills in a stand-in for /proc/vmstat, and then kills itself.
"""

from artpose.settings import Settings
from db.engine import plain_url
from orchestrator.dispatch import limits
from orchestrator.dispatch.run_request import RunRequest
from orchestrator.dispatch.runs import wait_for_run
from tests.rig import toy
from tests.rig.command import ROOT, Artpose


def test_memory_is_named_as_the_cause_and_the_pool_shrinks(engine, pictures, whole, tmp_path, monkeypatch, capsys):
    (pictures / "0009b.png").write_bytes(toy.picture(1000, toy.CRASH))
    (tmp_path / "vmstat").write_text("oom_kill 7\n")
    monkeypatch.setattr(limits, "PROC", tmp_path)
    monkeypatch.setenv("TOY_VMSTAT", str(tmp_path / "vmstat"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("ARTPOSE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ARTPOSE_DATABASE_URL", plain_url(engine))
    monkeypatch.setenv("ARTPOSE_PROCESSES", "2")

    run = RunRequest([str(pictures)], models=toy.MODEL).queue(engine)
    wait_for_run(engine, run, with_flower=False, with_report=False)

    printed = capsys.readouterr()
    assert "for lack of memory; going on with 1 of its 2 processes." in printed.err
    assert "1 failed, out of memory: 0009b.png" in printed.out
    artpose = Artpose(Settings().home, engine)
    whole(artpose, failed=["0009b.png"])
    ((error,),) = artpose.sql("SELECT error FROM artworks WHERE status = 'failed'")
    assert "lack of memory" in error and "crashed" not in error
