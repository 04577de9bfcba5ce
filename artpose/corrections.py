"""Apply a person's changes to a figure.

A change is a JSON object. They are stored, so their form is fixed:

    {"action": "add", "box": [x1, y1, x2, y2], "size": [width, height]}
    {"action": "place", "joint": "left_wrist", "at": [x, y], "size": [width, height]}
    {"action": "hide", "joint": "left_wrist"}
    {"action": "box", "box": [x1, y1, x2, y2], "size": [width, height]}
    {"action": "swap", "joints": {"left_wrist": [x, y]}, "size": [width, height]}
    {"action": "delete"}
    {"action": "label", "kind": "gender", "label": "female" or null, "before": [[label, source, probability]]}

`size` is the picture's at the time, or null, so that a change finds its place on a larger scan. A swap of left and
right holds the `joints` that it gave, so that it leaves alone a later model that has the sides right. A change to
several labels of one kind has them in `labels` too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from artpose.figures import Figures
from artpose.masks.bones import FACE, SEGMENT_ENDS, bone_ends, length
from artpose.skeleton import ALL_JOINTS, JOINT, MIDPOINTS, PARTS, SEGMENTS, Floats, twin
from artpose.traits.sides import swap_sides

Change: TypeAlias = Mapping[str, Any]
Size: TypeAlias = Sequence[int] | None

# In pixels. Files keep few digits, so their midpoints are not exact.
_MIDPOINT_TOLERANCE = 0.01
# As a share of a segment's width: a joint that moves less stays well between the same edges.
_SMALL_SHIFT = 0.3
_NOT_LIMBS = ("head", "torso")
_PAST_TENSES = {
    "add": "added",
    "place": "placed",
    "hide": "hidden",
    "box": "box changed",
    "swap": "left and right swapped",
    "delete": "deleted",
}
_TWIN_JOINTS = [JOINT[twin(name)] for name in ALL_JOINTS]


def swap_change(figure: Figures, size: Size) -> Change:
    """Return the change that exchanges one figure's left and right."""
    points = zip(ALL_JOINTS, figure.keypoints[0, :, :2].tolist(), strict=True)
    joints = {twin(name): point for name, point in points if twin(name) != name and np.isfinite(point).all()}
    return {"action": "swap", "joints": joints, "size": size}


def describe(change: Change) -> str:
    """Return a change in a few words, such as "left wrist hidden"."""
    if change["action"] != "label":
        joint = change.get("joint", "").replace("_", " ")
        return f"{joint} {_PAST_TENSES[change['action']]}".strip()
    kind = change["kind"].replace("_", " ")
    done = f"set to “{change['label']}”" if change["label"] else "cleared"
    earlier = ", ".join(label for label, *_ in change["before"])
    return f"{kind} {done} (was “{earlier}”)" if earlier else f"{kind} {done}"


def collide(first: Change, second: Change) -> bool:
    """Return whether, of two changes to one figure, the later overrules the earlier or alters its meaning."""
    actions = {first["action"], second["action"]}
    if "delete" in actions:
        return True
    if "swap" in actions:
        return actions <= {"swap", "place", "hide"}
    if actions <= {"place", "hide"}:
        return bool(first["joint"] == second["joint"])
    if actions == {"label"}:
        return bool(first["kind"] == second["kind"])
    return actions == {"box"}


def apply_changes(figure: Figures, changes: Sequence[Change], size: Size) -> Figures:
    """Return one figure with the changes to its box and joints made in order. `size` is the picture's now."""
    box = figure.boxes[0].copy()
    by_hand: dict[str, tuple[float, float, float]] = {}
    # The box grows to hold these. One that a person set later stays as it is.
    since_box: set[str] = set()
    for change in changes:
        scale = np.divide(size, change["size"]) if size and change.get("size") else np.ones(2)
        if change["action"] in ("add", "box"):
            box[:] = np.tile(scale, 2) * change["box"]
            since_box = set()
        elif change["action"] == "place":
            x, y = scale * change["at"]
            by_hand[change["joint"]] = (x, y, 1)
            since_box.add(change["joint"])
        elif change["action"] == "hide":
            by_hand[change["joint"]] = (np.nan, np.nan, np.nan)
        elif change["action"] == "swap":
            by_hand = {twin(name): point for name, point in by_hand.items()}
            since_box = set(map(twin, since_box))
            wanted = {name: scale * point for name, point in change["joints"].items() if name not in by_hand}
            if _is_crossed(figure.keypoints[0], wanted):
                figure = swap_sides(figure)

    keypoints = figure.keypoints[0].copy()
    for name, point in by_hand.items():
        keypoints[JOINT[name]] = point
    moved = set(by_hand)
    for name, ends in MIDPOINTS.items():
        follows_its_ends = name not in moved and _is_midpoint(figure.keypoints[0], name)
        if follows_its_ends and moved & set(ends):
            keypoints[JOINT[name]] = _midpoint(keypoints, name)
            moved.add(name)
    for name in since_box:
        box[:2] = np.fmin(box[:2], keypoints[JOINT[name], :2])
        box[2:] = np.fmax(box[2:], keypoints[JOINT[name], :2])

    dimensions = _dimensions_at(figure, keypoints[None])
    hidden = figure.hidden & np.isfinite(keypoints[:, 0])
    figure = replace(figure, boxes=box[None], keypoints=keypoints[None], dimensions=dimensions, hidden=hidden)
    if moved and size and figure.masks.any():
        return _remeasure(figure, moved, size)
    return figure


def _is_crossed(keypoints: Floats, wanted: Mapping[str, Floats]) -> bool:
    """Return whether the joints would lie at least as near to the wanted places with left and right exchanged."""
    places = np.full((len(ALL_JOINTS), 2), np.nan)
    for name, point in wanted.items():
        places[JOINT[name]] = point

    def mean_distance(points: Floats) -> float:
        distances = np.hypot(*(points[:, :2] - places).T)
        return float(np.nanmean(distances)) if np.isfinite(distances).any() else np.inf

    return mean_distance(keypoints[_TWIN_JOINTS]) <= mean_distance(keypoints)


def _midpoint(keypoints: Floats, name: str) -> tuple[float, float, float]:
    """Return the x, y and score of the neck or the mid-hip, from the two joints that it lies between."""
    ends = keypoints[[JOINT[end] for end in MIDPOINTS[name]]]
    x, y, _ = ends.mean(axis=0)
    *_, score = ends.min(axis=0)
    return x, y, score


def _is_midpoint(keypoints: Floats, name: str) -> bool:
    """Return whether the model has no joint of its own here."""
    point = keypoints[JOINT[name], :2]
    return bool(np.isnan(point[0]) or np.allclose(point, _midpoint(keypoints, name)[:2], atol=_MIDPOINT_TOLERANCE))


def _dimensions_at(figure: Figures, keypoints: Floats) -> Floats:
    """Return one figure's dimensions once its joints are at `keypoints`.

    Bones follow their joints. What was read from the picture's edges holds only where the joints have hardly moved.
    """
    if not figure.has_dimensions.any():
        return figure.dimensions
    starts, ends = bone_ends(keypoints)
    dimensions = figure.dimensions.copy()
    shifts = length(keypoints[0, :, :2] - figure.keypoints[0, :, :2])
    for index, name in enumerate(SEGMENTS):
        old_length, width = dimensions[0, index]
        if name == "head":
            if not np.fmax.reduce(shifts[[JOINT[end] for end in FACE]]) <= _SMALL_SHIFT * old_length / 2:
                dimensions[0, index] = np.nan
            continue
        bone = length(ends[0, index] - starts[0, index])
        has_stayed = np.max(shifts[[JOINT[end] for end in SEGMENT_ENDS[name]]]) <= _SMALL_SHIFT * width
        dimensions[0, index] = (bone or np.nan, width if has_stayed else np.nan)
    return dimensions


def _remeasure(figure: Figures, moved: set[str], size: Sequence[int]) -> Figures:
    """Measure the segments at the moved joints again, on the mask as the corrected bones share it out.

    A limb runs from joint to joint wherever the mask ends, and is less whole for what the mask lacks of it.
    """
    # This imports torch, which a change to a label or a box does not need.
    from artpose.masks import measure

    masks = _reassign_limbs(figure, size)
    measured_segments, measured_wholeness = measure(masks, figure.windows, figure.keypoints, np.array(size))
    segments = figure.segments.copy()
    wholeness = figure.wholeness.copy()
    for index, name in enumerate(SEGMENTS):
        ends = SEGMENT_ENDS.get(name, FACE)
        if not moved & set(ends):
            continue
        extent, width = measured_segments[0, index]
        filled = measured_wholeness[0, index]
        if name not in _NOT_LIMBS and np.isfinite(extent):
            start, end = (figure.keypoints[0, JOINT[joint], :2] for joint in ends)
            bone_length = float(np.hypot(*(end - start)))
            filled *= min(extent / bone_length, 1)
            extent = bone_length
        segments[0, index] = (extent, width)
        wholeness[0, index] = filled
    return replace(figure, segments=segments, wholeness=wholeness)


def _reassign_limbs(figure: Figures, size: Sequence[int]) -> NDArray[np.uint8]:
    """Return the mask with its limbs given to the left and right anew, since a model may have had them crossed."""
    import torch

    from artpose.masks import SIDELESS
    from artpose.masks.assignment import EXTREMITIES, split

    limb_of = {extremity: limb for limb, extremity in EXTREMITIES.items()}
    sideless_names = [limb_of.get(part, part).removeprefix("left_").removeprefix("right_") for part in PARTS]
    background = 0
    class_of_part = np.array([background, *map(SIDELESS.index, sideless_names)], np.uint8)
    classes = class_of_part[figure.masks]
    masks, _ = split(torch.tensor(classes), True, figure.windows, figure.boxes, figure.keypoints, np.array([size]))
    # The borders of head and torso were drawn already, and would move if they were drawn twice.
    unchanged = np.isin(classes, [SIDELESS.index(name) for name in _NOT_LIMBS])
    return np.where(unchanged, figure.masks, masks.numpy())
