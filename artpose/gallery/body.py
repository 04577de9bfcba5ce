"""Painting one figure, in a close-fitting doublet and hose so that its build shows.

A limb's parts meet at the elbow, wrist, knee and ankle. The upper arm includes the round of the shoulder,
and the head the hair and the bare neck. The torso is the doublet, from collar to belt; the thighs begin below it.
These borders give the canonical build the torso and thighs of the paper's tables for men in photographs.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from artpose.gallery.canvas import Canvas, Colour, Frame, Outline, mixed, oblong, oval, rounded, symmetric
from artpose.gallery.head import FEATURES, UMBER, WHITE, paint_head
from artpose.gallery.poses import OUTWARD, SPINE, Pose, across, direction
from artpose.gallery.schools import Build, School
from artpose.skeleton import PART, SIDES, Floats

SKINS: tuple[Colour, ...] = ((238, 196, 164), (226, 176, 138), (204, 150, 110), (168, 116, 82))
HAIRS: tuple[Colour, ...] = ((62, 42, 32), (112, 66, 38), (164, 116, 60), (44, 38, 40))
LEATHER: Colour = (88, 56, 38)
GOLD: Colour = (222, 180, 92)

HEM = SPINE - 0.15

# Half-widths in heads, at equal steps from one joint to the next.
UPPER_ARM = (0.225, 0.23, 0.21, 0.195, 0.165)
LOWER_ARM = (0.165, 0.19, 0.165, 0.125, 0.105)
UPPER_LEG = (0.35, 0.37, 0.34, 0.275, 0.225)
LOWER_LEG = (0.225, 0.255, 0.22, 0.15, 0.125)

# Half of the pelvis, in the trunk's frame.
SEAT = rounded([(-0.02, HEM - 0.4), (0.62, HEM - 0.3), (0.76, HEM + 0.3), (0.4, HEM + 0.55), (-0.02, HEM + 0.5),
                (-0.02, HEM + 0.5)])  # fmt: skip
# From the wrist, with the thumb towards larger x.
PALM = rounded([(-0.1, 0), (-0.1, 0), (0.1, 0), (0.1, 0), (0.16, 0.2), (0.14, 0.42), (-0.15, 0.4), (-0.14, 0.18)])
FINGERS = (
    ((0.09, 0.13), (0.25, 0.38)),
    ((0.1, 0.34), (0.135, 0.64)),
    ((0.025, 0.34), (0.035, 0.69)),
    ((-0.045, 0.34), (-0.06, 0.66)),
    ((-0.105, 0.32), (-0.15, 0.56)),
)
# From the ankle, with the toes towards larger x.
SHOE = rounded([(-0.125, 0), (-0.125, 0), (0.125, 0), (0.125, 0), (0.24, 0.16), (0.6, 0.32), (0.58, 0.44),
                (0.15, 0.39), (-0.2, 0.32)])  # fmt: skip


@dataclass(frozen=True)
class Looks:
    skin: Colour
    hair: Colour
    doublet: Colour
    hose: Colour
    bearded: bool
    sleeves_rolled: bool

    @classmethod
    def chosen(cls, school: School, rng: np.random.Generator) -> Self:
        doublet, hose = (school.dyes[index] for index in rng.permutation(len(school.dyes))[:2])
        skin, hair = SKINS[rng.integers(len(SKINS))], HAIRS[rng.integers(len(HAIRS))]
        return cls(skin, hair, doublet, hose, bearded=rng.random() < 0.3, sleeves_rolled=rng.random() < 0.5)


@dataclass(frozen=True)
class Body:
    pose: Pose
    build: Build
    looks: Looks
    joints: dict[str, Floats]
    """What `place_joints` gives, in pixels."""
    head: float
    """Pixels to a head."""
    first_label: int
    """Added to the values of `skeleton.PART` to make this body's labels on the canvas."""

    @property
    def face(self) -> Frame:
        down = direction(-self.pose.lean - self.pose.nod) * self.head
        return Frame(self.joints["face"], across(down), down)

    @property
    def trunk(self) -> Frame:
        down = direction(-self.pose.lean) * self.head
        return Frame(self.joints["neck"], across(down) * self.build.breadth, down * self.build.length)

    @property
    def landmarks(self) -> dict[str, Floats]:
        return self.joints | {name: self.face(place) for name, place in FEATURES.items()}

    def label(self, part: str) -> int:
        return self.first_label + PART[part]

    def limb(self, side: str, *names: str) -> list[Floats]:
        return [self.joints[f"{side}_{name}"] for name in names]


def paint_body(canvas: Canvas, body: Body) -> None:
    # Of two legs that point the same way, the one that crosses the body is the nearer.
    for side in SIDES if body.pose.right_leg[0] > body.pose.left_leg[0] else SIDES[::-1]:
        paint_leg(canvas, body, side)
    paint_torso(canvas, body)
    for side in SIDES:
        paint_arm(canvas, body, side)
    paint_head(canvas, body.face, body.looks.skin, body.looks.hair, body.looks.bearded, body.label("head"))


def paint_leg(canvas: Canvas, body: Body, side: str) -> None:
    hip, knee, ankle = body.limb(side, "hip", "knee", "ankle")
    girth = body.head * body.build.girth
    thigh = sleeve(hip, knee, np.multiply(UPPER_LEG, girth), capped=True)
    shin = sleeve(knee, ankle, np.multiply(LOWER_LEG, girth))
    seat = body.trunk(SEAT * (OUTWARD[side], 1))
    toes = OUTWARD[side] * (1 if getattr(body.pose, f"{side}_leg")[0] > -20 else -1)
    down = unit(ankle - knee)
    shoe = Frame(ankle, across(down) * toes * girth, down * body.head)(SHOE)
    for outline in (seat, thigh):
        canvas.fill(outline, body.looks.hose, label=body.label(f"{side}_upper_leg"))
    canvas.fill(shin, body.looks.hose, label=body.label(f"{side}_lower_leg"))
    canvas.fill(shoe, LEATHER, label=body.label(f"{side}_foot"))
    kneecap = Frame(knee, across(down) * girth, down * girth)
    canvas.fill(kneecap(oval(0, -0.03, 0.1, 0.13)), WHITE, 0.2, blur=0.05 * girth)
    canvas.fill(kneecap(oval(0, 0.19, 0.13, 0.035)), UMBER, 0.25, blur=0.04 * girth)
    canvas.model([seat, thigh, shin, shoe], 0.3 * girth)


def paint_arm(canvas: Canvas, body: Body, side: str) -> None:
    shoulder, elbow, wrist = body.limb(side, "shoulder", "elbow", "wrist")
    girth, looks = body.head * body.build.girth, body.looks
    upper = sleeve(shoulder, elbow, np.multiply(UPPER_ARM, girth), capped=True)
    lower = sleeve(elbow, wrist, np.multiply(LOWER_ARM, girth))
    down = unit(wrist - elbow)
    at = Frame(wrist, across(down) * OUTWARD[side] * girth, down * body.head)
    hand = [at(PALM), *(sleeve(at(root), at(tip), np.array([0.035, 0.022]) * girth, True) for root, tip in FINGERS)]
    cloth = mixed(looks.doublet, WHITE, 0.06)
    canvas.fill(upper, cloth, label=body.label(f"{side}_upper_arm"))
    canvas.fill(lower, looks.skin if looks.sleeves_rolled else cloth, label=body.label(f"{side}_lower_arm"))
    cuff = Frame(elbow, at.across, at.down)(oblong(-0.16, 0, 0.16, 0.09))
    canvas.fill(cuff if looks.sleeves_rolled else at(oblong(-0.105, -0.08, 0.105, 0)), WHITE)
    for outline in hand:
        canvas.fill(outline, looks.skin, label=body.label(f"{side}_hand"))
    canvas.model([upper, lower, *hand], 0.2 * girth)


def paint_torso(canvas: Canvas, body: Body) -> None:
    looks, label = body.looks, body.label("torso")
    at = body.trunk
    waist = 0.54 * (body.build.girth / body.build.breadth)
    trunk = at(symmetric([(0.17, -0.36), (0.3, -0.35), (0.8, -0.21), (0.7, 0.4), (0.62, 0.85), (waist, 1.35),
                          (0.66, 1.75), (0.71, HEM), (0.71, HEM)]))  # fmt: skip
    throat = 0.19 * body.head * body.build.breadth
    neck = sleeve(body.face((0, 0.2)), at((0, -0.2)) - unit(at.down) * throat, np.array([throat, throat]), capped=True)
    canvas.fill(trunk, looks.doublet, label=label)
    for side in (-1, 1):
        canvas.fill(at(oval(side * 0.3, 0.3, 0.22, 0.2)), WHITE, 0.13, blur=0.1 * body.head)
        for x in (0.17, 0.36):
            fold = rounded([(x + 0.1, 0.7), (x + 0.02, 1.4), (x + 0.08, 1.9), (x - 0.03, 1.4)])
            canvas.fill(at(fold * (side, 1)), UMBER, 0.25, blur=0.02 * body.head)
    for y in np.linspace(0.1, 1.6, 8):
        canvas.fill(at(oval(0, y, 0.022, 0.022)), GOLD)
    canvas.fill(at(oblong(-0.69, HEM - 0.14, 0.69, HEM)), LEATHER, label=label)
    canvas.fill(at(oblong(-0.07, HEM - 0.14, 0.07, HEM)), GOLD)
    canvas.fill(at(oval(0, -0.27, 0.28, 0.15)), WHITE, label=label)
    canvas.fill(neck, looks.skin, label=body.label("head"))
    canvas.fill(body.face(oval(0.02, 0.5, 0.17, 0.09)), UMBER, 0.35, blur=0.04 * body.head)
    canvas.model([trunk, neck], 0.42 * body.head)


def sleeve(start: Floats, end: Floats, half_widths: Floats, capped: bool = False) -> Outline:
    """The outline around a bone. Its ends are square, or half-circles about the joints if `capped`."""
    length = float(np.hypot(*(end - start)))
    edge = np.c_[half_widths, np.linspace(0, length, len(half_widths))]
    if capped:
        ends = edge[0] * (0.5, 1) - (0, half_widths[0]), edge[-1] * (0.5, 1) + (0, half_widths[-1])
        half = np.vstack(
            [ends[0], edge[0] - (0, half_widths[0] / 2), edge, edge[-1] + (0, half_widths[-1] / 2), ends[1]]
        )
    else:
        half = np.vstack([edge[0], edge, edge[-1]])
    down = unit(end - start)
    return Frame(start, across(down), down)(symmetric(half))


def unit(vector: Floats) -> Floats:
    return vector / float(np.hypot(*vector))
