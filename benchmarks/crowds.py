"""Lay paintings side by side, and count how many of their figures `artpose run` still finds.

    python -m benchmarks.crowds [FOLDER]

It also turns the paintings upside down. Each is first scaled to fit a cell, and read singly at that size.
"""

import argparse
import csv
import os
import random
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.optimize import linear_sum_assignment

from artpose.overlap import overlaps
from benchmarks.cli import artpose_command

PAINTINGS = Path(__file__).parents[2] / "shared" / "data" / "paintings" / "images"
LAYOUTS = [(8, 1), (24, 1), (1, 12), (4, 3), (8, 6)]
CELL = 500
SAME_FIGURE = 0.5
NO_BOXES = np.empty((0, 4))


def run(folder, home):
    """Return each file's (k, 4) boxes, and the looks that it took."""
    environment = {**os.environ, "ARTPOSE_HOME": str(home)}
    subprocess.run(artpose_command("run", folder, "--no-analyse"), env=environment, check=True, capture_output=True)
    query = f"""
        SELECT file, search_looks, x1, y1, x2, y2
        FROM artworks LEFT JOIN figures USING (artwork_id) WHERE collection = '{folder.name}'
    """
    table = subprocess.check_output(artpose_command("sql", query, "--csv"), env=environment, text=True)
    boxes = defaultdict(lambda: NO_BOXES)
    looks = {}
    for row in csv.DictReader(table.splitlines()):
        looks[row["file"]] = int(row["search_looks"])
        if row["x1"]:
            box = [float(row[edge]) for edge in ("x1", "y1", "x2", "y2")]
            boxes[row["file"]] = np.vstack([boxes[row["file"]], box])
    return boxes, looks


def write_mosaic(files, columns, singly, out):
    """Paste the files edge to edge in rows, and return the boxes that were found in them singly."""
    cells = [Image.open(file) for file in files]
    rows = [cells[first : first + columns] for first in range(0, len(cells), columns)]
    width = max(sum(cell.width for cell in row) for row in rows)
    height = sum(max(cell.height for cell in row) for row in rows)
    mosaic = Image.new("RGB", (width, height), "grey")
    names = iter(file.name for file in files)
    expected = [NO_BOXES]
    top = 0
    for row in rows:
        left = 0
        for cell in row:
            mosaic.paste(cell, (left, top))
            expected.append(singly[next(names)] + [left, top, left, top])
            left += cell.width
        top += max(cell.height for cell in row)
    mosaic.save(out, quality=92)
    return np.vstack(expected)


def write_inverted(file, singly, out):
    picture = Image.open(file)
    picture.rotate(180).save(out, quality=92)
    return np.tile(picture.size, 2) - singly[file.name][:, [2, 3, 0, 1]]


def count_matches(expected, found):
    same = overlaps(expected, found) >= SAME_FIGURE
    return int(same[linear_sum_assignment(same, maximize=True)].sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=PAINTINGS)
    parser.add_argument("--count", type=int, default=480, help="paintings to read singly")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory(prefix="artpose-crowds-") as scratch:
        singles, mosaics, home = (Path(scratch, name) for name in ("singles", "mosaics", "home"))
        singles.mkdir()
        mosaics.mkdir()
        for number, file in enumerate(chance.sample(sorted(options.folder.rglob("*.jpg")), options.count)):
            ImageOps.contain(Image.open(file).convert("RGB"), (CELL, CELL)).save(singles / f"{number}.png")
        singly, _ = run(singles, home)
        peopled = [singles / name for name in sorted(singly)]

        expected = defaultdict(dict)
        for columns, rows in LAYOUTS:
            size = columns * rows
            chance.shuffle(peopled)
            for number in range(len(peopled) // size):
                name = f"{columns}x{rows}-{number}.jpg"
                files = peopled[number * size : (number + 1) * size]
                expected[f"{columns} × {rows}"][name] = write_mosaic(files, columns, singly, mosaics / name)
        for file in peopled:
            name = f"inverted-{file.stem}.jpg"
            expected["upside down"][name] = write_inverted(file, singly, mosaics / name)
        found, looks = run(mosaics, home)

    print(f"{'':12}{'pictures':>9}{'figures':>9}{'found again':>13}{'beside them':>13}{'looks each':>12}")
    for title, pictures in expected.items():
        figures = sum(len(boxes) for boxes in pictures.values())
        again = sum(count_matches(boxes, found[name]) for name, boxes in pictures.items())
        beside = sum(len(found[name]) for name in pictures) - again
        mean_looks = np.mean([looks[name] for name in pictures])
        print(
            f"{title:12}{len(pictures):9}{figures:9}{again / figures:13.0%}{beside / figures:13.0%}{mean_looks:12.1f}"
        )


if __name__ == "__main__":
    main()
