"""Measure the time and memory for reading a huge scan of each format, hash included.

python benchmarks/scans.py [--side 31600] [--processes 1] [FORMAT...]

With several processes, which read the scan together as workers would, their memory is summed.
"""

import argparse
import multiprocessing
import re
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyvips
from PIL import Image

from artpose import sources
from artpose.sources.listing import list_source


def jpeg_2000(**options):
    """Return a writer of JPEG 2000, in grey since Pillow writes it from memory."""
    return lambda image, path: Image.fromarray(image[0].numpy()).save(path, "JPEG2000", irreversible=True, **options)


def write_zipped_jpeg(image, path):
    image.jpegsave(f"{path}.jpg", Q=90)
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(f"{path}.jpg", "scan.jpg")


WRITERS = {
    "jpeg": lambda image, path: image.jpegsave(path, Q=90, subsample_mode="on"),
    "jpeg-in-zip": write_zipped_jpeg,
    "progressive-jpeg": lambda image, path: image.jpegsave(path, Q=75, interlace=True),
    "png": lambda image, path: image.pngsave(path, compression=1),
    "tiff": lambda image, path: image.tiffsave(path, bigtiff=True),
    "tiled-tiff": lambda image, path: image.tiffsave(
        path, tile=True, tile_width=512, tile_height=512, compression="jpeg"
    ),
    "pyramid-tiff": lambda image, path: image.tiffsave(path, tile=True, pyramid=True, compression="jpeg"),
    "webp": lambda image, path: image.webpsave(path, effort=0),
    "tiled-jp2": jpeg_2000(tile_size=(1024, 1024)),
    "jp2": jpeg_2000(),
}

# Their encoders give up on more.
LONGEST_SIDES = {"webp": 10_000, "jp2": 20_000}


def write(name, side, path):
    side = min(side, LONGEST_SIDES.get(name, side))
    patches = pyvips.Image.new_from_array(np.random.default_rng(0).integers(0, 256, (100, 100, 3), np.uint8))
    tile = patches.copy(interpretation="srgb").resize(40).copy_memory()
    WRITERS[name](tile.replicate(side // 4000 + 1, side // 4000 + 1).crop(0, 0, side, side), path)


def read(name, path):
    start = time.perf_counter()
    (entry,) = list_source(path)[0].entries.values()
    picture = sources.load(entry.location, 700)
    status = Path("/proc/self/status").read_text()
    peak = int(re.search(r"VmHWM:\s*(?P<kilobytes>\d+)", status)["kilobytes"]) / 1024
    print(
        f"{name:<18}{picture.width * picture.height / 1e6:6.0f} megapixels,"
        f" a file of {Path(path).stat().st_size / 2**20:5.0f} MB: {time.perf_counter() - start:5.1f} s, {peak:5.0f} MB",
        flush=True,
    )


def run_in_new_process(function, *arguments):
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()


def read_together(name, path, count):
    readers = [multiprocessing.get_context("spawn").Process(target=read, args=(name, path)) for _ in range(count)]
    for reader in readers:
        reader.start()
    peak = 0
    while multiprocessing.active_children():
        with suppress(psutil.NoSuchProcess):
            alive = multiprocessing.active_children()
            peak = max(peak, sum(psutil.Process(reader.pid).memory_info().rss for reader in alive))
        time.sleep(0.02)
    if count > 1:
        print(f"{name:<18}{count} processes together: {peak / 2**20:.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(WRITERS), help=", ".join(WRITERS))
    parser.add_argument("--side", type=int, default=31_600)
    parser.add_argument("--processes", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.formats:
        with tempfile.TemporaryDirectory() as folder:
            run_in_new_process(write, name, arguments.side, f"{folder}/scan")
            read_together(name, f"{folder}/scan", arguments.processes)
