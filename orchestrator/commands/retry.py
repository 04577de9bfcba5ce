"""`artpose retry`."""

import shlex
from typing import Annotated

import typer

from artpose.sources.entries import UNFETCHED_MANIFEST
from db.archive import skipped
from db.work import runs
from orchestrator import session
from orchestrator.dispatch.run_request import queue_run
from orchestrator.dispatch.runs import prepare_children, wait_for_run
from orchestrator.terminal import counted, printable

app = typer.Typer()


@app.command()
def retry(
    collection: Annotated[str | None, typer.Option(help="Only this collection.")] = None,
    cause: Annotated[str | None, typer.Option(help="Only this cause, as `status` names it.")] = None,
    wait: Annotated[bool, typer.Option(help="See the pictures through, as `run` does.")] = True,
) -> None:
    """Try the failed pictures again."""
    with prepare_children(None, with_flower=False), session.database() as engine:
        with engine.begin() as connection:
            reset_counts = runs.reset_failed(connection, collection, cause)
            queued = [queue_run(connection, collection_id) for collection_id in reset_counts]
            unfetched = skipped.count_by_source(connection, UNFETCHED_MANIFEST, collection)
        total = sum(reset_counts.values())
        print(f"{counted(total, 'failed picture')} queued again.", flush=True)
        if wait:
            for run in queued:
                wait_for_run(engine, run, with_flower=False)
        for (name, address), count in unfetched.items():
            command = shlex.join(["artpose", "run", address, "--collection", name])
            problem = (
                f"{counted(count, 'manifest')} could not be fetched, and only listing the source finds the pictures"
            )
            print(printable(f"{problem}. Type the run again: {command}"))
