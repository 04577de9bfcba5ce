"""`artpose run`, and its pieces `ingest` and `retry`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

Sources = Annotated[
    list[str],
    typer.Argument(metavar="SOURCE...", help="Folders, pictures, zip or tar archives, lists of URLs, IIIF manifests."),
]
Catalogue = Annotated[Path | None, typer.Option(help="A table with a row for each work: artist, title, date...")]
Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="FIELD=COLUMN", help="A catalogue column, as in artist=Maler.")
]
Collection = Annotated[str | None, typer.Option(help="The collection to add to; by default, named after the source.")]
Models = Annotated[
    str | None,
    typer.Option(help="A built-in model or a folder of weights; by default, the one that the collection has."),
]
Analyse = Annotated[bool, typer.Option(help="End with an analysis of the whole corpus.")]
Natural = Annotated[bool, typer.Option("--natural", help="These are photographs, to compare the paintings with.")]


@app.command(rich_help_panel="Analyse pictures")
def run(
    sources: Sources,
    catalogue: Catalogue = None,
    columns: Columns = None,
    collection: Collection = None,
    models: Models = None,
    natural: Natural = False,
    analyse: Analyse = True,
    flower: Annotated[bool, typer.Option(help="Show the workers and the queue in a browser.")] = True,
    report: Annotated[bool, typer.Option(help="Write the report; `artpose report` can do it later.")] = True,
) -> None:
    """Find every figure, run the corpus jobs and write the report. Run again, it does only what is new."""
    from orchestrator import running, session

    with session.database() as engine:
        begun = running.begin(engine, sources, collection, catalogue, columns or [], models, natural, analyse)
        running.see_through(engine, begun, with_flower=flower, with_report=report)


@app.command(rich_help_panel="Analyse pictures")
def ingest(
    sources: Sources,
    catalogue: Catalogue = None,
    columns: Columns = None,
    collection: Collection = None,
    models: Models = None,
    natural: Natural = False,
    analyse: Analyse = True,
) -> None:
    """Register and queue pictures, and return. `up` or `worker` does the rest."""
    from db import runs, workers
    from orchestrator import running, session
    from orchestrator.terminal import counted, printable

    with session.database() as engine:
        begun = running.begin(engine, sources, collection, catalogue, columns or [], models, natural, analyse)
        with engine.connect() as connection:
            left = runs.left(connection, begun.run_id)
            manned = any(worker.model_id == begun.model_id for worker in workers.alive(connection))
    print(printable(f"{begun.collection}: {counted(left, 'picture')} queued."))
    if left and not manned:
        print(f"No live worker runs the model {begun.model} yet. Start `artpose up` or `artpose worker`.")
    elif left:
        print("Follow it with `artpose status`.")


@app.command(rich_help_panel="Analyse pictures")
def retry(
    collection: Annotated[str | None, typer.Option(help="Only this collection.")] = None,
    cause: Annotated[str | None, typer.Option(help="Only this cause, as `status` names it.")] = None,
    wait: Annotated[bool, typer.Option(help="See the pictures through, as `run` does.")] = True,
) -> None:
    """Try the failed pictures again."""
    from db import runs
    from orchestrator import running, session
    from orchestrator.terminal import counted

    with session.database() as engine:
        with engine.begin() as connection:
            reset = runs.reset_failed(connection, collection, cause)
            begun = [running.queue(connection, collection_id, None) for collection_id in reset]
        print(f"{counted(sum(reset.values()), 'failed picture')} queued again.", flush=True)
        for each in begun if wait else ():
            running.see_through(engine, each, with_flower=False)
