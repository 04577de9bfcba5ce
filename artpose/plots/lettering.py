"""Fit text to a width. An SVG's viewer chooses the font, so widths are estimates, a little above those of Times."""

import unicodedata
from collections.abc import Iterator
from functools import cache

_NARROW = frozenset(" .,:;!'’()[]/|-·fijlrt")
_WIDE = frozenset("mwMW%—…@")


@cache
def _ems(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0
    if letter in _NARROW:
        return 0.31
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.15
    if letter in _WIDE:
        return 0.9
    latin = 0.7 if letter.isupper() else 0.52
    return latin if letter.isascii() else latin + 0.12


def text_width(text: str, size: float) -> float:
    return size * sum(map(_ems, text))


def one_line(text: str) -> str:
    """Return the text without line breaks, and without the characters that XML forbids."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _letters_that_fit(text: str, size: float, width: float) -> int:
    for count, letter in enumerate(text):
        width -= size * _ems(letter)
        if width < 0:
            return count
    return len(text)


def shorten(text: str, size: float, width: float) -> str:
    """Return the text as one line, which ends in an ellipsis if it had to be cut."""
    line = one_line(text)
    if _letters_that_fit(line, size, width) == len(line):
        return line
    return line[: _letters_that_fit(line, size, width - text_width("…", size))].rstrip() + "…"


def wrap(text: str, size: float, width: float, max_lines: int) -> Iterator[str]:
    """Break text into lines, at spaces where it has any. The last line is shortened if need be."""
    rest = one_line(text)
    for _ in range(max_lines - 1):
        end = _letters_that_fit(rest, size, width)
        if end == len(rest):
            break
        space = rest.rfind(" ", 0, end + 1)
        end = space if space > 0 else end
        yield rest[:end]
        rest = rest[end:].lstrip()
    if rest:
        yield shorten(rest, size, width)
