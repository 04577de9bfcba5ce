"""From held-out scores to probabilities that mean what they say."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from artpose.skeleton import Floats

Integers = NDArray[np.integer]


def balancing_weights(targets: Integers) -> Floats:
    """(n,) weights with a mean of 1, under which all labels count alike."""
    _, label, counts = np.unique(targets, return_inverse=True, return_counts=True)
    return np.asarray(len(targets) / len(counts) / counts[label])


def calibrate(scores: Floats, targets: Integers, *, balanced: bool = True) -> tuple[float, Floats]:
    """The scale and (k,) shift under which softmax of (n, k) held-out scores fits the targets best.

    As in Platt's method, each label is given one imagined counter-example: a few dozen figures that
    were all told apart are no ground for certainty.
    """
    n, k = scores.shape
    doubt = 1 / (np.bincount(targets)[targets, np.newaxis] + 2)
    wanted = np.where(np.eye(k, dtype=bool)[targets], 1 - doubt, doubt / (k - 1))
    weights = (balancing_weights(targets) if balanced else np.ones(n))[:, np.newaxis] / n
    spread = float(scores.std()) or 1.0

    def loss(parameters: Floats) -> tuple[float, Floats]:
        logs = log_softmax(parameters[0] * scores / spread + parameters[1:], axis=1)
        slope = weights * (np.exp(logs) - wanted)
        return -(weights * wanted * logs).sum(), np.r_[(slope * scores).sum() / spread, slope.sum(0)]

    # A negative scale would learn from an accident of the folds to say the opposite of what was taught.
    bounds = [(0.05, None), *[(None, None)] * k]
    best = minimize(loss, np.r_[1.0, np.zeros(k)], jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(best[0]) / spread, best[1:]
