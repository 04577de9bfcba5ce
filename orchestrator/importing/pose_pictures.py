"""Find the pictures that imported poses belong to, and add what the pictures tell."""

import os
import posixpath
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.console import Console
from rich.progress import track

from artpose import sources
from artpose.catalogue.file_names import Matcher
from artpose.catalogue.join import Catalogue
from artpose.errors import ArtposeError, PictureError
from artpose.formats import coordinates
from artpose.formats.annotated import Annotated
from artpose.formats.pose_table import PictureRow, PoseTable
from artpose.pictures import fingerprint
from artpose.pictures.kinds import SUFFIXES
from artpose.sources.entries import Entry
from artpose.sources.listing import list_source

_FILES_PROBED = 50
_DECODING_THREADS = 8
# In pixels; enough for a fingerprint.
_THUMBNAIL_SIDE = 256
_PICTURE_FOLDERS = ("images", "JPEGImages")
# YOLO and Pascal VOC keep pictures and labels in two trees of one shape.
_TWIN_FOLDERS = {"labels": "images", "Annotations": "JPEGImages"}


class JoinedPictures(NamedTuple):
    pictures: list[PictureRow]
    """A table's pictures, with the extensions, sizes and fingerprints of those that were found."""
    entries: list[Entry]
    """Those pictures."""
    refused: dict[str, str]
    """Why other pictures were not joined, by the poses' file."""


class _Measured(NamedTuple):
    width: int
    height: int
    fingerprint: bytes


def default_source(path: Path, pictures: Sequence[PictureRow]) -> str | None:
    """Return where the pictures are when nobody says: a folder such as `images` near `path`, or among its files."""
    is_data_set = path.is_dir() or path.suffix.lower() in (".yaml", ".yml")
    folder = (path if path.is_dir() else path.parent).absolute()
    candidates = [folder / name for name in _PICTURE_FOLDERS]
    for ancestor in (folder, *folder.parents):
        if ancestor.name in _TWIN_FOLDERS:
            candidates.append(ancestor.with_name(_TWIN_FOLDERS[ancestor.name]) / folder.relative_to(ancestor))
    if path.is_dir():
        candidates.append(folder.parent / "images")
    for candidate in candidates:
        if candidate.is_dir():
            return str(candidate)
    files = [each.file for each in pictures[:_FILES_PROBED]]
    if len(files) == 1 and not extension(files[0]):
        files = [f"{files[0]}.{ending}" for suffix in SUFFIXES for ending in (suffix, suffix.upper())]
    # Unlike Path.is_file, this does not raise for a name that is too long.
    is_beside = any(os.path.isfile(folder / file) for file in files)  # noqa: PTH113
    return str(folder) if is_data_set or is_beside else None


def extension(file: str) -> str:
    """Return a picture's extension with its dot, or "" if it has none."""
    _, suffix = posixpath.splitext(file)
    return suffix if suffix.removeprefix(".").lower() in SUFFIXES else ""


def join_pictures(table: PoseTable, source: str) -> JoinedPictures:
    """Join poses to the pictures in a source that have their names, and a size that fits them."""
    entries: list[Entry] = []
    for listing in list_source(source):
        entries += listing.entries.values()
    matcher = Matcher([entry.file for entry in entries])
    joined = JoinedPictures(list(table.pictures), [], {})
    candidates = {}
    for index, row in enumerate(table.pictures):
        likelier_match = matcher.find(row.likelier_file) if row.likelier_file else None
        match = likelier_match or matcher.find(row.file)
        if match and len(match.pictures) > 1:
            joined.refused[row.file] = "several pictures fit it"
        elif match:
            entry = entries[match.pictures[0]]
            name = row.likelier_file if likelier_match and row.likelier_file else row.file
            candidates[index] = entry._replace(file=name if extension(name) else name + extension(entry.file))

    with ThreadPoolExecutor(_DECODING_THREADS) as pool:
        measured = dict(zip(candidates, pool.map(_measure, candidates.values()), strict=True))
    sizes = np.full((len(table.pictures), 2), np.nan)
    for index, picture in measured.items():
        if isinstance(picture, _Measured):
            sizes[index] = picture.width, picture.height
    misfits = coordinates.misfits(table, sizes)
    for index, picture in measured.items():
        row = table.pictures[index]
        if isinstance(picture, str):
            joined.refused[row.file] = picture
        elif index in misfits:
            joined.refused[row.file] = misfits[index]
        else:
            joined.pictures[index] = row._replace(file=candidates[index].file, **picture._asdict())
            joined.entries.append(candidates[index])
    return joined


def _measure(entry: Entry) -> _Measured | str:
    """Return a picture's size and fingerprint, or why it cannot be read."""
    try:
        picture = sources.load(entry.location, longest_side=_THUMBNAIL_SIDE)
    except PictureError as error:
        return str(error)
    return _Measured(picture.width, picture.height, fingerprint(picture))


def add_segments(annotated: Sequence[Annotated], entries: Sequence[Entry], models: str) -> list[Annotated]:
    """Return the poses, each skeleton with the parts of the body that a model finds under it."""
    if not entries:
        raise ArtposeError("--models needs the pictures. Name their folder with --pictures.")
    # These import torch, which other imports of poses do not need.
    from artpose.pairing import with_parts
    from artpose.pipeline import Pipeline

    model = Pipeline(models).model
    locations = {entry.file: entry.location for entry in entries}
    console = Console(stderr=True)
    segmented = []
    for poses in track(annotated, "Finding parts", console=console, transient=True, disable=not console.is_terminal):
        if poses.file in locations:
            picture = sources.load(locations[poses.file], longest_side=model.longest_side)
            poses = replace(poses, figures=with_parts(model, picture, poses.figures))
        segmented.append(poses)
    # Embeddings are stored as one array, though only those of figures with masks are kept.
    width = max(poses.figures.embeddings.shape[1] for poses in segmented)
    return [_pad_embeddings(poses, width) for poses in segmented]


def _pad_embeddings(poses: Annotated, width: int) -> Annotated:
    if poses.figures.embeddings.shape[1] == width:
        return poses
    zeros = np.zeros((len(poses.figures), width), np.float16)
    return replace(poses, figures=replace(poses.figures, embeddings=zeros))


def restore_extensions(
    annotated: Sequence[Annotated], catalogue: Catalogue | None, stored_files: Sequence[str]
) -> list[Annotated]:
    """Give back the extensions that OpenPose drops, from an earlier import's files or else from the catalogue."""
    stems = [poses.file for poses in annotated if not extension(poses.file)]
    extensions = _catalogue_extensions(catalogue, stems) if stems and catalogue else {}
    stored_stems = {file: file.removesuffix(extension(file)) for file in stored_files if extension(file)}
    counts = Counter(stored_stems.values())
    extensions |= {stem: extension(file) for file, stem in stored_stems.items() if counts[stem] == 1}
    return [
        poses if extension(poses.file) else replace(poses, file=poses.file + extensions.get(poses.file, ""))
        for poses in annotated
    ]


def _catalogue_extensions(catalogue: Catalogue, stems: list[str]) -> dict[str, str]:
    join = catalogue.join(stems)
    column = catalogue.table.columns.index(join.column)
    extensions = {}
    for line, cells in catalogue.table.rows():
        index = join.pictures.get(line)
        if index is not None:
            extensions[stems[index]] = extension(str(cells[column]))
    return extensions
