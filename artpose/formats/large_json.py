"""Parse a JSON file that is mostly long lists, without holding its text or its items as Python would.

The streaming libraries refuse NaN, which Python's tools write, so this feeds the standard decoder a window of text.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from artpose.formats.annotated import read_json

_WINDOW = 1 << 20
# A value that ends this near the window's end may be a number that goes on.
_MARGIN = 4
_SPACE = re.compile(r"[ \t\r\n]*")


def read_large_json(path: Path, compact: Callable[[Any], Any]) -> Any:
    """Like `read_json`, but pass each item through `compact` as soon as it is parsed.

    The items are those of the document, if it is a list, or else of the lists that are its values.
    """
    # Where this fails, the plain way says where and why, or reads UTF-16.
    with suppress(OSError, UnicodeError, json.JSONDecodeError, RecursionError), path.open(encoding="utf-8-sig") as file:
        return _Scanner(file, compact).document()
    document = read_json(path)
    for value in document.values() if isinstance(document, dict) else [document]:
        if isinstance(value, list):
            value[:] = map(compact, value)
    return document


class _Scanner:
    def __init__(self, file: IO[str], compact: Callable[[Any], Any]) -> None:
        self._file = file
        self._compact = compact
        self._decode = json.JSONDecoder().raw_decode
        self._text = ""
        self._position = 0

    def document(self) -> Any:
        document = dict(self._member() for _ in self._items("}")) if self._accept("{") else self._list_or_value()
        self._expect("")
        return document

    def _member(self) -> tuple[str, Any]:
        key = str(self._value())
        self._expect(":")
        return key, self._list_or_value()

    def _list_or_value(self) -> Any:
        if self._accept("["):
            return [self._compact(self._value()) for _ in self._items("]")]
        return self._value()

    def _items(self, closing: str) -> Iterator[None]:
        """Stop before each item of an open list or object, and pass over its commas and its end."""
        if self._accept(closing):
            return
        yield
        while self._accept(","):
            yield
        self._expect(closing)

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = self._decode(self._text, self._position)
            except json.JSONDecodeError:
                if not self._read_more():
                    raise
                continue
            if end + _MARGIN < len(self._text) or not self._read_more():
                self._position = end
                return value

    def _peek(self) -> str:
        """Return the next character that is no space, or "" at the file's end."""
        while True:
            space = _SPACE.match(self._text, self._position)
            assert space
            self._position = space.end()
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _accept(self, mark: str) -> bool:
        is_next = self._peek() == mark
        if is_next:
            self._position += 1
        return is_next

    def _expect(self, mark: str) -> None:
        if not self._accept(mark):
            raise json.JSONDecodeError(f"Expecting {mark!r}", self._text, self._position)

    def _read_more(self) -> bool:
        more = self._file.read(max(_WINDOW, len(self._text) - self._position))
        if more:
            self._text = self._text[self._position :] + more
            self._position = 0
        return bool(more)
