"""The commands that `benchmarks.commands` times, in order, and the inputs that they need."""

import csv
import shlex
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import text

from artpose.evaluation.truth import read_truth
from benchmarks.real_poses import DATA

CHARACTER_LABELS = shlex.quote(str(DATA / "annunciations" / "labels.csv"))
WRISTS = "SELECT count(*), avg(y) FROM keypoints WHERE joint = 'left_wrist'"
# SigLIP takes a good part of a second for each figure, so it is only shown these.
FEW = "--where 'artwork_id<=10'"
# Of the large home's works, Artist 0 has one in seventy.
SOME = {"small": "", "large": "--where 'artist=Artist 0'"}

NOT_TIMED = {"characters train-style": "it trains for as long as it is told to", "worker": "`run` and `up` start one"}


@dataclass(frozen=True)
class Step:
    command: str
    note: str = ""
    needs: str = ""
    """The beginning of an earlier step's command. Where that step is not chosen, it runs untimed."""
    repeats: int = 1
    home: str = "home"
    servers: bool = True
    """Whether Postgres is running already."""
    page: bool = False
    """The command prints an address and goes on: it is timed up to its first page."""
    only: str = ""
    """The one size that it is timed at."""


def all_steps(size: str, collection: str, figure_id: int) -> list[Step]:
    some = SOME[size]
    steps = [
        Step("--help", repeats=5, servers=False),
        Step("status", "servers down", servers=False),
        Step("run ten", "new home", home="new", servers=False, only="small"),
        Step("run ten", "nothing new", servers=False, only="small"),
        *(Step(command, repeats=5) for command in ("status", "db url", "db migrate", f'sql "{WRISTS}"')),
        Step("retry"),
        Step(f"similar {figure_id}", repeats=3),
        Step("borrowed"),
        Step("borrowed 2"),
        Step("borrowed --mirror"),
        Step(f"find --like {figure_id} --shortlist 0"),
        Step("find 'a woman reading' --shortlist 0"),
        Step("find 'a woman reading'"),
        Step(f"embed {FEW}"),
        Step("sheet sheet.png"),
        *(Step(f"export {kind} out.{kind}") for kind in ("csv", "parquet", "coco", "openpose")),
        Step("export embeddings embeddings.parquet"),
        *(Step(f"export {kind} {kind} {some}") for kind in ("crops", "overlays")),
        Step("db backup backup"),
        Step("analyse"),
        Step("report", needs="analyse"),
        Step("export deposit deposit", needs="analyse"),
        Step("serve --port 0", "to its first page", page=True),
        Step("analyses list", needs="analyse"),
        Step("analyses remove --keep 0 --yes", needs="analyse"),
        Step("characters score drapery"),
        Step(f"characters train {CHARACTER_LABELS} --name saints"),
        Step(f"characters score saints --once {FEW}", needs="characters train"),
        Step(f"characters explain saints {figure_id}", needs="characters score saints"),
        Step("characters list"),
        Step("characters save saints saints.safetensors", needs="characters train"),
        Step("characters remove saints", needs="characters train"),
        Step("db analyst reader"),
        Step(f"catalogue works.csv --collection {collection}"),
        Step("import labels genders.csv"),
        Step("history", needs="import labels"),
        Step("undo 1", needs="import labels"),
        Step("run ten", "ten more pictures", only="large"),
        Step(f"remove {collection} --yes"),
        Step("db restore backup", needs="db backup", home="restored"),
        Step("import coco out.coco", needs="export coco", home="imported"),
        Step("import coco out.coco", "again", needs="import coco", home="imported"),
        Step("import openpose out.openpose", needs="export openpose", home="skeletons"),
        Step("import voc voc", home="boxes"),
        Step("import yolo yolo --pictures ten", home="boxes", only="small"),
        *(Step(command, needs=needs, servers=False, only="small") for command, needs in _SIZELESS.items()),
        Step("flower", "to its first page", servers=False, page=True, only="small"),
    ]
    return [step for step in steps if step.only in ("", size)]


_SIZELESS = {
    f"characters evaluate {CHARACTER_LABELS}": "",
    "characters restyle ten/0.jpg ten/1.jpg --out restyled.png": "",
    "gallery drawn": "",
    "evaluate drawn": "gallery",
    "train tuned --labels drawn": "gallery",
    "up": "",
    "ingest drawn": "gallery",
    "down": "up",
}


def copy_ten_paintings(folder: Path) -> None:
    """Fill a new folder with ten paintings that have labelled joints."""
    paintings = DATA / "paintings"
    files = [truth.file for truth in read_truth(paintings / "labels.json") if truth.placed.any()]
    folder.mkdir()
    for number, file in enumerate(files[:: len(files) // 10][:10]):
        shutil.copy(paintings / "images" / file, folder / f"{number}.jpg")


def write_inputs(connection, steps: list[Step]) -> None:
    """Write the files that these steps read, from what the database holds."""
    words = {word for step in steps for word in step.command.split()}
    for file, query in _TABLES.items():
        if file in words:
            rows = connection.execute(text(query))
            with Path(file).open("w", newline="") as table:
                csv.writer(table).writerows([rows.keys(), *rows])
    for folder, write in (("voc", _write_voc), ("yolo", _write_yolo)):
        if folder in words:
            by_picture = defaultdict(list)
            for file, width, height, *box in connection.execute(text(_BOXES)):
                by_picture[file, width, height].append(box)
            Path(folder).mkdir()
            for (file, width, height), boxes in by_picture.items():
                write(Path(folder, Path(file).name), width, height, boxes)


_TABLES = {
    "works.csv": "SELECT file, 'Painter ' || artwork_id % 2000 AS artist, 'c. 1650' AS date FROM artworks",
    "genders.csv": "SELECT DISTINCT file, 0 AS person, 'female' AS gender FROM artworks",
}
_BOXES = "SELECT file, width, height, x1, y1, x2, y2 FROM figures JOIN artworks USING (artwork_id)"


def _write_voc(picture: Path, width, height, boxes) -> None:
    corners = "<xmin>{:.0f}</xmin><ymin>{:.0f}</ymin><xmax>{:.0f}</xmax><ymax>{:.0f}</ymax>"
    objects = "".join(f"<object><name>person</name><bndbox>{corners.format(*box)}</bndbox></object>" for box in boxes)
    size = f"<size><width>{width}</width><height>{height}</height></size>"
    document = f"<annotation><filename>{picture.name}</filename>{size}{objects}</annotation>"
    picture.with_suffix(".xml").write_text(document)


def _write_yolo(picture: Path, width, height, boxes) -> None:
    lines = [
        f"0 {(x1 + x2) / 2 / width} {(y1 + y2) / 2 / height} {(x2 - x1) / width} {(y2 - y1) / height}\n"
        for x1, y1, x2, y2 in boxes
    ]
    picture.with_suffix(".txt").write_text("".join(lines))
