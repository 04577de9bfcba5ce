"""One picture's found figures against its true ones, as counts that can be summed and resampled."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from artpose.evaluation.parts import PartTally, tally_parts
from artpose.evaluation.truth import Truth
from artpose.figures import Figures
from artpose.overlap import overlaps
from artpose.skeleton import ALL_JOINTS, Floats

OVERLAPS = np.linspace(0.5, 0.95, 10)
NEAR = 0.1
"""A joint is right within this share of the true box's longer side."""
HIT, MISS, NEITHER = 1, 0, -1


@dataclass(frozen=True, eq=False)
class Found:
    """What a model found in one picture, in the pixels of the labels."""

    figures: Figures
    """Those that it keeps."""
    candidates: Figures
    """Those and the unsure ones, for average precision."""
    size: Floats
    """Width and height."""


@dataclass(frozen=True, eq=False)
class Tally:
    """Of one picture with k true figures."""

    kept: NDArray[np.integer]
    """`HIT`, `MISS` or `NEITHER` for each kept figure, at an overlap of a half."""
    scores: Floats
    outcomes: NDArray[np.integer]
    """(candidates, 10): the same for each candidate and each of `OVERLAPS`."""
    matched: NDArray[np.bool_]
    """(k,)."""
    given: NDArray[np.bool_]
    """(k, 25): whether the matching figure has the joint."""
    right: NDArray[np.bool_]
    """(k, 25)."""
    parts: PartTally | None


def match(figures: Figures, truth: Truth, least_overlaps: Floats = OVERLAPS[:1]) -> NDArray[np.intp]:
    """(n, len(least_overlaps)): best score first, each figure takes the free true box that it overlaps most, or -1."""
    taken = np.full((len(figures), len(least_overlaps)), -1, np.intp)
    shared = np.nan_to_num(overlaps(figures.boxes.astype(float), truth.figures.boxes.astype(float)))
    free = np.ones((len(least_overlaps), len(truth.figures)), bool)
    for index in np.argsort(-figures.scores, kind="stable") if free.size else ():
        on_offer = shared[index] * free
        enough = on_offer.max(1) >= least_overlaps - 1e-9
        taken[index, enough] = on_offer.argmax(1)[enough]
        free[enough, taken[index, enough]] = False
    return taken


def tally(found: Found, truth: Truth) -> Tally:
    outcome = np.append(np.where(truth.crowd, NEITHER, HIT), MISS)
    taken = match(found.figures, truth)[:, 0]
    places = np.full((len(truth.figures), len(ALL_JOINTS), 2), np.nan)
    places[taken[taken >= 0]] = found.figures.keypoints[taken >= 0, :, :2]
    reach = NEAR * (truth.figures.boxes[:, 2:] - truth.figures.boxes[:, :2]).max(1, keepdims=True)
    return Tally(
        kept=outcome[taken],
        scores=found.candidates.scores,
        outcomes=outcome[match(found.candidates, truth, OVERLAPS)],
        matched=np.isin(np.arange(len(places)), taken),
        given=np.isfinite(places[..., 0]),
        right=np.linalg.norm(places - truth.figures.keypoints[..., :2], axis=2) <= reach,
        parts=tally_parts(found.figures, found.size, truth.parts) if truth.parts else None,
    )
