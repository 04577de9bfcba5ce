"""The built-in yardstick: clothed adults in photographs, read by the default model and measured as paintings are.

The photographs are from COCO's training set (Lin et al., 2014). `python -m benchmarks.proportions photographs` prints
this table.
"""

from typing import NamedTuple

PHOTOGRAPHS_GROUP = "photographs"


class Reference(NamedTuple):
    figures: int
    artworks: int
    value: float
    low: float
    high: float


PHOTOGRAPHS = {
    "head_length": Reference(296, 249, 53.201, 51.071, 55.419),
    "head_width": Reference(124, 110, 43.178, 41.17, 45.284),
    "torso_length": Reference(371, 302, 115.0, 115.0, 115.0),
    "torso_width": Reference(137, 123, 80.98, 77.417, 84.707),
    "upper_arm_length": Reference(319, 263, 68.239, 65.96, 70.597),
    "upper_arm_width": Reference(155, 144, 27.998, 26.477, 29.606),
    "lower_arm_length": Reference(299, 256, 57.544, 55.504, 59.66),
    "lower_arm_width": Reference(185, 167, 20.923, 19.955, 21.939),
    "upper_leg_length": Reference(240, 206, 94.93, 91.641, 98.337),
    "upper_leg_width": Reference(117, 108, 40.875, 39.059, 42.775),
    "lower_leg_length": Reference(246, 218, 95.871, 92.289, 99.592),
    "lower_leg_width": Reference(170, 157, 28.989, 27.514, 30.542),
    "heads_tall": Reference(161, 146, 7.197, 6.901, 7.505),
    "legs_to_stature": Reference(161, 146, 0.497, 0.488, 0.507),
    "shoulders_to_hips": Reference(136, 123, 1.518, 1.467, 1.57),
    "stoutness": Reference(313, 266, 1.007, 0.97, 1.046),
    "head_width_to_length": Reference(124, 110, 0.827, 0.776, 0.882),
    "torso_width_to_length": Reference(137, 123, 0.704, 0.673, 0.737),
    "upper_arm_width_to_length": Reference(155, 144, 0.432, 0.409, 0.456),
    "lower_arm_width_to_length": Reference(185, 167, 0.385, 0.366, 0.406),
    "upper_leg_width_to_length": Reference(117, 108, 0.447, 0.425, 0.47),
    "lower_leg_width_to_length": Reference(170, 157, 0.319, 0.302, 0.337),
}
