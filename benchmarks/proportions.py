"""How far the default method's proportions can be trusted.

python -m benchmarks.proportions mannequins [FOLDER]    schools of known build, each against Plain
python -m benchmarks.proportions photographs            adults in COCO against Drillis and Contini; the built-in table
python -m benchmarks.proportions paintings [FOLDER]     scatter, painters, and a sheet of 30 counted figures to judge

A folder has a catalogue.csv with the columns `file` and `artist`, and its pictures anywhere below it.
"""

import csv
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from artpose.analysis.anatomy import STATURE_SHARES
from artpose.analysis.contours import ANY_DRAPERY, DRAPERIES, MEASURED, CorpusBuilds
from artpose.analysis.corpus import Corpus
from artpose.analysis.measures import ADULT, HEADLINES, KINDS, MEASURES, format_estimate
from artpose.analysis.photographs import Reference
from artpose.analysis.proportions import Proportions, group_proportions, measure_builds
from artpose.analysis.reasons import REASONS, Reason, find_reasons
from artpose.characters.classifier import drapery
from artpose.figures import Figures
from artpose.pictures import decode
from artpose.pipeline import Analysed, Pipeline
from artpose.plots.raster import encode_png
from artpose.plots.sheets import Tile, Window, tile_plate, with_build
from artpose.skeleton import SEGMENTS
from benchmarks.real_poses import DATA

PHOTOGRAPHS = 600
SHEET = Path("counted-figures.png")
SCHOOLS = ("Plain", "Hatted", "Seated", "Turned", "Long", "Stout")
OF_ONE_BUILD = 3
"""So many schools after Plain have its build."""


@dataclass(frozen=True, eq=False)
class Measured:
    corpus: Corpus
    builds: CorpusBuilds
    artists: list[str | None]
    by_artist: Proportions


def read(files: Sequence[Path]) -> list[Figures]:
    results = Pipeline().analyse_files(files)
    return [result.figures for result in results if isinstance(result, Analysed)]


def measure(files: Sequence[Path], artists: Sequence[str | None], mix_drapery: bool) -> Measured:
    """Read pictures and estimate each artist's proportions, as an analysis does."""
    works = read(files)
    classifier = drapery()
    codes, _ = classifier.name(np.concatenate([work.embeddings for work in works if len(work)]).astype(np.float32))
    labels = {"drapery": [classifier.labels[code] for code in codes]}
    corpus = Corpus.from_figures(works, columns={"artist": artists}, labels=labels)
    reasons = find_reasons(corpus, "default")["contours"]
    counts = ", ".join(f"{count} {REASONS[code]}" for code, count in enumerate(np.bincount(reasons)) if count)
    print(f"{len(files)} pictures, {len(corpus)} figures: {counts}")
    builds = measure_builds(corpus, np.flatnonzero(reasons == Reason.USED), mix_drapery)
    by_artist = group_proportions(builds, corpus.artwork_ids, [corpus.artist])[corpus.artist]
    return Measured(corpus, builds, corpus.artist.names, by_artist)


def catalogue(folder: Path) -> tuple[list[Path], list[str | None]]:
    paths = {path.name: path for path in folder.rglob("*")}
    with (folder / "catalogue.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [paths[Path(row["file"]).name] for row in rows], [row["artist"] or None for row in rows]


def mannequins(folder: Path = DATA / "mannequins") -> None:
    truth = json.loads((folder / "truth.json").read_text()).values()
    measured = measure(*catalogue(folder), mix_drapery=True)
    cells = ([measured.artists.index(school) for school in SCHOOLS], ADULT, ANY_DRAPERY)
    values = measured.by_artist.value[cells]
    margins = np.log(measured.by_artist.high[cells] / values)
    logs = np.log(values[1:] / values[0])
    misses_zero = np.abs(logs) > np.hypot(margins[1:], margins[0])

    def true_sizes(school: str) -> np.ndarray:
        builds = np.array([[each["build"][kind] for kind in KINDS] for each in truth if each["school"] == school])
        return np.mean(builds / builds[:, KINDS.index("torso"), None, :1], axis=0).ravel()

    plain, *others = map(true_sizes, SCHOOLS)
    errors = 100 * (np.exp(logs[:, : len(plain)]) - np.array(others) / plain)
    print(f"{'Points from the truth':22}", *(f"{school:>7}" for school in SCHOOLS[1:]))
    for name, column in zip(MEASURES, errors.T, strict=False):
        print(f"{name:22}", *(f"{error:+7.1f}" for error in column))
    body = np.abs(errors[:, MEASURES.index("torso_length") :])
    print(f"Without the head: {(~(body <= 8)).sum()} of {body.size} more than 8 points off, the worst {body.max():.1f}")
    same = misses_zero[:OF_ONE_BUILD, [index for index, name in enumerate(MEASURES) if name != "torso_length"]]
    print(f"Schools of one build: {same.sum()} of {same.size} intervals miss zero")


def photographs() -> None:
    folder = DATA / "coco-train"
    labelled = json.loads((folder / "keypoints.json").read_text())
    # Those with somebody whole and at least 120 pixels tall.
    wanted = {
        each["image_id"] for each in labelled["annotations"] if each["num_keypoints"] >= 14 and each["bbox"][3] >= 120
    }
    names = sorted(image["file_name"] for image in labelled["images"] if image["id"] in wanted)[:PHOTOGRAPHS]
    found = measure([folder / "images" / name for name in names], ["all"] * len(names), mix_drapery=True).by_artist
    table = {}
    for index, name in enumerate(MEASURES):
        table[name] = Reference(
            *(round(field[0, ADULT, ANY_DRAPERY, index].item(), 3) for field in vars(found).values())
        )
        print(f'    "{name}": Reference{tuple(table[name])},')

    shares = STATURE_SHARES
    pairs = {
        f"{kind} to torso": (
            table[f"{kind}_length"].value / table["torso_length"].value,
            shares[kind] / shares["torso"],
        )
        for kind in KINDS
        if kind != "torso"
    }
    pairs["heads tall"] = (table["heads_tall"].value, 1 / shares["head"])
    legs = shares["upper_leg"] + shares["lower_leg"] + shares["foot"]
    pairs["legs to stature"] = (table["legs_to_stature"].value, legs)
    for name, (ours, published) in pairs.items():
        print(f"{name:20} {ours:.3f} against {published:.3f}: {ours / published - 1:+.1%}")


def paintings(folder: Path = DATA / "paintings") -> None:
    files, artists = catalogue(folder)
    measured = measure(files, artists, mix_drapery=False)
    builds = measured.builds
    shins = [SEGMENTS.index(f"{side}_lower_leg") for side in ("right", "left")]
    logs = np.log(builds.sizes[:, shins, 0][builds.origins[:, shins] == MEASURED])
    print(f"The logarithm of {len(logs)} shins over their torsos scatters by {logs.std():.3f}")
    found = measured.by_artist
    print(f"{(found.low <= 0).sum()} of {np.isfinite(found.low).sum()} intervals reach zero")

    for name in HEADLINES:
        print(f"{name}, among the adults of artists with enough works:")
        value, low, high, works = (
            field[:, ADULT, :, MEASURES.index(name)] for field in (found.value, found.low, found.high, found.artworks)
        )
        for cell in sorted(map(tuple, np.argwhere(np.isfinite(value))), key=lambda cell: (cell[1], value[cell])):
            artist, dress = cell
            estimate = format_estimate(name, value[cell], low[cell], high[cell])
            print(f"    {DRAPERIES[dress]:9}{measured.artists[artist]!s:32}{estimate:26}{works[cell]} works")
    draw_counted(files, measured)


def draw_counted(files: Sequence[Path], measured: Measured, count: int = 30) -> None:
    builds = measured.builds
    tiles = []
    for index in np.random.default_rng(0).permutation(len(builds.rows))[:count]:
        row = builds.rows[index]
        window = Window.around(measured.corpus.boxes[row].reshape(2, 2), side=340, room=1.1)
        crop = window.crop(decode(files[measured.corpus.artwork_ids[row]], longest_side=1200))
        pose = window.project(measured.corpus.poses[row])
        pixels = builds.pixels[index] * window.scale
        tiles.append(
            Tile(with_build(crop, pose, builds.sizes[index], builds.origins[index], pixels), str(len(tiles) + 1))
        )
    SHEET.write_bytes(encode_png(tile_plate(tiles, columns=6), margin=0))
    print(f"{SHEET} shows {len(tiles)} counted figures, drawn at random")


if __name__ == "__main__":
    check, *folders = sys.argv[1:]
    {"mannequins": mannequins, "photographs": photographs, "paintings": paintings}[check](*map(Path, folders))  # type: ignore[operator]
