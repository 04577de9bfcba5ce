"""The entry point of the `artpose` command."""

import gc
import signal
import sys
from importlib import import_module

import typer

from artpose.errors import ArtposeError
from orchestrator import importing_modules, prepare_process
from orchestrator.commands import COMMANDS

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_INTERRUPTED_STATUS = 130


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"artpose {version('artpose')}")
        raise typer.Exit


def _global_options(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Print the version."),
) -> None:
    pass


def command_line(chosen: str | None) -> typer.Typer:
    """Build the command line. Only the `chosen` command is imported; the others are listed for `--help`."""
    app = typer.Typer(
        help="How the human body is drawn across a whole archive.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(_global_options)
    for name, command in COMMANDS.items():
        if name == chosen:
            app.add_typer(import_module(f"orchestrator.commands.{command.module}").app)
        else:
            app.command(name, help=command.summary, rich_help_panel=command.panel)(lambda: None)
    return app


def _interrupt(*_: object) -> None:
    """Raise KeyboardInterrupt, once: a second Ctrl-C would cut short the stopping of workers and servers."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _handle_stop_signals() -> None:
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or not under_nohup:
            signal.signal(number, _interrupt)


def main() -> None:
    """Run the command that was typed. An error that the user can mend is one sentence, with no traceback."""
    prepare_process()
    _handle_stop_signals()
    try:
        chosen = next((word for word in sys.argv[1:] if word != "--"), None)
        with importing_modules():
            app = command_line(chosen)
        app(prog_name="artpose")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED_STATUS)
    except ArtposeError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    finally:
        # Python's last search for garbage would take a third of a second, in a process that is ending.
        gc.freeze()
