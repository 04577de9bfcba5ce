"""`artpose ingest`."""

import typer

from db.work import runs, workers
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
from orchestrator.terminal import counted, printable

app = typer.Typer()


@app.command()
def ingest(
    sources: Sources,
    catalogue: Catalogue = None,
    columns: Columns = None,
    encoding: Encoding = None,
    key: JoinKey = None,
    collection: Collection = None,
    models: Models = None,
    natural: Natural = None,
    analyse: Analyse = True,
    dry_run: DryRun = False,
) -> None:
    """Register and queue pictures, and return. `up` or `worker` does the rest."""
    request = RunRequest(sources, catalogue, columns or [], encoding, key, collection, models, natural, analyse)
    if dry_run:
        request.rehearse()
        return
    with request.queued() as (engine, queued), engine.connect() as connection:
        left = runs.count_images_left(connection, queued.run_id)
        has_worker = any(worker.model_id == queued.model_id for worker in workers.get_live_workers(connection))
    print(printable(f"{queued.collection}: {counted(left, 'picture')} queued."))
    if left and not has_worker:
        print(f"No live worker runs the model {queued.model} yet. Start `artpose up` or `artpose worker`.")
    elif left:
        print("Follow it with `artpose status`.")
