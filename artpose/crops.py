"""Cut regions out of pictures, on whichever device the pictures are."""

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
    """Return the (n, 4) regions around (n, 4) boxes, in whole pixels, that are stretched to square crops."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    sides = np.maximum(boxes[:, 2:] - boxes[:, :2], 2)
    reach = MARGIN / 2 * np.maximum(sides, sides[:, ::-1] / MOST_STRETCH)
    return np.rint(np.hstack([centres - reach, centres + reach])).astype(np.float32)


def on_device(rgbs: Sequence[NDArray[np.uint8]], device: str = "cpu") -> list[Tensor]:
    """Convert (h, w, 3) uint8 arrays to tensors of the same layout."""
    return [upload(rgb, device) for rgb in rgbs]


def cut(pixels: Sequence[Tensor], pictures: NDArray[np.integer], regions: Floats, size: int = CROP_SIZE) -> Tensor:
    """Cut each of the (n, 4) regions out of the (h, w, 3) uint8 picture that `pictures` names for it.

    Returns (n, 3, size, size) from 0 to 1.
    """
    patches = (patch(pixels[picture], region) for picture, region in zip(pictures, regions, strict=True))
    return resized(patches, size, size)


def patch(picture: Tensor, region: Floats) -> Tensor:
    """Cut a region, taken to the nearest whole pixel, out of an (h, w, 3) uint8 picture. It may leave the picture."""
    x1, y1, x2, y2 = np.rint(region).astype(int).tolist()
    x2 = max(x2, x1 + 1)
    y2 = max(y2, y1 + 1)
    left = max(x1, 0)
    top = max(y1, 0)
    inside = picture[top : max(y2, 0), left : max(x2, 0)]
    if inside.shape[:2] == (y2 - y1, x2 - x1):
        return inside.contiguous()
    row = upload(np.array(OUTSIDE, np.uint8), picture.device).repeat(1, x2 - x1, 1)
    padded = row.repeat(y2 - y1, 1, 1)
    padded[top - y1 :, left - x1 :][: inside.shape[0], : inside.shape[1]] = inside
    return padded


def resized(pixels: Iterable[Tensor], height: int, width: int) -> Tensor:
    """Resize (h, w, 3) uint8 pictures to (n, 3, height, width) from 0 to 1."""
    stretched = []
    for picture in pixels:
        # torch resamples bytes ten times faster than floats on a CPU, and not at all on a GPU.
        planes = (picture.float() if picture.is_cuda else picture)[None].permute(0, 3, 1, 2)
        stretched.append(functional.interpolate(planes, (height, width), mode="bilinear", antialias=True))
    if stretched[0].is_cuda:
        return torch.cat(stretched).contiguous() / 255
    # One picture at a time stays in the processor's cache, and is five times as fast.
    batch = torch.empty(len(stretched), 3, height, width)
    for row, planes in zip(batch, stretched, strict=True):
        row.copy_(planes[0]).div_(255)
    return batch
