"""The public views. They are replaced in place, so that users' own views on them survive an upgrade."""

from importlib.resources import files

from sqlalchemy import Connection

from artpose.skeleton import ALL_JOINTS, ANGLES, SEGMENTS
from db.engine import raw_cursor

_NAMES = {"joint": ALL_JOINTS, "angle": tuple(ANGLES), "segment": SEGMENTS}


def install(connection: Connection) -> None:
    """Create or replace every view: those of core.sql first, since the others build on them."""
    scripts = [script for script in files(__name__).iterdir() if script.name.endswith(".sql")]
    with raw_cursor(connection) as cursor:
        for kind, names in _NAMES.items():
            rows = ", ".join(f"({place}, '{name}')" for place, name in enumerate(names, start=1))
            cursor.execute(f"CREATE OR REPLACE VIEW store.{kind}_names (place, {kind}) AS VALUES {rows}")
        for script in sorted(scripts, key=lambda script: (script.name != "core.sql", script.name)):
            cursor.execute(script.read_text(encoding="utf-8"))
