import numpy as np
import pytest

from artpose.figures import Figures
from artpose.skeleton import JOINT
from tests.stick_figures import BUILD, STANDING, figures_of, half_length, like


@pytest.fixture
def figures():
    keypoints = np.random.default_rng(0).random((3, 19, 3))
    return Figures.from_keypoints(np.arange(12).reshape(3, 4), np.array([0.9, 0.8, 0.7]), keypoints)


@pytest.mark.parametrize("index", [0, -1, np.int64(1)])
def test_one_index_gives_one_figure(figures, index):
    assert len(figures[index]) == 1
    assert np.array_equal(figures[index].poses, figures.poses[[index]])
    assert figures[index].angles.shape == (1, 13)


def test_a_loop_gives_each_figure_once(figures):
    assert np.array_equal(np.concatenate([figure.poses for figure in figures]), figures.poses)
    with pytest.raises(IndexError):
        figures[3]


def test_a_data_frame_has_a_row_for_each_figure():
    figures = figures_of(half_length(like(STANDING, 2)), BUILD)
    figures.hidden[0, JOINT["left_wrist"]] = True
    frame = figures.to_pandas()
    assert frame.left_wrist_y.tolist() == figures.poses[:, JOINT["left_wrist"], 1].tolist()
    assert frame.left_wrist_visible.tolist() == [False, True]
    assert frame[["left_knee_x", "left_knee_angle", "left_knee_visible"]].isna().all(axis=None)
    assert figures[:0].to_pandas().shape == (0, frame.shape[1])
