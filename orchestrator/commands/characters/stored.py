"""The subcommands that work on a stored classifier: score, list, save and remove."""

from pathlib import Path
from typing import Annotated, Any

import typer
from sqlalchemy import Engine

from artpose.characters.classifier import DRAPERY
from db.characters import classifiers, scoring
from db.selection import Columns, Selection
from orchestrator.commands.characters import options, output
from orchestrator.dispatch import corpus_job
from orchestrator.dispatch.progress import JobProgress
from orchestrator.session import database
from orchestrator.terminal import counted

app = typer.Typer()


@app.command()
def score(
    name: options.Name,
    where: options.Where = None,
    once: Annotated[bool, typer.Option("--once", help="Do not score the figures of later ingests.")] = False,
) -> None:
    """Write a classifier's labels for the figures in the database, and for those that later ingests bring."""
    selection = Selection.parse(where)
    with database() as engine:
        # A mistake in the name or the conditions need not wait for a worker to start.
        with engine.connect() as connection:
            options.require_classifier(connection, name)
            selection.clause(Columns(connection))
            output.say(*output.describe_cost(classifiers.load_info(connection, name)))
        run_scoring(engine, {"name": name, "where": list(selection.where), "once": once})
    if not once:
        output.say(f"Later ingests will be scored too{', under the same conditions' if selection.where else ''}.")
    if name != DRAPERY:
        output.say("Ask about them in the SQL relation labels, or see them with `artpose report`.")


@app.command("list")
def list_classifiers() -> None:
    """Show the classifiers, and which figures each follows."""
    with database() as engine, engine.connect() as connection:
        entries = classifiers.load_infos(connection)
    output.say(*output.describe_classifiers(entries.values()))


@app.command()
def save(name: options.Name, file: Annotated[Path, typer.Argument(help="A new .safetensors file.")]) -> None:
    """Write a classifier to a file, for use in a notebook."""
    options.require_new_file(file, ".safetensors")
    with database() as engine, engine.connect() as connection:
        options.require_classifier(connection, name)
        classifier = classifiers.load(connection, name)
    with options.output_file(file):
        file.write_bytes(classifier.to_bytes())
    output.say(f"Wrote {file}.")


@app.command()
def remove(name: options.Name) -> None:
    """Forget a classifier and its labels. People's labels stay."""
    with database() as engine:
        with engine.begin() as connection:
            options.require_classifier(connection, name)
            count = classifiers.remove(connection, name)
        output.say(f"Removed {name} and its {counted(count, 'label')}.")
        if name == DRAPERY:
            # The ready-made classifier has taken its place again.
            run_scoring(engine, {"name": name})


def run_scoring(engine: Engine, parameters: dict[str, Any]) -> None:
    """Have a worker score figures, and print the counts. The parameters are those of the task."""
    with JobProgress("Scoring", "figures") as progress:
        counts = corpus_job.perform(engine, "artpose.score_characters", parameters, on_round=progress.update)
    name = parameters["name"]
    output.say(*output.describe_scoring(name, counts))
    with engine.connect() as connection:
        info = classifiers.load_info(connection, name)
        if info.record.get("strangers"):
            selections = [Selection.parse(parameters["where"])] if "where" in parameters else info.follows
            output.say(*output.describe_tally(info, scoring.tally(connection, name, selections)))
