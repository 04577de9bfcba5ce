"""`artpose status`."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command(rich_help_panel="Ask")
def status(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Counts by state, rate, time left, failures by cause, and the workers."""
    import json

    import db.status
    from orchestrator import session, summaries
    from orchestrator.flower import flower_url
    from orchestrator.settings import Settings

    with (
        session.database() as engine,
        engine.connect().execution_options(isolation_level="REPEATABLE READ") as snapshot,
    ):
        found = db.status.status(snapshot)
    flower = flower_url(Settings())
    print(
        json.dumps(summaries.as_json(found, flower), indent=2)
        if as_json
        else "\n".join(summaries.status_lines(found, flower))
    )
