"""`artpose run` as a user types it, on a new database."""

import csv
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import psutil

_SUMMARY = """
    SELECT count(*) FILTER (WHERE status = 'done' AND copy_of IS NULL), extract(epoch FROM max(finished_at)),
           (SELECT count(*) FROM figures)
    FROM store.images
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    before_first: float
    """Seconds from the command's start until a worker reads the first picture."""
    after_last: float
    """Seconds after the last is stored."""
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
    done, last, figures = map(float, list(csv.reader(table.splitlines()))[1])
    if done != count:
        raise SystemExit(f"artpose run analysed {done:.0f} of {count} pictures.")
    reading = next(line for line in (home / "logs" / "images.log").read_text().splitlines() if " Reading " in line)
    first = datetime.fromisoformat(reading[:23]).timestamp()
    return Timing(ended - began, first - began, ended - last, int(figures), largest)
