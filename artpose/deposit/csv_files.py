"""Read and write a deposit's tables as CSV."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from pyarrow import compute, csv

from artpose.deposit.resources import Field

_TYPES = {"integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_(), "string": pa.string()}


def column_types(fields: Sequence[Field]) -> dict[str, pa.DataType]:
    return {field.name: _TYPES[field.type] for field in fields}


def read_table(source: Path | BinaryIO, types: Mapping[str, pa.DataType]) -> pa.Table:
    """Read these columns of a CSV file that `write_table` or Postgres wrote. Only an empty cell is missing."""
    convert = csv.ConvertOptions(
        column_types=types,
        include_columns=list(types),
        null_values=[""],
        true_values=["true", "t"],
        false_values=["false", "f"],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    # A row must fit in a block, and a catalogue's cell may be very long.
    blocks = csv.ReadOptions(block_size=64 << 20)
    return csv.read_csv(source, blocks, csv.ParseOptions(newlines_in_values=True), convert)


def write_table(table: pa.Table, path: Path) -> None:
    """Write UTF-8, each number with the fewest digits that give its bits back."""
    with path.open("wb") as file:
        csv.write_csv(table, file)


def map_text(column: pa.ChunkedArray, convert: Callable[[str], str]) -> pa.ChunkedArray:
    """Convert a column of text, calling `convert` once for each distinct value."""
    distinct = compute.unique(column).drop_null()
    converted = pa.array([convert(text) for text in distinct.to_pylist()], pa.string())
    return converted.take(compute.index_in(column, distinct))
