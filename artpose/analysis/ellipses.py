"""Where a group's figures hold each joint, as ellipses of half a standard deviation (the paper's section 3.2)."""

from dataclasses import dataclass

import numpy as np

from artpose.analysis.groups import Grouping, Units, jackknife
from artpose.analysis.poses import Integers, about_neck, bone_length, upright
from artpose.analysis.reasons import Method
from artpose.skeleton import JOINTS, Floats, Poses

NOSE_TO_NECK = 60
# What a nose-to-neck of 60 goes with in photographs, so that both methods draw at about one size.
TORSO_LENGTH = 150
DEVIATIONS = 0.5


def normalised(poses: Poses, method: Method = "default") -> Poses:
    """Poses with the neck at the origin and the spine upright, scaled by the torso or, as in the paper, the head."""
    end, length = ("nose", NOSE_TO_NECK) if method == "paper" else ("mid_hip", TORSO_LENGTH)
    return upright(about_neck(poses.astype(float), bone_length(poses, "neck", end) / length))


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


def _covariance(totals: Floats) -> tuple[Floats, Floats, Floats]:
    n, x, y, xx, yy, xy = totals.T
    spare = np.where(n > 1.5, n - 1, np.nan)
    return (xx - x * x / n) / spare, (yy - y * y / n) / spare, (xy - x * y / n) / spare


def _statistics(totals: Floats) -> Floats:
    xx, yy, xy = _covariance(totals)
    determinant = xx * yy - xy**2
    # An area's error grows with it, so its interval is that of its logarithm.
    log_area = np.log(np.pi * DEVIATIONS**2 * np.sqrt(np.where(determinant > 1e-6, determinant, np.nan)))
    return np.column_stack([totals[:, 1] / totals[:, 0], totals[:, 2] / totals[:, 0], log_area, xx, yy, xy])


def joint_ellipses(poses: Poses, artworks: Integers, grouping: Grouping) -> Ellipses:
    """The ellipses of `normalised` poses. Each joint counts where it is seen."""
    members = grouping.codes >= 0
    poses, units = poses[members], Units.of(grouping.codes[members], artworks[members], len(grouping))
    estimates = [
        jackknife(np.column_stack([x, y, x * x, y * y, x * y]), units, _statistics)
        for x, y in (poses[:, joint].T for joint in range(len(JOINTS)))
    ]
    x, y, log_area, xx, yy, xy = np.stack([estimate.values for estimate in estimates]).T
    x_margin, y_margin, area_margin = np.stack([estimate.margins[:, :3] for estimate in estimates]).T
    middle, reach = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    area_margin = np.where(area_margin < 20, area_margin, np.nan)
    return Ellipses(
        figures=np.stack([estimate.figures for estimate in estimates], axis=1),
        artworks=np.stack([estimate.artworks for estimate in estimates], axis=1),
        x=x,
        y=y,
        x_margin=x_margin,
        y_margin=y_margin,
        semi_major=DEVIATIONS * np.sqrt(np.maximum(middle + reach, 0)),
        semi_minor=DEVIATIONS * np.sqrt(np.maximum(middle - reach, 0)),
        tilt=np.degrees(np.arctan2(2 * xy, xx - yy) / 2),
        area_low=np.exp(log_area - area_margin),
        area_high=np.exp(log_area + area_margin),
    )
