"""Cutting figures out of pictures, on whichever device the pictures are."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from artpose.skeleton import Floats
from artpose.tensors import upload

CROP_SIZE = 224
MARGIN = 1.2
MOST_STRETCH = 1.6
OUTSIDE = (124, 116, 104)
"""The colour beyond a picture's edge: the backbone's mean."""


def windows(boxes: Floats) -> Floats:
    """(n, 4) boxes -> the (n, 4) regions around them, in whole pixels, that are stretched to square crops."""
    centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, np.maximum(boxes[:, 2:] - boxes[:, :2], 2)
    reach = MARGIN / 2 * np.maximum(sides, sides[:, ::-1] / MOST_STRETCH)
    return np.rint(np.hstack([centres - reach, centres + reach])).astype(np.float32)


def on_device(rgbs: Sequence[NDArray[np.uint8]], device: str = "cpu") -> list[Tensor]:
    """(h, w, 3) uint8 arrays as tensors of the same layout."""
    return [upload(rgb, device) for rgb in rgbs]


def cut(pixels: Sequence[Tensor], pictures: NDArray[np.integer], regions: Floats, size: int = CROP_SIZE) -> Tensor:
    """(n, 3, size, size) from 0 to 1: each of the (n, 4) regions, out of the (h, w, 3) uint8 picture that it names.

    Regions are taken to the nearest whole pixel, as `windows` are already.
    """
    outside = upload(np.array(OUTSIDE, np.uint8), pixels[0].device)
    corners = np.rint(regions).astype(int)
    corners[:, 2:] = np.maximum(corners[:, 2:], corners[:, :2] + 1)
    patches = (_patch(pixels[at], box, outside) for at, box in zip(pictures, corners.tolist(), strict=True))
    return resized(patches, size, size)


def _patch(picture: Tensor, box: list[int], outside: Tensor) -> Tensor:
    x1, y1, x2, y2 = box
    left, top = max(x1, 0), max(y1, 0)
    inside = picture[top : max(y2, 0), left : max(x2, 0)]
    if inside.shape[:2] == (y2 - y1, x2 - x1):
        return inside.contiguous()
    patch = outside.repeat(1, x2 - x1, 1).repeat(y2 - y1, 1, 1)
    patch[top - y1 :, left - x1 :][: inside.shape[0], : inside.shape[1]] = inside
    return patch


def resized(pixels: Iterable[Tensor], height: int, width: int) -> Tensor:
    """(h, w, 3) uint8 pictures -> (n, 3, height, width) from 0 to 1."""
    # torch resamples bytes ten times faster than floats on a CPU, and not at all on a GPU.
    planes = ((patch.float() if patch.is_cuda else patch)[None].permute(0, 3, 1, 2) for patch in pixels)
    stretched = [functional.interpolate(each, (height, width), mode="bilinear", antialias=True) for each in planes]
    return torch.cat(stretched).contiguous() / 255
