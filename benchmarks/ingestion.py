"""Register an archive shaped like Painter by Numbers, then run over it again, through the real command.

python benchmarks/ingestion.py [--works 103250 1000000]
"""

import argparse
import csv
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

DATES = ["{}", "{}.0", "c.{}", "", "ca. {}–99"]
HEADER = "artist,date,genre,pixelsx,pixelsy,size_bytes,source,style,title,artist_group,in_train,new_filename"

# Stands in for the workers, whose speed is another benchmark's subject.
FINISH = """
    TRUNCATE store.queue;
    UPDATE store.images SET status = 'done', sha256 = sha256(int8send(image_id)), width = 1600, height = 1200,
        model_id = (SELECT model_id FROM store.runs), finished_at = now();
    UPDATE store.runs SET finished_at = now()
"""


def download(folder, works):
    """Registering reads no member's bytes, so a few stand for each picture. Returns how long only reading it takes."""
    chance = random.Random(0)
    with (
        zipfile.ZipFile(folder / "train.zip", "w") as train,
        zipfile.ZipFile(folder / "test.zip", "w") as test,
        zipfile.ZipFile(folder / "replacements_for_corrupted_files.zip", "w") as replacements,
        (folder / "all_data_info.csv").open("w", encoding="utf-8", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(HEADER.split(","))
        for place, number in enumerate(chance.sample(range(works), works)):
            in_train = chance.random() < 0.77
            name = f"{'train' if in_train else 'test'}/{number}.jpg"
            (train if in_train else test).writestr(name, b"\xff\xd8\xff%d" % number)
            if place < 10:
                replacements.writestr(name, b"\xff\xd8\xff mended")
            date = chance.choice(DATES).format(chance.randrange(1300, 2000))
            sizes = (f"{chance.randrange(400, 900_000)}.0" for _ in range(3))
            artist, title = f"Peintre Numéro {chance.randrange(2300)}", f"Portrait of a Lady, No. {number}"
            style = f"Style {chance.randrange(135)}"
            table.writerow(
                [artist, date, "portrait", *sizes, "wikiart", style, title, "train", in_train, f"{number}.jpg"]
            )

    start = time.perf_counter()
    for path in folder.glob("*.zip"):
        zipfile.ZipFile(path).close()
    with (folder / "all_data_info.csv").open(encoding="utf-8", newline="") as file:
        assert sum(1 for _ in csv.DictReader(file)) == works
    return time.perf_counter() - start


def server_memory(home):
    """The memory of the local Postgres, its shared pages counted once."""
    with suppress(OSError, StopIteration, ValueError, psutil.Error):
        server = psutil.Process(int(next(home.glob("*/postmaster.pid")).read_text().split()[0]))
        return sum(each.memory_full_info().pss for each in (server, *server.children()))
    return 0


def artpose(home, *arguments):
    """The command's output, seconds, and the peak megabytes of itself and of Postgres."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ARTPOSE_")}
    command = [sys.executable, "-m", "orchestrator", *map(str, arguments)]
    start, server, ticks = time.perf_counter(), 0, itertools.count()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, env=environment | {"ARTPOSE_HOME": str(home)}, stdout=output)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if next(ticks) % 20 == 0:
                server = max(server, server_memory(home))
            time.sleep(0.05)
        seconds, process.returncode = time.perf_counter() - start, ended[1]
        assert process.returncode == 0
        output.seek(0)
        return output.read(), seconds, ended[2].ru_maxrss / 1024, server / 2**20


def measure(works):
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch, "home"), Path(scratch, "painter-by-numbers")
        folder.mkdir()
        with ProcessPoolExecutor(1) as apart:  # A child inherits its parent's peak memory.
            floor = apart.submit(download, folder, works).result()
        source = (folder, "--catalogue", folder / "all_data_info.csv")
        artpose(home, "sql", "SELECT 1")
        first = artpose(home, "ingest", *source)
        assert f"describes {works:,} pictures" in first[0]
        artpose(home, "sql", "--write", FINISH)
        second = artpose(home, "run", *source, "--no-flower")
        assert artpose(home, "sql", "--csv", "SELECT count(*) FROM store.runs")[0].split() == ["count", "1"]

    print(f"{works:,} works. Only reading the zips' lists and the CSV takes {floor:.1f} s.")
    for name, (_, seconds, own, server) in {"ingest": first, "run again": second}.items():
        print(
            f"  {name:<10}{seconds:6.1f} s, {seconds / floor:4.1f} times that, {seconds / works * 1e6:4.0f} µs a work;"
            f" {own:5.0f} MB, and {server:4.0f} MB in Postgres",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--works", type=int, nargs="+", default=[103_250, 1_000_000])
    for works in parser.parse_args().works:
        measure(works)
