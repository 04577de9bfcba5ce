import os
from functools import partial

from sqlalchemy import text

from orchestrator import snapshot_pool


def count_collections(number, connection):
    return number, connection.scalar(text("SELECT count(*) FROM store.collections")), os.getpid()


def test_other_processes_answer_in_order_and_see_no_later_commit(engine, monkeypatch):
    monkeypatch.setattr(snapshot_pool, "_process_count", lambda _: 2)
    with engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        _, before, _ = count_collections(0, connection)
        with engine.begin() as other:
            other.execute(text("INSERT INTO store.collections (name) VALUES ('later')"))
        with snapshot_pool.SnapshotPool(connection) as pool:
            numbers, counts, pids = zip(*pool.run([partial(count_collections, n) for n in range(9)]), strict=True)
    assert numbers == tuple(range(9))
    assert set(counts) == {before}
    assert os.getpid() not in pids
