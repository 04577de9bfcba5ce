"""From the heads' probabilities to traits, and to what follows from them for a figure's joints.

The thresholds were chosen on the training artworks, each scored while it was held out. Those have too few outstretched
arms, whose threshold was chosen by eye.
"""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from artpose.figures import Figures
from artpose.skeleton import COCO_JOINTS, JOINT, MIDPOINTS, SIDES, Floats, Keypoints
from artpose.traits.features import Flags
from artpose.traits.gestures import arm_margins
from artpose.traits.heads import Heads, shipped_heads
from artpose.traits.names import CHOICES, GESTURES, NONE, SHIPPED_GESTURES, TRAIT_VALUES, TRUNKS, VALUES, columns
from artpose.traits.sides import crossed_halves, put_sides_right, spread

MOST_NONE = {"posture": 0.6, "view": 0.85, "head_facing": 0.85, "age": 0.85}
"""A trait has no value if "the picture does not tell" is more probable than this."""
LEAST_PROBABILITY = {"kneeling": 0.6, "reclining": 0.6, "other": 0.75, "sitting": 0.45}
"""A rare value must be this probable, so that a search for it finds little else."""
CHILD = 0.2
"""Low, because a putto among the adults spoils their proportions, and an adult among the children is only missed."""
GESTURE = {
    "arms raised": 0.65,
    "arms outstretched": 0.5,
    "hands joined": 0.3,
    "hand to face": 0.55,
    "hand on hip": 0.4,
}
"""How probable a gesture must be, where the arms allow it."""
JOINED_WRISTS = 0.97
"""The score that both wrists need for joined hands. A reader tends to put a wrist that it cannot see on the other."""
SURE = 0.85
"""From this probability, a trunk is surely seen from the front or from the back."""
HIDDEN = 0.4
MAY_BE_A_BACK = 0.06
MAY_LOOK_AWAY = 0.1
"""From either probability the face is hidden. The reader gives nearly every back a nose, so doubt counts against it."""

_MOST_UNTOLD = 0.4
_LEAST_SURE_BACK = 0.5
# A spread that no profile has.
_WIDE_BACK = -0.3
_WRISTS = [JOINT[f"{side}_wrist"] for side in SIDES]
_FACE = [JOINT[name] for name in ("nose", "left_eye", "right_eye")]


@dataclass(frozen=True, eq=False)
class Traits:
    """The traits of n figures. The first five are (n,) arrays of `names.VALUES`, or None where nothing tells."""

    posture: NDArray[np.object_]
    view: NDArray[np.object_]
    facing: NDArray[np.object_]
    head_facing: NDArray[np.object_]
    age: NDArray[np.object_]
    gestures: list[tuple[str, ...]]
    sides_sure: Flags
    """(n,): false where left and right may be the other way round."""
    sides_crossed: Flags
    """(n,): true where they surely are. The pipeline has put those right."""
    probabilities: Floats
    """(n, len(TRAIT_VALUES)); NaN for the age of a figure without an embedding."""

    def __len__(self) -> int:
        return len(self.gestures)

    def records(self) -> list[dict[str, Any]]:
        """Return a dictionary for each figure, as `pandas.DataFrame` takes them."""
        table = {name: getattr(self, name).tolist() for name in (*VALUES, "sides_sure")} | {"gestures": self.gestures}
        return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def read_traits(figures: Figures, heads: Heads | None = None) -> Traits:
    """Return the figures' traits. Those without an embedding get what joints alone can tell, and no age."""
    heads = heads or shipped_heads()
    return decide(figures, heads(figures), has_appearance=heads.sees(figures))


def decide(figures: Figures, outputs: Floats, *, has_appearance: bool = True) -> Traits:
    """Return the traits that follow from the heads' (n, outputs) probabilities."""
    chances = _chances(outputs)
    is_given = np.isfinite(figures.keypoints[..., 0])

    def shows(joint: str) -> Flags:
        return np.asarray(is_given[:, [JOINT[f"{side}_{joint}"] for side in SIDES]].any(axis=1))

    has_joints = np.asarray(is_given.any(axis=1))
    has_trunk = shows("shoulder")
    has_hips = shows("hip")

    posture = _choose(chances, "posture", has_appearance | (has_trunk & has_hips))
    view = _choose(chances, "view", has_trunk)
    head_facing = _choose(chances, "head_facing", has_appearance | has_joints)
    sideways = np.where(chances["facing"]["left"] > chances["facing"]["right"], "left", "right")
    facing = np.select(
        [view == "front", view == "back", _is_given(view)], ["viewer", "away", sideways.astype(object)], view
    )

    child, adult = (chances["age"][name] for name in ("child", "adult"))
    age = np.where(child >= CHILD * (child + adult), "child", "adult").astype(object)
    age[(chances["age"][NONE] > MOST_NONE["age"]) | (not has_appearance)] = None
    if not has_appearance:
        chances["age"] = dict.fromkeys(chances["age"], np.full(len(figures), np.nan))

    gestures = _gestures(figures.keypoints, chances["gesture"])

    is_front, is_back, is_no_back = _sure_views(chances)
    is_crossed = np.asarray(crossed_halves(figures.keypoints, is_front, is_back).any(axis=0))
    looks_like_a_back = np.fmin(*(spread(figures.keypoints, girdle) for girdle in ("shoulder", "hip"))) < _WIDE_BACK
    sides_sure = (is_back | (is_no_back & ~looks_like_a_back)) & _is_given(view) & ~is_crossed
    probabilities = np.array([chances[trait][value] for trait, value in TRAIT_VALUES], np.float32).T
    return Traits(posture, view, facing, head_facing, age, gestures, sides_sure, is_crossed, probabilities)


def settle_joints(figures: Figures, heads: Heads | None = None) -> Figures:
    """Return a model's figures with their hidden joints marked, and their sides put right where the view is sure."""
    outputs = (heads or shipped_heads())(figures)
    is_front, is_back, _ = _sure_views(_chances(outputs))
    return put_sides_right(replace(figures, hidden=hidden_joints(figures, outputs)), is_front, is_back)


def hidden_joints(figures: Figures, outputs: Floats) -> Flags:
    """Return `Figures.hidden`, given the heads' (n, outputs) probabilities."""
    hidden = np.zeros(figures.hidden.shape, bool)
    hidden[:, [JOINT[name] for name in COCO_JOINTS]] = outputs[:, columns("hidden")] >= HIDDEN
    # Photographs taught the head above. A painted face may be blank and still in view, so it goes by where it looks.
    chances = _chances(outputs)
    head = chances["head_facing"]
    is_back = chances["view"]["back"] > MAY_BE_A_BACK * (1 - chances["view"][NONE])
    has_no_face = (head["away"] > MAY_LOOK_AWAY * (1 - head[NONE])) | is_back
    hidden[:, JOINT["nose"]] = False
    hidden[:, _FACE] |= has_no_face[:, None]
    for name, ends in MIDPOINTS.items():
        hidden[:, JOINT[name]] = hidden[:, [JOINT[end] for end in ends]].all(axis=1)
    return hidden & np.isfinite(figures.keypoints[..., 0])


def _chances(outputs: Floats) -> dict[str, dict[str, Floats]]:
    """Return the (n,) probabilities of each trait's values, and of `NONE`."""

    def of(head: str, names: tuple[str, ...]) -> dict[str, Floats]:
        return dict(zip(names, outputs[:, columns(head)].T, strict=True))

    trunk = of("trunk", CHOICES["trunk"])
    chances = {
        "posture": of("posture", CHOICES["posture"]),
        "head_facing": of("head", CHOICES["head"]),
        "age": of("age", CHOICES["age"]),
        "gesture": of("gestures", GESTURES),
    }
    for index, trait in enumerate(("view", "facing")):
        chances[trait] = {
            value: np.sum([trunk[name] for name in TRUNKS if TRUNKS[name][index] == value], axis=0)
            for value in VALUES[trait]
        }
        chances[trait][NONE] = trunk[NONE]
    return chances


def _choose(chances: dict[str, dict[str, Floats]], trait: str, can_tell: Flags) -> NDArray[np.object_]:
    """Return each figure's most probable value, or None if it has none or is not probable enough."""
    values = VALUES[trait]
    probabilities = np.array([chances[trait][value] for value in values])
    best = probabilities.argmax(axis=0)
    least = np.array([LEAST_PROBABILITY.get(value, 0) for value in values])[best]
    is_told = can_tell & (chances[trait][NONE] <= MOST_NONE[trait]) & (probabilities.max(axis=0) >= least)
    return np.array([*values, None])[np.where(is_told, best, -1)]


def _gestures(keypoints: Keypoints, chances: dict[str, Floats]) -> list[tuple[str, ...]]:
    """Return each figure's gestures: those that are probable, and that its arms agree with."""
    margins = arm_margins(keypoints)
    is_made = {name: (chances[name] >= GESTURE[name]) & (margins[name] > 0) for name in SHIPPED_GESTURES}
    is_made["hands joined"] &= (keypoints[:, _WRISTS, 2] >= JOINED_WRISTS).all(axis=1)
    return [tuple(compress(is_made, row)) for row in np.array(list(is_made.values())).T.tolist()]


def _is_given(values: NDArray[np.object_]) -> Flags:
    return values.astype(bool)


def _sure_views(chances: dict[str, dict[str, Floats]]) -> tuple[Flags, Flags, Flags]:
    """Return whether each trunk is surely seen from the front, surely from the back, and surely not from the back.

    A profile lies between the two, so its probability casts doubt on neither.
    """
    view = chances["view"]
    front = view["front"] + view["three-quarter"]
    is_told = view[NONE] <= _MOST_UNTOLD
    is_no_back = is_told & (front + view["profile"] >= SURE * (1 - view[NONE]))
    is_back = is_told & (view["back"] > view["profile"]) & (view["back"] >= SURE * (view["back"] + front))
    return is_no_back & (front > view["profile"]), is_back & (view["back"] >= _LEAST_SURE_BACK), is_no_back
