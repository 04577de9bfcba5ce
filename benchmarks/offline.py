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

ROOT = Path(__file__).parents[1]
RUN = """#!/bin/sh
set -e
cd "$(dirname "$0")"
export ARTPOSE_BACKBONE="$PWD/backbone" ARTPOSE_SERVER_BIN="$PWD/servers/bin" XDG_CACHE_HOME="$PWD/cache"
if [ ! -e venv/installed ]; then
    python{version} -m venv venv
    venv/bin/python -m pip install --quiet --no-index --find-links wheels artpose
    venv/bin/python -c 'from pathlib import Path; from orchestrator.servers.binaries import install
install(Path("servers").absolute(), channel=Path("channel").absolute().as_uri())'
    touch venv/installed
fi
exec venv/bin/python speed --paintings paintings "$@"
"""


def pack_servers(channel: Path) -> None:
    """A conda channel of just the servers' packages, since an installed Postgres cannot be moved."""
    with tempfile.TemporaryDirectory() as prefix:
        install(Path(prefix))
        packages = [json.loads(file.read_text()) for file in Path(prefix, "conda-meta").glob("*.json")]
    for package in packages:
        (channel / package["subdir"]).mkdir(parents=True, exist_ok=True)
        urllib.request.urlretrieve(package["url"], channel / package["subdir"] / package["fn"])
    asyncio.run(index_fs(channel))


def pack(folder: Path) -> None:
    folder.mkdir(parents=True)
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--wheel-dir", folder / "wheels", ROOT], check=True
    )
    shutil.copytree(DINOV2.folder(), folder / "backbone")
    pack_servers(folder / "channel")
    shutil.copytree(ROOT / "benchmarks" / "speed", folder / "speed")
    shutil.copytree(DATA / "paintings", folder / "paintings")
    (folder / "run").write_text(RUN.format(version=f"{sys.version_info.major}.{sys.version_info.minor}"))
    (folder / "run").chmod(0o755)


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
