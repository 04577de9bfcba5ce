"""Probabilities as named bars."""

from collections.abc import Mapping

from artpose.plots.palette import RED, WASH
from artpose.plots.plate import Box, Plate

_WIDTH = 280
_NAMES_WIDTH = 104
_BAR_WIDTH = 148
_ROW_HEIGHT = 13


def bar_plate(shares: Mapping[str, float]) -> Plate:
    """Draw a bar for each name, on a scale from 0 to 1."""
    plate = Plate(len(shares) * _ROW_HEIGHT, _WIDTH)
    for index, (name, share) in enumerate(shares.items()):
        track = Box(_NAMES_WIDTH, index * _ROW_HEIGHT + 3, _BAR_WIDTH, 7)
        plate.text(_NAMES_WIDTH - 5, track.y + 6.5, name, size=8.5, align="right", room=_NAMES_WIDTH - 5)
        plate.shapes([track.corners], WASH)
        plate.shapes([track._replace(width=share * _BAR_WIDTH).corners], RED)
        plate.text(_WIDTH - 1, track.y + 6.5, f"{share:.0%}", size=8.5, align="right")
    return plate
