"""Turn the public data sets of the recipes into folders that `artpose train` reads.

    python recipes/prepare.py --people-art DIR --coco DIR --lsp DIR --pascal DIR --wikiart DIR OUT

recipes/README.md says where each comes from. Every picture that shares a name with, or looks like, one of
People-Art's test split is left out, whichever data set it is in.
"""

import argparse
import csv
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.io import loadmat

from artpose.skeleton import COCO_JOINTS

LSP_JOINTS = (
    "right_ankle", "right_knee", "right_hip", "left_hip", "left_knee", "left_ankle",
    "right_wrist", "right_elbow", "right_shoulder", "left_shoulder", "left_elbow", "left_wrist",
)  # fmt: skip
LSP_PICTURES = 6000
COCO_VISIBLE = 2
STYLE_SHARES = {"Baroque": 0.7, "Rococo": 0.7, "Ukiyo_e": 0.7, "Impressionism": 0.02}
FRAMING_JOINTS = ("elbow", "wrist", "hip", "knee", "ankle")
SAME_WORK_CORRELATION = 0.8
"""The correlation of thumbnails from which two pictures are taken for one work. It errs towards leaving out."""

# Titles are all that tells, before any model has run, which WikiArt pictures are likely to hold people.
PORTRAIT = re.compile(r"portrait|\b(madame|mrs|miss|lady|head|bust|sir)\b")
PEOPLE = re.compile(
    r"\b(nudes?|wom[ae]n|m[ae]n|girls?|boys?|child|children|mother|family|dancers?|dance|bathers?|figures?|seated|"
    r"standing|reclining|sleeping|reading|peasants?|workers?|players?|lovers|couple|actors?|musicians?|harlequin)\b"
)
NOBODY = re.compile(r"\b(landscape|view|still-life|flowers|canal|church|river|capriccio|piazza|fruit)\b")


@dataclass
class Entry:
    """A picture to be written, with its COCO annotations."""

    name: str
    picture: Image.Image
    """Uncropped, so that it can be compared with the test split."""
    boxes: list[dict[str, Any]] = field(default_factory=list)
    region: tuple[int, int, int, int] | None = None
    longest: int = 500
    parts: NDArray[np.uint8] | None = None


def work_name(path: str) -> str:
    """Return artist and title, without the year and the serial numbers that tell versions of a work apart."""
    return re.sub(r"[^a-z_]", "", Path(path).stem.lower())


def thumbnail(picture: Image.Image) -> NDArray[np.float32]:
    """Return a unit vector of local contrast, so that all dark portraits do not look alike."""
    grey = np.asarray(picture.convert("L").resize((16, 16), Image.Resampling.BOX), np.float32)
    detail: NDArray[np.float32] = (grey - cv2.GaussianBlur(grey, (0, 0), 2)).ravel()
    return detail / (float(np.linalg.norm(detail)) + 1e-6)


def list_split(folder: Path, split: str) -> list[str]:
    lines = (folder / f"Annotations/person_{split}.txt").read_text().splitlines()
    return [line.rsplit(maxsplit=1)[0] for line in lines]


def people_art(folder: Path) -> Iterator[Entry]:
    for name in list_split(folder, "trainval"):
        entry = Entry(name, Image.open(folder / "JPEGImages" / name), longest=336)
        labels = folder / "Annotations" / f"{name}.xml"
        people = ElementTree.parse(labels).findall(".//object") if labels.exists() else []
        for person in people:
            x1, y1, x2, y2 = (float(person.findtext(f"bndbox/{side}", "")) for side in ("xmin", "ymin", "xmax", "ymax"))
            difficult = int(person.findtext("difficult", "0"))
            entry.boxes.append({"bbox": [x1, y1, x2 - x1, y2 - y1], "iscrowd": difficult, "difficult": difficult})
            entry.longest = 500
        yield entry


def coco(folder: Path) -> Iterator[Entry]:
    labels = json.loads((folder / "keypoints.json").read_text())
    people: dict[int, list[dict[str, Any]]] = {image["id"]: [] for image in labels["images"]}
    for person in labels["annotations"]:
        people[person["image_id"]].append({key: person[key] for key in ("bbox", "iscrowd", "keypoints")})
    for image in labels["images"]:
        yield Entry(image["file_name"], Image.open(folder / "images" / image["file_name"]), people[image["id"]])


def lsp(folder: Path) -> Iterator[Entry]:
    people = loadmat(folder / "joints.mat")["joints"].transpose(2, 0, 1)
    joint_counts = people[..., 2].sum(1)
    for index in sorted(np.argsort(-joint_counts, kind="stable")[:LSP_PICTURES]):
        points = people[index]
        name = f"im{index + 1:05}.jpg"
        picture = Image.open(folder / "images" / name)
        xy = points[:, :2]
        seen = (points[:, 2] > 0) & (xy >= 0).all(1) & (xy <= picture.size).all(1)
        if seen.sum() < 8:
            continue
        side = np.ptp(xy[seen], axis=0).max()
        # Hands and feet reach beyond the joints.
        low = np.maximum(xy[seen].min(0) - 0.08 * side, 0)
        high = np.minimum(xy[seen].max(0) + 0.08 * side, picture.size)
        coco_points = points * [1, 1, COCO_VISIBLE] * seen[:, None]
        keypoints = np.zeros((len(COCO_JOINTS), 3))
        keypoints[[COCO_JOINTS.index(joint) for joint in LSP_JOINTS]] = coco_points[: len(LSP_JOINTS)]
        x1, y1 = np.maximum(low - 0.3 * side, 0).astype(int).tolist()
        x2, y2 = np.minimum(high + 0.3 * side, picture.size).astype(int).tolist()
        person = {"bbox": [*low, *(high - low)], "iscrowd": 0, "keypoints": keypoints.ravel().tolist()}
        yield Entry(name, picture, [person], (x1, y1, x2, y2), longest=256)


def pascal(folder: Path) -> Iterator[Entry]:
    for path in sorted((folder / "gt_masks").glob("*.npy")):
        parts = np.load(path)
        if (parts > 0).mean() > 0.06:
            yield Entry(
                path.stem + ".jpg", Image.open(folder / f"JPEGImages/{path.stem}.jpg"), longest=352, parts=parts
            )


def wikiart(folder: Path) -> Iterator[Entry]:
    rng = random.Random(0)
    for path in sorted(folder.glob("*/*.jpg")):
        _, _, title = path.stem.partition("_")
        if rng.random() >= share_to_keep(title, style=path.parent.name):
            continue
        picture: Image.Image = Image.open(path)
        if PORTRAIT.search(title):
            # This copy is squeezed square, and nearly every portrait is upright.
            picture = picture.resize((200, 250))
        yield Entry(str(path.relative_to(folder)), picture)


def share_to_keep(title: str, style: str) -> float:
    if PORTRAIT.search(title):
        return 0.5
    if PEOPLE.search(title):
        return 1
    if NOBODY.search(title):
        return 0
    return STYLE_SHARES.get(style, 0.3)


def framing(name: str, paintings: Iterator[Entry]) -> Iterator[Entry]:
    """Yield one set's paintings that have boxes, with the joints that `framing.csv` puts inside or outside them.

    A row's figure is its index among People-Art's, or else its x, y, width and height.
    """
    rows = defaultdict(list)
    for row in csv.DictReader(Path(__file__).with_name("framing.csv").read_text().splitlines()):
        rows[row["set"], row["picture"]].append(row)
    for entry in paintings:
        for row in rows[name, entry.name]:
            if row["figure"].isdigit():
                person = entry.boxes[int(row["figure"])]
            else:
                person = {"bbox": list(map(float, row["figure"].split())), "iscrowd": 0}
                entry.boxes.append(person)
            outside = []
            inside = []
            for joint, side in product(FRAMING_JOINTS, ("left", "right")):
                if row[joint] in ("out", f"{side} out"):
                    outside.append(f"{side}_{joint}")
                elif row[joint]:
                    inside.append(f"{side}_{joint}")
            person.update(outside=outside, inside=sorted(inside))
        if entry.boxes:
            yield entry


def write(entries: Iterator[Entry], out: Path, names: set[str], thumbnails: NDArray[np.float32]) -> None:
    """Write a folder of pictures and labels, without those that have the test split's `names` or `thumbnails`."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    left_out = 0
    (out / "images").mkdir(parents=True, exist_ok=True)
    for entry in entries:
        picture = entry.picture.convert("RGB")
        if work_name(entry.name) in names or (thumbnails @ thumbnail(picture)).max() > SAME_WORK_CORRELATION:
            left_out += 1
            continue
        region = entry.region or (0, 0, *picture.size)
        picture = picture.crop(region)
        scale = min(1, entry.longest / max(picture.size))
        size = (round(picture.width * scale), round(picture.height * scale))
        name = f"{len(images):05}"
        picture.resize(size, Image.Resampling.BICUBIC).save(out / f"images/{name}.webp", quality=68, method=1)
        if entry.parts is not None:
            (out / "parts").mkdir(exist_ok=True)
            Image.fromarray(entry.parts).resize(size, Image.Resampling.NEAREST).save(out / f"parts/{name}.png")
        for person in entry.boxes:
            person["bbox"] = (np.subtract(person["bbox"], [*region[:2], 0, 0]) * scale).round(1).tolist()
            if "keypoints" in person:
                points = np.reshape(person["keypoints"], (-1, 3)).astype(float)
                points[:, :2] = (points[:, :2] - region[:2]) * scale * (points[:, 2:] > 0)
                person["keypoints"] = points.round(1).ravel().tolist()
            annotations.append({"id": len(annotations) + 1, "image_id": len(images), "category_id": 1, **person})
        images.append(
            {"id": len(images), "file_name": f"{name}.webp", "width": size[0], "height": size[1], "source": entry.name}
        )
    if annotations:
        categories = [{"id": 1, "name": "person", "keypoints": COCO_JOINTS}]
        labels = {"images": images, "annotations": annotations, "categories": categories}
        (out / "labels.json").write_text(json.dumps(labels))
    print(f"{out.name}: {len(images)} pictures, {len(annotations)} figures; {left_out} left out as like a test picture")


def main() -> None:
    data_sets = {"people-art": people_art, "coco": coco, "lsp": lsp, "pascal": pascal, "wikiart": wikiart}
    parser = argparse.ArgumentParser(description=__doc__)
    for name in data_sets:
        parser.add_argument(f"--{name}", dest=name, type=Path, required=name == "people-art")
    parser.add_argument("out", type=Path)
    folders = vars(parser.parse_args())
    test = list_split(folders["people-art"], "test")
    thumbnails = np.stack([thumbnail(Image.open(folders["people-art"] / "JPEGImages" / name)) for name in test])
    mirrored = np.flip(thumbnails.reshape(-1, 16, 16), axis=2)
    thumbnails = np.concatenate([thumbnails, mirrored.reshape(thumbnails.shape)])
    # Photographs have numbers for names, which say nothing.
    names = {name for name in map(work_name, test) if len(name) > 8}
    for name, read in data_sets.items():
        if folders[name]:
            write(read(folders[name]), folders["out"] / name, names, thumbnails)
    if folders["wikiart"]:
        paintings = (framing(name, data_sets[name](folders[name])) for name in ("people-art", "wikiart"))
        write(chain(*paintings), folders["out"] / "framing", names, thumbnails)


if __name__ == "__main__":
    main()
