"""Time `artpose analyse`, with its report, on an archive of the size of Painter by Numbers.

    python -m benchmarks.corpus [FIGURES]
    python -m benchmarks.corpus --add    # a whole `artpose run` that finds ten new paintings among the archive's files

With ARTPOSE_HOME set, the archive is built there if it is empty, and kept. Memory is that of the command, its
worker, Postgres and the broker together, with shared pages counted once.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import text

from artpose.analysis.contours import ANY_DRAPERY, PUBLISHED_GROUPS, published_contours
from artpose.evaluation.truth import read_truth
from artpose.figures import Figures
from artpose.formats.annotated import boxes_around
from artpose.masks.bones import bone_ends, length
from artpose.pictures import fingerprints
from artpose.settings import Settings
from artpose.skeleton import JOINTS, named_keypoints
from artpose.sources.listing import list_source
from benchmarks.cli import artpose_command
from benchmarks.real_poses import DATA, perturbed, real_poses
from db.bulk import with_rows
from db.figures import insert_figures
from db.makers import model_id
from orchestrator.session import database

PAINTINGS = DATA / "paintings"
WORKS_PER_FIGURE = 103_250 / 250_000

# As many artists and styles as Painter by Numbers has. The report's crops come from real files, which works share.
ARCHIVE = """
    SELECT setseed(0);
    INSERT INTO store.collections (name) VALUES ('benchmark');
    INSERT INTO store.sources (address, kind) VALUES (:folder, 'folder');
    INSERT INTO store.images (source_id, member, stamp, status, width, height)
    SELECT 1, (:members)[1 + work % cardinality(:members)], '', 'done', 500, 500 FROM generate_series(1, :works) work;
    INSERT INTO store.artworks (collection_id, file, image_id, artist, title, style, year, metadata)
    SELECT 1, work || '.jpg', work, 'Artist ' || artist, 'Work ' || work, 'Style ' || artist % 136,
           CASE WHEN work % 4 > 0 THEN 1400 + artist * 7 % 560 + work % 40 END,
           jsonb_build_object('genre', 'Genre ' || work % 42, 'source', 'benchmark')
    FROM (SELECT work, (2318 * random() ^ 2)::int AS artist FROM generate_series(1, :works) work) drawn
"""
LABELS = """
    INSERT INTO store.labels (figure_id, kind, label, source, probability)
    SELECT figure_id, 'drapery', CASE WHEN random() < 0.2 THEN 'undraped' ELSE 'draped' END, 'drapery', 0.9
    FROM store.figures
    UNION ALL
    SELECT figure_id, 'gender', CASE WHEN random() < 0.5 THEN 'male' ELSE 'female' END, 'person', NULL
    FROM store.figures WHERE figure_id % 5 = 0
"""


def figures_like(poses, count, random):
    """Make figures with perturbed poses, and builds around that of the published men."""
    points = perturbed(poses, count, random)
    scores = np.where(np.isnan(points[..., :1]), np.nan, 0.99)
    keypoints = named_keypoints(np.concatenate([points, scores], axis=2), JOINTS)
    published = published_contours()
    men = (PUBLISHED_GROUPS.index("men"), ANY_DRAPERY)
    build = np.column_stack([published.length[men], published.width[men]])
    segments = 0.6 * build * random.lognormal(0, 0.12, (count, *build.shape))
    starts, ends = bone_ends(keypoints)
    dimensions = np.stack([length(ends - starts), segments[..., 1]], axis=2)
    dimensions[:, 0] = segments[:, 0]
    return replace(
        Figures.from_keypoints(boxes_around(keypoints), np.full(count, 0.9), keypoints),
        segments=segments,
        dimensions=dimensions,
        wholeness=random.beta(12, 4, (count, len(build))),
        entanglement=random.exponential(0.05, count),
    )


def build(engine, count=250_000, dressed=lambda figures, random: figures):
    """Fill an empty database with `count` figures. Every work has one at least.

    `dressed` may add masks and embeddings to each batch of figures.
    """
    works = round(count * WORKS_PER_FIGURE)
    random = np.random.default_rng(0)
    poses = real_poses()
    folder = PAINTINGS / "images"
    members = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.jpg"))
    owners = np.sort(np.concatenate([np.arange(works), random.integers(works, size=count - works)])) + 1
    positions = np.arange(count) - np.searchsorted(owners, owners)
    with engine.begin() as connection:
        connection.execute(text(ARCHIVE), {"folder": str(folder), "members": members, "works": works})
        model = model_id(connection, "perturbed poses")
        for rows in np.array_split(np.arange(count), count // 25_000 + 1):
            figures = dressed(figures_like(poses, len(rows), random), random)
            insert_figures(connection, figures, owners[rows], positions[rows], model)
        connection.execute(text(LABELS))
    vacuum(engine)


def vacuum(engine):
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("VACUUM ANALYZE"))


def put_on_disk(engine, folder):
    """Give each work a file of its own in a new folder, and a made-up hash and fingerprint, as after a real run."""
    folder.mkdir()
    with engine.begin() as connection:
        firsts = {}
        works = "SELECT file, member FROM store.artworks JOIN store.images USING (image_id)"
        for file, member in connection.execute(text(works)):
            if member in firsts:
                (folder / file).hardlink_to(firsts[member])
            else:
                firsts[member] = shutil.copy(PAINTINGS / "images" / member, folder / file)
        (listing,) = list_source(str(folder), Settings().home, None)
        random = np.random.default_rng(0)
        rows = ((file, entry.stamp, random.bytes(fingerprints.SIZE).hex()) for file, entry in listing.entries.items())
        update = """
            UPDATE store.images
            SET member = file, stamp = r.stamp, sha256 = sha256(int8send(image_id)), fingerprint = decode(hex, 'hex')
            FROM {rows} WHERE image_id = split_part(file, '.', 1)::bigint
        """
        with_rows(connection, "file text, stamp text, hex text", update, rows)
        connection.execute(text("UPDATE store.sources SET address = :address"), {"address": listing.address})
    vacuum(engine)


def add_ten_paintings(folder):
    """Copy in ten paintings with labelled joints, other ones each time."""
    new = folder / "new"
    new.mkdir(exist_ok=True)
    added = len(list(new.iterdir()))
    files = [truth.file for truth in read_truth(PAINTINGS / "labels.json") if truth.placed.any()]
    for number in range(added, added + 10):
        shutil.copy(PAINTINGS / "images" / files[number], new / f"{number}.jpg")


def measure_command(engine, *arguments):
    """Return the seconds that a command takes, and the most bytes that it and the servers hold."""
    with engine.connect() as connection:
        postgres = psutil.Process(connection.scalar(text("SELECT pg_backend_pid()"))).parent()
    start = time.perf_counter()
    peak = 0
    command = psutil.Popen(artpose_command(*arguments), stdout=subprocess.DEVNULL)
    while command.poll() is None:
        with suppress(psutil.Error):
            processes = {command, postgres, *command.children(recursive=True), *postgres.children(recursive=True)}
            peak = max(peak, sum(process.memory_full_info().pss for process in processes))
        with suppress(psutil.TimeoutExpired):
            if command.wait(0.25):
                sys.exit("The command failed.")
    return time.perf_counter() - start, peak


def time_command(engine, *arguments):
    seconds, peak = measure_command(engine, *arguments)
    print(f"artpose {' '.join(arguments)}: {seconds:.1f} s, {peak / 1e9:.2f} GB", flush=True)


def time_analyses(engine):
    time_command(engine, "analyse")
    with engine.connect() as connection:
        latest = connection.scalar(text("SELECT max(analysis_id) FROM analyses"))
    time_command(engine, "analyse", "--recut", str(latest), "--clusters", "25")
    time_command(engine, "report")
    with engine.connect() as connection:
        used = "SELECT part, figures FROM analysis_counts WHERE analysis_id = :id AND used AND grouped_by = 'all'"
        print("Figures used:", dict(connection.execute(text(used), {"id": latest}).all()))
        start = time.perf_counter()
        connection.execute(text("SELECT cluster, count(*) FROM cut(:id, 300) GROUP BY 1"), {"id": latest})
        print(f"cut({latest}, 300) in SQL: {time.perf_counter() - start:.2f} s")


def time_addition(engine):
    home = Settings().home.absolute()
    folder = home.with_name(f"{home.name}-pictures")
    run = ("run", str(folder), "--collection", "benchmark")
    if not folder.exists():
        put_on_disk(engine, folder)
        subprocess.run(artpose_command(*run), stdout=subprocess.DEVNULL, check=True)
    add_ten_paintings(folder)
    time_command(engine, *run)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("figures", nargs="?", type=int, default=250_000)
    parser.add_argument("--add", action="store_true")
    options = parser.parse_args()
    with database(create=True) as engine:
        with engine.connect() as connection:
            is_empty = not connection.scalar(text("SELECT count(*) FROM figures"))
        if is_empty:
            build(engine, options.figures)
        if options.add:
            time_addition(engine)
        else:
            time_analyses(engine)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("ARTPOSE_HOME", str(Path(scratch, "home")))
        main()
