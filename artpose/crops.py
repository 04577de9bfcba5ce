"""Cutting figures out of pictures, on whichever device the pictures are."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from artpose.skeleton import Floats

CROP_SIZE = 224
MARGIN = 1.2
MOST_STRETCH = 1.6
OUTSIDE = (124, 116, 104)
"""The colour beyond a picture's edge: the backbone's mean."""


def windows(boxes: Floats) -> Floats:
    """(n, 4) boxes -> the (n, 4) regions around them that are stretched to square crops."""
    centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
    reach = MARGIN / 2 * np.maximum(sides, sides[:, ::-1] / MOST_STRETCH)
    return np.hstack([centres - reach, centres + reach]).astype(np.float32)


def on_device(rgbs: Sequence[NDArray[np.uint8]], device: str = "cpu") -> list[Tensor]:
    """(h, w, 3) uint8 arrays as tensors of the same layout."""
    return [torch.from_numpy(np.require(rgb, requirements=["C", "W"])).to(device, non_blocking=True) for rgb in rgbs]


def resized(pixels: Sequence[Tensor], height: int, width: int) -> Tensor:
    """Whole (h, w, 3) uint8 pictures -> (n, 3, height, width) from 0 to 1."""
    planes = (picture[None].permute(0, 3, 1, 2).float() for picture in pixels)
    return (
        torch.cat([functional.interpolate(p, (height, width), mode="bilinear", antialias=True) for p in planes]) / 255
    )


def cut(pixels: Sequence[Tensor], pictures: NDArray[np.integer], regions: Floats, size: int = CROP_SIZE) -> Tensor:
    """(n, 3, size, size) from 0 to 1: each of the (n, 4) regions, out of the (h, w, 3) uint8 picture that it names.

    Resampling is separable, so all of a picture's crops are two matrix products.
    """
    device = pixels[0].device
    outside = torch.tensor(OUTSIDE, dtype=torch.float32, device=device).view(3, 1, 1)
    corners = torch.as_tensor(regions, dtype=torch.float32, device=device).view(-1, 2, 2, 1)
    steps = (corners[:, 1] - corners[:, 0]) / size
    centres = corners[:, 0] + steps * (torch.arange(size, device=device) + 0.5)
    spans = steps.clamp(min=1)
    order = np.argsort(pictures, kind="stable")
    crops = torch.empty(len(regions), 3, size, size, device=device)
    places = torch.as_tensor(order, device=device)
    centres, spans = centres[places], spans[places]
    for picture, first, count in zip(*np.unique(pictures[order], return_index=True, return_counts=True), strict=True):
        own = slice(first, first + count)
        planes = pixels[picture].permute(2, 0, 1).contiguous() - outside
        across = _shares(centres[own, 0], spans[own, 0], planes.shape[2])
        down = _shares(centres[own, 1], spans[own, 1], planes.shape[1])
        narrowed = (planes.flatten(0, 1) @ across.flatten(0, 1).T).view(3, -1, count, size).permute(2, 0, 1, 3)
        crops[places[own]] = down[:, None] @ narrowed
    return crops.add_(outside).div_(255)


def _shares(centres: Tensor, spans: Tensor, pixels: int) -> Tensor:
    """(k, size, pixels): how much of each sample's span lies on each pixel. A span of one is linear interpolation."""
    spans = spans[..., None]
    apart = (centres[..., None] - torch.arange(0.5, pixels, device=centres.device)).abs_()
    return apart.neg_().add_((spans + 1) / 2).clamp_(0, 1).div_(spans)
