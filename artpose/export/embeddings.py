"""Write figures' embeddings as Parquet."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

_SCHEMA = pa.schema(
    {"figure_id": pa.int64(), "artwork_id": pa.int64(), "model": pa.string(), "embedding": pa.list_(pa.float32())}
)

EmbeddingRow = tuple[int, int, str, bytes]
"""The values of those columns. An embedding is float16, and as wide as its model makes it."""


def write_embeddings(batches: Iterable[Sequence[EmbeddingRow]], path: Path) -> int:
    """Write batches that are not empty, and return the number of rows."""
    count = 0
    with path.open("wb") as file, parquet.ParquetWriter(file, _SCHEMA, use_dictionary=["model"]) as writer:
        for rows in batches:
            *keys, packed = zip(*rows, strict=True)
            # Few readers of Parquet know float16.
            values = np.frombuffer(b"".join(packed), "<f2").astype(np.float32)
            offsets = np.cumsum([0, *map(len, packed)], dtype=np.int32) // 2
            writer.write_batch(pa.record_batch([*keys, pa.ListArray.from_arrays(offsets, values)], _SCHEMA))
            count += len(rows)
    return count
