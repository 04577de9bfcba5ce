"""Splitting labelled figures so that no artwork stands on both sides."""

import warnings

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, StratifiedGroupKFold

from artpose.characters.calibration import Integers
from artpose.errors import ArtposeError


def folds(targets: Integers, artworks: Integers, count: int, seed: int = 0) -> list[tuple[Integers, Integers]]:
    """Up to `count` pairs of (rows to learn from, rows held out), with the labels spread evenly."""
    if count >= len(np.unique(artworks)) > 1:
        return list(LeaveOneGroupOut().split(targets, groups=artworks))
    count = min(count, len(np.unique(artworks)), int(np.bincount(targets).max()))
    if count < 2:
        return []
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A label rarer than the folds are many.
        splits = list(StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(targets, targets, artworks))
    return [(learn, held) for learn, held in splits if len(held) and len(learn)]


def validation_folds(targets: Integers, artworks: Integers, count: int) -> list[tuple[Integers, Integers]]:
    """The folds that leave every label something to be learnt from; those that also test every label come first."""
    labels = len(np.unique(targets))
    whole = [fold for fold in folds(targets, artworks, count) if len(np.unique(targets[fold[0]])) == labels]
    if not whole:
        raise ArtposeError("Too few artworks are labelled to hold some out for validation. Label more of them.")
    return sorted(whole, key=lambda fold: len(np.unique(targets[fold[1]])) < labels)
