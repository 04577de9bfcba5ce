"""What lies behind and under the figures, and the caption."""

import cv2
import numpy as np

from artpose.gallery.canvas import Canvas, Colour, mixed, oblong, oval, rounded
from artpose.gallery.head import UMBER, WHITE
from artpose.gallery.schools import School

STONE: Colour = (200, 190, 172)
FOLIAGE: Colour = (40, 66, 46)


def paint_landscape(canvas: Canvas, school: School, rng: np.random.Generator, trees: int) -> None:
    width, height = canvas.width, canvas.height
    horizon = height * rng.uniform(0.6, 0.68)
    stops = np.array(
        [school.sky, school.haze, mixed(school.ground, school.haze, 0.4), mixed(school.ground, UMBER, 0.2)]
    )
    rows = [np.interp(np.arange(height), [0, horizon * 0.9, horizon, height], channel) for channel in stops.T]
    canvas.paint[:] = cv2.resize(np.stack(rows, 1, dtype=np.float32)[:, None], (width, height))
    for _ in range(4):
        cloud = oval(rng.uniform(0, width), rng.uniform(0.12, 0.6) * horizon, rng.uniform(50, 120), rng.uniform(6, 14))
        canvas.fill(cloud, WHITE, 0.45, blur=7)
    xs = np.linspace(-0.2, 1.2, 11) * width
    for rise, distance in ((0.3, 0.68), (0.17, 0.42), (0.07, 0.15)):
        ridge = np.c_[xs, horizon * (1 - rise * rng.uniform(0.15, 1, len(xs)))]
        foot = np.c_[xs[::-1], horizon + rng.uniform(4, 16, len(xs))]
        canvas.fill(rounded(np.r_[ridge, foot]), mixed(school.hills, mixed(school.haze, school.sky, 0.35), distance))
    for nearness in np.sort(rng.uniform(0, trees / 12, trees)):
        x, y = rng.uniform(0, width), horizon + 12 + nearness * 0.6 * (height - horizon)
        paint_tree(canvas, x, y, 36 + 170 * nearness, mixed(school.hills, FOLIAGE, 0.3 + 0.6 * nearness), rng)


def paint_tree(canvas: Canvas, x: float, y: float, height: float, colour: Colour, rng: np.random.Generator) -> None:
    canvas.fill(oval(x + 0.15 * height, y, 0.3 * height, 0.03 * height), UMBER, 0.25, blur=2)
    canvas.fill(oblong(x - 0.015 * height, y - 0.5 * height, x + 0.015 * height, y), mixed(colour, UMBER, 0.7))
    crown = [
        oval(x + dx * height, y - (0.62 + dy) * height, 0.2 * height, 0.17 * height)
        for dx, dy in np.array([(-0.15, -0.08), (0.15, -0.08), (-0.06, 0.14), (0.08, 0.1)])
        + rng.normal(0, 0.03, (4, 2))
    ]
    for outline in crown:
        canvas.fill(outline, colour)
    canvas.model(crown, 0.2 * height)


def paint_shadow(canvas: Canvas, x1: float, x2: float, floor: float, head: float) -> None:
    shadow = oval((x1 + x2) / 2 + 0.3 * head, floor - 0.08 * head, (x2 - x1) / 2 + 0.9 * head, 0.2 * head)
    canvas.fill(shadow, UMBER, 0.4, blur=0.1 * head)


def paint_bench(canvas: Canvas, x1: float, x2: float, top: float, floor: float, head: float) -> None:
    for block in (oblong(x1 + 0.15 * head, top, x2 - 0.15 * head, floor), oblong(x1, top, x2, top + 0.3 * head)):
        canvas.fill(block, STONE)
        canvas.model([block], 0.15 * head)


def add_caption(canvas: Canvas, text: str) -> None:
    """At the top, so that a half-length figure is cut by the picture's edge and not by a label."""
    canvas.fill(oblong(-2, -2, canvas.width + 2, 20), UMBER, 0.45)
    letters = np.zeros((20, canvas.width), np.uint8)
    cv2.putText(letters, text, (8, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.4, 255, 1, cv2.LINE_AA)
    canvas.paint[:20] += (np.array(WHITE) - canvas.paint[:20]) * (letters[..., None] / 255)
