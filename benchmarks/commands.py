"""How long users wait for each command: `python -m benchmarks.commands small|large`.

Small is ten paintings. Large is 103,250 works with 250,000 perturbed poses, which have real figures' masks and
embeddings. Memory is that of the command's largest process.
"""

import csv
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from sqlalchemy import text

from artpose.evaluation.truth import read_truth
from benchmarks.real_poses import DATA
from orchestrator.session import database

ARTPOSE = [sys.executable, "-m", "orchestrator"]
WRISTS = "SELECT count(*), avg(y) FROM keypoints WHERE joint = 'left_wrist'"
CHARACTERS = DATA / "annunciations" / "labels.csv"


def report(command: str, note: str = "", repeats: int = 1, **environment: str) -> None:
    """Print a row of the table: the median of the command's times."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as output:
            began = time.perf_counter()
            arguments = [*ARTPOSE, *shlex.split(command)]
            process = subprocess.Popen(arguments, stdout=output, stderr=output, env=os.environ | environment)
            _, status, usage = os.wait4(process.pid, 0)
            times.append(time.perf_counter() - began)
            output.seek(0)
            failure = f" FAILED: {output.read().decode()[-300:]}" if status else ""
    row(f"`{command[:44]}`{note and ', '}{note}", sorted(times)[repeats // 2], f"{usage.ru_maxrss >> 10} MB{failure}")


def row(what: str, seconds: float, memory: str = "") -> None:
    print(f"| {what} | {seconds:.2f} | {memory} |", flush=True)


def report_serving() -> None:
    began = time.perf_counter()
    with subprocess.Popen([*ARTPOSE, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as explorer:
        address = next(word for line in explorer.stdout for word in line.split() if word.startswith("http://"))
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).read()
        row("`serve`, to its first page", time.perf_counter() - began)
        explorer.terminate()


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
    # In a process of its own, whose memory would otherwise count for every command.
    subprocess.run([sys.executable, "-m", "benchmarks.appearances"], check=True)
    return "benchmark"


def write_table(engine, file: str, query: str) -> None:
    with engine.connect() as connection, Path(file).open("w", newline="") as table:
        rows = connection.execute(text(query))
        csv.writer(table).writerows([rows.keys(), *rows])


def main(size: str) -> None:
    report("--help", repeats=5)
    collection = {"small": begin_small, "large": begin_large}[size]()
    some = "--where 'artist=Artist 0'" if size == "large" else ""
    report("status", "servers down")
    with database() as engine:
        works = "SELECT file, 'Painter ' || artwork_id % 2000 AS artist, 'c. 1650' AS date FROM artworks"
        write_table(engine, "works.csv", works)
        write_table(engine, "genders.csv", "SELECT DISTINCT file, 0 AS person, 'female' AS gender FROM artworks")
        with engine.connect() as connection:
            figure = connection.scalar(
                text("SELECT figure_id FROM keypoints GROUP BY 1 ORDER BY count(*) DESC LIMIT 1")
            )
        for command in ("status", "db url", "db migrate", f'sql "{WRISTS}"'):
            report(command, repeats=5)
        for command in (
            "retry",
            f"similar {figure}",
            "borrowed",
            "analyse",
            "report",
            f"characters train {shlex.quote(str(CHARACTERS))} --name saints",
            "characters score saints",
            "characters explain saints",
            "characters list",
            "characters remove saints",
            *(f"export {kind} out.{kind}" for kind in ("csv", "parquet", "coco", "openpose")),
            *(f"export {kind} {kind} {some}" for kind in ("crops", "overlays")),
            "db backup backup",
        ):
            report(command)
        report_serving()
        report("db restore backup", ARTPOSE_HOME=str(Path("restored").absolute()))
        for command in (
            f"catalogue works.csv --collection {collection}",
            "import labels genders.csv",
            f"remove {collection} --yes",
            "import coco out.coco",
            "import openpose out.openpose --collection skeletons",
        ):
            report(command)
    if size == "small":
        for command in (
            f"characters evaluate {shlex.quote(str(CHARACTERS))}",
            "gallery drawn",
            "evaluate drawn",
            "train tuned --labels drawn",
            "up",
            "ingest drawn",
            "down",
        ):
            report(command)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"ARTPOSE_HOME": str(Path(scratch, "home")), "PYTHONPATH": str(Path(__file__).parents[1])}
        os.chdir(scratch)
        main(sys.argv[1])
