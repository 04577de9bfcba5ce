"""A chart: a plate with its title, its caption and its numbers. It is drawn once, and saved as SVG, PNG or CSV."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import NamedTuple

from artpose.export.spreadsheets import write_csv
from artpose.plots.lettering import one_line
from artpose.plots.palette import GREY
from artpose.plots.plate import Box, Plate
from artpose.plots.raster import encode_png
from artpose.spelling import fold

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "csv": "text/csv"}

_MARGIN = 12
_GAP = 7
_MAX_TEXT_HEIGHT = 120
_MAX_FILE_STEM = 60


def file_stem(text: str) -> str:
    """Return a name that is safe for a file, an address and a header, from any text."""
    return re.sub(r"[^a-z0-9]+", "-", fold(text))[:_MAX_FILE_STEM].strip("-")


class Numbers(NamedTuple):
    """What a chart shows, as a table in which each row names its group."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True, eq=False)
class Chart:
    name: str
    """Of its files, from `file_stem`."""
    title: str
    plate: Plate
    numbers: Numbers
    caption: str = ""
    source: str = ""
    """What it was made from, such as "artpose, analysis 3"."""

    @property
    def header(self) -> Sequence[str]:
        return self.numbers.header

    @property
    def rows(self) -> Sequence[Sequence[object]]:
        return self.numbers.rows

    def encode(self, file_format: str) -> bytes:
        """Return the file, in a format of `MEDIA_TYPES`."""
        return {"svg": self._svg, "png": self._png, "csv": self._csv}[file_format]()

    def save(self, folder: Path) -> None:
        """Write the chart into a folder, in every format."""
        for file_format in MEDIA_TYPES:
            (folder / f"{self.name}.{file_format}").write_bytes(self.encode(file_format))

    @cached_property
    def _page(self) -> Plate:
        """The plate under its title and over its caption, since a saved file has no page to explain it."""
        page = Plate(0, self.plate.width)
        column = Box(0, 0, page.width, _MAX_TEXT_HEIGHT)
        y = page.paragraph(column, self.title, size=10.5) + _GAP
        page.paste(self.plate, 0, y)
        y += self.plate.height + _GAP
        y += page.paragraph(column._replace(y=y), self.caption, size=7, colour=GREY)
        page.height = y + page.paragraph(column._replace(y=y), self.source, size=7, colour=GREY)
        return page

    def _svg(self) -> bytes:
        width = self._page.width + 2 * _MARGIN
        height = self._page.height + 2 * _MARGIN
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{width:g}pt" height="{height:g}pt" viewBox="0 0 {width:g} {height:g}">\n'
            f'<title>{escape(one_line(self.title))}</title>\n<rect width="100%" height="100%" fill="#fff"/>\n'
            f'<g transform="translate({_MARGIN} {_MARGIN})">{self._page.markup()}</g></svg>\n'
        ).encode()

    def _png(self) -> bytes:
        return encode_png(self._page, _MARGIN)

    def _csv(self) -> bytes:
        file = io.StringIO(newline="")
        write_csv(file, *self.numbers)
        # The byte order mark tells Excel that it is UTF-8.
        return file.getvalue().encode("utf-8-sig")

    def _repr_svg_(self) -> str:
        return self._svg().decode()
