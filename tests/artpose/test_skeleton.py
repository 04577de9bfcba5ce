import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from artpose.skeleton import ALL_JOINTS, ANGLES, COCO_JOINTS, JOINT, JOINTS, PARTS, joint_angles, named_keypoints, twin


def elbow(wrist, shoulder=(1, 0)):
    pose = np.full((1, 15, 2), np.nan)
    pose[0, [JOINT["left_wrist"], JOINT["left_elbow"], JOINT["left_shoulder"]]] = wrist, (0, 0), shoulder
    return joint_angles(pose)[0, list(ANGLES).index("left_elbow")]


@pytest.mark.parametrize(
    ("wrist", "degrees"),
    [((0, -1), 90), ((0, 1), -90), ((2, 0), 0), ((-1, -1), 135), ((0, 0), np.nan), ((np.nan, np.nan), np.nan)],
)
def test_hand_worked_angles(wrist, degrees):
    np.testing.assert_allclose(elbow(wrist), degrees)


def test_no_poses_have_no_angles():
    assert joint_angles(np.empty((0, 15, 2))).shape == (0, 13)


@given(seed=st.integers(0, 1000), turn=st.floats(-3, 3), scale=st.floats(0.1, 50))
def test_angles_ignore_turning_scaling_and_moving(seed, turn, scale):
    pose = np.random.default_rng(seed).normal(size=(1, 15, 2))
    moved = scale * pose @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] + 100
    np.testing.assert_allclose(joint_angles(moved), joint_angles(pose), atol=1e-6)


@given(seed=st.integers(0, 1000))
def test_a_mirror_swaps_sides_and_signs(seed):
    pose = np.random.default_rng(seed).normal(size=(1, 15, 2))
    mirrored = pose[:, [JOINT[twin(joint)] for joint in JOINTS]] * [-1, 1]
    swapped = [list(ANGLES).index(twin(angle)) for angle in ANGLES]
    np.testing.assert_allclose(joint_angles(mirrored), -joint_angles(pose)[:, swapped])


def test_midpoints_need_both_ends():
    points = np.full((1, 17, 3), np.nan)
    points[0, [5, 6, 11]] = (0, 0, 0.9), (10, 4, 0.5), (3, 3, 1)
    keypoints = named_keypoints(points, COCO_JOINTS)[0]
    np.testing.assert_array_equal(keypoints[JOINT["neck"]], [5, 2, 0.5])
    assert np.isnan(keypoints[JOINT["mid_hip"]]).all()


def test_every_name_has_its_twin():
    for names in (ALL_JOINTS, ANGLES, PARTS):
        assert {twin(name) for name in names} == set(names)
