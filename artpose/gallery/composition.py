"""The gallery's works: who stands where in each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from artpose.figures import Figures
from artpose.gallery import poses
from artpose.gallery.body import Body, Looks, paint_body
from artpose.gallery.canvas import Canvas
from artpose.gallery.poses import Pose, place_joints
from artpose.gallery.scenery import add_caption, paint_bench, paint_landscape, paint_shadow
from artpose.gallery.schools import SCHOOLS, Build, School
from artpose.gallery.truth import true_figure
from artpose.skeleton import ALL_JOINTS, PARTS, SIDES

MARK = "drawn by artpose"
WIDE = (760, 600)
SIZES = {"standing": (480, 640), "sitting": (520, 620), "reclining": (760, 500), "bust": (540, 520)}

SUBJECTS: tuple[tuple[str, tuple[Pose, ...]], ...] = (
    ("Standing at ease", (poses.AT_EASE,)),
    ("Seated on a bench", (poses.SEATED,)),
    ("Landscape", ()),
    ("Hand on hip", (poses.HAND_ON_HIP,)),
    ("The meeting", (poses.OFFERING, poses.GREETING)),
    ("Half-length portrait", (poses.SPEAKING,)),
    ("Dancer", (poses.DANCING,)),
    ("Showing the way", (poses.POINTING, poses.AT_EASE)),
    ("Arms raised", (poses.PRAISING,)),
    ("Lying at rest", (poses.RECLINING,)),
    ("The greeting", (poses.GREETING,)),
    ("The judge", (poses.ENTHRONED,)),
)


@dataclass(frozen=True, eq=False)
class Work:
    file: str
    artist: str
    title: str
    style: str
    date: int
    rgb: NDArray[np.uint8]
    """(h, w, 3)."""
    figures: Figures
    """The truth, from left to right; it has no embeddings."""
    postures: tuple[str, ...]
    """For each figure: standing, sitting, reclining or bust."""


def work(number: int) -> Work:
    """The gallery's work with this number, from 0. Any 36 in a row hold each subject once by each school."""
    rng = np.random.default_rng(number)
    turn, which = divmod(number, len(SCHOOLS))
    school = SCHOOLS[which]
    title, cast = SUBJECTS[(turn + which * len(SUBJECTS) // len(SCHOOLS)) % len(SUBJECTS)]
    if rng.random() < 0.5:
        cast = tuple(pose.mirrored() for pose in reversed(cast))
    canvas = Canvas(*(SIZES[cast[0].posture] if len(cast) == 1 else WIDE))
    paint_landscape(canvas, school, rng, trees=0 if cast else 11)
    bodies = [staged(canvas, pose.varied(rng), school, place, len(cast), rng) for place, pose in enumerate(cast)]
    for body in bodies:
        paint_setting(canvas, body)
    for body in bodies:
        paint_body(canvas, body)
    artist = f"{school.name} School (imaginary)"
    add_caption(canvas, f"{artist}, {MARK}")
    nobody = Figures.from_keypoints(np.empty((0, 4)), np.empty(0), np.empty((0, len(ALL_JOINTS), 3)))
    return Work(
        file=f"{number + 1:03}-{school.name}-{title}.jpg".lower().replace(" ", "-"),
        artist=artist,
        title=title,
        style=f"{school.manner} ({MARK})",
        date=int(rng.integers(*school.years)),
        rgb=canvas.rgb(),
        figures=Figures.concatenate([nobody, *(true_figure(canvas.labels, body) for body in bodies)]),
        postures=tuple(pose.posture for pose in cast),
    )


def staged(canvas: Canvas, pose: Pose, school: School, place: int, places: int, rng: np.random.Generator) -> Body:
    """A body of nearly the school's build, as large as fits in its share of the canvas's width."""
    length, girth = rng.uniform(0.98, 1.02), rng.uniform(0.96, 1.04)
    build = Build(school.build.length * length, school.build.girth * girth, school.build.breadth * girth)
    joints = place_joints(pose, build)
    # Hands, feet and the head reach less than this many heads beyond the joints.
    reach = 0.75
    points = np.array(list(joints.values()))
    low, high = points.min(0) - reach, points.max(0) + reach
    bottom = canvas.height * (0.86 if pose.posture == "reclining" else 0.98)
    if pose.posture == "bust":
        high[1], bottom = -0.4, canvas.height
    share = canvas.width / places
    head = min(share * 0.97 / (high[0] - low[0]), (bottom - 40) / (high[1] - low[1]))
    if places > 1:
        head = min(head, canvas.height / 10)
    origin = np.array([share * (place + 0.5) - head * (low[0] + high[0]) / 2, bottom - head * high[1]])
    placed = {name: origin + joint * head for name, joint in joints.items()}
    return Body(pose, build, Looks.chosen(school, rng), placed, head, first_label=place * len(PARTS))


def paint_setting(canvas: Canvas, body: Body) -> None:
    """The body's shadow, and the bench that it sits or lies on."""
    head, (x, y) = body.head, body.joints["mid_hip"]
    ankles = np.array([body.joints[f"{side}_ankle"] for side in SIDES])
    floor = ankles[:, 1].max() + 0.4 * head
    if body.pose.posture == "reclining":
        xs = [joint[0] for joint in body.joints.values()]
        paint_bench(canvas, min(xs) - 0.6 * head, max(xs) + 0.6 * head, y + 0.5 * head, canvas.height + head, head)
        return
    paint_shadow(canvas, min(x, *ankles[:, 0]), max(x, *ankles[:, 0]), floor, head)
    if body.pose.posture == "sitting":
        paint_bench(canvas, x - 1.6 * head, x + 1.6 * head, y + 0.25 * head, floor - 0.25 * head, head)
