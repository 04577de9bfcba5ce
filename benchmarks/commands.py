"""How long users wait for each command: `python -m benchmarks.commands small|large`.

Small is ten paintings. Large is 103,250 works with 250,000 perturbed poses, which have real figures' masks and
embeddings. CPU time is that of the command, its children and Postgres. Memory is that of its largest process.

    python -m benchmarks.commands large --home HOME --only "export coco" similar borrowed
"""

import argparse
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil
from sqlalchemy import text

from benchmarks.cli import artpose_command
from benchmarks.command_steps import NOT_TIMED, Step, all_steps, copy_ten_paintings, write_inputs
from orchestrator.commands import COMMANDS
from orchestrator.session import database, unchecked_database

ROOT = Path(__file__).parents[1]

LARGEST_COLLECTION = "SELECT collection FROM artworks GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
FIGURE_WITH_MOST_JOINTS = """
    SELECT figure_id FROM keypoints WHERE figure_id <= 1000 GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1
"""
TITLE_WIDTH = 48


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: int
    failure: str


def cpu_seconds(server: psutil.Process | None) -> float:
    """Return the CPU time of a server and its children, those that have ended included."""
    total = 0.0
    for process in [server, *server.children()] if server else []:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def run_step(step: Step, postgres: psutil.Process | None) -> Timing:
    with tempfile.TemporaryFile() as errors:
        cpu_before = cpu_seconds(postgres)
        started = time.perf_counter()
        output = subprocess.PIPE if step.page else subprocess.DEVNULL
        process = subprocess.Popen(artpose_command(*shlex.split(step.command)), stdout=output, stderr=errors, text=True)
        seconds = wait_for_first_page(process) - started if step.page else None
        _, status, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        return Timing(
            seconds=seconds or time.perf_counter() - started,
            cpu_seconds=usage.ru_utime + usage.ru_stime + cpu_seconds(postgres) - cpu_before,
            megabytes=usage.ru_maxrss // 1024,
            failure=" ".join(errors.read().decode().split())[-300:] if status and not step.page else "",
        )


def wait_for_first_page(server: subprocess.Popen) -> float:
    """Fetch the address that a command prints, stop the command, and return when the page had come."""
    try:
        announcement = next(line for line in server.stdout if "http://" in line)
        address = re.search(r"http://\S+", announcement).group()
        httpx.get(address, follow_redirects=True, timeout=None, trust_env=False).raise_for_status()
        return time.perf_counter()
    finally:
        server.terminate()


def print_row(step: Step, timings: list[Timing]) -> None:
    title = f"`{re.sub(r'/[^ ]*/', '', step.command).strip()[:TITLE_WIDTH]}`" + (f", {step.note}" if step.note else "")
    seconds, cpu, megabytes, failures = zip(*timings, strict=True)
    failure = f" FAILED: {max(failures)}" if any(failures) else ""
    cells = [title, f"{statistics.median(seconds):.2f}", f"{statistics.median(cpu):.2f}", f"{max(megabytes)}{failure}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def begins_with(step: Step, words: str) -> bool:
    return f"{step.command} ".startswith(f"{words} ")


def with_needs(steps: list[Step], chosen: list[Step]) -> list[Step]:
    """Return the chosen steps and all that they need, in order."""
    wanted = set(chosen)
    for step in reversed(steps):
        if step in wanted and step.needs:
            wanted.add(next(each for each in steps if begins_with(each, step.needs)))
    return [step for step in steps if step in wanted]


def run_steps(steps: list[Step], chosen: list[Step]) -> bool:
    """Run steps, print a row for each chosen one, and return whether all succeeded."""
    print("| Command | Seconds | CPU seconds | MB |\n|---|---|---|---|", flush=True)
    succeeded = True
    for (home, servers), own_steps in groupby(steps, lambda step: (step.home, step.servers)):
        use_home(home)
        with ExitStack() as stack:
            postgres = None
            if servers:
                # A backup can only be restored where there are no tables.
                open_database = unchecked_database if home == "restored" else database
                with stack.enter_context(open_database(create=True)).connect() as connection:
                    postgres = psutil.Process(connection.scalar(text("SELECT pg_backend_pid()"))).parent()
            for step in own_steps:
                os.sync()  # What the last step wrote would hold this one up.
                timings = [run_step(step, postgres) for _ in range(step.repeats if step in chosen else 1)]
                failed = any(timing.failure for timing in timings)
                if step in chosen or failed:
                    print_row(step, timings)
                succeeded &= not failed
    return succeeded


def use_home(name: str) -> None:
    os.environ["ARTPOSE_HOME"] = str(Path(name).absolute())


def create_home(arguments: argparse.Namespace) -> None:
    use_home("home")
    if arguments.home:
        shutil.copytree(arguments.home, "home", symlinks=True)
    elif arguments.size == "large":
        # In a process of its own, whose memory would otherwise count for every command.
        subprocess.run([sys.executable, "-m", "benchmarks.appearances", str(arguments.figures)], check=True)
    else:
        subprocess.run(artpose_command("run", "ten"), check=True, stdout=subprocess.DEVNULL)


def require_every_command() -> None:
    timed = {step.command.split()[0] for size in ("small", "large") for step in all_steps(size, "", 0)}
    missing = COMMANDS.keys() - timed - NOT_TIMED.keys()
    if missing:
        sys.exit(f"Add a step for {', '.join(missing)} to benchmarks/command_steps.py.")


def time_commands(arguments: argparse.Namespace) -> bool:
    copy_ten_paintings(Path("ten"))
    create_home(arguments)
    with database() as engine, engine.connect() as connection:
        collection = shlex.quote(connection.scalar(text(LARGEST_COLLECTION)))
        steps = all_steps(arguments.size, collection, connection.scalar(text(FIGURE_WITH_MOST_JOINTS)))
        chosen = [step for step in steps if is_chosen(step, arguments)]
        steps = with_needs(steps, chosen)
        write_inputs(connection, steps)
    try:
        return run_steps(steps, chosen)
    finally:
        use_home("home")
        subprocess.run(artpose_command("down"), check=False, capture_output=True)


def is_chosen(step: Step, arguments: argparse.Namespace) -> bool:
    is_named = not arguments.only or any(begins_with(step, words) for words in arguments.only)
    return is_named and not any(begins_with(step, words) for words in arguments.skip)


def parse_arguments() -> argparse.Namespace:
    untimed = "; ".join(f"`{command}`, since {reason}" for command, reason in NOT_TIMED.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"Not timed: {untimed}.", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("size", choices=["small", "large"])
    parser.add_argument("--only", nargs="+", default=[], metavar="WORDS", help="the commands that begin so")
    parser.add_argument("--skip", nargs="+", default=[], metavar="WORDS", help="not those that begin so")
    parser.add_argument("--figures", type=int, default=250_000, help="how many the large home has")
    parser.add_argument(
        "--home",
        type=lambda name: Path(name).resolve(strict=True),
        help="work on a copy of this home, as `python -m benchmarks.appearances` fills it, and build none",
    )
    arguments = parser.parse_args()
    if arguments.home and (arguments.home / "postgres" / "postmaster.pid").exists():
        parser.error(f"{arguments.home} cannot be copied while it is up. Stop it with `artpose down`.")
    for words in (*arguments.only, *arguments.skip):
        if not any(begins_with(step, words) for step in all_steps(arguments.size, "", 0)):
            parser.error(f"No command of the {arguments.size} benchmark begins with {words}.")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    require_every_command()
    # Both would lead away from the scratch homes.
    for name in ("ARTPOSE_DATABASE_URL", "ARTPOSE_BROKER_URL"):
        os.environ.pop(name, None)
    os.environ["PYTHONPATH"] = str(ROOT)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        succeeded = time_commands(arguments)
    sys.exit(0 if succeeded else 1)


if __name__ == "__main__":
    main()
