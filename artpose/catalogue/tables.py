"""Read a table as museums and spreadsheets save it: CSV, TSV, Excel, OpenDocument, JSON Lines or a JSON list."""

import csv
import datetime
import gzip
import io
import json
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from artpose.errors import ArtposeError

Row = tuple[int, list[Any]]
"""The number of a row's line in the file, and its cells: trimmed text, or from JSON any value. "" is empty."""

_LONGEST = 2 << 30
_LINES_ABOVE_HEADER = 30
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1252", "cp1250", "cp1251", "cp1253", "mac-roman", "cp932", "gb18030",
)  # fmt: skip

csv.field_size_limit(1 << 24)


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    """As the file spells them, made unique."""
    rows: Callable[[], Iterator[Row]]
    """Each call reads them afresh. Every row has a cell for every column; empty rows are left out."""


class _Header(NamedTuple):
    merit: tuple[int, int]
    line: int
    cells: list[str]


def plain_name(column: str) -> str:
    """A column's name without letter case, accents, spaces and punctuation: "File Name" is "filename"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", column.casefold())))


def read_table(path: Path, is_known: Callable[[str], bool]) -> Table:
    """`is_known` says of a `plain_name` whether the header might hold it, which tells the header from a title."""
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size or _LONGEST, _LONGEST) + 1)
    except OSError as error:
        raise ArtposeError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    return parse_table(data, path.name, is_known)


def parse_table(data: bytes, name: str, is_known: Callable[[str], bool]) -> Table:
    """Of a workbook's sheets and a text's possible separators, this takes the one with the most telling header."""
    data = _unpacked(data, name)
    readings: list[Callable[[], Iterator[Row]]]
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        readings = [sheet.__iter__ for sheet in _sheets(data, name)]
    else:
        text = text_of(data, name)
        if re.match(r'\s*(\[\s*)?\{\s*["}]', text().read(4096)):
            return _json_table(text, name)
        readings = [_csv(text, separator, name) for separator in ",;\t|"]

    headers = [(header, rows) for rows in readings if (header := _header(rows(), is_known))]
    if not headers:
        raise ArtposeError(f"{name} is empty, or is not a table.")
    header, rows = max(headers, key=lambda found: found[0].merit)
    width = len(header.cells)
    if not header.cells[-1]:
        # Spreadsheets write separators for columns that were only ever formatted.
        filled = (cells for _, cells in chain([(0, header.cells)], _body(rows(), header, width, name)))
        width = max(max(place for place, cell in enumerate(cells, 1) if cell) for cells in filled)
    return Table(name, _unique(header.cells[:width]), lambda: _body(rows(), header, width, name))


def _unpacked(data: bytes, name: str) -> bytes:
    """Tables are often published as x.csv.zip or x.csv.gz."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_LONGEST + 1)
        elif name.lower().endswith(".zip"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            members = [member for member in archive.namelist() if not re.search(r"/$|(^|/)\.", member)]
            if len(members) != 1:
                raise ArtposeError(f"{name} holds {len(members)} files. Unpack it, and name the table.")
            data = archive.open(members[0]).read(_LONGEST + 1)
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise ArtposeError(f"{name} cannot be unpacked ({error}). Fetch it again.") from None
    if len(data) > _LONGEST:
        raise ArtposeError(f"{name} is longer than {_LONGEST >> 30} GiB. Split it, and load the parts in turn.")
    return data


def text_of(data: bytes, name: str) -> Callable[[], io.TextIOWrapper]:
    """A way to read a file's text from its start, as often as needed."""
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if not encoding:
        raise ArtposeError(f"{name} is not text. Save it as CSV, TSV, Excel or JSON Lines.")
    return lambda: io.TextIOWrapper(io.BytesIO(data), encoding=encoding, errors="replace", newline="")


def _csv(text: Callable[[], io.TextIOWrapper], separator: str, name: str) -> Callable[[], Iterator[Row]]:
    def rows() -> Iterator[Row]:
        # The blank line at the end shows up inside the last cell if a quotation mark was never closed.
        lines = chain((line.replace("\0", "").removeprefix("\ufeff") for line in text()), ["\0"])
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if cells and cells[-1].endswith("\0"):
                    if cells == ["\0"]:
                        return
                    raise csv.Error
                yield line, [cell.strip() for cell in cells]
                line = reader.line_num + 1
        except csv.Error:
            raise ArtposeError(f"{name}, line {line}: a quotation mark is never closed. Close or remove it.") from None

    return rows


def _sheets(data: bytes, name: str) -> Iterator[list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    has_merges = b"opendocument" not in data[:100]
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for title in book.sheet_names:
            sheet = book.get_sheet_by_name(title, load_merged_cells=has_merges)
            rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            # An artist's name that spans several rows is stored in the first only.
            for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else []:
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
            yield list(enumerate(rows, 1))
    except CalamineError as error:
        raise ArtposeError(f"{name} cannot be read as a workbook ({error}). Save it again, or as CSV.") from None


def _cell_text(value: object) -> str:
    """What the cell shows: a workbook stores 1889 as 1889.0."""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value).replace("\0", "").strip()


def _header(rows: Iterator[Row], is_known: Callable[[str], bool]) -> _Header | None:
    """The first row with the most known names and, among those, the most of the table's width filled."""
    top: list[Row] = []
    try:
        top.extend(islice((row for row in rows if any(row[1])), _LINES_ABOVE_HEADER))
    except ArtposeError:
        if not top:
            return None
    candidates = [
        _Header((len({name for name in map(plain_name, cells) if is_known(name)}), sum(map(bool, cells))), line, cells)
        for line, cells in top
    ]
    if any(header.merit[0] for header in candidates):
        return max(candidates, key=lambda header: header.merit)
    # With no name to go by, the header is the first row as wide as most are.
    widths = Counter(header.merit[1] for header in candidates)
    return next((header for header in candidates if header.merit[1] >= widths.most_common(1)[0][0] - 1 > 0), None) or (
        candidates[0] if candidates else None
    )


def _unique(header: Iterable[str]) -> list[str]:
    columns: list[str] = []
    for place, cell in enumerate(header, 1):
        name = unicodedata.normalize("NFC", " ".join(cell.split())) or f"column {place}"
        columns.append(f"{name} ({place})" if name in columns else name)
    return columns


def _body(rows: Iterator[Row], header: _Header, width: int, name: str) -> Iterator[Row]:
    for line, cells in rows:
        if line <= header.line or not any(cells) or cells == header.cells:
            continue
        if len(cells) > width and any(cells[width:]):
            raise ArtposeError(
                f"{name}, line {line}: the row has {len(cells)} cells and the header {width}. "
                "Put quotation marks around a cell that holds the separator."
            )
        yield line, cells if len(cells) == width else [*cells, *[""] * width][:width]


def _json_table(text: Callable[[], io.TextIOWrapper], name: str) -> Table:
    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        whole = text().read(4096).lstrip().startswith("[")
        line = 1
        try:
            for line, part in [(1, text().read())] if whole else enumerate(text(), 1):
                if part.strip():
                    # Postgres takes neither NaN, which pandas writes for an empty cell, nor NUL.
                    value = json.loads(re.sub(r"(?<!\\)\\u0000", "", part), parse_constant=lambda _: None)
                    for place, item in enumerate(value if whole else [value], line):
                        if not isinstance(item, dict):
                            raise json.JSONDecodeError("Expecting an object", "", 0)
                        yield place, item
        except json.JSONDecodeError as error:
            raise ArtposeError(
                f"{name}, line {line + error.lineno - 1 if whole else line}: this is not one JSON object on a line, "
                f"nor a list of objects ({error.msg}). Correct or remove it."
            ) from None

    keys = list(dict.fromkeys(key for _, item in objects() for key in item))

    def rows() -> Iterator[Row]:
        for line, item in objects():
            values = (item.get(key) for key in keys)
            if item:
                yield line, ["" if v is None else v.strip() if isinstance(v, str) else v for v in values]

    return Table(name, _unique(keys), rows)
