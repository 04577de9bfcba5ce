"""Fit the heads that read traits, and measure them on the held-out artworks.

    python recipes/traits.py DATA OUT

DATA has a folder for each set that traits.csv names, and `coco` and `mannequins`; recipes/README.md says where they
come from. OUT gets traits.safetensors, for artpose/weights, and the reader's results, which a second run reuses.

A row of traits.csv is one figure. Its box is in thousandths of the picture's sides. `sample` is "random" or "sought"
(picked by earlier heads as rare or doubtful) for a training figure, and "test" for a random one of a held-out picture.
An empty cell is no label. "unclear" is a trunk or head that could not be made out, and "none" no figure at all, or
no posture. Two values joined by "or" mark a figure on the border between them. `doubtful` lists the gestures that count
neither way; "others" is all but those that `gestures` names, with or without "not". A figure marked `paint_out` comes
twice: as it is, and with a blank face. `trunk_anew` and `head_anew` are a second labelling of a random half of the test
figures, on close-ups and with borders allowed.

A trunk is `front` up to about 22 degrees from the viewer, `three-quarter` up to 67, `profile` up to 112, and `back`
beyond. A head is `viewer` up to about 22 degrees, and `away` once the nose is out of sight. A figure within about 10
degrees of a limit is on the border, as is a turned head that looks out of the picture.

Hands are joined when they are palm to palm, clasped, or laid one on the other. A hand on the hip has its elbow out. An
arm points or reaches when it is stretched towards something, and not when it props, embraces or hangs on a cross.
"""

import argparse
import csv
import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from artpose.assembly import assemble
from artpose.characters.gate import SAME_FIGURE_SIMILARITY
from artpose.characters.metrics import accuracy_with_interval
from artpose.figures import Figures
from artpose.models import Runtime
from artpose.pictures import Picture
from artpose.pipeline import Pipeline
from artpose.skeleton import COCO_JOINTS, JOINT, Floats
from artpose.training.traits import Examples, fit
from artpose.traits.heads import Heads
from artpose.traits.names import CHOICES, FACINGS, GESTURES, NONE, OUTPUTS, POSTURES, TRUNKS, columns
from artpose.traits.reading import read_traits, settle_joints

OR = " or "
UNCLEAR = "unclear"
UNCLEAR_WEIGHT = 0.5
PHOTOGRAPHED_PEOPLE = 2000
LEAST_HEIGHT = 100
LEAST_JOINTS = 6
COCO_VISIBLE = 2
FACE = [JOINT[name] for name in ("nose", "left_eye", "right_eye")]
KEPT = ("boxes", "scores", "keypoints", "segments", "wholeness", "entanglement", "embeddings")


@dataclass
class Row:
    """A figure to read, with its labels under the names of traits.csv."""

    file: Path
    box: tuple[float, ...]
    """In thousandths."""
    labels: dict[str, str]
    hidden: Floats = field(default_factory=lambda: np.full(len(COCO_JOINTS), np.nan))
    blank: Floats | None = None
    """(3, 2): the nose and eyes of a face that is to be painted out."""

    @property
    def key(self) -> str:
        return f"{self.labels['set']} {self.file.name} {self.box} {self.blank is not None}"

    @property
    def is_held_out(self) -> bool:
        return self.labels["sample"] == "test"


def paintings(data: Path) -> list[Row]:
    table = csv.DictReader(Path(__file__).with_name("traits.csv").read_text().splitlines())
    return [Row(data / row["set"] / row["picture"], tuple(map(int, row["box"].split())), row) for row in table]


def photographs(folder: Path) -> list[Row]:
    """Return COCO's larger people. A joint that the reader gives is hidden unless the labellers saw it."""
    labels = json.loads((folder / "keypoints.json").read_text())
    images = {image["id"]: image for image in labels["images"]}
    rows = []
    for person in labels["annotations"]:
        x, y, width, height = person["bbox"]
        flags = np.array(person["keypoints"][2::3])
        if height >= LEAST_HEIGHT and np.count_nonzero(flags) >= LEAST_JOINTS:
            image = images[person["image_id"]]
            box = np.array([x, y, x + width, y + height]) * 1000 / ([image["width"], image["height"]] * 2)
            sample = "test" if person["image_id"] % 5 == 0 else "random"
            file = folder / "images" / image["file_name"]
            rows.append(
                Row(file, tuple(box.round().tolist()), {"set": "coco", "sample": sample}, flags != COCO_VISIBLE)
            )
    return rows[:PHOTOGRAPHED_PEOPLE]


def mannequins(folder: Path) -> list[Row]:
    rows = []
    for name, truth in json.loads((folder / "truth.json").read_text()).items():
        trunk = truth["view"]
        if trunk not in TRUNKS:
            # A trunk that turns to the picture's left brings its left shoulder nearer.
            trunk += " left" if truth["depths"]["left_shoulder"] < truth["depths"]["right_shoulder"] else " right"
        file = folder / "images" / name
        joints = np.array(list(truth["joints"].values()))
        margin = 0.13 * truth["pixels_per_metre"]
        box = np.array([joints.min(0) - margin, joints.max(0) + margin]) * 1000 / cv2.imread(str(file)).shape[1::-1]
        labels = {"set": "mannequins", "sample": "sought", "posture": truth["posture"], "trunk": trunk, "age": "adult"}
        rows.append(Row(file, tuple(box.ravel().round().tolist()), labels))
    return rows


def without_faces(rows: list[Row], figures: Figures) -> list[Row]:
    """Return copies of frontal figures with their faces painted out, which teach that such a figure is no back."""
    faces = figures.keypoints[:, FACE, :2]
    return [
        replace(row, labels={**row.labels, "faceless": "painted out", "age": ""}, blank=face)
        for row, face in zip(rows, faces, strict=True)
        if row.labels.get("paint_out") and np.isfinite(face).all()
    ]


def paint_out(rgb: np.ndarray, face: Floats) -> None:
    nose, left_eye, right_eye = face
    between_eyes = left_eye - right_eye
    axes = np.maximum(np.hypot(*between_eyes) * np.array([2.2, 2.9]), 3)
    centre = (2 * nose + left_eye + right_eye) / 4
    angle = np.degrees(np.arctan2(between_eyes[1], between_eyes[0]))
    mask = cv2.ellipse(np.zeros(rgb.shape[:2], np.uint8), (centre.tolist(), axes.tolist(), float(angle)), 1, -1) > 0
    rgb[mask] = np.median(rgb[mask], axis=0)


def read(rows: list[Row], cache: Path) -> Figures:
    """Return the reader's own figures for the rows, without masks. Only those that `cache` lacks are read."""
    known = dict(np.load(cache)) if cache.exists() else {name: np.empty(0) for name in ("keys", *KEPT)}
    lists = {name: list(array) for name, array in known.items()}
    done = set(lists["keys"])
    due = defaultdict(list)
    for row in rows:
        if row.key not in done:
            due[row.file].append(row)
    if due:
        model = Pipeline(runtime=Runtime()).model
        for file, own_rows in due.items():
            rgb = cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)
            for row in own_rows:
                if row.blank is not None:
                    paint_out(rgb, row.blank)
            picture = Picture(rgb, rgb.shape[1], rgb.shape[0])
            boxes = np.clip([row.box for row in own_rows], 0, 1000) / 1000 * ([picture.width, picture.height] * 2)
            (figures,) = assemble(model.read_boxes([picture], [boxes.astype(np.float32)]), [picture], settled=False)
            lists["keys"] += [row.key for row in own_rows]
            for name in KEPT:
                lists[name] += list(getattr(figures, name))
        np.savez(cache, **lists)
    places = {key: place for place, key in enumerate(lists["keys"])}
    arrays = {name: np.array([lists[name][places[row.key]] for row in rows]) for name in KEPT}
    return replace(Figures.from_keypoints(arrays["boxes"], arrays["scores"], arrays["keypoints"]), **arrays)


def targets_of(row: Row, keypoints: Floats) -> Floats:
    targets = np.full(len(OUTPUTS), np.nan, np.float32)
    for head, classes in CHOICES.items():
        label = row.labels.get(head)
        if label == UNCLEAR:
            targets[columns(head)] = UNCLEAR_WEIGHT * (np.array(classes) == NONE)
        elif label:
            targets[columns(head)] = np.eye(len(classes))[[classes.index(name) for name in label.split(OR)]].mean(0)
    if "gestures" in row.labels:
        named = row.labels["gestures"].split(";")
        is_made = np.isin(GESTURES, named)
        is_doubtful = np.isin(GESTURES, row.labels["doubtful"].split(";"))
        if row.labels["doubtful"] == "others":
            is_doubtful = ~np.isin(GESTURES, [name.removeprefix("not ") for name in named])
        targets[columns("gestures")] = np.where(is_doubtful, np.nan, is_made)
    is_given = np.isfinite(keypoints[[JOINT[name] for name in COCO_JOINTS], 0])
    targets[columns("hidden")] = np.where(is_given, row.hidden, np.nan)
    return targets


def artworks_of(rows: list[Row], figures: Figures) -> np.ndarray:
    """Number the artworks. Pictures that share a figure are reproductions of one."""
    _, pictures = np.unique([str(row.file) for row in rows], return_inverse=True)
    embeddings = figures.embeddings.astype(np.float32)
    is_painted = np.array(["gestures" in row.labels for row in rows])
    is_same = (embeddings @ embeddings.T > SAME_FIGURE_SIMILARITY) & is_painted
    first, second = (pictures[indices] for indices in np.nonzero(is_same))
    links = coo_array((np.ones(len(first)), (first, second)), shape=(pictures.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][pictures]


def second_labels(label: dict[str, np.ndarray]) -> dict[str, list[set[str]]]:
    """Return the values of view, facing and head that the second labelling allows each figure."""
    trunks = [[TRUNKS[name] for name in cell.split(OR) if name in TRUNKS] for cell in label["trunk_anew"]]
    return {
        "view": [{view for view, _ in own} for own in trunks],
        "facing": [{facing for _, facing in own} for own in trunks],
        "head_facing": [set(cell.split(OR)) & set(FACINGS) for cell in label["head_anew"]],
    }


def measure(heads: Heads, rows: list[Row], figures: Figures, artworks: np.ndarray) -> None:
    """Print the model card's table: for figures as the pipeline gives them, and for their joints alone."""
    figures = settle_joints(figures, heads)
    label = {name: np.array([row.labels.get(name, "") for row in rows], object) for name in rows[0].labels}
    view, facing = np.array([TRUNKS.get(trunk, ("", "")) for trunk in label["trunk"]], object).T
    is_figure = label["trunk"] != NONE
    is_painted = label["set"] != "coco"
    is_original = is_painted & (label["faceless"] != "painted out")
    is_frontal = np.isin(view, ["front", "three-quarter"])
    has_view = is_original & (view != "")
    shows_nose = np.isfinite(figures.keypoints[:, JOINT["nose"], 0]) & ~figures.hidden[:, JOINT["nose"]]

    def share(name: str, is_true: np.ndarray, among: np.ndarray) -> None:
        if among.any():
            _, own_artworks = np.unique(artworks[among], return_inverse=True)
            found = accuracy_with_interval(is_true[among].astype(int), own_artworks)
            print(f"{name:44} {among.sum():5}  {json.dumps(found)}")

    poses = Figures.from_keypoints(figures.boxes, figures.scores, figures.keypoints)
    for title, shown in (("With the embedding", figures), ("From joints alone", poses)):
        print(title)
        traits = read_traits(shown, heads)
        has_posture = is_original & np.isin(label["posture"], POSTURES)
        has_head = is_original & ~np.isin(label["head"], [NONE, UNCLEAR])
        for name, truth, among in (
            ("posture", label["posture"], has_posture),
            ("view", view, has_view),
            ("facing", facing, has_view),
            ("head_facing", label["head"], has_head),
        ):
            given = getattr(traits, name)
            share(f"{name} right", given == truth, among)
            share(f"{name} right, where one is given", given == truth, among & given.astype(bool))
        for name, cells in second_labels(label).items():
            is_right = np.array([given in cell for given, cell in zip(getattr(traits, name), cells, strict=True)])
            counts = np.array([len(cell) for cell in cells]) * is_original
            share(f"{name} right, anew: clear cases", is_right, counts == 1)
            share(f"{name} right, anew: either side of a border", is_right, counts > 0)
        share(
            "busts without a posture",
            ~traits.posture.astype(bool),
            is_original & is_figure & (label["posture"] == NONE),
        )
        steps = {"front": 0, "three-quarter": 1, "profile": 2, "back": 3, None: 9, "": -9}
        is_near = np.array([abs(steps[a] - steps[b]) <= 1 for a, b in zip(traits.view, view, strict=True)])
        is_turned = has_head & np.isin(label["head"], ["left", "right"])
        is_sideways = np.isin(traits.head_facing, ["left", "right"])
        share("turned heads called turned: the right way", traits.head_facing == label["head"], is_turned & is_sideways)
        share("view right or next to it", is_near, has_view)
        share("backs found", traits.view == "back", has_view & (view == "back"))
        share("backs found, anew: clear cases", traits.view == "back", is_original & (label["trunk_anew"] == "back"))
        for faceless in ("yes", "painted out"):
            share(
                f"called backs, faceless: {faceless}",
                traits.view == "back",
                is_frontal & (label["faceless"] == faceless),
            )
        for age in ("adult", "child"):
            share(f"{age} right", traits.age == age, is_original & (label["age"] == age))
        share("sides sure", traits.sides_sure, has_view)
        for posture in POSTURES:
            is_hit = is_original & (traits.posture == posture) & (label["posture"] != "")
            share(f"{posture}: hits right", label["posture"] == posture, is_hit)
            share(f"{posture}: found", traits.posture == posture, is_original & (label["posture"] == posture))
        for gesture, probability in zip(GESTURES, traits.probabilities[:, -len(GESTURES) :].T, strict=True):
            is_made, is_doubtful = (
                np.array([gesture in cell for cell in label[name]]) for name in ("gestures", "doubtful")
            )
            is_hit = np.array([gesture in given for given in traits.gestures])
            share(f"{gesture}: hits right", is_made, is_original & is_hit & ~is_doubtful)
            share(f"{gesture}: found", is_hit, is_original & is_made)
            counted = is_original & ~is_doubtful
            print(f"{gesture}: {is_made[counted].sum()} labelled, {probability[counted].sum():.1f} expected")

    print("Hidden joints")
    share("backs with a visible nose", shows_nose, has_view & (view == "back"))
    share("backs with a visible nose, anew: clear cases", shows_nose, is_original & (label["trunk_anew"] == "back"))
    share("heads turned away with a visible nose", shows_nose, is_original & (label["head"] == "away"))
    share("profiles with a visible nose", shows_nose, has_view & (view == "profile"))
    share("frontal figures with a visible nose", shows_nose, has_view & is_frontal)
    body = [JOINT[name] for name in COCO_JOINTS[5:]]
    is_given = np.isfinite(figures.keypoints[~is_painted][:, body, 0])
    is_hidden = np.array([row.hidden[5:] for row in rows])[~is_painted][is_given] == 1
    is_marked = figures.hidden[~is_painted][:, body][is_given]
    print(f"Of photographs' limb joints marked hidden, {is_hidden[is_marked].mean():.0%} are", end="; ")
    print(f"of those hidden, {is_marked[is_hidden].mean():.0%} are marked")


def gather(data: Path, out: Path) -> tuple[list[Row], Figures, np.ndarray, Examples, np.ndarray]:
    """Return all rows, their figures and their artworks, the examples to train on, and which rows to test on."""
    rows = paintings(data) + mannequins(data / "mannequins") + photographs(data / "coco")
    rows += without_faces(rows, read(rows, out / "readings.npz"))
    figures = read(rows, out / "readings.npz")
    artworks = artworks_of(rows, figures)
    is_test = np.array([row.is_held_out for row in rows])
    is_trained = ~np.isin(artworks, artworks[is_test])
    targets = np.array([targets_of(row, points) for row, points in zip(rows, figures.keypoints, strict=True)])
    is_painted = np.array(["gestures" in row.labels and row.blank is None for row in rows])
    examples = Examples(figures[is_trained], targets[is_trained], artworks[is_trained], is_painted[is_trained])
    return rows, figures, artworks, examples, is_test


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    rows, figures, artworks, examples, is_test = gather(arguments.data, arguments.out)
    print(f"Training on {examples.is_painted.sum()} painted figures, and {(~examples.is_painted).sum()} others")
    heads, _ = fit(examples)
    heads.save(arguments.out / "traits.safetensors")
    test_rows = [row for row, held_out in zip(rows, is_test, strict=True) if held_out]
    measure(Heads.load(arguments.out / "traits.safetensors"), test_rows, figures[is_test], artworks[is_test])


if __name__ == "__main__":
    main()
