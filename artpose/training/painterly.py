"""Changes of colour and surface that make a photograph less like one, and a painting like another's."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from artpose.tensors import upload


def painterly(rgb: Tensor, chance: np.random.Generator) -> Tensor:
    """(n, 3, h, w) from 0 to 1 -> the same, restyled. Each picture borrows palette and texture from another."""

    def uniform(low: float, high: float, count: int, channels: int = 1) -> Tensor:
        return upload(chance.uniform(low, high, (count, channels, 1, 1)).astype(np.float32), rgb.device)

    def some(share: float) -> Tensor:
        return upload(np.flatnonzero(chance.random(len(rgb)) < share), rgb.device)

    rgb = rgb.contiguous()
    for radius in (2, 4):
        if len(chosen := some(0.08)):
            rgb[chosen] = _dabs(rgb[chosen], radius)
    if len(chosen := some(0.07)):
        rgb[chosen] = (rgb[chosen] * 5).round() / 5
    if len(chosen := some(0.1)):
        rgb[chosen] *= _ink(rgb[chosen], uniform(4, 14, len(chosen)))
    if len(chosen := some(0.06)):
        drawing = _ink(rgb[chosen], uniform(4, 14, len(chosen))) * uniform(0.8, 1, len(chosen), 3)
        rgb[chosen] = rgb[chosen].lerp(drawing, uniform(0.6, 1, len(chosen)))
    if len(chosen := some(0.3)):
        rgb[chosen] = rgb[chosen].lerp(_in_palette(rgb[chosen], rgb[chosen - 1]), uniform(0.3, 1, len(chosen)))
    if len(chosen := some(0.3)):
        other = rgb[chosen - 1].flip(2)
        rgb[chosen] += (other - _blurred(other, 5)) * uniform(0.3, 1.2, len(chosen))
    if len(chosen := some(0.07)):
        rgb[chosen] = rgb[chosen].roll(1, 1)
    saturation = uniform(0.5, 1.5, len(rgb)) * (uniform(0, 1, len(rgb)) > 0.12)
    gain = uniform(0.75, 1.2, len(rgb)) * uniform(0.9, 1.1, len(rgb), 3)
    offset = uniform(-0.1, 0.08, len(rgb)) + (1 - gain) * 0.45
    return torch.addcmul(offset, rgb.mean(1, keepdim=True).expand_as(rgb).lerp(rgb, saturation), gain).clamp_(0, 1)


def _blurred(planes: Tensor, size: int) -> Tensor:
    return functional.avg_pool2d(planes, size, stride=1, padding=size // 2, count_include_pad=False)


def _dabs(rgb: Tensor, radius: int) -> Tensor:
    """Kuwahara's filter: each pixel takes the mean colour of the calmest of the four squares that meet at it."""
    padded = functional.pad(rgb, [radius] * 4, mode="replicate")
    means = functional.avg_pool2d(padded, radius + 1, stride=1)
    unrest = functional.avg_pool2d(padded.square().sum(1, keepdim=True), radius + 1, stride=1)
    squares = torch.cat([means, unrest - means.square().sum(1, keepdim=True)], 1)
    for axis in (2, 3):
        before, after = (squares.narrow(axis, start, rgb.shape[axis]) for start in (0, radius))
        squares = torch.where(before[:, 3:] < after[:, 3:], before, after)
    return squares[:, :3]


def _ink(rgb: Tensor, strength: Tensor) -> Tensor:
    """(n, 1, h, w): 0 on the dark side of each contour, 1 on blank paper."""
    grey = rgb.mean(1, keepdim=True)
    return (1 + (grey - _blurred(grey, 7)) * strength).clamp(0, 1)


def _in_palette(rgb: Tensor, other: Tensor) -> Tensor:
    (spread, mean), (other_spread, other_mean) = (torch.std_mean(each, (2, 3), keepdim=True) for each in (rgb, other))
    return (rgb - mean) * ((other_spread + 0.02) / (spread + 0.02)) + other_mean
