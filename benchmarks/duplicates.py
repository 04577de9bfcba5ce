"""How many second photographs are found, how many different works are taken for one, and how the search scales.

python benchmarks/duplicates.py FOLDER_OF_PICTURES...
"""

import argparse
import io
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance

from artpose.pictures import decode, fingerprint, likeness
from artpose.pictures.fingerprints import SIZE, SKETCH


def resized(image, scale, method=Image.Resampling.LANCZOS):
    return image.resize((round(image.width * scale), round(image.height * scale)), method)


CHANGES = {
    "quality 30": lambda image: (image, 30),
    "80%, quality 75": lambda image: (resized(image, 0.8, Image.Resampling.BICUBIC), 75),
    "half size, quality 60": lambda image: (resized(image, 0.5), 60),
    "150 px thumbnail, quality 70": lambda image: (resized(image, 150 / max(image.size)), 70),
    "three times the size, quality 85": lambda image: (resized(image, 3, Image.Resampling.BILINEAR), 85),
    "10% brighter": lambda image: (ImageEnhance.Brightness(image).enhance(1.1), 85),
    "1% cut off each side": lambda image: (image.crop(tuple(np.outer([0.01, 0.99], image.size).ravel())), 85),
}


def look(image, quality):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    picture = decode(file.getvalue(), 700)
    return fingerprint(picture), picture.width / picture.height


def near_blanks(count):
    """Different works that look alike: monochromes, sketchbook pages on one mount, and squares in other colours."""
    random = np.random.default_rng(0)
    for number in range(count):
        page = Image.new("RGB", (400, 300), (40, 40, 40))
        draw = ImageDraw.Draw(page)
        if number % 3 == 0:
            draw.rectangle((0, 0, 400, 300), tuple(random.choice([(0, 47, 167), (250, 250, 248), (10, 10, 10)])))
        elif number % 3 == 1:
            draw.rectangle((12, 10, 388, 290), (228, 220, 200))
            draw.line(random.uniform((30, 30), (370, 270), (number % 5 + 1, 2)).ravel().tolist(), (150, 145, 140))
        else:
            for inset in (0, 40, 80):
                draw.rectangle((inset, inset, 400 - inset, 300 - inset // 2), tuple(random.integers(0, 256, 3)))
        yield Image.fromarray((np.asarray(page) + random.normal(0, 2, (300, 400, 1))).clip(0, 255).astype(np.uint8))


def firsts_of(prints, aspects):
    sketches = np.ascontiguousarray(prints[:, :SKETCH]).view(np.uint64)
    return likeness.works(sketches, np.asarray(aspects), prints.__getitem__)


def accuracy(paths, every):
    looks, names, sought = [], [], defaultdict(list)
    for path in paths:
        picture = decode(path, 700)
        looks.append((fingerprint(picture), picture.width / picture.height))
        names.append(str(path))
    for number, page in enumerate(near_blanks(600)):
        looks.append(look(page, 85))
        names.append(f"near-blank {number}")
    prints, aspects = likeness.as_array([each for each, _ in looks]), [aspect for _, aspect in looks]
    firsts = firsts_of(prints, aspects)
    print(f"Taken for one work, among {len(paths):,} pictures and 600 near-blank ones (look at each):")
    for place in np.flatnonzero(firsts != np.arange(len(firsts))):
        print(f"  {names[firsts[place]]}  {names[place]}")

    for place in range(0, len(paths), every):
        image = Image.fromarray(decode(paths[place]).rgb)
        for name, change in CHANGES.items():
            sought[name].append((place, look(*change(image))))
    for name, seconds in sought.items():
        both = np.concatenate([prints, likeness.as_array([each for _, (each, _) in seconds])])
        found = firsts_of(both, aspects + [aspect for _, (_, aspect) in seconds])
        right = found[len(prints) :] == found[[place for place, _ in seconds]]
        print(f"{name}: {right.mean():.1%} of {len(seconds)} found")


def scale():
    """Random sketches, one in a hundred repeated with a few bits flipped; the check of whole fingerprints is real."""
    random = np.random.default_rng(0)
    whole = random.integers(0, 256, (1, SIZE), np.uint8)
    for count in (100_000, 1_000_000):
        sketches = random.integers(0, 2**64, (count, 2), np.uint64)
        sketches[1::100] = sketches[::100] ^ np.uint64(0b10001)
        start = time.perf_counter()
        firsts = likeness.works(sketches, np.ones(count), lambda places: whole.repeat(len(places), 0))
        print(f"{count:,} pictures: {count - len(set(firsts)):,} seconds in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=2, help="make second photographs of every n-th picture")
    arguments = parser.parse_args()
    accuracy([path for folder in arguments.folders for path in sorted(folder.rglob("*.jpg"))], arguments.every)
    scale()
