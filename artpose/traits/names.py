"""The traits and their values, and what the heads put out.

The database holds values by name, so these orders matter only to the heads' weights.
"""

from artpose.skeleton import COCO_JOINTS, twin

POSTURES = ("standing", "sitting", "kneeling", "reclining", "other")
VIEWS = ("front", "three-quarter", "profile", "back")
FACINGS = ("viewer", "left", "right", "away")
AGES = ("adult", "child")

VALUES = {"posture": POSTURES, "view": VIEWS, "facing": FACINGS, "head_facing": FACINGS, "age": AGES}
"""The traits that have one value, or none. Each is also a kind of label, by which a person overrules the heads."""

GESTURE = "gesture"
"""The kind of label that overrules the heads' gestures."""
GESTURES = (
    "arms raised", "arms outstretched", "hands joined", "hand on breast",
    "hand to face", "hand on hip", "pointing or reaching", "contrapposto",
)  # fmt: skip

SHIPPED_GESTURES = ("arms raised", "arms outstretched", "hands joined", "hand to face", "hand on hip")
"""Those that the heads find well enough to be given. People may label any."""

TRAIT_VALUES = (
    *((trait, value) for trait, values in VALUES.items() for value in values),
    *((GESTURE, name) for name in GESTURES),
)
"""The order of stored probabilities."""

NONE = "none"
"""As a class or a label: the picture does not tell, or the figure makes no gesture."""

TRUNKS = {
    "front": ("front", "viewer"),
    "three-quarter left": ("three-quarter", "left"),
    "three-quarter right": ("three-quarter", "right"),
    "profile left": ("profile", "left"),
    "profile right": ("profile", "right"),
    "back": ("back", "away"),
}
"""One head gives both view and facing, so that the two cannot contradict each other."""

CHOICES = {"posture": (*POSTURES, NONE), "trunk": (*TRUNKS, NONE), "head": (*FACINGS, NONE), "age": (*AGES, NONE)}
"""The heads that choose one of their classes."""
FLAGS = {"gestures": GESTURES, "hidden": COCO_JOINTS}
"""The heads that say yes or no to each of theirs."""
HEADS: dict[str, tuple[str, ...]] = {**CHOICES, **FLAGS}

OUTPUTS = tuple((head, name) for head, names in HEADS.items() for name in names)


def columns(head: str) -> slice:
    """Return where a head's classes stand among `OUTPUTS`."""
    first = OUTPUTS.index((head, HEADS[head][0]))
    return slice(first, first + len(HEADS[head]))


def _mirror_image(name: str) -> str:
    *words, last = name.split()
    opposite = {"left": "right", "right": "left"}.get(last, twin(last))
    return " ".join([*words, opposite])


MIRRORED_OUTPUTS = [OUTPUTS.index((head, _mirror_image(name))) for head, name in OUTPUTS]
"""For each output, the one that says the same of the figure's mirror image."""
