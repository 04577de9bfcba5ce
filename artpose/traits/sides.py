"""Left and right: whether a figure's joints have them as its view demands, and swapping them where not."""

from dataclasses import replace

import numpy as np

from artpose.figures import Figures
from artpose.skeleton import ALL_JOINTS, JOINT, PARTS, SEGMENTS, Floats, Keypoints, twin
from artpose.traits.features import Flags, down_the_trunk, torso_length

# Each half goes by its own girdle, since a reader may cross the legs alone.
_HALVES = {
    "shoulder": ("eye", "ear", "shoulder", "elbow", "wrist", "arm", "hand"),
    "hip": ("hip", "knee", "ankle", "toe", "heel", "leg", "foot"),
}
_SIDED_FIELDS = {
    "keypoints": ALL_JOINTS,
    "hidden": ALL_JOINTS,
    "segments": SEGMENTS,
    "dimensions": SEGMENTS,
    "wholeness": SEGMENTS,
}
# In torsos. A girdle that looks narrower is seen nearly edge on, and either order is possible.
_LEAST_SPREAD = {"shoulder": 0.15, "hip": 0.12}


def spread(keypoints: Keypoints, girdle: str) -> Floats:
    """Return (n,) widths of "shoulder" or "hip" in torsos: positive as seen from the front, negative from behind."""
    x, y, _ = (keypoints[:, JOINT[f"left_{girdle}"]] - keypoints[:, JOINT[f"right_{girdle}"]]).T
    down = down_the_trunk(keypoints)
    widths: Floats = (x * down.imag - y * down.real) / torso_length(keypoints)
    return widths


def crossed_halves(keypoints: Keypoints, is_front: Flags, is_back: Flags) -> Flags:
    """Return (2, n): whether the upper and the lower half have their sides against the view."""
    expected = is_front.astype(int) - is_back
    upper, lower = (spread(keypoints, girdle) * expected for girdle in _HALVES)
    # A girdle that does not tell follows the other.
    return np.array(
        [
            (upper < -_LEAST_SPREAD["shoulder"]) | ((lower < -_LEAST_SPREAD["hip"]) & ~(upper > 0)),
            (lower < -_LEAST_SPREAD["hip"]) | ((upper < -_LEAST_SPREAD["shoulder"]) & ~(lower > 0)),
        ]
    )


def put_sides_right(figures: Figures, is_front: Flags, is_back: Flags) -> Figures:
    """Swap left and right in joints, segments and masks, where they contradict a view from the front or the back."""
    crossed = crossed_halves(figures.keypoints, is_front, is_back)
    if not crossed.any():
        return figures
    arrays = {field: getattr(figures, field).copy() for field in (*_SIDED_FIELDS, "masks")}
    figures = replace(figures, **arrays)
    for rows, endings in zip(crossed, _HALVES.values(), strict=True):
        swapped = swap_sides(figures[rows], endings)
        for field in _SIDED_FIELDS:
            arrays[field][rows] = getattr(swapped, field)
        figures.masks[rows] = np.array(_twins(("background", *PARTS), endings), np.uint8)[swapped.masks]
    return figures


def swap_sides(figures: Figures, endings: tuple[str, ...] = ("",)) -> Figures:
    """Exchange left and right in all joints and segments, or in those with one of the endings. Masks stay."""
    swapped = {field: getattr(figures, field)[:, _twins(names, endings)] for field, names in _SIDED_FIELDS.items()}
    return replace(figures, **swapped)


def mirror_images(figures: Figures) -> Figures:
    """Reflect boxes, joints and segments. Masks and embeddings stay as they are."""
    boxes = figures.boxes[:, [2, 1, 0, 3]] * np.array([-1, 1, -1, 1], np.float32)
    return swap_sides(replace(figures, boxes=boxes, keypoints=figures.keypoints * np.array([-1, 1, 1], np.float32)))


def _twins(names: tuple[str, ...], endings: tuple[str, ...]) -> list[int]:
    """Return the order of `names` in which those with one of the endings have changed sides."""
    return [names.index(twin(name) if name.endswith(endings) else name) for name in names]
