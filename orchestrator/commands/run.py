"""`artpose run`."""

from typing import Annotated

import typer

from orchestrator.commands.options import (
    Analyse,
    Catalogue,
    Collection,
    Columns,
    DryRun,
    Encoding,
    JoinKey,
    Models,
    Natural,
    Sources,
)
from orchestrator.dispatch.run_request import RunRequest
from orchestrator.dispatch.runs import prepare_children, wait_for_run

app = typer.Typer()


@app.command()
def run(
    sources: Sources,
    catalogue: Catalogue = None,
    columns: Columns = None,
    encoding: Encoding = None,
    key: JoinKey = None,
    collection: Collection = None,
    models: Models = None,
    natural: Natural = None,
    analyse: Analyse = True,
    flower: Annotated[bool, typer.Option(help="Show the workers and the queue in a browser.")] = True,
    report: Annotated[bool, typer.Option(help="Write the report; `artpose report` can do it later.")] = True,
    dry_run: DryRun = False,
) -> None:
    """Find every figure, run the corpus jobs and write the report. Run again, it does only what is new."""
    request = RunRequest(sources, catalogue, columns or [], encoding, key, collection, models, natural, analyse)
    if dry_run:
        request.rehearse()
        return
    with prepare_children(models, with_flower=flower), request.queued() as (engine, queued):
        wait_for_run(engine, queued, with_flower=flower, with_report=report)
