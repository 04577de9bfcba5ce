"""Every command, in the order of `artpose --help`.

A command's module has a Typer `app`, and is imported only when that command is typed.
"""

from typing import NamedTuple


class Command(NamedTuple):
    module: str
    panel: str
    summary: str


_PICTURES = "Analyse pictures"
_ASK = "Ask"
_MODELS = "Models"
_OPERATE = "Keep it running"

COMMANDS = {
    "run": Command("run", _PICTURES, "Find every figure, run the corpus jobs and write the report."),
    "ingest": Command("ingest", _PICTURES, "Register and queue pictures, for `up` or `worker` to analyse."),
    "retry": Command("retry", _PICTURES, "Try the failed pictures again."),
    "catalogue": Command("catalogue", _PICTURES, "Load a new or corrected catalogue for a collection."),
    "import": Command("imports", _PICTURES, "Bring in poses and labels that were made elsewhere."),
    "remove": Command("remove", _PICTURES, "Take a collection out of the database."),
    "gallery": Command("gallery", _PICTURES, "Draw a small gallery of known figures, to try artpose on."),
    "status": Command("status", _ASK, "Counts by state, rate, time left, failures and workers."),
    "sql": Command("sql", _ASK, "Ask the database in SQL."),
    "analyse": Command("analyse", _ASK, "Compute ellipses, contours and clusters, with a report."),
    "analyses": Command("analyses", _ASK, "List the stored analyses, or delete some."),
    "report": Command("report", _ASK, "Write the report of an earlier analysis again."),
    "serve": Command("serve", _ASK, "Browse, search and correct the figures in a browser."),
    "history": Command("history", _ASK, "List what people have changed."),
    "undo": Command("undo", _ASK, "Take back an import of labels, or a change in the explorer."),
    "find": Command("find", _ASK, "List the figures or works that fit a phrase, examples or a pose."),
    "embed": Command("embed", _ASK, "Look at every figure or work ahead of `find`; best with a GPU."),
    "similar": Command("similar", _ASK, "List the nearest poses to a figure or a skeleton."),
    "sheet": Command("sheet", _ASK, "Write a contact sheet of any selection, as PNG, PDF or HTML."),
    "borrowed": Command("borrowed", _ASK, "List groups of figures that recur in other artworks."),
    "characters": Command("characters", _ASK, "Teach artpose who a figure is, and ask it."),
    "export": Command("export", _ASK, "Write tables, COCO, OpenPose JSON, crops, embeddings or a deposit."),
    "evaluate": Command("evaluate", _MODELS, "Measure how well models find labelled figures."),
    "train": Command("train", _MODELS, "Fine-tune the finder and the figure reader."),
    "up": Command("up", _OPERATE, "Keep the servers, workers and Flower running until `down`."),
    "down": Command("down", _OPERATE, "Stop what `up` started."),
    "worker": Command("worker", _OPERATE, "Do queued work until stopped."),
    "flower": Command("flower", _OPERATE, "Run Flower by itself."),
    "db": Command("database", _OPERATE, "The database: its address, schema, backups and readers."),
}
