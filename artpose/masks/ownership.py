"""Give each pixel of a picture to one figure only."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from artpose.figures import MASK_SIZE
from artpose.masks.pixels import figure_chunks
from artpose.masks.windows import cell_sizes, overlapping_pairs
from artpose.skeleton import Floats
from artpose.tensors import upload

FIRM_CLAIM = 0.4
"""Within this share of a bone's reach lies the body itself, rather than what may be drapery or a neighbour."""
_PAIRS_PER_CHUNK = 256
_TIE_BREAK = 1e-6


def settle(masks: Tensor, claims: Tensor, windows: Floats, pictures: NDArray[np.integer]) -> tuple[Tensor, Floats]:
    """Return the masks without the pixels to which another figure has a better claim, and (n,) entanglements.

    `masks` and `claims` come from `assignment`, and `pictures` is (n,): which picture each figure is in.
    """
    pairs = _neighbours(windows, pictures)
    bordered_claims = functional.pad(claims, (1, 1, 1, 1), value=torch.inf)
    settled = torch.empty_like(masks)
    counts = torch.empty((2, len(masks)), dtype=torch.int32, device=masks.device)
    for chunk in figure_chunks(len(masks)):
        first, last = np.searchsorted(pairs[:, 0], [chunk.start, chunk.stop])
        rival = _best_rival_claims(bordered_claims, windows, pairs[first:last], chunk)
        settled[chunk] = masks[chunk] * (claims[chunk] < rival)
        is_firm = claims[chunk] < FIRM_CLAIM
        is_contested = is_firm & (rival < FIRM_CLAIM)
        counts[:, chunk] = torch.stack([is_contested, is_firm]).sum((2, 3), dtype=torch.int32)
    contested_cells, firm_cells = counts.cpu().numpy()
    return settled, (contested_cells / np.maximum(firm_cells, 1)).astype(np.float32)


def _neighbours(windows: Floats, pictures: NDArray[np.integer]) -> NDArray[np.intp]:
    """Return (m, 2), sorted by the first: both orders of each pair of figures whose windows overlap in a picture."""
    found = [np.empty((0, 2), np.intp)]
    for picture in np.unique(pictures):
        figures = np.flatnonzero(pictures == picture)
        overlapping = figures[overlapping_pairs(windows[figures])]
        found += [overlapping, overlapping[:, ::-1]]
    pairs = np.concatenate(found)
    return pairs[np.argsort(pairs[:, 0])]


def _best_rival_claims(bordered_claims: Tensor, windows: Floats, pairs: NDArray[np.intp], chunk: slice) -> Tensor:
    """Return, for each cell of the chunk's figures, the lowest claim that one of their neighbours has to it."""
    device = bordered_claims.device
    best = torch.full((len(windows[chunk]), MASK_SIZE, MASK_SIZE), torch.inf, device=device)
    for start in range(0, len(pairs), _PAIRS_PER_CHUNK):
        own, other = pairs[start : start + _PAIRS_PER_CHUNK].T
        columns, rows = upload(_cells_of_other(windows[own], windows[other]), device).unbind(1)
        owners = upload(own, device).view(-1, 1, 1)
        others = upload(other, device).view(-1, 1, 1)
        their_rows = bordered_claims.flatten(0, 1).index_select(0, (others[:, 0] * (MASK_SIZE + 2) + rows).flatten())
        theirs = their_rows.view(len(own), MASK_SIZE, -1).gather(2, columns[:, None].expand(-1, MASK_SIZE, -1))
        # Of equal claims the earlier figure's wins.
        theirs += _TIE_BREAK * (others - owners).sign()
        best.scatter_reduce_(0, (owners - chunk.start).expand_as(theirs), theirs, "amin")
    return best


def _cells_of_other(own: Floats, other: Floats) -> NDArray[np.int64]:
    """Return (m, 2, MASK_SIZE): the column and row of the other window's bordered mask under each of a figure's own."""
    centres = own[:, :2, None] + cell_sizes(own)[..., None] * (np.arange(MASK_SIZE) + 0.5)
    cells = np.floor((centres - other[:, :2, None]) / cell_sizes(other)[..., None])
    bordered: NDArray[np.int64] = cells.clip(-1, MASK_SIZE).astype(np.int64) + 1
    return bordered
