"""`artpose up`, `down`, `worker` and `flower`."""

from contextlib import suppress
from enum import StrEnum
from typing import Annotated

import typer

app = typer.Typer()

_PANEL = "Keep it running"


class Queue(StrEnum):
    images = "images"
    corpus = "corpus"


Models = Annotated[str, typer.Option(help="A built-in model or a folder of weights.")]
Host = Annotated[str, typer.Option(help="Where Flower listens. Beyond loopback it needs ARTPOSE_FLOWER_LOGIN.")]
Port = Annotated[int | None, typer.Option(min=1, max=65535, help="Flower's port; by default 5555, or any free one.")]


def _until_stopped() -> suppress:
    """A signal is how a service is meant to end, and systemd takes any other status than 0 for a failure."""
    return suppress(KeyboardInterrupt)


@app.command(rich_help_panel=_PANEL)
def up(
    models: Models = "default",
    worker: Annotated[bool, typer.Option(help="Run workers on this host.")] = True,
    flower: Annotated[bool, typer.Option(help="Run Flower.")] = True,
    host: Host = "127.0.0.1",
    port: Port = None,
    foreground: Annotated[bool, typer.Option("--foreground", help="Stay in the terminal, as in a container.")] = False,
) -> None:
    """Keep the servers, the orchestrator, workers and Flower running until `down`."""
    from orchestrator import daemon
    from orchestrator.settings import Settings

    if foreground:
        from orchestrator import serving

        with _until_stopped():
            serving.stay_up(list(Queue) if worker else [], models, (host, port) if flower else None)
        return
    options = [f"--models={models}", f"--host={host}", *([f"--port={port}"] if port else [])]
    options += ["--worker" if worker else "--no-worker", "--flower" if flower else "--no-flower"]
    settings = Settings()
    already = daemon.find(settings)
    running = already or daemon.start(settings, options)
    print(f"artpose is up{' already' if already else ''}; `artpose down` stops it. Logs: {settings.home / 'logs'}")
    if running.flower:
        print(f"Flower: {running.flower}")


@app.command(rich_help_panel=_PANEL)
def down() -> None:
    """Stop what `up` started. Unfinished work waits in the database."""
    from orchestrator import daemon
    from orchestrator.servers.postgres import Postgres
    from orchestrator.servers.valkey import Valkey
    from orchestrator.settings import Settings

    settings = Settings()
    was_up = daemon.stop(settings)
    servers = [server for server in (Valkey(settings), Postgres(settings)) if server.process()]
    for server in servers:
        server.stop_if_unused()
    if any(server.process() for server in servers):
        print("Another artpose command is using the local servers; they stop when it ends.")
    else:
        print("artpose is down." if was_up or servers else "artpose was not up.")


@app.command(rich_help_panel=_PANEL)
def worker(
    models: Models = "default",
    queue: Annotated[list[Queue] | None, typer.Option(help="Take only this kind of work; by default, both.")] = None,
    processes: Annotated[
        int | None, typer.Option(min=1, help="Processes that read pictures; by default, sized to the GPUs or cores.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Only say whether this host's worker is well.")] = False,
) -> None:
    """Do queued work until stopped. On a cluster, start one on each host."""
    from artpose.errors import ArtposeError
    from orchestrator import serving, session

    if not check:
        with _until_stopped():
            serving.work(queue or list(Queue), models, processes)
        return
    with session.database() as engine:
        if not serving.is_working(engine):
            raise ArtposeError("No worker on this host is taking work. See `artpose status`.")


@app.command("flower", rich_help_panel=_PANEL)
def flower_alone(host: Host = "127.0.0.1", port: Port = None) -> None:
    """Run Flower by itself, with Prometheus metrics at /metrics."""
    import time

    from orchestrator import session
    from orchestrator.flower import flower
    from orchestrator.settings import Settings

    with _until_stopped(), session.broker() as url, flower(url, Settings(), host, port, at_home=False) as dashboard:
        dashboard.wait()
        print(f"Flower: {dashboard.url}", flush=True)
        while True:
            time.sleep(5)
            dashboard.child.ensure()
