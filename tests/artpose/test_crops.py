import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from artpose import crops


@pytest.mark.parametrize(
    ("box", "window"),
    [
        ((0, 0, 100, 100), (-10, -10, 110, 110)),
        ((100, 0, 110, 160), (45, -16, 165, 176)),
        ((5, 5, 5, 5), (4, 4, 6, 6)),
    ],
)
def test_a_window_has_a_margin_and_is_never_much_longer_than_wide(box, window):
    assert crops.windows(np.array([box], np.float32)).tolist() == [list(window)]


@given(st.integers(-40, 60), st.integers(-40, 60))
def test_a_region_of_the_crops_size_is_copied_and_filled_beyond_the_edge(x, y):
    rgb = np.random.default_rng(0).integers(0, 256, (30, 50, 3), np.uint8)
    canvas = np.full((200, 200, 3), crops.OUTSIDE, np.uint8)
    canvas[40:70, 40:90] = rgb
    (crop,) = crops.cut(crops.on_device([rgb]), np.array([0]), np.array([[x, y, x + 16, y + 16]], float), size=16)
    assert np.array_equal((crop * 255).round().permute(1, 2, 0), canvas[y + 40 : y + 56, x + 40 : x + 56])


def test_each_crop_comes_from_the_picture_that_it_names():
    pixels = crops.on_device([np.full((20, 30 + shade, 3), shade, np.uint8) for shade in (0, 51, 255)])
    cut = crops.cut(pixels, np.array([2, 0, 1, 2]), np.tile([2.0, 2, 9, 12], (4, 1)))
    assert cut.shape == (4, 3, 224, 224)
    assert cut.mean((1, 2, 3)).tolist() == pytest.approx([1, 0, 0.2, 1], abs=1e-3)


def test_hatching_is_averaged_when_a_picture_shrinks():
    stripes = np.zeros((700, 700, 3), np.uint8)
    stripes[:, ::2] = 255
    assert torch.allclose(crops.resized(crops.on_device([stripes]), 100, 100), torch.tensor(0.5), atol=0.05)
