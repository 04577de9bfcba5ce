"""Floors under the figures in docs/model-card.md, on poses that people labelled."""

import numpy as np

from artpose.analysis.features import paper_angles
from artpose.analysis.poses import TORSO, has, mirrored
from artpose.formats import coco
from artpose.search import Likeness, PoseIndex


def test_a_disguised_pose_finds_its_original(shared):
    pictures = coco.read(shared / "natural-poses.json")
    poses = np.concatenate([picture.figures.poses for picture in pictures])
    x1, y1, x2, y2 = np.concatenate([picture.figures.boxes for picture in pictures]).T
    rows = np.flatnonzero(has(poses, *TORSO))[::8]
    sides = np.maximum(x2 - x1, y2 - y1)[rows]

    random = np.random.default_rng(8)
    jitter = random.normal(size=poses[rows].shape) * 0.02 * sides[:, None, None]
    disguised = mirrored(poses[rows] + jitter) * random.uniform(0.3, 3, (len(rows), 1, 1))
    index = PoseIndex.of(poses)
    nearest = [index.nearest(pose, Likeness(mirror=True), limit=1)[0].figure_id for pose in disguised]
    assert np.mean(nearest == rows) >= 0.95


def test_neighbours_share_a_gesture_more_often_than_by_the_papers_distance(shared):
    pictures = []
    for path in sorted((shared / "gestures").glob("*.json")):
        pictures += coco.read(path)
    poses = []
    picture_numbers = []
    gestures = []
    for number, picture in enumerate(pictures):
        for pose, fields in zip(picture.figures.poses, picture.fields, strict=True):
            if fields.get("gestures"):
                poses.append(pose)
                picture_numbers.append(number)
                gestures.append(set(fields["gestures"]))
    poses = np.array(poses)
    same_gesture = np.vectorize(lambda one, other: bool(one & other))(np.array(gestures)[:, None], gestures)
    elsewhere = np.not_equal.outer(picture_numbers, picture_numbers)

    def precision_at_5(distances):
        distances = np.where(elsewhere, distances, np.inf)
        nearest = np.argsort(distances, kind="stable")[:, :5]
        return np.take_along_axis(same_gesture & np.isfinite(distances), nearest, axis=1).mean()

    angles = paper_angles(poses)
    ours = precision_at_5(PoseIndex.of(poses).squared_distances(poses, Likeness()))
    paper = precision_at_5(((angles[:, None] - angles) ** 2).sum(axis=2))
    chance = np.mean((same_gesture & elsewhere).sum(axis=1) / elsewhere.sum(axis=1))
    assert ours > paper > chance
