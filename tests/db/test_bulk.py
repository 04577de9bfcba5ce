import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sqlalchemy import ARRAY, REAL, BigInteger, Column, LargeBinary, MetaData, Table, Text, func, null, select

from artpose.figures import pack_mask, unpack_mask
from db.bulk import copy_in, copy_out, id_table, load_coded

scratch = Table(
    "scratch",
    MetaData(),
    Column("id", BigInteger),
    Column("points", ARRAY(REAL)),
    Column("embedding", LargeBinary),
    Column("note", Text),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(points=arrays(np.float32, st.tuples(st.integers(0, 5), st.just(2), st.just(3))), note=st.text("aé%'\\\n"))
def test_arrays_come_back_as_they_went_in(engine, points, note):
    ids = np.arange(len(points)) + 2**40
    embeddings = np.linspace(-1, 1, 4 * len(points), dtype=np.float16).reshape(-1, 4)
    with engine.connect() as connection:
        scratch.create(connection)
        columns = {"note": [note.encode()] * len(ids), "id": ids, "points": points, "embedding": embeddings}
        copy_in(connection, scratch, columns)
        query = select(scratch.c.id, scratch.c.points, scratch.c.embedding).where(scratch.c.note.in_([note]))
        found = copy_out(connection, query, [(np.int64, ()), (np.float32, (2, 3)), (np.float16, (4,))])
    for column, expected in zip(found, (ids, points, embeddings), strict=True):
        np.testing.assert_array_equal(column, expected)


def test_a_null_is_refused_rather_than_misread(engine):
    with engine.connect() as connection, pytest.raises(ValueError):
        copy_out(connection, select(null().cast(BigInteger)), [(np.int64, ())])


def test_masks_come_back_as_they_went_in():
    mask = np.random.default_rng(0).integers(0, 15, (128, 128), np.uint8)
    np.testing.assert_array_equal(unpack_mask(pack_mask(mask)), mask)


@pytest.mark.parametrize("ids", [[], [3, 1, 2, 3], [900, 4, 0, 10**12]], ids=["none", "a range", "scattered"])
def test_coded_values_come_in_the_order_of_the_ids_and_are_none_without_a_row(engine, ids):
    numbers = id_table(range(1, 1000))
    query = select(numbers.c.id, func.nullif(numbers.c.id % 3, 0), numbers.c.id > 2)
    with engine.connect() as connection:
        values, indices = load_coded(connection, query, np.array(ids, int))
    expected = [(each % 3 or None, each > 2) if 0 < each < 1000 else (None, None) for each in ids]
    assert [values[index] for index in indices] == expected
