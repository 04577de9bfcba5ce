"""The default method's learner: ridge regression in a Gaussian kernel.

It has a closed form, and so has its answer for each artwork had that artwork been left out. One fit
therefore also yields the held-out scores that calibrate it.
"""

import numpy as np

from artpose.characters.calibration import Integers, balancing_weights
from artpose.characters.heads import KernelHead, gaussian_kernel
from artpose.skeleton import Floats

# Both suit embeddings of length 1, and were chosen by cross-validation.
GAMMA = 0.5
PENALTY = 0.1

MOST_CENTRES = 1024
"""Scoring costs a dot product for each centre, so a classifier remembers no more figures than this."""


def _centres(targets: Integers) -> Integers:
    """Up to `MOST_CENTRES` rows, drawn evenly from the labels for as long as each has any."""
    shuffled = np.random.default_rng(0).permutation(len(targets))
    turn = np.empty(len(targets), int)
    for label in np.unique(targets):
        rows = shuffled[targets[shuffled] == label]
        turn[rows] = np.arange(len(rows))
    return np.argsort(turn, kind="stable")[:MOST_CENTRES]


def fit_ridge(
    features: Floats, targets: Integers, artworks: Integers, trust: Floats | float = 1.0
) -> tuple[KernelHead, Floats]:
    """A head whose scores are near 1 for the right label and 0 for the others, and (n, k) held-out scores.

    `trust` is how much each row counts.
    """
    centres = features[_centres(targets)].astype(np.float16)
    exact = centres.astype(np.float64)
    design = np.c_[gaussian_kernel(features.astype(np.float64), exact, GAMMA), np.ones(len(features))]
    # The bias goes free. The small diagonal keeps two copies of one figure from making the system singular.
    penalty = np.pad(PENALTY * gaussian_kernel(exact, exact, GAMMA), (0, 1)) + 1e-6 * np.eye(len(centres) + 1)
    weighted = design.T * (balancing_weights(targets) * trust)
    influence = np.linalg.solve(weighted @ design + penalty, weighted)
    wanted = np.eye(targets.max() + 1)[targets]
    solution = influence @ wanted
    errors = wanted - design @ solution
    order = np.argsort(artworks, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(artworks[order])) + 1):
        errors[rows] = np.linalg.solve(np.eye(len(rows)) - design[rows] @ influence[:, rows], errors[rows])
    return KernelHead(solution[:-1], solution[-1], centres, np.array([GAMMA])), wanted - errors
