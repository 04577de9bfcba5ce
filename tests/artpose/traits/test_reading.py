"""Traits from made-up poses, and what follows from the heads' probabilities."""

from dataclasses import replace

import numpy as np
import pytest

from artpose import read_traits
from artpose.search import Likeness, PoseIndex
from artpose.search.index import sides_exchanged
from artpose.skeleton import JOINT, JOINTS, PART, SEGMENTS
from artpose.traits.heads import version_of
from artpose.traits.names import CHOICES, OUTPUTS, columns
from artpose.traits.reading import decide, hidden_joints
from artpose.traits.sides import mirror_images, put_sides_right, spread
from tests.stick_figures import ARMS_UP, BUILD, LYING, STANDING, figures_of, half_length, like, without

YES = np.array([True])
NO = np.array([False])


def outputs(**chosen):
    """Return one figure's probabilities, given for some heads as {class: probability}. Other choices are "none"."""
    row = np.zeros((1, len(OUTPUTS)), np.float32)
    for head, classes in CHOICES.items():
        row[0, columns(head)] = [chosen.get(head, {"none": 1}).get(name, 0) for name in classes]
    return row


def test_joints_alone_give_posture_view_and_gestures_but_no_age():
    back = without(sides_exchanged(STANDING[None]), "nose")[0]
    poses = np.array([STANDING, LYING, half_length(STANDING), ARMS_UP, back])
    standing, lying, bust, cheering, from_behind = read_traits(figures_of(poses)).records()
    assert (standing["posture"], standing["view"], standing["facing"]) == ("standing", "front", "viewer")
    assert standing["gestures"] == ()
    assert standing["age"] is None
    assert lying["posture"] == "reclining"
    assert bust["posture"] is None
    assert "arms raised" in cheering["gestures"]
    assert (from_behind["view"], from_behind["facing"]) == ("back", "away")


@pytest.mark.filterwarnings("error")
def test_figures_with_no_joints_or_all_in_one_place_have_no_posture():
    nothing, point = read_traits(figures_of(np.array([STANDING * np.nan, STANDING * 0]))).records()
    assert not any(nothing.values())
    assert point["posture"] is None
    assert not read_traits(figures_of(like(STANDING, 0))).records()


def test_traits_depend_on_neither_size_nor_place_and_follow_a_mirror():
    figures = figures_of(like(STANDING, 50, noise=25))
    found = read_traits(figures)
    moved = read_traits(figures_of(figures.poses * 7 + 1000))
    assert np.allclose(moved.probabilities, found.probabilities, atol=1e-3, equal_nan=True)
    mirrored = read_traits(mirror_images(figures))
    opposite = {"left": "right", "right": "left"}
    assert {"left", "right"} <= set(found.head_facing)
    assert [opposite.get(each, each) for each in found.head_facing] == list(mirrored.head_facing)
    assert list(found.posture) == list(mirrored.posture)


def test_crossed_sides_are_put_right_in_joints_segments_and_masks():
    figure = figures_of(STANDING[None], BUILD)
    figure.hidden[0, JOINT["left_wrist"]] = True
    figure = replace(figure, masks=np.full(figure.masks.shape, PART["left_hand"], np.uint8))
    assert put_sides_right(figure, YES, NO) is figure
    assert put_sides_right(figure, NO, NO) is figure

    back = put_sides_right(figure, NO, YES)
    assert np.array_equal(back.poses, sides_exchanged(figure.poses))
    assert (back.masks == PART["right_hand"]).all()
    assert np.flatnonzero(back.hidden[0]).tolist() == [JOINT["right_wrist"]]
    left, right = (SEGMENTS.index(f"{side}_upper_leg") for side in ("left", "right"))
    assert np.array_equal(back.segments[0, left], figure.segments[0, right])


@pytest.mark.parametrize("pose", [STANDING, LYING, -STANDING], ids=["standing", "lying", "upside down"])
def test_legs_that_alone_are_crossed_are_put_right_at_any_angle(pose):
    legs = slice(JOINT["right_hip"], len(JOINTS))
    crossed = pose[None].copy()
    crossed[:, legs] = sides_exchanged(crossed)[:, legs]
    assert spread(figures_of(crossed).keypoints, "hip") < 0
    assert np.array_equal(put_sides_right(figures_of(crossed), YES, NO).poses[0], pose)


@pytest.mark.parametrize(
    ("trunk", "sides_sure"),
    [
        ({"front": 0.5, "three-quarter left": 0.45, "back": 0.05}, True),
        ({"profile left": 0.95, "back": 0.05}, True),
        ({"front": 0.6, "back": 0.4}, False),
        ({"back": 0.95, "front": 0.05}, False),
        ({"none": 1}, False),
    ],
)
def test_sides_are_sure_only_where_they_agree_with_a_sure_view(trunk, sides_sure):
    assert decide(figures_of(STANDING[None]), outputs(trunk=trunk)).sides_sure[0] == sides_sure


@pytest.mark.parametrize(
    ("trunk", "head", "is_hidden"),
    [("back", "away", True), ("back", "none", True), ("profile left", "left", False), ("front", "none", False)],
)
def test_the_nose_of_a_back_is_hidden_and_that_of_a_blank_face_is_not(trunk, head, is_hidden):
    hidden = hidden_joints(figures_of(STANDING[None]), outputs(trunk={trunk: 1}, head={head: 1}))
    assert np.flatnonzero(hidden[0]).tolist() == [JOINT["nose"]] * is_hidden


@pytest.mark.parametrize(
    ("elbows", "wrists", "gestures"),
    [
        ([(0, 0.6), (0, 0.6)], [(0, 1.2), (0, 1.2)], ()),
        ([(0, -0.6), (0, 0.6)], [(0, -1.2), (0, 1.2)], ("arms raised",)),
        ([(-0.6, 0), (0.6, 0)], [(-1.2, 0), (1.2, 0)], ("arms outstretched",)),
        ([(0.6, 0), (0.6, 0)], [(1.2, 0), (1.2, 0)], ()),
        ([(0.1, 0.4), (0, 0.6)], [(0.3, -0.15), (0, 1.2)], ("hand to face",)),
        ([(0, 0.6), (0.5, 0.35)], [(0, 1.2), (0.05, 0.75)], ("hand on hip",)),
        ([(0, 0.55), (0, 0.55)], [(0.25, 0.4), (-0.25, 0.4)], ("hands joined",)),
    ],
    ids=["hanging", "one up", "to both sides", "to one side", "one at the chin", "akimbo", "praying"],
)
def test_a_gesture_needs_both_the_heads_and_the_arms(elbows, wrists, gestures):
    pose = STANDING.copy()
    torso = np.linalg.norm(pose[JOINT["neck"]] - pose[JOINT["mid_hip"]])
    for side, elbow, wrist in zip(("right", "left"), elbows, wrists, strict=True):
        for name, offset in (("elbow", elbow), ("wrist", wrist)):
            pose[JOINT[f"{side}_{name}"]] = pose[JOINT[f"{side}_shoulder"]] + torso * np.array(offset)
    probabilities = outputs()
    assert decide(figures_of(pose[None]), probabilities).gestures == [()]
    probabilities[:, columns("gestures")] = 1
    assert decide(figures_of(pose[None]), probabilities).gestures == [gestures]


def test_hands_are_not_joined_by_a_wrist_that_is_a_guess():
    pose = STANDING.copy()
    for side in ("left", "right"):
        pose[JOINT[f"{side}_wrist"]] = 0.25 * pose[JOINT[f"{side}_elbow"]] + 0.75 * pose[JOINT["mid_hip"]]
    figure = figures_of(pose[None])
    probabilities = outputs()
    probabilities[:, OUTPUTS.index(("gestures", "hands joined"))] = 1
    figure.keypoints[..., 2] = 1
    assert decide(figure, probabilities).gestures == [("hands joined",)]
    figure.keypoints[0, JOINT["left_wrist"], 2] = 0.8
    assert decide(figure, probabilities).gestures == [()]


def test_a_pose_whose_sides_are_in_doubt_matches_either_way():
    waving = STANDING.copy()
    waving[JOINT["left_wrist"]] = (60, -60)
    twice = np.repeat(sides_exchanged(waving[None]), 2, axis=0)
    index = PoseIndex.of(twice, sides_sure=[True, False])
    doubtful, sure = index.nearest(waving)
    assert (doubtful.figure_id, doubtful.mirrored) == (1, False)
    assert doubtful.distance == pytest.approx(0, abs=1e-5)
    assert sure.distance > 0.3
    assert max(match.distance for match in index.nearest(waving, Likeness(either_side=True))) < 1e-5


def test_the_version_follows_the_rules_as_well_as_the_weights(tmp_path):
    def version(weights, rule):
        (tmp_path / "weights").write_bytes(weights)
        (tmp_path / "reading.py").write_bytes(rule)
        return version_of(tmp_path / "weights", tmp_path)

    first = version(b"1", b"SURE = 0.85\n")
    assert version(b"1", b"SURE = 0.85\r\n") == first
    assert first not in (version(b"1", b"SURE = 0.9\n"), version(b"2", b"SURE = 0.85\n"))
