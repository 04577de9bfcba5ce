"""The system without the nets: small images through real Celery, Redis and Postgres, with a trivial model.

python -m benchmarks.soak rate      artpose against one task for each image
python -m benchmarks.soak faults    a random fault every 30 s; nothing may be lost or doubled
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
from sqlalchemy.exc import OperationalError

from benchmarks import plain_loop
from tests.rig import toy
from tests.rig.cluster import Cluster, signal_tree
from tests.rig.command import wait_until

CORES = len(psutil.Process().cpu_affinity())
BATCH = "256"
PENDING = "SELECT count(*) FROM store.images WHERE status = 'pending'"


def archive(folder, count):
    with zipfile.ZipFile(folder / f"{count}.zip", "w") as file:
        for number in range(count):
            file.writestr(f"{number:07}.png", toy.picture(number))
    return folder / f"{count}.zip"


def drained_rate(cluster):
    """Images a second, from the first result to the last."""
    while cluster.artpose.sql(PENDING) != [(0,)]:
        time.sleep(2)
    query = "SELECT count(*) / extract(epoch FROM max(finished_at) - min(finished_at)) FROM store.images"
    return float(cluster.artpose.sql(query)[0][0])


def verify(cluster, count):
    """Each picture is done, with just the figures that its number calls for."""
    query = """
        SELECT count(*) FILTER (WHERE status = 'done'), count(*) FILTER (WHERE figures < wanted),
               count(*) FILTER (WHERE figures > wanted)
        FROM (SELECT status, left(file, 7)::int % 3 AS wanted, count(figure_id) AS figures
              FROM artworks LEFT JOIN figures USING (artwork_id) GROUP BY artwork_id, 1, 2) each
    """
    ((done, lost, doubled),) = cluster.artpose.sql(query)
    print(f"  {done:,} of {count:,} done; {lost} with figures lost, {doubled} with figures doubled")
    assert (done, lost, doubled) == (count, 0, 0)


def rate(folder, count):
    with Cluster(folder / "artpose") as cluster:
        cluster.artpose("ingest", archive(folder, count), "--models", toy.MODEL)
        cluster.worker("--queue", "images", "--processes", CORES, TOY_BATCH=BATCH)
        ours = drained_rate(cluster)
        print(f"artpose: {ours:,.0f} images a second")
        verify(cluster, count)
    with Cluster(folder / "plain") as cluster:
        cluster.artpose("ingest", archive(folder, count // 10), "--models", toy.MODEL)
        plain_loop.app.conf.broker_url = cluster.valkey.url
        for row in cluster.artpose.sql("""
            SELECT image_id, artwork_id, kind, address, member, (SELECT model_id FROM store.runs)
            FROM store.images JOIN store.artworks USING (image_id) JOIN store.sources USING (source_id)
        """):
            plain_loop.one.delay(*row)
        celery = [sys.executable, "-m", "celery", "-A", "benchmarks.plain_loop", "-b", cluster.valkey.url, "worker"]
        subprocess.Popen(
            [*celery, f"-c{CORES}"], env=cluster.artpose.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        plain = drained_rate(cluster)
        print(f"one task for each image, all queued beforehand: {plain:,.0f} images a second")
        verify(cluster, count // 10)
    print(f"ratio: {ours / plain:.1f}, on {CORES} cores")


class Soak:
    def __init__(self, cluster, source, seconds):
        self.cluster, self.source = cluster, source
        self.settings = {"TOY_BATCH": BATCH, "TOY_SECONDS": str(seconds)}
        self.workers = [self.worker(), self.worker()]
        self.run = cluster.run(source)
        self.frozen = None

    def worker(self):
        return self.cluster.worker("--processes", 1, **self.settings)

    def kill_a_pool_child(self):
        random.choice(wait_until(self.cluster.pool_children)).kill()

    # The first worker is never killed whole, so that its memory can be followed from start to end.
    def kill_a_worker(self):
        signal_tree(self.workers.pop(), "kill")
        self.workers.append(self.worker())

    def kill_the_orchestrator(self):
        self.run.kill()
        self.run = self.cluster.run(self.source)

    def freeze_a_worker(self):
        self.frozen = random.choice(self.workers)
        signal_tree(self.frozen, "suspend")

    def flush_redis(self):
        self.cluster.redis().flushall()

    def restart_redis(self):
        self.cluster.restart(self.cluster.valkey)

    def restart_postgres(self):
        self.cluster.restart(self.cluster.postgres)

    def faults(self):
        """All kinds in a random order, over and over."""
        kinds = [self.kill_a_pool_child, self.kill_a_worker, self.kill_the_orchestrator, self.freeze_a_worker]
        kinds += [self.flush_redis, self.restart_redis, self.restart_postgres]
        while True:
            yield from random.sample(kinds, len(kinds))

    def thaw(self):
        if self.frozen:
            signal_tree(self.frozen, "resume")
        self.frozen = None

    def megabytes(self):
        worker = self.workers[0]
        sizes = [[], [], []]
        for _ in range(10):
            with suppress(psutil.Error):
                groups = ([self.run], [worker, *worker.children(recursive=True)], [self.cluster.valkey.process()])
                for size, group in zip(sizes, groups, strict=True):
                    size.append(sum(process.memory_info().rss for process in group) / 1e6)
        return [statistics.median(size or [0]) for size in sizes]


def faults(folder, count, minutes):
    with Cluster(folder) as cluster:
        soak = Soak(cluster, archive(folder, count), seconds=2 * 60 * minutes / count)
        print("  left  orchestrator  worker  Redis (MB)  next fault")
        for fault in soak.faults():
            time.sleep(30)
            soak.thaw()
            with suppress(OperationalError):
                if not (left := cluster.artpose.sql(PENDING)[0][0]):
                    break
            print("{:6}  {:12.0f}  {:6.0f}  {:10.0f}  {}".format(left, *soak.megabytes(), fault.__name__), flush=True)
            fault()
        soak.run.finish(900)
        verify(cluster, count)
        print("  corpus jobs:", cluster.artpose.sql("SELECT task, status FROM store.jobs ORDER BY job_id"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["rate", "faults"])
    parser.add_argument("--images", type=int, default=103_250)
    parser.add_argument("--minutes", type=float, default=6, help="the model is slowed to fill this time with faults")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random.seed(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        if options.part == "rate":
            rate(Path(scratch), options.images)
        else:
            faults(Path(scratch), options.images, options.minutes)
