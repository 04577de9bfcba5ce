"""Keep the whole corpus that an analysis was computed from, so that it can be published whatever happens later.

Nothing queries these numbers, so each array is stored as a NumPy file, which is many times quicker than rows.
"""

import io
import json
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from artpose.analysis.corpus import Corpus
from artpose.analysis.groups import Grouping
from db.analyses.snapshots import StoredAnalysis
from db.bulk import copy_in
from db.tables.analyses import analysis_inputs

_BYTES_PER_PIECE = 4 << 20
_GROUP_NAMES = "group_names"


def store_inputs(connection: Connection, analysis_id: int, corpus: Corpus) -> None:
    """Store each field of a corpus under its name, and the groupings of `by` as "by.0", "by.1" and so on."""
    parts = {field.name: getattr(corpus, field.name) for field in fields(corpus) if field.name != "by"}
    parts |= {f"by.{index}": grouping for index, grouping in enumerate(corpus.by)}
    groups = {}
    for name, part in parts.items():
        if isinstance(part, Grouping):
            groups[name] = [part.column, part.names]
            part = part.codes.astype(np.int32)
        file = io.BytesIO()
        np.save(file, part, allow_pickle=False)
        _store_file(connection, analysis_id, name, file.getvalue())
    _store_file(connection, analysis_id, _GROUP_NAMES, json.dumps(groups).encode())


def _store_file(connection: Connection, analysis_id: int, name: str, content: bytes) -> None:
    for piece, start in enumerate(range(0, len(content), _BYTES_PER_PIECE)):
        row: dict[str, NDArray[Any] | list[bytes]] = {
            "analysis_id": np.array([analysis_id], np.int64),
            "piece": np.array([piece], np.int32),
            "name": [name.encode()],
            "content": [content[start : start + _BYTES_PER_PIECE]],
        }
        copy_in(connection, analysis_inputs, row)


def load_inputs(connection: Connection, analysis: StoredAnalysis) -> Corpus | None:
    """Return the corpus as the analysis used it, or None for an analysis of the first release, which kept none."""

    def read(name: str) -> bytes:
        query = select(analysis_inputs.c.content).filter_by(analysis_id=analysis.basis_id, name=name)
        return b"".join(connection.scalars(query.order_by(analysis_inputs.c.piece)))

    group_names = read(_GROUP_NAMES)
    if not group_names:
        return None
    groups = json.loads(group_names)

    def load(name: str) -> Any:
        array = np.load(io.BytesIO(read(name)), allow_pickle=False)
        if name not in groups:
            return array
        column, names = groups[name]
        return Grouping(column, names, array.astype(int))

    parts = {field.name: load(field.name) for field in fields(Corpus) if field.name != "by"}
    return Corpus(**parts, by=[load(name) for name in groups if name.startswith("by.")])
