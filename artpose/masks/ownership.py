"""Giving each pixel of a picture to one figure only."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from artpose.figures import MASK_SIZE
from artpose.masks.pixels import cell_sizes
from artpose.skeleton import Floats
from artpose.tensors import upload

FIRM_CLAIM = 0.4
"""Within this share of a bone's reach lies the body itself, rather than what may be drapery or a neighbour."""
PAIRS_AT_ONCE = 256


def settle(masks: Tensor, claims: Tensor, windows: Floats, pictures: NDArray[np.integer]) -> tuple[Tensor, Floats]:
    """The masks without the pixels to which another figure has a better claim, and each figure's entanglement."""
    rival = torch.full_like(claims, torch.inf)
    pairs = _neighbours(windows, pictures)
    bordered = functional.pad(claims, (1, 1, 1, 1), value=torch.inf)
    for first in range(0, len(pairs), PAIRS_AT_ONCE):
        own, other = pairs[first : first + PAIRS_AT_ONCE].T
        cells = upload(_cells_of_other(windows[own], windows[other]), claims.device)
        owners, others = (upload(each, claims.device).view(-1, 1, 1) for each in (own, other))
        # Of equal claims the earlier figure's wins.
        theirs = bordered[others, cells[:, 1, :, None], cells[:, 0, None, :]] + 1e-6 * (others - owners).sign()
        rival.scatter_reduce_(0, owners.expand_as(theirs), theirs, "amin")
    firm = claims < FIRM_CLAIM
    contested, body = torch.stack([(firm & (rival < FIRM_CLAIM)).sum((1, 2)), firm.sum((1, 2))]).cpu().numpy()
    return masks * (claims < rival), (contested / np.maximum(body, 1)).astype(np.float32)


def _neighbours(windows: Floats, pictures: NDArray[np.integer]) -> NDArray[np.intp]:
    """(m, 2): each ordered pair of figures whose windows meet in one picture."""
    pairs = np.argwhere((pictures[:, None] == pictures) & ~np.eye(len(pictures), dtype=bool))
    own, other = windows[pairs[:, 0]], windows[pairs[:, 1]]
    meeting: NDArray[np.intp] = pairs[((own[:, :2] < other[:, 2:]) & (other[:, :2] < own[:, 2:])).all(1)]
    return meeting


def _cells_of_other(own: Floats, other: Floats) -> NDArray[np.int64]:
    """(m, 2, MASK_SIZE): the column and row of the other's bordered mask under each of a figure's own."""
    centres = own[:, :2, None] + cell_sizes(own)[..., None] * (np.arange(MASK_SIZE) + 0.5)
    cells = np.floor((centres - other[:, :2, None]) / cell_sizes(other)[..., None])
    bordered: NDArray[np.int64] = cells.clip(-1, MASK_SIZE).astype(np.int64) + 1
    return bordered
