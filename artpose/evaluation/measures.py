"""From tallies to measures, each with an interval from resampling the pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from artpose.evaluation.tally import HIT, MISS, Tally
from artpose.evaluation.truth import Truth
from artpose.skeleton import ALL_JOINTS, JOINT, JOINTS, MIDPOINTS, Floats

RESAMPLES = 500
SCORED_JOINTS = [JOINT[joint] for joint in JOINTS if joint not in MIDPOINTS]
"""The neck and the mid-hip would count the shoulders and hips a second time."""


@dataclass(frozen=True, eq=False)
class Measure:
    draws: Floats
    """Its value on the pictures as they are, then on each resample; NaN where there is nothing to measure."""
    count: int | None = None
    """Of what it is a share."""

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.draws - other.draws)

    @property
    def value(self) -> float | None:
        return None if np.isnan(self.draws[0]) else float(self.draws[0])

    @property
    def interval(self) -> tuple[float, float] | None:
        """95%, by the percentile bootstrap."""
        resampled = self.draws[1:][~np.isnan(self.draws[1:])]
        if not len(resampled):
            return None
        low, high = np.percentile(resampled, [2.5, 97.5])
        return float(low), float(high)


class Measures:
    """One model on a set of pictures. All models on that set get the same resamples, so differences are paired."""

    def __init__(self, truths: Sequence[Truth], tallies: Sequence[Tally]) -> None:
        self._tallies = tallies
        count = len(truths)
        drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self._weights = np.vstack([np.ones(count), drawn]).astype(np.float32)
        self._pictures = np.repeat(np.arange(count), [len(truth.figures) for truth in truths])
        self._wanted = np.array([(~truth.crowd).sum() for truth in truths])
        self._placed, self._outside = (
            np.concatenate([getattr(t, key) for t in truths]) for key in ("placed", "outside")
        )
        self._matched, self._given, self._right = (
            np.concatenate([getattr(each, key) for each in tallies]) for key in ("matched", "given", "right")
        )

    def overall(self) -> dict[str, Measure]:
        hits, misses = (np.array([(each.kept == kind).sum() for each in self._tallies]) for kind in (HIT, MISS))
        precisions = self._box_precisions()
        scored = np.isin(np.arange(len(ALL_JOINTS)), SCORED_JOINTS)
        placed, outside = self._placed & scored, self._outside & scored
        return {
            "box_f1": Measure(self._share(2 * hits, hits + misses + self._wanted).draws),
            "box_precision": self._share(hits, hits + misses),
            "box_recall": self._share(hits, self._wanted),
            "box_ap": Measure(precisions.mean(1)),
            "box_ap50": Measure(precisions[:, 0]),
            "joints_right": self._joint_share(self._right, placed),
            "joints_right_of_found_figures": self._joint_share(self._right, placed & self._matched[:, None]),
            "joints_right_of_given": self._joint_share(self._right, placed & self._given),
            "outside_joints_given": self._joint_share(self._given, outside),
            **self._parts(np.ones(len(self._tallies), bool)),
        }

    def by_joint(self) -> dict[str, Measure]:
        return {
            joint: self._joint_share(self._right, self._placed & (np.arange(len(ALL_JOINTS)) == index))
            for joint, index in JOINT.items()
            if self._placed[:, index].any()
        }

    def of_group(self, figures: NDArray[np.bool_], pictures: NDArray[np.bool_]) -> dict[str, Measure]:
        """The joints of some of all the true figures, and the parts of some of the pictures."""
        scored = figures[:, None] & np.isin(np.arange(len(ALL_JOINTS)), SCORED_JOINTS)
        return {
            "figures_found": self._joint_share(self._matched[:, None], figures[:, None]),
            "joints_right": self._joint_share(self._right, self._placed & scored),
            **self._parts(pictures),
        }

    def _share(self, some: NDArray[np.integer], of: NDArray[np.integer]) -> Measure:
        counted = np.flatnonzero(of)
        return Measure(_ratio(*(self._weights[:, counted] @ each[counted] for each in (some, of))), int(of.sum()))

    def _joint_share(self, some: NDArray[np.bool_], of: NDArray[np.bool_]) -> Measure:
        counts = (np.bincount(self._pictures, each.sum(1), len(self._tallies)).astype(int) for each in (some & of, of))
        return self._share(*counts)

    def _parts(self, pictures: NDArray[np.bool_]) -> dict[str, Measure]:
        parts = {index: each.parts for index, each in enumerate(self._tallies) if each.parts and pictures[index]}
        if not parts:
            return {}
        shared, either, segments, right = (
            self._weights[:, list(parts)] @ np.array([getattr(each, key) for each in parts.values()])
            for key in ("shared", "either", "segments", "segments_right")
        )
        return {
            "segments_right": Measure(_ratio(right, segments), int(segments[0])),
            "parts_mean_iou": Measure(_ratio(np.nansum(_ratio(shared, either), 1), (either > 0).sum(1))),
        }

    def _box_precisions(self) -> Floats:
        """(1 + RESAMPLES, 10): all-point average precision, as in PASCAL VOC from 2010, at each overlap."""
        order = np.argsort(-np.concatenate([each.scores for each in self._tallies]), kind="stable")
        outcomes = np.concatenate([each.outcomes for each in self._tallies])[order]
        pictures = np.repeat(np.arange(len(self._tallies)), [len(each.scores) for each in self._tallies])[order]
        is_hit, counts = (outcomes == HIT).T.copy(), np.isin(outcomes, (HIT, MISS)).T.copy()
        areas = []
        for weights in self._weights:
            hits = is_hit * weights[pictures]
            precision = hits.cumsum(1) / np.maximum((counts * weights[pictures]).cumsum(1), 1)
            areas.append((np.maximum.accumulate(precision[:, ::-1], 1)[:, ::-1] * hits).sum(1))
        return _ratio(np.array(areas), (self._weights @ self._wanted)[:, None])


def _ratio(some: Floats, of: Floats) -> Floats:
    return np.where(of > 0, some / np.where(of > 0, of, 1), np.nan)
