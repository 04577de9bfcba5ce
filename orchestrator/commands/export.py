"""`artpose export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress
from sqlalchemy import Engine

from artpose.atomic import atomic_path
from artpose.errors import ArtposeError
from artpose.export import coco, openpose, tables
from artpose.export.folders import foreign_file, replacing_export
from artpose.export.works import ArtworkStream
from db.export import SelectedArtwork, load_for_export, select_artworks
from db.selection import Selection
from orchestrator.session import database
from orchestrator.terminal import counted, printable

app = typer.Typer()


class Format(StrEnum):
    COCO = "coco"
    OPENPOSE = "openpose"
    CSV = "csv"
    PARQUET = "parquet"
    CROPS = "crops"
    OVERLAYS = "overlays"


_FILE_WRITERS = {Format.COCO: coco.write, Format.CSV: tables.write_csv, Format.PARQUET: tables.write_parquet}
_OMISSIONS_SHOWN = 10


@app.command()
def export(
    kind: Annotated[
        Format,
        typer.Argument(metavar="FORMAT", case_sensitive=False, help="coco, openpose, csv, parquet, crops or overlays."),
    ],
    path: Annotated[Path, typer.Argument(help="A file for coco, csv and parquet; a folder for the others.")],
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUE", help="Only these figures, as for analyse: 'artist=El Greco', 'year>=1500'."
        ),
    ] = None,
    collection: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this collection.")] = None,
    size: Annotated[int, typer.Option(min=16, max=16384, help="The most pixels along a crop or an overlay.")] = 1200,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier export.")] = False,
) -> None:
    """Write figures as COCO, OpenPose JSON, CSV, Parquet, crops or overlays."""
    conditions = list(where or [])
    conditions += [f"collection={name}" for name in collection or []]
    selection = Selection.parse(conditions)
    _require_free(path, kind, overwrite=overwrite)
    with database() as engine:
        selected, left_out = _export(engine, selection, kind, path, size)
    for line in _summary(selected, left_out, kind, path):
        print(printable(line))


def _require_free(path: Path, kind: Format, *, overwrite: bool) -> None:
    """Check that an export can go to `path`, and that it writes over nothing unasked."""
    if not path.exists():
        return
    is_file = kind in _FILE_WRITERS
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


def _export(
    engine: Engine, selection: Selection, kind: Format, path: Path, size: int
) -> tuple[list[SelectedArtwork], list[tuple[str, str]]]:
    """Write an export. Return the selected artworks, and the name of each that was left out, with the reason."""
    console = Console(stderr=True)
    # One snapshot, so that an export made during a run agrees with itself.
    with (
        engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        selected = select_artworks(connection, selection)
        if not selected and selection.where:
            conditions = " and ".join(selection.where)
            raise ArtposeError(f"No finished artwork fits {conditions}. Check the values with `artpose sql`.")
        if not selected:
            raise ArtposeError("There is nothing to export yet. Start with `artpose run FOLDER`.")
        bar = progress.add_task("Exporting", total=len(selected))
        contents = load_for_export(connection, selected, lambda done: progress.update(bar, completed=done))
        try:
            if kind in _FILE_WRITERS:
                _write_file(contents, kind, path)
                return selected, []
            return selected, _write_folder(contents, kind, path, size)
        except OSError as error:
            raise ArtposeError(f"{path} cannot be written: {error.strerror or error}. Choose another place.") from None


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
