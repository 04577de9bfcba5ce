"""The `artpose` command."""

import gc
import signal
import sys

import typer

from artpose.errors import ArtposeError
from orchestrator.commands import (
    analyse,
    catalogue,
    characters,
    database,
    evaluate,
    export,
    gallery,
    imports,
    remove,
    run,
    serve,
    services,
    similar,
    sql,
    status,
    train,
)

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def command_line() -> typer.Typer:
    app = typer.Typer(
        help="How the human body is drawn across a whole archive.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    analysing = (run, catalogue, imports, remove, gallery)
    asking = (status, sql, analyse, serve, similar, characters, export)
    for module in (*analysing, *asking, evaluate, train, services, database):
        app.add_typer(module.app)
    return app


def _interrupt(*_: object) -> None:
    """Unwind once. A second Ctrl-C would cut short the stopping of workers and servers."""
    for number in _STOPS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    for number in _STOPS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, _interrupt)
    try:
        command_line()(prog_name="artpose")
    except KeyboardInterrupt:
        sys.exit(130)
    except ArtposeError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    finally:
        # Python's last search for garbage would take a third of a second, in a process that is ending.
        gc.freeze()
