"""Tiles in rows of periods, from the earliest down."""

from collections.abc import Sequence

from artpose.plots.palette import GREY, INK, RULE
from artpose.plots.plate import WIDTH, Box, Plate
from artpose.plots.sheets import Tile

_LABEL_WIDTH = 54
_COLUMNS = 6
_STEP = (WIDTH - _LABEL_WIDTH) / _COLUMNS
_SIDE = _STEP - 4
_ROW_HEIGHT = _SIDE + 29
_EMPTY_HEIGHT = 12


def timeline_plate(periods: Sequence[tuple[str, Sequence[Tile]]]) -> Plate:
    """Draw each period's name beside its tiles. One without any keeps a line, so that gaps show."""
    plate = Plate(0)
    for name, tiles in periods:
        top = plate.height + 4
        plate.lines([[(0, plate.height), (WIDTH, plate.height)]], RULE)
        plate.text(0, top + 7, name, size=8.5, align="left", colour=INK if tiles else GREY, room=_LABEL_WIDTH - 3)
        plate.height = top + _EMPTY_HEIGHT
        for index, tile in enumerate(tiles):
            row, column = divmod(index, _COLUMNS)
            box = Box(_LABEL_WIDTH + column * _STEP, top + row * _ROW_HEIGHT, _SIDE, _SIDE)
            plate.picture(tile.rgb, box)
            for line, words in enumerate((tile.title, tile.detail, tile.source), 1):
                colour = INK if line == 1 else GREY
                plate.text(box.x, box.y + _SIDE + 7.5 * line, words, 6.5, "left", colour, room=_SIDE)
            plate.height = box.y + _ROW_HEIGHT
    return plate
