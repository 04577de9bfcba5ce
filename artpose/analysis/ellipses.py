"""Where a group's figures hold each joint, as ellipses of half a standard deviation (the paper's section 3.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from artpose.analysis.blocks import in_blocks
from artpose.analysis.groups import Estimate, Grouping, Units, first_alike, leave_each_out, with_counts
from artpose.analysis.parameters import Method
from artpose.analysis.poses import (
    Flags,
    Integers,
    bone_length,
    centre_on_neck,
    mirrored,
    sided_by_picture,
    turn_upright,
)
from artpose.skeleton import Floats, Poses

NOSE_TO_NECK = 60
# What a nose-to-neck of 60 goes with in photographs, so that both methods draw at about one size.
TORSO_LENGTH = 150

_STANDARD_DEVIATIONS = 0.5
# An interval whose ends differ by more than e to twice this power tells nothing, and may overflow.
_MAX_LOG_AREA_MARGIN = 20


@in_blocks
def normalise_poses(poses: Poses, method: Method = "default", backs: Flags | None = None) -> Poses:
    """Put the neck at the origin and the spine upright, and scale by the torso or, as in the paper, by the head.

    By default all are then as if seen from the front, so that no two cancel: limbs go by their sides in the picture,
    and the (n,) `backs`, which are surely seen from behind, are turned round.
    """
    if method == "paper":
        units = bone_length(poses, "neck", "nose") / NOSE_TO_NECK
    else:
        poses = sided_by_picture(poses)
        if backs is not None:
            poses = mirrored(poses, backs)
        units = bone_length(poses, "neck", "mid_hip") / TORSO_LENGTH
    return turn_upright(centre_on_neck(poses.astype(float), units))


@dataclass(frozen=True, eq=False)
class Ellipses:
    """Every array is (groups, 15). A centre needs one figure, an ellipse two, and an interval several artworks."""

    figures: Integers
    artworks: Integers
    x: Floats
    y: Floats
    x_margin: Floats
    y_margin: Floats
    semi_major: Floats
    semi_minor: Floats
    tilt: Floats
    """Degrees from the x axis towards the y axis, of the major axis."""
    area_low: Floats
    area_high: Floats


def joint_ellipses(poses: Poses, artworks: Integers, groupings: Sequence[Grouping]) -> dict[Grouping, Ellipses]:
    """Fit each group's ellipses to normalised poses. Each joint counts where it is seen."""
    alike = first_alike(groupings)
    estimates: dict[Grouping, list[Estimate]] = {grouping: [] for grouping in alike.values()}
    # The figures that are in no group, with the code −1, make up a first one that is dropped at the end.
    units = {grouping: Units.of(1 + grouping.codes, artworks, 1 + len(grouping)) for grouping in estimates}
    for joints in np.unstack(poses, axis=1):
        moments = _moments(joints)
        for grouping, own in units.items():
            estimates[grouping].append(leave_each_out(own.totals(moments), own, _ellipse_statistics))
    return {grouping: _ellipses_of(estimates[first]) for grouping, first in alike.items()}


@in_blocks
def _moments(joints: Floats) -> Floats:
    x, y = joints.T
    return with_counts(np.stack([x, y, x * x, y * y, x * y]).T)


def _ellipses_of(estimates: Sequence[Estimate]) -> Ellipses:
    """Put the joints' estimates together, without their first group."""
    x, y, log_area, xx, yy, xy = np.stack([estimate.values[1:] for estimate in estimates]).T
    x_margin, y_margin, area_margin, *_ = np.stack([estimate.margins[1:] for estimate in estimates]).T
    area_margin = np.where(area_margin < _MAX_LOG_AREA_MARGIN, area_margin, np.nan)
    # The covariance matrix's eigenvalues lie this far to either side of their mean.
    mean_variance = (xx + yy) / 2
    spread = np.hypot((xx - yy) / 2, xy)
    return Ellipses(
        figures=np.stack([estimate.figures[1:] for estimate in estimates], axis=1),
        artworks=np.stack([estimate.artworks[1:] for estimate in estimates], axis=1),
        x=x,
        y=y,
        x_margin=x_margin,
        y_margin=y_margin,
        semi_major=_STANDARD_DEVIATIONS * np.sqrt(np.maximum(mean_variance + spread, 0)),
        semi_minor=_STANDARD_DEVIATIONS * np.sqrt(np.maximum(mean_variance - spread, 0)),
        tilt=np.degrees(np.arctan2(2 * xy, xx - yy) / 2),
        area_low=np.exp(log_area - area_margin),
        area_high=np.exp(log_area + area_margin),
    )


def _ellipse_statistics(totals: Floats) -> Floats:
    """Turn rows of a count and summed moments into mean x and y, the log of the area, and the three covariances."""
    count, sum_x, sum_y, sum_xx, sum_yy, sum_xy = totals.T
    degrees_of_freedom = np.where(count > 1.5, count - 1, np.nan)
    xx = (sum_xx - sum_x * sum_x / count) / degrees_of_freedom
    yy = (sum_yy - sum_y * sum_y / count) / degrees_of_freedom
    xy = (sum_xy - sum_x * sum_y / count) / degrees_of_freedom
    determinant = xx * yy - xy**2
    area = np.pi * _STANDARD_DEVIATIONS**2 * np.sqrt(np.where(determinant > 1e-6, determinant, np.nan))
    # An area's error grows with it, so its interval is that of its logarithm.
    return np.stack([sum_x / count, sum_y / count, np.log(area), xx, yy, xy]).T
