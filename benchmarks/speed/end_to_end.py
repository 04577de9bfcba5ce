"""`artpose run` as a user types it, on a new database."""

import csv
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

# The middle of the run: by its first tenth every process has loaded its model, and by its last some have run dry.
_SUMMARY = """
    WITH middle AS (
        SELECT percentile_disc(0.1) WITHIN GROUP (ORDER BY finished_at) AS first,
               percentile_disc(0.9) WITHIN GROUP (ORDER BY finished_at) AS last
        FROM store.images
    )
    SELECT count(*) FILTER (WHERE status = 'done' AND copy_of IS NULL),
           count(*) FILTER (WHERE finished_at > first AND finished_at <= last)
               / nullif(extract(epoch FROM max(last - first)), 0),
           extract(epoch FROM min(finished_at)), extract(epoch FROM max(finished_at)),
           (SELECT count(*) FROM figures)
    FROM store.images, middle
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    steady_rate: float
    before_first: float
    """Seconds from the command's start to the first stored batch."""
    after_last: float
    figures: int
    largest_process: int
    """Bytes resident."""


def run(folder: Path, count: int, home: Path) -> Timing:
    artpose = [sys.executable, "-m", "orchestrator"]
    environment = {key: value for key, value in os.environ.items() if not key.endswith(("DATABASE_URL", "BROKER_URL"))}
    environment["ARTPOSE_HOME"] = str(home)
    began, largest = time.time(), 0
    command = subprocess.Popen([*artpose, "run", str(folder)], env=environment, stdout=subprocess.DEVNULL)
    while command.poll() is None:
        with suppress(psutil.Error, subprocess.TimeoutExpired):
            largest = max(largest, *(p.memory_info().rss for p in psutil.Process().children(recursive=True)))
            command.wait(1)
    ended = time.time()
    if command.returncode:
        raise SystemExit(f"artpose run ended with {command.returncode}.")
    table = subprocess.check_output([*artpose, "sql", _SUMMARY, "--csv"], env=environment, text=True)
    done, steady, first, last, figures = (float(cell or "nan") for cell in list(csv.reader(table.splitlines()))[1])
    if done != count:
        raise SystemExit(f"artpose run analysed {done:.0f} of {count} pictures.")
    return Timing(ended - began, steady, first - began, ended - last, int(figures), largest)
