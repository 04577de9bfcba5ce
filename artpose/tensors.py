"""Arrays to tensors."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor


def upload(array: ArrayLike, device: torch.device | str) -> Tensor:
    """The array on the device, without waiting for the GPU's earlier work, which other processes may hold up."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device, non_blocking=True)
