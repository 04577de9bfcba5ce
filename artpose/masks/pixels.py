"""The pixels that belong to figures, as one flat list for a whole batch."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from artpose.figures import MASK_SIZE
from artpose.skeleton import Floats
from artpose.tensors import upload


@dataclass(frozen=True, eq=False)
class Pixels:
    """The p cells of (n, MASK_SIZE, MASK_SIZE) maps that are not 0. Each field is (p,).

    Work on this list is exact arithmetic on single pixels, counts, minima and maxima. None of these depends on
    the order of the pixels, so a figure's result does not depend on its batch.
    """

    cell: Tensor
    """The place in the flattened maps."""
    figure: Tensor
    value: Tensor
    x: Tensor
    """The cell's centre, in the picture's pixels."""
    y: Tensor

    @classmethod
    def of(cls, maps: Tensor, windows: Floats) -> Self:
        cell = maps.flatten().nonzero()[:, 0]
        figure = cell // MASK_SIZE**2
        left, top, across, down = look_up(np.hstack([windows[:, :2], cell_sizes(windows)]), figure)
        x, y = left + across * (cell % MASK_SIZE + 0.5), top + down * (cell // MASK_SIZE % MASK_SIZE + 0.5)
        return cls(cell, figure, maps.flatten()[cell].long(), x, y)


def cell_sizes(windows: Floats) -> Floats:
    """(n, 2): the width and height of a mask's cell, in the picture's pixels."""
    return (windows[:, 2:] - windows[:, :2]) / MASK_SIZE


def look_up(table: NDArray[Any], rows: Tensor) -> tuple[Tensor, ...]:
    """Each column of a (..., k) table, as (p,) float32, at the given rows of its flattened other axes."""
    columns = upload(table.reshape(-1, table.shape[-1]).T.astype(np.float32), rows.device)
    return tuple(column.index_select(0, rows) for column in columns)


def count(groups: Tensor, counted: Tensor, size: int) -> Tensor:
    """(size,) int32: how many pixels of each group are `counted`."""
    return torch.zeros(size, dtype=torch.int32, device=groups.device).scatter_add_(0, groups, counted.int())
