"""Precision, recall, F1 and accuracy, with intervals that resample artworks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from artpose.characters.calibration import Integers
from artpose.skeleton import Floats

DRAWS = 2000


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(part.shape), where=whole > 0)


def _by_label(confusion: Floats) -> dict[str, Floats]:
    """(..., k) for (..., k, k) confusion matrices, whose rows are the true labels."""
    right, true, said = np.diagonal(confusion, axis1=-2, axis2=-1), confusion.sum(-1), confusion.sum(-2)
    return {"precision": _ratio(right, said), "recall": _ratio(right, true), "f1": _ratio(2 * right, true + said)}


def _overall(confusion: Floats, present: Integers) -> dict[str, Floats]:
    means = {name: values[..., present].mean(-1) for name, values in _by_label(confusion).items()}
    accuracy = np.trace(confusion, axis1=-2, axis2=-1) / confusion.sum((-2, -1))
    return {**means, "accuracy": accuracy, "balanced_accuracy": means["recall"]}


def _resampled(truth: Integers, said: Integers, artworks: Integers, k: int) -> Floats:
    """(DRAWS, k, k): a Bayesian bootstrap over artworks.

    Each label gets half a right and half a wrong answer on top (Jeffreys' prior), or a small set with no
    mistake would have an interval of no width.
    """
    random = np.random.default_rng(0)
    _, artwork = np.unique(artworks, return_inverse=True)
    cells = truth * k + said
    drawn = [np.bincount(cells, random.exponential(size=artwork.max() + 1)[artwork], k * k) for _ in range(DRAWS)]
    prior = np.where(np.eye(k), 0.5, 0.5 / (k - 1))
    return np.reshape(drawn, (DRAWS, k, k)) + random.gamma(prior, size=(DRAWS, k, k))


def _interval(value: float, draws: Floats) -> list[float]:
    low, high = np.quantile(draws, [0.025, 0.975])
    return [float(min(low, value)), float(max(high, value))]


def share(right: Integers, artworks: Integers) -> dict[str, Any]:
    """The share of (n,) answers, each 0 or 1, that are right, with its 95% interval."""
    drawn = _resampled(np.ones_like(right), right, artworks, 2)[:, 1]
    return {"accuracy": float(right.mean()), "interval": _interval(right.mean(), drawn[:, 1] / drawn.sum(1))}


def measures(labels: Sequence[str], truth: Integers, probabilities: Floats, artworks: Integers) -> dict[str, Any]:
    """Everything that is reported of (n, k) probabilities. Precision, recall and F1 are means over the labels."""
    k, said, present = len(labels), probabilities.argmax(1), np.unique(truth)
    confusion = np.bincount(truth * k + said, minlength=k * k).reshape(k, k)
    overall = {name: float(value) for name, value in _overall(confusion.astype(float), present).items()}
    drawn = _overall(_resampled(truth, said, artworks, k), present)
    by_label = _by_label(confusion.astype(float))
    return {
        "figures": len(truth),
        **overall,
        "intervals": {name: _interval(value, drawn[name]) for name, value in overall.items()},
        "by_label": {
            labels[label]: {"figures": int(confusion[label].sum())} | {m: float(v[label]) for m, v in by_label.items()}
            for label in present
        },
        "confusion_matrix": confusion.tolist(),
        "calibration_error": calibration_error(probabilities.max(1), (said == truth).astype(float)),
    }


def calibration_error(confidences: Floats, right: Floats) -> float:
    """The mean gap between confidence and accuracy, over five equally large bands of confidence."""
    bands = np.array_split(np.argsort(confidences), 5)
    return float(sum(abs((confidences[band] - right[band]).sum()) for band in bands) / len(right))
