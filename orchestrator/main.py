"""The `artpose` command."""

import importlib
import pkgutil
import signal
import sys

import typer

from artpose.errors import ArtposeError
from orchestrator import commands

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def command_line() -> typer.Typer:
    app = typer.Typer(
        help="How the human body is drawn across a whole archive.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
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
