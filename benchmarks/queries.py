"""Time `artpose status` and each query of docs/sql.md, as whole commands, on 250,000 figures.

    python -m benchmarks.queries

With ARTPOSE_HOME set, the archive is built there if it is empty, and kept.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sqlalchemy import text

from benchmarks.corpus import build
from orchestrator.session import database

QUERIES = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[1] / "docs" / "sql.md").read_text(), re.DOTALL)


def seconds(*arguments):
    """The median of three."""
    taken = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "orchestrator", *arguments], stdout=subprocess.DEVNULL, check=True)
        taken.append(time.perf_counter() - start)
    return sorted(taken)[1]


def main():
    with database() as engine:
        with engine.connect() as connection:
            is_empty = not connection.scalar(text("SELECT count(*) FROM figures"))
        if is_empty:
            build(engine)
        floor = seconds("sql", "SELECT 1")
        print(f"SELECT 1  {floor:.2f} s")
        commands = {"status": ["status"], **{f"query {n}": ["sql", query] for n, query in enumerate(QUERIES, 1)}}
        for name, arguments in commands.items():
            taken = seconds(*arguments)
            print(f"{name:9} {taken:.2f} s  {taken / floor:.1f} times that", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("ARTPOSE_HOME", str(Path(scratch, "home")))
        main()
