"""The `artpose` command."""

import importlib
import pkgutil
import sys

import typer

from artpose.errors import ArtposeError
from orchestrator import commands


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


def main() -> None:
    try:
        command_line()(prog_name="artpose")
    except ArtposeError as error:
        sys.exit(str(error))
