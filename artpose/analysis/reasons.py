"""Which figures each part of an analysis uses, and why it leaves the others out."""

from enum import IntEnum
from typing import Literal, TypeAlias, get_args

import numpy as np

from artpose.analysis.anatomy import has_flat_limbs, has_short_torso
from artpose.analysis.blocks import in_blocks
from artpose.analysis.corpus import Corpus
from artpose.analysis.features import Body
from artpose.analysis.parameters import Method
from artpose.analysis.poses import SHOULDERS, TORSO, Flags, Integers, bone_length, has, upper_size
from artpose.skeleton import JOINT, SEGMENTS, Floats

Part: TypeAlias = Literal["ellipses", "contours", "clusters", "upper_clusters"]
PARTS: tuple[Part, ...] = get_args(Part)
CLUSTER_PARTS: dict[Body, Part] = {"whole": "clusters", "upper": "upper_clusters"}


class Reason(IntEnum):
    """Why a figure is left out of a part. The numbers are stored, so add only to the end."""

    USED = 0
    DUPLICATE = 1
    NO_SPINE = 2
    NO_NOSE = 3
    TORSO_FORESHORTENED = 4
    NO_TORSO = 5
    NO_SHOULDERS = 6
    NO_SEGMENTS = 7
    HEAD_NOT_MEASURED = 8
    TORSO_HIDDEN = 9
    ENTANGLED = 10
    NOT_IN_PAPER = 11
    TOO_SMALL = 12
    UNSURE = 13
    TOO_FEW_LIMBS = 14


_WORDS = {
    Reason.USED: "used",
    Reason.DUPLICATE: "second picture of a work",
    Reason.NO_SPINE: "no neck or mid-hip",
    Reason.NO_NOSE: "no nose",
    Reason.TORSO_FORESHORTENED: "torso foreshortened",
    Reason.NO_TORSO: "no whole torso",
    Reason.NO_SHOULDERS: "no neck or shoulders",
    Reason.NO_SEGMENTS: "no segments",
    Reason.HEAD_NOT_MEASURED: "head not measured",
    Reason.TORSO_HIDDEN: "torso partly hidden",
    Reason.ENTANGLED: "entangled with another figure",
    Reason.NOT_IN_PAPER: "not in the paper's method",
    Reason.TOO_SMALL: "too small to measure",
    Reason.UNSURE: "figure or torso unsure",
    Reason.TOO_FEW_LIMBS: "too few limbs seen clearly",
}
REASONS = tuple(_WORDS[reason] for reason in Reason)
"""What users read for each `Reason`, by its number."""

MIN_WHOLENESS = 0.5
"""A segment that fills less of its rectangle than this is partly hidden."""
# An arm across the torso leaves its rectangle as it was.
_MIN_TORSO_WHOLENESS = 0.4
_MAX_ENTANGLEMENT = 0.15
# As a share of the length that the shoulders, head and upper arms imply.
_MIN_TORSO_LENGTH = 0.5
# A forearm is then five pixels wide.
_MIN_TORSO_PIXELS = 30
_SURE_TORSO = 0.9
_SURE_FIGURE = 0.65

_Faults: TypeAlias = dict[Reason, Flags]


def find_reasons(corpus: Corpus, method: Method) -> dict[Part, Integers]:
    """Return for each part (n,) values of `Reason`: the first thing that is wrong with each figure, or `USED`."""
    return dict(zip(PARTS, _reasons_by_part(corpus, method).T, strict=True))


@in_blocks
def _reasons_by_part(corpus: Corpus, method: Method) -> Integers:
    faults: dict[Part, _Faults] = {
        "ellipses": _ellipse_faults(corpus, method),
        "contours": _paper_contour_faults(corpus) if method == "paper" else _proportion_faults(corpus),
        "clusters": {Reason.NO_TORSO: _lacks_torso(corpus)},
        "upper_clusters": _upper_cluster_faults(corpus, method),
    }
    reasons = [_first_fault({Reason.DUPLICATE: corpus.duplicate} | faults[part]) for part in PARTS]
    return np.column_stack(reasons).astype(np.int8)


def _first_fault(faults: _Faults) -> Integers:
    return np.select(list(faults.values()), list(faults), Reason.USED)


def _zero_or_missing(sizes: Floats) -> Flags:
    return ~(sizes > 0)


def _lacks_torso(corpus: Corpus) -> Flags:
    return ~has(corpus.poses, *TORSO) | _zero_or_missing(bone_length(corpus.poses, "neck", "mid_hip"))


def _ellipse_faults(corpus: Corpus, method: Method) -> _Faults:
    spine = bone_length(corpus.poses, "neck", "mid_hip")
    faults = {Reason.NO_SPINE: _zero_or_missing(spine)}
    if method == "paper":
        faults[Reason.NO_NOSE] = _zero_or_missing(bone_length(corpus.poses, "neck", "nose"))
    else:
        faults[Reason.TORSO_FORESHORTENED] = spine < _MIN_TORSO_LENGTH * upper_size(corpus.poses)
    return faults


def _lacks_segments(corpus: Corpus) -> Flags:
    lacks: Flags = np.isnan(corpus.entanglement) & np.isnan(corpus.segments).all((1, 2))
    return lacks


def _is_partly_hidden(corpus: Corpus, segment: str, min_wholeness: float) -> Flags:
    index = SEGMENTS.index(segment)
    return _zero_or_missing(corpus.segments[:, index, 0]) | ~(corpus.wholeness[:, index] >= min_wholeness)


def _paper_contour_faults(corpus: Corpus) -> _Faults:
    return {
        Reason.NO_SEGMENTS: _lacks_segments(corpus),
        Reason.NO_TORSO: _lacks_torso(corpus),
        Reason.HEAD_NOT_MEASURED: _is_partly_hidden(corpus, "head", MIN_WHOLENESS),
        Reason.TORSO_HIDDEN: _is_partly_hidden(corpus, "torso", _MIN_TORSO_WHOLENESS),
        Reason.ENTANGLED: corpus.entanglement > _MAX_ENTANGLEMENT,
    }


def _proportion_faults(corpus: Corpus) -> _Faults:
    readings = corpus.readings
    is_sure = corpus.scores_reach(_SURE_TORSO)[:, [JOINT[name] for name in TORSO]].all(1)
    is_sure &= ~(corpus.calibrated & (corpus.scores < _SURE_FIGURE))
    return {
        Reason.NO_SEGMENTS: _lacks_segments(corpus),
        Reason.NO_TORSO: _lacks_torso(corpus),
        Reason.TOO_SMALL: readings.torsos < _MIN_TORSO_PIXELS,
        Reason.UNSURE: ~is_sure,
        Reason.ENTANGLED: corpus.entanglement > _MAX_ENTANGLEMENT,
        Reason.TORSO_HIDDEN: _is_partly_hidden(corpus, "torso", _MIN_TORSO_WHOLENESS),
        Reason.TORSO_FORESHORTENED: has_short_torso(readings),
        Reason.TOO_FEW_LIMBS: ~has_flat_limbs(readings),
    }


def _upper_cluster_faults(corpus: Corpus, method: Method) -> _Faults:
    if method == "paper":
        return {Reason.NOT_IN_PAPER: np.ones(len(corpus), bool)}
    return {Reason.NO_SHOULDERS: ~has(corpus.poses, *SHOULDERS) | _zero_or_missing(upper_size(corpus.poses))}
