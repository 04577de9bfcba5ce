"""From the reader's heatmaps to joints."""

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from artpose.skeleton import Floats

JOINT_SCORE = 0.5
CALIBRATION = ((0, 0.175, 0.24, 0.35, 0.45, 0.55, 0.65, 0.8, 1), (0, 0.3, 0.5, 0.65, 0.83, 0.9, 0.96, 0.99, 1))
"""The heights of peaks, and the share of such joints that were right on held-out photographs."""
INSIDE = 0.9
"""How sure the reader must be that a joint is within the picture. Below it, most are invented."""
PEAK_RADIUS = 6
"""In cells: wide enough to take in a broad peak, as under drapery. Chosen on held-out paintings and photographs."""


def peaks(heatmaps: Tensor, windows: Floats) -> Floats:
    """Return the (n, k, 3) x, y and height of the peaks of (n, k, size, size) logits over (n, 4) windows.

    A joint is the centre of mass of the squared probabilities around the highest one.
    """
    size = heatmaps.shape[-1]
    flat = heatmaps.flatten(2)
    # On a CPU, argmax over whole maps takes three times as long.
    top_row = heatmaps.amax(3).argmax(2, keepdim=True)
    top_column = heatmaps.gather(2, top_row[..., None].expand(-1, -1, 1, size)).argmax(3)
    steps = torch.arange(-PEAK_RADIUS, PEAK_RADIUS + 1, device=flat.device)
    columns = top_column + steps.repeat(len(steps))
    rows = top_row + steps.repeat_interleave(len(steps))
    off_the_map = (torch.minimum(rows, columns) < 0) | (torch.maximum(rows, columns) >= size)
    cells = (rows * size + columns).clamp(0, size * size - 1)
    around = flat.gather(2, cells).float().masked_fill(off_the_map, -80)
    # Summed on the host: the order of a sum on a GPU, and so its rounding, depends on the size of the batch.
    x, y, logits = torch.stack([columns + 0.5, rows + 0.5, around]).cpu().numpy()
    probabilities = expit(logits)
    weights = np.square(probabilities) + 1e-30
    within = np.stack([(x * weights).sum(2), (y * weights).sum(2)], 2) / (size * weights.sum(2, keepdims=True))
    places = windows[:, None, :2] + within * (windows[:, None, 2:] - windows[:, None, :2])
    return np.dstack([places, probabilities.max(2)]).astype(np.float32)


def sure(points: Floats, inside: Floats) -> Floats:
    """Score (n, k, 3) peaks by their chance of being right. Those too unsure to be given become NaN."""
    scored = np.dstack([points[..., :2], np.interp(points[..., 2], *CALIBRATION)]).astype(np.float32)
    is_given = (scored[..., 2] >= JOINT_SCORE) & (inside >= INSIDE)
    return np.where(is_given[..., None], scored, np.nan)
