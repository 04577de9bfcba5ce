"""`artpose run`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from artpose.settings import Settings
from orchestrator import home, importing_modules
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
from orchestrator.importing.first_inputs import require_inputs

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
    settings = Settings()
    makes_home = not dry_run and not home.has_database(settings)
    with ExitStack() as meanwhile:
        if makes_home:
            require_inputs(sources, catalogue, models)
            meanwhile.enter_context(home.creating_database(settings))
        # These take as long as making the database does.
        with importing_modules():
            from orchestrator.dispatch.run_request import RunRequest
            from orchestrator.dispatch.runs import prepare_children, wait_for_run

        request = RunRequest(sources, catalogue, columns or [], encoding, key, collection, models, natural, analyse)
        if dry_run:
            request.rehearse()
            return
        with prepare_children(models, with_flower=flower, preload=makes_home):
            meanwhile.close()
            with request.queued() as (engine, queued):
                wait_for_run(engine, queued, with_flower=flower, with_report=report)
