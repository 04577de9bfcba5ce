"""Time pose search and every page of the explorer on an archive of the size of Painter by Numbers.

    python -m benchmarks.explorer [FIGURES]

With ARTPOSE_HOME set, the archive of `benchmarks.corpus` is built there if it is empty, and kept. Each kind of page
is asked for with other figures, filters or cuts each time, so that none is answered from a cache.
The CPU time, of the server and Postgres together, says more than the wait does on a busy machine.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
from sqlalchemy import text

from benchmarks.corpus import build
from orchestrator.session import database

SUBJECTS = """
    SELECT figure_id, artwork_id, (SELECT artwork_id FROM figures GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1)
    FROM figures NATURAL JOIN angles WHERE angle = 'left_elbow' ORDER BY md5(figure_id::text) LIMIT 9
"""

SEARCHES = {
    "plain": "",
    "mirror": "mirror=1",
    "mirror, upper body, any rotation": "mirror=1&upper=1&any_rotation=1",
    "mirror, years": "mirror=1&from=15{n:02}",
    "mirror, a label": "mirror=1&where=gender=female",
    "mirror, a trait": "mirror=1&posture=reclining",
    "mirror, one artist": "mirror=1&artist=Artist 1{n}",
    "mirror, a catalogue column": "mirror=1&where=metadata.genre=Genre {n}",
}
PAGES = {
    "artworks": "/?page={n}",
    "artworks by title, far in": "/?order=title&page=90{n}",
    "artworks, years": "/?from=15{n:02}&to=1800&order=year",
    "artworks, words": "/?q=work 1{n}",
    "artworks with figures": "/?show=with figures&page={n}",
    "artworks, a label": "/?where=drapery=undraped&page={n}",
    "artworks, a part of a name": "/?artist=10{n}",
    "artworks, a slip in a name": "/?artist=Artst 1{n}",
    "artworks, a trait and years": "/?posture=sitting&from=15{n:02}",
    "suggestions, artists": "/suggestions?field=artist&text=1{n}",
    "suggestions, words": "/suggestions?field=q&text=work 1{n}",
    "figures": "/figures?page={n}",
    "figures, a trait": "/figures?view=profile&page={n}",
    "figures, a gesture": "/figures?gesture=arms raised&page={n}",
    "figures, words": "/figures?q=work 1{n}",
    "the grid": "/grid?page={n}",
    "the grid, a trait": "/grid?posture=standing&page={n}",
    "the grid, a cluster": "/grid?cluster={n}",
    "the grid, look-alikes": "/grid?like={figure}",
    "the grid, a pose": "/grid?figure={figure}",
    "labels": "/labels",
    "figures by year, far in": "/figures?order=year&page=90{n}",
    "figures, a label": "/figures?where=drapery=draped&page={n}",
    "an artwork": "/artworks/{artwork}",
    "its borrowed groups": "/artworks/{artwork}/groups?mirror=1",
    "those of the most crowded artwork": "/artworks/{crowded}/groups?mirror=1",
    "its editor": "/artworks/{artwork}/correct?figure={figure}",
    "a figure": "/figures/{figure}?mirror=1",
    "clusters, a new cut": "/clusters?k=2{n}&body=upper",
    "clusters, a fine cut": "/clusters?k=5000{n}&page=7",
    "a cluster, a new cut": "/clusters/2?k=4{n}&body=upper&rare=1",
    "a cluster": "/clusters/{n}",
    "compare": "/compare?by=artist&a=artist=Artist {n}",
    "the figures behind an ellipse": "/compare/figures?group=all=all&part=ellipses&joint=left_wrist&page={n}",
    "those behind a contour": "/compare/figures?group=all=all&part=contours&drapery=draped&page={n}",
    "a chart of it, saved": "/compare?by=artist&a=artist=Artist {n}&save=ellipses.png",
    "corrections": "/corrections",
    "progress": "/progress",
}


def command(*arguments):
    return [sys.executable, "-m", "orchestrator", *map(str, arguments)]


def time_command(*arguments):
    start = time.perf_counter()
    subprocess.run(command(*arguments), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_pages(client, pattern, subjects):
    """Return, for each subject, the milliseconds of the whole page, and those of the search in it."""
    times = []
    for n, (figure, artwork, crowded) in enumerate(subjects, start=1):
        response = client.get(pattern.format(n=n, figure=figure, artwork=artwork, crowded=crowded)).raise_for_status()
        _, _, search = response.headers.get("server-timing", "nan").rpartition("=")
        times.append((1000 * response.elapsed.total_seconds(), float(search)))
    return np.array(times).T


def summarise(times):
    return f"{np.median(times):5.0f} ms, at most {times.max():4.0f}"


def cpu_seconds(*processes):
    """Return the CPU time that processes and all their children, living or not, have used."""
    seconds = 0
    for process in processes:
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                seconds += sum(member.cpu_times()[:4])
    return seconds


def time_explorer(subjects, postgres):
    with subprocess.Popen(command("serve", "--port", 0), stdout=subprocess.PIPE, text=True) as server:
        try:
            address, _, token = re.search(r"http://\S+", server.stdout.readline())[0].partition("?token=")
            client = httpx.Client(base_url=address, headers={"Authorization": f"token {token}"}, timeout=300)
            start = time.perf_counter()
            for path in ("/search", "/clusters", "/compare", "/grid?like=1"):
                client.get(path).raise_for_status()
            print(f"Poses, trees and embeddings are in memory {time.perf_counter() - start:.1f} s after the start")
            searches = {f"search, {name}": "/search?figure={figure}&" + options for name, options in SEARCHES.items()}
            processes = [psutil.Process(server.pid), *postgres]
            for name, pattern in (searches | PAGES).items():
                before = cpu_seconds(*processes)
                page, search = time_pages(client, pattern, subjects)
                cpu = 1000 * (cpu_seconds(*processes) - before) / len(subjects)
                alone = f"; the search alone {summarise(search)}" if name in searches else ""
                print(f"{name:42}{summarise(page)}; {cpu:4.0f} ms of CPU{alone}", flush=True)
            print(f"The server holds {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB")
        finally:
            server.terminate()


def main(count):
    with (
        database(create=True) as engine,
        engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection,
    ):
        if not connection.scalar(text("SELECT count(*) FROM figures")):
            build(engine, count)
        if not connection.scalar(text("SELECT count(*) FROM analyses")):
            time_command("analyse", "--no-report")
        subjects = connection.execute(text(SUBJECTS)).all()
        backend = connection.scalar(text("SELECT pg_backend_pid()"))
        time_explorer(subjects, [] if "ARTPOSE_DATABASE_URL" in os.environ else [psutil.Process(backend).parent()])
        figure, artwork, _ = subjects[0]
        recipe = (Path(__file__).parents[1] / "docs" / "similar.sql").read_text()
        recipe = recipe.replace("VALUES (1)", f"VALUES ({figure})", 1)
        print(f"artpose similar --mirror: {time_command('similar', figure, '--mirror'):.1f} s", flush=True)
        print(f"the recipe in artpose sql: {time_command('sql', '--', recipe):.1f} s", flush=True)
        print(f"artpose borrowed ID --mirror: {time_command('borrowed', artwork, '--mirror'):.1f} s", flush=True)
        print(f"artpose borrowed --mirror: {time_command('borrowed', '--mirror'):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("ARTPOSE_HOME", str(Path(scratch, "home")))
        main(int(sys.argv[1]) if sys.argv[1:] else 250_000)
