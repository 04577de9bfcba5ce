"""Run the real model over a large folder, and print the memory at each tenth of the run.

python -m benchmarks.memory FOLDER

It runs on the home that ARTPOSE_HOME names, which should be new.
"""

import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil

from benchmarks.cli import artpose_command


def sample() -> tuple[int, int]:
    """Return the resident bytes of our largest descendant, and the bytes of all with shared pages counted once."""
    largest = total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            memory = child.memory_full_info()
            largest = max(largest, memory.rss)
            total += memory.pss
    return largest, total


def main(folder: str) -> None:
    started = time.perf_counter()
    run = subprocess.Popen(artpose_command("run", folder))
    samples = []
    while run.poll() is None:
        samples.append(sample())
        with suppress(subprocess.TimeoutExpired):
            run.wait(3)
    print(f"\n{time.perf_counter() - started:.0f} s, status {run.returncode}")
    print("tenth  largest process  all processes (GB)")
    for tenth, rows in enumerate(np.array_split(np.array(samples) / 1e9, 10), 1):
        largest, total = rows.max(0, initial=0)
        print(f"{tenth:5}{largest:17.2f}{total:15.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
