"""Which figures each part of an analysis uses, and why it leaves the others out."""

from typing import Literal, TypeAlias, get_args

import numpy as np

from artpose.analysis.corpus import Corpus
from artpose.analysis.poses import SHOULDERS, TORSO, Flags, Integers, bone_length, has, upper_size
from artpose.skeleton import Floats

Method: TypeAlias = Literal["default", "paper"]
Part: TypeAlias = Literal["ellipses", "contours", "clusters", "upper_clusters"]
PARTS: tuple[Part, ...] = get_args(Part)

REASONS = (
    "used",
    "second picture of a work",
    "no neck or mid-hip",
    "no nose",
    "torso foreshortened",
    "no whole torso",
    "no neck or shoulders",
    "no segments",
    "head not measured",
    "torso partly hidden",
    "entangled with another figure",
    "not in the paper's method",
)
USED = 0

WHOLE_ENOUGH = 0.5
"""A segment that fills less of its rectangle than this is partly hidden."""
# An arm across the torso leaves its rectangle as it was.
_WHOLE_ENOUGH_TORSO = 0.4
MOST_ENTANGLEMENT = 0.15
_SHORTEST_TORSO = 0.5


def reasons(corpus: Corpus, method: Method) -> dict[Part, Integers]:
    """For each part, (n,) places in `REASONS`: the first thing that is wrong with each figure, or `USED`."""
    poses = corpus.poses
    spine = bone_length(poses, "neck", "mid_hip")
    no_torso = ~has(poses, *TORSO) | (spine == 0)

    def first(faults: dict[str, Flags]) -> Integers:
        faults = {"second picture of a work": corpus.duplicate, **faults}
        return np.select(list(faults.values()), [REASONS.index(reason) for reason in faults], USED)

    def lacking(sizes: Floats) -> Flags:
        return ~(sizes > 0)

    if method == "paper":
        no_scale = {"no nose": lacking(bone_length(poses, "neck", "nose"))}
        no_upper_body = {"not in the paper's method": np.ones(len(corpus), bool)}
    else:
        no_scale = {"torso foreshortened": spine < _SHORTEST_TORSO * upper_size(poses)}
        no_upper_body = {"no neck or shoulders": ~has(poses, *SHOULDERS) | lacking(upper_size(poses))}
    return {
        "ellipses": first({"no neck or mid-hip": lacking(spine), **no_scale}),
        "contours": first(
            {
                "no segments": np.isnan(corpus.entanglement) & np.isnan(corpus.segments).all((1, 2)),
                "no whole torso": no_torso,
                "head not measured": lacking(corpus.segments[:, 0, 0]) | ~(corpus.wholeness[:, 0] >= WHOLE_ENOUGH),
                "torso partly hidden": lacking(corpus.segments[:, 1, 0])
                | ~(corpus.wholeness[:, 1] >= _WHOLE_ENOUGH_TORSO),
                "entangled with another figure": corpus.entanglement > MOST_ENTANGLEMENT,
            }
        ),
        "clusters": first({"no whole torso": no_torso}),
        "upper_clusters": first(no_upper_body),
    }
