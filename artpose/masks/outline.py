"""From a net's coarse scores to a map of classes whose outline follows the paint."""

import torch
from torch import Tensor
from torch.nn import functional

from artpose.figures import MASK_SIZE
from artpose.masks import SIDELESS

AT_ONCE = 128
LEAST_CONTRAST = 0.01
"""The squared distance, in RGB from 0 to 1, below which a figure cannot be told from its ground by colour."""
LIKE_THE_GROUND = 0.1
"""As a share of that squared distance: how near the ground's colour a halo is, and how even the ground must be."""


def class_maps(scores: Tensor, crops: Tensor | None) -> Tensor:
    """`Sightings.parts` and `Sightings.crops` -> (n, MASK_SIZE, MASK_SIZE) uint8: the winning classes."""
    maps = []
    for first in range(0, len(scores), AT_ONCE):
        some = slice(first, first + AT_ONCE)
        # Enlarging the scores, not the winners, puts borders between the net's own cells.
        classes = _at_mask_size(scores[some]).max(1).indices.byte()
        if crops is not None and scores.shape[1] == len(SIDELESS):
            # Dark hair on a dark ground would pass for a halo.
            classes *= ~_halo(classes > 0, _at_mask_size(crops[some])) | (classes == SIDELESS.index("head"))
        maps.append(classes)
    return torch.cat(maps)


def _at_mask_size(planes: Tensor) -> Tensor:
    return functional.interpolate(planes.float().contiguous(), (MASK_SIZE, MASK_SIZE), mode="bilinear")


def _halo(figure: Tensor, rgb: Tensor) -> Tensor:
    """The cells at the figure's rim that have the colour of an even ground beside them.

    An arm is two or three of the net's cells wide, and the net draws a thin one as thick as the average.
    """
    inside = figure[:, None].float()
    rim = functional.avg_pool2d(functional.avg_pool2d(1 - inside, (1, 5), 1, (0, 2)), (5, 1), 1, (2, 0)) > 0
    moments = torch.cat([rgb, _squared(rgb)], 1)
    own, ground = _local_means(rgb, inside), _local_means(moments, 1 - inside)
    colour, unevenness = ground[:, :3], ground[:, 3:] - _squared(ground[:, :3])
    contrast = _squared(own - colour)
    tolerance = LIKE_THE_GROUND * contrast * ((contrast > LEAST_CONTRAST) & (unevenness < LIKE_THE_GROUND * contrast))
    colour, tolerance = (functional.interpolate(planes, scale_factor=2) for planes in (colour, tolerance))
    return (rim & (_squared(rgb - colour) < tolerance))[:, 0]


def _local_means(values: Tensor, weights: Tensor) -> Tensor:
    """Weighted means over 10 × 10 cells, at half size."""
    sums = functional.avg_pool2d(functional.avg_pool2d(torch.cat([values * weights, weights], 1), 2), 5, 1, 2)
    return sums[:, :-1] / (sums[:, -1:] + 1e-6)


def _squared(rgb: Tensor) -> Tensor:
    red, green, blue = rgb.square().split(1, 1)
    total: Tensor = red + green + blue
    return total
