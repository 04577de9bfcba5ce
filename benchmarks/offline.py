"""Pack the speed benchmark for a machine with no network: `python -m benchmarks.offline FOLDER`.

Copy the folder there and type `FOLDER/run`, with any of the benchmark's options. That machine needs this one's
architecture and minor version of Python, and for a GPU its driver.
"""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from rattler.index import index_fs

from artpose.models.hub import DINOV2
from benchmarks.real_poses import DATA
from orchestrator.servers.binaries import install
from tools.install_torch import CONSTRAINTS, pinned_version

ROOT = Path(__file__).parents[1]
RUN_SCRIPT = """#!/bin/sh
set -e
cd "$(dirname "$0")"
export ARTPOSE_BACKBONE="$PWD/backbone" ARTPOSE_SERVER_BIN="$PWD/servers/bin" XDG_CACHE_HOME="$PWD/cache"
if [ ! -e venv/installed ]; then
    python{version} -m venv venv
    venv/bin/python -m pip install --quiet --no-index --find-links wheels 'artpose[benchmarks]'
    venv/bin/python -c 'from pathlib import Path; from orchestrator.servers.binaries import install
install(Path("servers").absolute(), channel=Path("channel").absolute().as_uri())'
    touch venv/installed
fi
exec venv/bin/python -m benchmarks.speed --paintings paintings "$@"
"""


def pack_servers(channel: Path) -> None:
    """Write a conda channel of just the servers' packages, since an installed Postgres cannot be moved."""
    with tempfile.TemporaryDirectory() as prefix:
        install(Path(prefix))
        packages = [json.loads(file.read_text()) for file in Path(prefix, "conda-meta").glob("*.json")]
    for package in packages:
        folder = channel / package["subdir"]
        folder.mkdir(parents=True, exist_ok=True)
        urllib.request.urlretrieve(package["url"], folder / package["fn"])
    asyncio.run(index_fs(channel))


def pack_wheels(folder: Path) -> None:
    """Collect artpose's wheels, with torch's default build, which runs with and without a GPU."""
    requirements = [f"{ROOT}[benchmarks]", f"torch==={pinned_version('torch')}"]
    pip_wheel = [sys.executable, "-m", "pip", "wheel", "--quiet", "--constraint", CONSTRAINTS]
    subprocess.run([*pip_wheel, "--wheel-dir", folder, *requirements], check=True)


def pack(folder: Path) -> None:
    """Create the folder, with everything that its `run` script needs."""
    folder.mkdir(parents=True)
    pack_wheels(folder / "wheels")
    pack_servers(folder / "channel")
    shutil.copytree(DINOV2.folder(), folder / "backbone")
    shutil.copytree(DATA / "paintings", folder / "paintings")
    shutil.copytree(ROOT / "benchmarks" / "speed", folder / "benchmarks" / "speed")
    shutil.copy(ROOT / "benchmarks" / "cli.py", folder / "benchmarks")
    script = folder / "run"
    script.write_text(RUN_SCRIPT.format(version=f"{sys.version_info.major}.{sys.version_info.minor}"))
    script.chmod(0o755)


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
