"""Catch a misspelt argument before a home is made for it."""

from collections.abc import Iterable
from pathlib import Path

from artpose.errors import ArtposeError
from artpose.settings import Settings
from orchestrator.home import has_database


def require_inputs(sources: Iterable[str], catalogue: Path | None, models: str | None) -> None:
    """Where there is no home yet, raise ArtposeError for a local file or a model that does not exist."""
    if has_database(Settings()):
        return
    paths = [Path(source) for source in sources if "://" not in source]
    for path in [*paths, catalogue] if catalogue else paths:
        if not path.expanduser().exists():
            raise ArtposeError(f"There is no {path.absolute()}. Check the name, and the folder that you are in.")
    if models:
        from artpose.models import identify  # `run` calls this before it loads NumPy.

        identify(models)
