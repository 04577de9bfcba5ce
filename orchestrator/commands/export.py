"""`artpose export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress
from sqlalchemy import Connection

from artpose.atomic import atomic_path
from artpose.errors import ArtposeError
from artpose.export import coco, openpose, tables
from artpose.export.folders import foreign_file, replacing_export
from artpose.export.works import ArtworkStream
from db.export import SelectedArtwork, load_for_export, select_artworks
from db.selection import Selection
from orchestrator.session import database
from orchestrator.snapshot_pool import SnapshotPool
from orchestrator.terminal import counted, printable

app = typer.Typer()


class Format(StrEnum):
    COCO = "coco"
    OPENPOSE = "openpose"
    CSV = "csv"
    PARQUET = "parquet"
    CROPS = "crops"
    OVERLAYS = "overlays"
    EMBEDDINGS = "embeddings"
    DEPOSIT = "deposit"


_FILE_WRITERS = {Format.COCO: coco.write, Format.CSV: tables.write_csv, Format.PARQUET: tables.write_parquet}
_OMISSIONS_SHOWN = 10


@app.command()
def export(
    kind: Annotated[
        Format,
        typer.Argument(metavar="FORMAT", case_sensitive=False, help=f"One of: {', '.join(Format)}."),
    ],
    path: Annotated[Path, typer.Argument(help="A folder for openpose, crops, overlays and deposit; else a file.")],
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUE", help="Only these figures, as for analyse: 'artist=El Greco', 'year>=1500'."
        ),
    ] = None,
    collection: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this collection.")] = None,
    size: Annotated[int, typer.Option(min=16, max=16384, help="The most pixels along a crop or an overlay.")] = 1200,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier export.")] = False,
    analysis: Annotated[
        int | None,
        typer.Option(metavar="ANALYSIS_ID", min=1, max=2**62, help="The analysis to deposit; by default, the latest."),
    ] = None,
) -> None:
    """Write figures as COCO, OpenPose JSON, tables, crops, overlays or embeddings, or an analysis as a deposit."""
    conditions = list(where or [])
    conditions += [f"collection={name}" for name in collection or []]
    selection = Selection.parse(conditions)
    if kind == Format.DEPOSIT and conditions:
        raise ArtposeError("A deposit holds one whole analysis. Make it first with `artpose analyse --where ...`.")
    if analysis and kind != Format.DEPOSIT:
        raise ArtposeError(f"A {kind} export holds the current figures. Leave out --analysis, or export a deposit.")
    if kind == Format.EMBEDDINGS and path.suffix.lower() not in (".parquet", ".pq"):
        raise ArtposeError(f"Embeddings are written as Parquet. Name a file such as {path.stem}.parquet.")
    _require_free(path, kind, overwrite=overwrite)
    # One snapshot, so that an export made during a run agrees with itself.
    with database() as engine, engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        try:
            if kind == Format.DEPOSIT:
                lines = _export_deposit(connection, analysis, path)
            elif kind == Format.EMBEDDINGS:
                lines = _export_embeddings(connection, _select(connection, selection), path)
            else:
                lines = _export_figures(connection, _select(connection, selection), kind, path, size)
        except OSError as error:
            raise ArtposeError(f"{path} cannot be written: {error.strerror or error}. Choose another place.") from None
    for line in lines:
        print(printable(line))


def _require_free(path: Path, kind: Format, *, overwrite: bool) -> None:
    """Check that an export can go to `path`, and that it writes over nothing unasked."""
    if not path.exists():
        return
    is_file = kind in (*_FILE_WRITERS, Format.EMBEDDINGS)
    if is_file and path.is_dir():
        raise ArtposeError(f"{path} is a folder, and this export is a file. Name a file.")
    if not is_file and not path.is_dir():
        raise ArtposeError(f"{path} is a file, and this export is a folder. Name a folder.")
    has_contents = path.stat().st_size > 0 if path.is_file() else any(path.glob("*"))
    if has_contents and not overwrite:
        raise ArtposeError(f"{path} is there already. Choose another name, or add --overwrite.")
    foreign = None if is_file else foreign_file(path)
    if foreign:
        raise ArtposeError(
            f"{path} holds more than an earlier export: {printable(foreign.name)} is not listed as part of one, "
            "or has been changed since. Name a new folder, or empty this one yourself."
        )


def _select(connection: Connection, selection: Selection) -> list[SelectedArtwork]:
    selected = select_artworks(connection, selection)
    if not selected and selection.where:
        conditions = " and ".join(selection.where)
        raise ArtposeError(f"No finished artwork fits {conditions}. Check the values with `artpose sql`.")
    if not selected:
        raise ArtposeError("There is nothing to export yet. Start with `artpose run FOLDER`.")
    return selected


def _export_deposit(connection: Connection, analysis_id: int | None, folder: Path) -> list[str]:
    # These import pandas, the statistics and the charts, which no other format needs.
    from orchestrator.commands.report import choose_analysis
    from orchestrator.deposit import write_deposit

    analysis_id = choose_analysis(connection.engine, analysis_id)
    figures, artworks, notes = write_deposit(connection, analysis_id, folder)
    return [
        f"Exported analysis {analysis_id}, of {counted(figures, 'figure')} in {counted(artworks, 'artwork')}, "
        f"to {folder}.",
        *notes,
        "Before you publish it, adapt methods.md and choose a licence.",
    ]


def _export_embeddings(connection: Connection, selected: list[SelectedArtwork], path: Path) -> list[str]:
    from artpose.export.embeddings import write_embeddings
    from db.embeddings import load_embeddings

    pairs = [(figure_id, each.artwork_id) for each in selected for figure_id in each.figure_ids]
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(path.resolve()) as draft:
        count = write_embeddings(load_embeddings(connection, pairs), draft)
        if not count:
            raise ArtposeError("None of these figures has an embedding. Read their pictures with `artpose run`.")
    lacking = f" {len(pairs) - count:,} more have none." if count < len(pairs) else ""
    return [f"Exported the embeddings of {counted(count, 'figure')} to {path}.{lacking}"]


def _export_figures(
    connection: Connection, selected: list[SelectedArtwork], kind: Format, path: Path, size: int
) -> list[str]:
    console = Console(stderr=True)
    left_out = []
    with (
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
        SnapshotPool(connection) as pool,
    ):
        bar = progress.add_task("Exporting", total=len(selected))
        contents = load_for_export(connection, selected, lambda done: progress.update(bar, completed=done), pool.run)
        if kind in _FILE_WRITERS:
            _write_file(contents, kind, path)
        else:
            left_out = _write_folder(contents, kind, path, size)
    return _summary(selected, left_out, kind, path)


def _write_file(contents: ArtworkStream, kind: Format, path: Path) -> None:
    """Write an export that is one file, whole or not at all."""
    write = _FILE_WRITERS[kind]
    path.parent.mkdir(parents=True, exist_ok=True)
    is_pipe_or_device = path.exists() and not path.is_file()
    if is_pipe_or_device:
        write(contents, path)
        return
    with atomic_path(path.resolve()) as draft:
        write(contents, draft)


def _write_folder(contents: ArtworkStream, kind: Format, path: Path, size: int) -> list[tuple[str, str]]:
    """Write an export that is a folder, and return the artworks whose pictures could not be read."""
    if kind == Format.OPENPOSE:
        with replacing_export(path, has_pictures=False) as draft:
            openpose.write(contents, draft)
        return []
    # It imports OpenCV, which the other formats do not need.
    from artpose.export import pictures

    write = pictures.write_crops if kind == Format.CROPS else pictures.write_overlays
    has_earlier_export = any(path.rglob("*.jpg"))
    with replacing_export(path, has_pictures=True) as draft:
        missing = write(contents, draft, size)
        if missing and has_earlier_export and not any(draft.rglob("*.jpg")):
            name, reason = missing[0]
            raise ArtposeError(printable(f"No picture could be read ({name}: {reason}), so {path} stays as it was."))
    return missing


def _summary(selected: list[SelectedArtwork], left_out: list[tuple[str, str]], kind: Format, path: Path) -> list[str]:
    lists_empty_pictures = kind in (Format.COCO, Format.OPENPOSE)
    artwork_count = sum(1 for each in selected if each.figure_ids or lists_empty_pictures)
    artworks = counted(artwork_count, "artwork")
    if not left_out:
        figure_count = sum(len(each.figure_ids) for each in selected)
        return [f"Exported {counted(figure_count, 'figure')} of {artworks} to {path}."]
    lines = [f"Exported {artwork_count - len(left_out):,} of {artworks} to {path}. Left out:"]
    lines += [f"  {name}: {reason}" for name, reason in left_out[:_OMISSIONS_SHOWN]]
    if len(left_out) > _OMISSIONS_SHOWN:
        lines.append(f"  and {len(left_out) - _OMISSIONS_SHOWN:,} more")
    return lines
