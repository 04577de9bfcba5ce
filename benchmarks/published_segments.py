"""Our segments against the paper's authors', on the six paintings for which both a picture and their row are at hand.

    python -m benchmarks.published_segments

A row's number is that of OpenPose's person, from 1; our figure is the one whose joints lie nearest to that person's.
"""

import csv

import numpy as np

from artpose.analysis.contours import builds
from artpose.formats import openpose
from artpose.pictures import decode
from artpose.pipeline import Pipeline
from benchmarks.real_poses import DATA

FOLDER = DATA / "artistic-pose"
NAMES = ("head", "torso", "upper arm", "lower arm", "upper leg", "lower leg")
# In the T-pose an arm lies across, so its length is the table's w.
COLUMNS = (
    ("Head_h", "Head_w"), ("Torso_h", "Torso_w"), ("RUpperArm_w", "RUpperArm_h"),
    ("RLowerArm_w", "RLowerArm_h"), ("RThigh_h", "RThigh_w"), ("RCalf_h", "RCalf_w"),
)  # fmt: skip


def main():
    pipeline, errors = Pipeline(), []
    with (FOLDER / "norm_segm.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    print("Ours / theirs, length × width |", "head in px |", " | ".join(NAMES[1:]))
    for row in rows:
        artist, name, person = row[""].split("_")
        if not (path := FOLDER / "images" / f"{name}.jpg").exists():
            continue
        figures = pipeline.analyse([decode(path, longest_side=2000)])[0]
        theirs = openpose.read(FOLDER / "openpose" / f"{name}_keypoints.json")[0].figures.poses[int(person) - 1]
        ours = figures[[int(np.nanargmin(np.nanmean(np.linalg.norm(figures.poses - theirs, axis=2), axis=1)))]]
        sizes = builds(ours.poses, ours.segments, ours.wholeness, np.array([-1])).evidence[0, :6]
        published = np.array([[float(row[column]) or np.nan for column in pair] for pair in COLUMNS])
        head = np.array([ours.segments[0, 0, 0], 60 / float(row["scaler"])])
        cells = [
            f"{a[0]:.0f}×{a[1]:.0f} / {b[0]:.0f}×{b[1]:.0f}" for a, b in zip(sizes[1:], published[1:], strict=True)
        ]
        print(f"{artist} {name} | {head[0]:.0f} / {head[1]:.0f} |", " | ".join(cells).replace("nan×nan", "–"))
        errors.append([sizes[1:] / published[1:], sizes[1:] * head[0] / (published[1:] * head[1])])
    for scale, ratios in zip(
        ("On the Vitruvian scale", "In the picture's pixels"), np.swapaxes(errors, 0, 1), strict=True
    ):
        off = np.abs(ratios[np.isfinite(ratios)] - 1)
        print(f"{scale}: median difference {np.median(off):.0%}; {(off <= 0.15).sum()} of {len(off)} within 15%")


if __name__ == "__main__":
    main()
