"""Words for the terminal."""

import sys
from collections.abc import Callable

_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0))}


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that a file's name cannot drive the terminal."""
    return text.translate(_CONTROLS)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def _to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


class Notices:
    """Says a warning when it differs from the last. None says that all is well again."""

    def __init__(self, say: Callable[[str], None] = _to_stderr) -> None:
        self._say = say
        self._last: str | None = None

    def __call__(self, notice: str | None) -> None:
        if notice and notice != self._last:
            self._say(printable(notice))
        self._last = notice
