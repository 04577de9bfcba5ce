"""Write tiles with their captions as a contact sheet: one PNG, a PDF of A4 pages, or one self-contained HTML file."""

import io
import math
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics, ttfonts
from reportlab.pdfgen.canvas import Canvas

from artpose.errors import ArtposeError
from artpose.fonts import font_path

TILE_PIXELS = 360
MOST_TILES = {"png": 300, "pdf": 2000, "html": 2000}

_SIGNATURE = "artpose contact sheet"
_FONT = str(font_path("DejaVuSans.ttf"))
_INK = "#211e1b"
_GREY = "#6a635a"

# Lengths are in points.
_PAGE_WIDTH, _PAGE_HEIGHT = A4
_MARGIN = 36
_HEADING_HEIGHT = 26
_COLUMNS = 6
_GAP = 5
_SIDE = (_PAGE_WIDTH - 2 * _MARGIN + _GAP) / _COLUMNS - _GAP
_CAPTION_SIZE = 5
_LINE_HEIGHT = 6
_ROW_HEIGHT = _SIDE + 3 * _LINE_HEIGHT + _GAP
_TILES_PER_PAGE = _COLUMNS * int((_PAGE_HEIGHT - 2 * _MARGIN - _HEADING_HEIGHT) / _ROW_HEIGHT)

_STYLE = f"""
body {{ margin: 24px; color: {_INK}; font: 13px/1.35 system-ui, sans-serif; overflow-wrap: anywhere }}
h1 {{ margin: 0; font: 26px Georgia, serif }}
main {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(min(170px, 38vw), 1fr)); gap: 20px 14px }}
figure {{ margin: 0; break-inside: avoid }}
img {{ width: 100% }}
figcaption span {{ display: block }}
p, figcaption span + span {{ color: {_GREY} }}
"""


class Tile(NamedTuple):
    jpeg: bytes
    """A square."""
    caption: tuple[str, str, str]


class Sheet(NamedTuple):
    title: str
    subtitle: str
    tiles: Sequence[Tile]


class _Text(NamedTuple):
    x: float
    baseline: float
    words: str
    size: float
    colour: str


def check_size(file_format: str, count: int) -> None:
    """Raise ArtposeError unless a sheet of this format can hold so many tiles."""
    if count > MOST_TILES[file_format]:
        limits = ", ".join(f"{most:,} as {name.upper()}" for name, most in MOST_TILES.items())
        raise ArtposeError(f"A sheet holds at most {limits}, and this would have {count:,}. Ask for fewer.")


def is_sheet(content: bytes) -> bool:
    """Return whether a file was written by `encode`."""
    return _SIGNATURE.encode() in content


def encode(sheet: Sheet, file_format: str) -> bytes:
    """Return the file, in a format of `MOST_TILES`."""
    return _ENCODERS[file_format](sheet)


def _png(sheet: Sheet) -> bytes:
    scale = TILE_PIXELS / _SIDE
    height = 2 * _MARGIN + _HEADING_HEIGHT + math.ceil(len(sheet.tiles) / _COLUMNS) * _ROW_HEIGHT
    page = Image.new("RGB", (round(_PAGE_WIDTH * scale), round(height * scale)), "white")
    for index, tile in enumerate(sheet.tiles):
        x, y = _corner(index)
        page.paste(Image.open(io.BytesIO(tile.jpeg)), (round(x * scale), round(y * scale)))
    pen = ImageDraw.Draw(page)
    for x, baseline, words, size, colour in _texts(sheet):
        pen.text((x * scale, baseline * scale), words, colour, ImageFont.truetype(_FONT, size * scale), anchor="ls")
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("Software", _SIGNATURE)
    file = io.BytesIO()
    page.save(file, "PNG", pnginfo=metadata, compress_level=1)
    return file.getvalue()


def _pdf(sheet: Sheet) -> bytes:
    pdfmetrics.registerFont(ttfonts.TTFont("DejaVuSans", _FONT))
    file = io.BytesIO()
    canvas = Canvas(file, A4, initialFontName="DejaVuSans")
    canvas.setTitle(sheet.title)
    canvas.setCreator(_SIGNATURE)
    starts = range(0, len(sheet.tiles), _TILES_PER_PAGE)
    for number, start in enumerate(starts, 1):
        subtitle = f"Page {number} of {len(starts)} · {sheet.subtitle}"
        page = Sheet(sheet.title, subtitle, sheet.tiles[start : start + _TILES_PER_PAGE])
        for index, tile in enumerate(page.tiles):
            x, y = _corner(index)
            canvas.drawImage(ImageReader(io.BytesIO(tile.jpeg)), x, _PAGE_HEIGHT - y - _SIDE, _SIDE, _SIDE)
        for x, baseline, words, size, colour in _texts(page):
            canvas.setFontSize(size)
            canvas.setFillColor(colour)
            canvas.drawString(x, _PAGE_HEIGHT - baseline, words)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def _html(sheet: Sheet) -> bytes:
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f'<meta name="generator" content="{_SIGNATURE}"><meta name="viewport" content="width=device-width">',
        f"<title>{escape(sheet.title)}</title><style>{_STYLE}</style>",
        f"<h1>{escape(sheet.title)}</h1><p>{escape(sheet.subtitle)}</p><main>",
    ]
    for tile in sheet.tiles:
        image = f'<img alt="" src="data:image/jpeg;base64,{b64encode(tile.jpeg).decode()}">'
        caption = "".join(f"<span>{escape(line)}</span>" for line in tile.caption)
        lines.append(f"<figure>{image}<figcaption>{caption}</figcaption></figure>")
    return "\n".join([*lines, "</main></html>"]).encode()


def _corner(index: int) -> tuple[float, float]:
    """Return the top left corner of a page's tile."""
    row, column = divmod(index, _COLUMNS)
    return _MARGIN + column * (_SIDE + _GAP), _MARGIN + _HEADING_HEIGHT + row * _ROW_HEIGHT


def _texts(page: Sheet) -> Iterator[_Text]:
    """Lay out a page's heading and captions."""
    font = ImageFont.truetype(_FONT, 100)

    def fitted(words: str, size: float, width: float) -> str:
        line = "".join(filter(str.isprintable, " ".join(words.split())))
        # No letter is narrower than a quarter of its size.
        cut = line[: int(4 * width / size)]
        while font.getlength(cut) * size / font.size > width:
            cut = cut[:-2] + "…"
        return cut

    full_width = _PAGE_WIDTH - 2 * _MARGIN
    yield _Text(_MARGIN, _MARGIN + 9, fitted(page.title, 11, full_width), 11, _INK)
    yield _Text(_MARGIN, _MARGIN + 20, fitted(page.subtitle, 6.5, full_width), 6.5, _GREY)
    for index, tile in enumerate(page.tiles):
        x, y = _corner(index)
        for number, line in enumerate(filter(None, tile.caption), 1):
            words = fitted(line, _CAPTION_SIZE, _SIDE)
            yield _Text(x, y + _SIDE + number * _LINE_HEIGHT, words, _CAPTION_SIZE, _INK if number == 1 else _GREY)


_ENCODERS: dict[str, Callable[[Sheet], bytes]] = {"png": _png, "pdf": _pdf, "html": _html}
