import json
import os
import subprocess
import sys

import psutil

from orchestrator.servers.processes import is_running
from tests.rig.command import ROOT, wait_until

# Forking needs a process without pytest's threads.
COMMAND = """
import sys, time
from pathlib import Path
from orchestrator.servers.children import ChildProcess, Program, spare_processes

sys.is_the_command = True
used, unused = (Program(title, "reporter", ["wave"]) for title in ("used one", "unused one"))
with spare_processes([used, unused], preload=True):
    for name, environment in {"threads": {"OMP_NUM_THREADS": "3"}, "first": {"X": "y"}, "second": {}}.items():
        ChildProcess(used, [name], environment, Path(name)).ensure_running()
    time.sleep(600)
"""
REPORTER = """
import json, os, sys, time
print(json.dumps([hasattr(sys, "is_the_command"), "wave" in sys.modules, sys.argv[1], os.environ.get("X")]), flush=True)
time.sleep(600)
"""


def test_a_spare_serves_once_where_it_can_and_no_child_outlives_a_killed_command(tmp_path):
    (tmp_path / "reporter.py").write_text(REPORTER)
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}

    def report(name):
        wait_until(lambda: (tmp_path / name).exists() and (tmp_path / name).read_text())
        return json.loads((tmp_path / name).read_text())

    with subprocess.Popen([sys.executable, "-c", COMMAND], cwd=tmp_path, env=environment) as command:
        try:
            assert report("threads") == [False, True, "threads", None]
            assert report("first") == [True, True, "first", "y"]
            assert report("second") == [False, True, "second", None]
            children = psutil.Process(command.pid).children()
            assert len(children) == 4
            assert sum(" ".join(child.cmdline()).strip() == "used one" for child in children) == 3
            assert all(child.environ()["PYTHONPATH"] == str(ROOT) for child in children)
        finally:
            command.kill()
    wait_until(lambda: not any(is_running(child.pid) for child in children))
