"""Cutting figures out of pictures, on whichever device the pictures are."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from artpose.skeleton import Floats

CROP_SIZE = 224
AT_ONCE = 32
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

    Each sample is the mean over its span. That is separable, so a crop is a product of three matrices.
    """
    device = pixels[0].device
    outside = torch.tensor(OUTSIDE, dtype=torch.float32, device=device).view(3, 1, 1)
    crops = torch.empty(len(regions), 3, size, size, device=device)
    for first in range(0, len(regions), AT_ONCE):
        some = slice(first, first + AT_ONCE)
        sources = [pixels[picture] for picture in pictures[some]]
        sides = np.array([(source.shape[1], source.shape[0]) for source in sources])
        starts = (np.floor(regions[some, :2]) - 1).clip(0, sides - 1).astype(int)
        extents = (np.ceil(regions[some, 2:]) + 1).clip(starts + 1, sides).astype(int) - starts
        across, down = (
            _shares(regions[some, axis::2] - starts[:, axis, None], size, extents[:, axis].max(), device)
            for axis in range(2)
        )
        for at, ((x, y), (width, height)) in enumerate(zip(starts.tolist(), extents.tolist(), strict=True)):
            planes = sources[at][y : y + height, x : x + width].permute(2, 0, 1).contiguous() - outside
            # Copies, because libraries choose how to multiply by strides, which here depend on the other crops.
            rows, columns = down[at, :, :height].clone(), across[at, :, :width].clone()
            torch.matmul(rows, planes @ columns.T, out=crops[first + at])
    return crops.add_(outside).div_(255)


def _shares(ends: Floats, size: int, pixels: int, device: torch.device) -> Tensor:
    """(n, size, pixels): how much of each sample between the (n, 2) ends lies on each pixel.

    No sample spans less than a pixel, which makes enlarging linear interpolation.
    """
    start, end = torch.as_tensor(ends, dtype=torch.float32, device=device).view(-1, 2, 1, 1).unbind(1)
    step = (end - start) / size
    centres, span = start + step * torch.arange(0.5, size, device=device)[:, None], step.clamp(min=1)
    apart = (centres - torch.arange(0.5, pixels, device=device)).abs_()
    return apart.neg_().add_((span + 1) / 2).clamp_(0, 1).div_(span)
