"""Turn a net's coarse scores into a map of classes whose outline follows the paint."""

import torch
from torch import Tensor
from torch.nn import functional

from artpose.figures import MASK_SIZE
from artpose.masks import SIDELESS
from artpose.masks.pixels import figure_chunks, white_of

MIN_CONTRAST = 0.01
"""The squared distance, in RGB from 0 to 1, below which a figure cannot be told from its ground by colour."""
HALO_TOLERANCE = 0.1
"""As a share of that squared distance: how near the ground's colour a halo is, and how even the ground must be."""
_LEAST_WEIGHT = 1e-4


def class_maps(scores: Tensor, crops: Tensor | None) -> Tensor:
    """Return (n, MASK_SIZE, MASK_SIZE) uint8: the winning classes of (n, classes, h, w) scores.

    With (n, 3, h, w) RGB `crops`, background that a sideless map took for the figure is removed.
    """
    maps = []
    for chunk in figure_chunks(len(scores)):
        # Enlarging the scores, not the winners, puts borders between the net's own cells.
        classes = _at_mask_size(scores[chunk].contiguous()).max(1).indices.byte()
        if crops is not None and scores.shape[1] == len(SIDELESS):
            halo = _halo(classes > 0, _colours(crops[chunk]))
            # Dark hair on a dark ground would pass for a halo.
            is_head = classes == SIDELESS.index("head")
            classes *= ~halo | is_head
        maps.append(classes)
    return torch.cat(maps)


def _at_mask_size(planes: Tensor) -> Tensor:
    return functional.interpolate(planes.float(), (MASK_SIZE, MASK_SIZE), mode="bilinear")


def _colours(crops: Tensor) -> Tensor:
    """Return RGB from 0 to 1 at the mask's size."""
    # torch resizes interleaved channels twice as fast on a CPU.
    resized = _at_mask_size(crops.contiguous(memory_format=torch.channels_last))
    return resized.contiguous().div_(white_of(crops))


def _halo(figure: Tensor, rgb: Tensor) -> Tensor:
    """Return the cells at the figure's rim that have the colour of an even ground beside them.

    An arm is two or three of the net's cells wide, and the net draws a thin one as thick as the average.
    """
    inside = figure[:, None].float()
    outside = 1 - inside
    near_outside = _window_sums((~figure[:, None]).byte()) > 0

    figure_colour = _local_means(rgb, inside)
    ground_moments = _local_means(torch.cat([rgb, _squared_norm(rgb)], 1), outside)
    ground_colour, ground_mean_square = ground_moments.split([3, 1], 1)
    ground_variance = ground_mean_square - _squared_norm(ground_colour)
    contrast = _squared_norm(figure_colour - ground_colour)
    can_tell = (contrast > MIN_CONTRAST) & (ground_variance < HALO_TOLERANCE * contrast)

    tolerance = functional.interpolate(HALO_TOLERANCE * contrast * can_tell, scale_factor=2)
    ground_colour = functional.interpolate(ground_colour, scale_factor=2)
    like_ground = _squared_norm(rgb - ground_colour) < tolerance
    return (near_outside & like_ground).squeeze(1)


def _local_means(values: Tensor, weights: Tensor) -> Tensor:
    """Return weighted means over 10 × 10 cells, at half size."""
    sums = _window_sums(_block_sums(values * weights))
    return sums / (_window_sums(_block_sums(weights)) + _LEAST_WEIGHT)


# On a CPU, torch's pooling takes ten times as long as these two.


def _block_sums(planes: Tensor) -> Tensor:
    """Add up each block of 2 × 2 cells."""
    rows = planes[..., ::2, :] + planes[..., 1::2, :]
    return rows[..., ::2] + rows[..., 1::2]


def _window_sums(planes: Tensor) -> Tensor:
    """Add up the 5 × 5 cells around each, with zeros beyond the edge."""
    sums = functional.pad(planes, (2, 2, 2, 2))
    for axis in (-2, -1):
        size = planes.shape[axis]
        pairs = sums.narrow(axis, 0, size + 2) + sums.narrow(axis, 1, size + 2)
        sums = (pairs.narrow(axis, 0, size) + pairs.narrow(axis, 2, size)).add_(sums.narrow(axis, 4, size))
    return sums


def _squared_norm(rgb: Tensor) -> Tensor:
    red, green, blue = rgb.square().split(1, 1)
    total: Tensor = red + green + blue
    return total
