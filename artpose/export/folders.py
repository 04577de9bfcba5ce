"""Write an export that is a folder, in place of an earlier one and never among other files.

Names do not tell whose a file is: OpenPose's own are called as ours are. So each export lists its files, with their
checksums, in a hidden one, and only a file that is still as listed may be replaced.
"""

import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath

import orjson

from artpose.atomic import atomic_path
from artpose.names import EXPORT_MARKER, is_system_file, to_storable

_CHUNK_BYTES = 1 << 16
_MANIFEST = ".artpose-files"
_MARKER_TEXT = "artpose exported these pictures. While this file is here, it does not take them for artworks.\n"


def foreign_file(folder: Path) -> Path | None:
    """Return a file below a folder that no export wrote, or that has been changed since, if there is one."""
    checksums = _read_manifest(folder)
    for name in _visible_files(folder):
        file = folder / name
        listed = checksums.get(to_storable(name))
        if listed is None or file.is_symlink() or not file.is_file() or _checksum(file) != listed:
            return file
    return None


@contextmanager
def replacing_export(folder: Path, *, has_pictures: bool) -> Iterator[Path]:
    """Yield an empty folder to write in. If the block succeeds, its files replace the earlier export's."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(folder.resolve()) as draft:
            draft.mkdir()
            yield draft
            _describe(draft, has_pictures)
        return
    with tempfile.TemporaryDirectory(prefix=".artpose-", dir=folder) as scratch:
        draft = Path(scratch)
        yield draft
        names = _describe(draft, has_pictures)
        _remove_export(folder)
        for subfolder in _subfolders(names):
            (folder / subfolder).mkdir(exist_ok=True)
        for name in names:
            os.replace(f"{draft}/{name}", f"{folder}/{name}")  # noqa: PTH105  # A Path costs more than the move.


def _describe(draft: Path, has_pictures: bool) -> list[str]:
    """Add the hidden files to an export, and return the names of all its files, the manifest first."""
    if has_pictures:
        (draft / EXPORT_MARKER).write_text(_MARKER_TEXT)
    names = list(_files(draft))
    checksums = {to_storable(name): _checksum(f"{draft}/{name}") for name in names}
    (draft / _MANIFEST).write_bytes(orjson.dumps(checksums))
    return [_MANIFEST, *names]


def _read_manifest(folder: Path) -> dict[str, int]:
    """Return the checksums of an earlier export's files, by name."""
    try:
        checksums = orjson.loads((folder / _MANIFEST).read_bytes())
    except (FileNotFoundError, orjson.JSONDecodeError):
        return {}
    return checksums if isinstance(checksums, dict) else {}


def _checksum(file: Path | str) -> int:
    checksum = 0
    with open(file, "rb", buffering=0) as opened:  # noqa: PTH123
        for chunk in iter(partial(opened.read, _CHUNK_BYTES), b""):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _remove_export(folder: Path) -> None:
    checksums = _read_manifest(folder)
    names = [name for name in _files(folder) if to_storable(name) in checksums] if checksums else []
    for name in (*names, _MANIFEST):
        (folder / name).unlink(missing_ok=True)
    for subfolder in reversed(_subfolders(names)):
        with suppress(OSError):  # It holds something else.
            (folder / subfolder).rmdir()


def _subfolders(names: list[str]) -> list[PurePosixPath]:
    """Return the folders that hold these files, and those above them, the outer first."""
    holders = {PurePosixPath(holder) for holder in {name.rpartition("/")[0] for name in names} if holder}
    return sorted(holders.union(*(holder.parents[:-1] for holder in holders)))


def _visible_files(folder: Path) -> Iterator[str]:
    return (name for name in _files(folder) if not is_system_file(name))


def _files(folder: Path, prefix: str = "") -> Iterator[str]:
    """Yield the relative name of everything below a folder that is no folder. A link is not followed."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name
            elif not entry.name.startswith("."):
                yield from _files(folder / entry.name, f"{prefix}{entry.name}/")
