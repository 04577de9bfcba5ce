"""A plate for two groups that are drawn over each other, with a key that names them."""

from collections.abc import Sequence

from artpose.plots.palette import BLUE, GREY, RED
from artpose.plots.plate import Box, Plate

PAIR = ((RED, "none"), (BLUE, "2.4 1.6"))
"""Each group's colour and dashes. The dashes tell them apart in grey print too."""

_WIDTH = 280
_DRAWING_HEIGHT = 230


def pair_plate(names: Sequence[tuple[str, str]]) -> tuple[Plate, Box]:
    """Return a plate with a key of each group's name and what it rests on, and the box that is left to draw in."""
    plate = Plate(0, _WIDTH)
    y = 4.0
    for (name, basis), (colour, dashes) in zip(names, PAIR, strict=False):
        plate.shapes([Box(4, y + 1.5, 14, 8).corners], (colour, 0.15), colour, 0.8, dashes)
        y += plate.paragraph(Box(24, y, _WIDTH - 28, 36), name, size=9.5)
        y += plate.paragraph(Box(24, y, _WIDTH - 28, 22), basis, size=8, colour=GREY) + 3
    plate.height = y + _DRAWING_HEIGHT + 14
    return plate, Box(4, y + 6, _WIDTH - 8, _DRAWING_HEIGHT)
