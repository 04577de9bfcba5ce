"""The archive in a notebook: a SQL query as a pandas DataFrame."""

from pathlib import Path

import pandas as pd

from artpose.settings import Settings
from db.user_sql import fetch_values
from orchestrator import session


def sql(query: str, home: str | Path | None = None) -> pd.DataFrame:
    """Return the result of a read-only query, as `artpose sql` would run it.

    The database is that of `home`; without it, the one that the commands would use. A local one that is not up is
    started for the call.
    """
    settings = Settings() if home is None else Settings(home=home, database_url=None)
    with session.database(settings=settings) as engine:
        columns, rows = fetch_values(engine, query)
    return pd.DataFrame.from_records(rows, columns=columns, coerce_float=True)
