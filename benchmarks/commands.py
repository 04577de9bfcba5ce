"""How long users wait for each command: `python -m benchmarks.commands small|large`.

Small is ten paintings. Large is 103,250 works with 250,000 perturbed poses, without masks or embeddings.
"""

import csv
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sqlalchemy import text

from artpose.evaluation.truth import read_truth
from benchmarks.real_poses import DATA
from orchestrator.session import database

WRISTS = "SELECT count(*), avg(y) FROM keypoints WHERE joint = 'left_wrist'"


def report(command: str, note: str = "", repeats: int = 1) -> None:
    """Print a row of the table: the median of the command's times."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", "orchestrator", *shlex.split(command)], capture_output=True)
        times.append(time.perf_counter() - began)
    failure = f" FAILED: {done.stderr.decode()[-300:]}" if done.returncode else ""
    print(f"| `{command[:44]}`{note and ', '}{note} | {sorted(times)[repeats // 2]:.2f}{failure} |", flush=True)


def begin_small() -> str:
    paintings, folder = DATA / "paintings", Path("ten")
    folder.mkdir()
    peopled = [truth.file for truth in read_truth(paintings / "labels.json") if truth.placed.any()]
    for file in peopled[:: len(peopled) // 10][:10]:
        shutil.copy(paintings / "images" / file, folder)
    report("run ten", "new home")
    report("run ten", "nothing new")
    return "ten"


def begin_large() -> str:
    from benchmarks.corpus import build

    with database() as engine:
        build(engine)
    return "benchmark"


def main(size: str) -> None:
    report("--help", repeats=5)
    collection = {"small": begin_small, "large": begin_large}[size]()
    report("status", "servers down")
    with database() as engine:
        with engine.connect() as connection, Path("works.csv").open("w", newline="") as file:
            works = connection.execute(text("SELECT file, 'Painter ' || artwork_id % 2000, 'c. 1650' FROM artworks"))
            csv.writer(file).writerows([("file", "artist", "date"), *works])
            figure = connection.scalar(
                text("SELECT figure_id FROM keypoints GROUP BY 1 ORDER BY count(*) DESC LIMIT 1")
            )
        for command in ("status", "db url", f'sql "{WRISTS}"'):
            report(command, repeats=5)
        for command in (
            "retry",
            f"similar {figure}",
            "borrowed",
            "analyse",
            "report",
            "export csv csv",
            "export parquet parquet",
            "export coco coco.json",
            "db backup backup",
            f"catalogue works.csv --collection {collection}",
            f"remove {collection} --yes",
            "import coco coco.json",
        ):
            report(command)
    if size == "small":
        for command in ("gallery drawn", "evaluate drawn", "characters list", "up", "ingest drawn", "down"):
            report(command)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"ARTPOSE_HOME": str(Path(scratch, "home")), "PYTHONPATH": str(Path(__file__).parents[1])}
        os.chdir(scratch)
        main(sys.argv[1])
