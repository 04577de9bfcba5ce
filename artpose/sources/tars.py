"""Tar archives, read in place. A member is `name:offset:size:header checksum`, counted in the plain tar."""

import bz2
import lzma
import posixpath
import tarfile
import tempfile
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import SEEK_END
from os import getpid
from typing import BinaryIO, Self, cast

from indexed_gzip import IndexedGzipFile, NotCoveredError, ZranError

from artpose.errors import ArtposeError, PictureError
from artpose.pictures import Content
from artpose.pictures.kinds import HEAD
from artpose.sources import storage
from artpose.sources.entries import Entry, Listing, Location
from artpose.sources.names import member_name
from artpose.sources.zips import refuse_bomb

_GZIP, _BZIP2, _XZ = b"\x1f\x8b", b"BZh", b"\xfd7zXZ"
_DAMAGE = (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, ZranError, NotCoveredError)
_one_reader = threading.Lock()


def is_tar(head: bytes) -> bool:
    """Whether the first 512 bytes are those of a tar, or of something compressed that may be one."""
    return head.startswith((_GZIP, _BZIP2, _XZ)) or head[257:262] == b"ustar"


def fill(listing: Listing, file: BinaryIO) -> None:
    try:
        archive = tarfile.open(fileobj=file)  # noqa: SIM115 (the caller closes the file)
    except _DAMAGE:
        raise ArtposeError(f"{storage.shown(listing.address)} is not a tar archive, or is damaged.") from None
    plain = cast(BinaryIO, archive.fileobj)
    members: dict[str, tarfile.TarInfo] = {}
    heads: dict[int, bytes] = {}
    for info in _members(listing, archive):
        if info.isdir():
            continue
        if info.name in members:
            listing.skip(member_name(info.name), "a later file of the archive has the same name")
        members[info.name] = info
        # Going back for these later would unpack a compressed archive again each time.
        with suppress(*_DAMAGE):
            plain.seek(info.offset_data)
            heads[info.offset_data] = plain.read(min(info.size, HEAD))

    by_path = {posixpath.normpath(path): info for path, info in members.items()}
    for path, info in members.items():
        name = member_name(path)
        if info.islnk() or info.issym():
            target = posixpath.join(posixpath.dirname(path) if info.issym() else "", info.linkname)
            info = by_path.get(posixpath.normpath(target), info)
        if not info.isreg() or info.issparse():
            listing.skip(name, "a sparse file, a device, or a link to something outside the archive")
            continue
        location = Location("tar", listing.address, f"{name}:{info.offset_data}:{info.size}:{info.chksum}")
        listing.offer(Entry(name, location, f"{info.size}:{info.mtime}"), heads.get(info.offset_data, b"").__bytes__)


def _members(listing: Listing, archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    """tarfile takes a damaged header for the archive's end; this reports the place and goes on behind it."""
    end = 0

    class Header(tarfile.TarInfo):
        @classmethod
        def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
            try:
                return super().fromtarfile(tar)
            except tarfile.HeaderError as error:
                if tar.offset == end and type(error).__name__ == "InvalidHeaderError":
                    listing.skip(
                        f"{listing.name} at byte {end}", "a file's header is damaged here, so its name is lost"
                    )
                raise

    archive.ignore_zeros, archive.tarinfo = True, Header
    try:
        while info := archive.next():
            end = archive.offset
            yield info
    except (*_DAMAGE, OSError) as error:
        listing.skip(f"{listing.name} from byte {end}", f"the archive is cut short or damaged here ({error})")


def read(location: Location) -> Content:
    offset, size, checksum = map(int, location.member.rsplit(":", 3)[1:])
    with _plain(location.address, size) as file:
        try:
            file.seek(offset - tarfile.BLOCKSIZE)
            header = tarfile.TarInfo.frombuf(file.read(tarfile.BLOCKSIZE), "utf-8", "replace")
            if header.chksum != checksum:
                raise tarfile.ReadError("another file stands in its place")
            return Content.of_chunks(storage.chunks(file, size))
        except _DAMAGE as error:
            raise PictureError(
                "damaged in the archive", f"{error}; if the archive has changed, ingest it again"
            ) from None


@contextmanager
def _plain(address: str, member_size: int) -> Iterator[BinaryIO]:
    with storage.open_file(address) as file:
        head = file.read(512)
        if head[257:262] == b"ustar" or not is_tar(head):
            yield file
            return
        packed = file.seek(0, SEEK_END)
        refuse_bomb(packed, member_size)
        file.seek(max(0, packed - 16))
        version = (packed, file.read(16), getpid())
    with _one_reader:
        yield _seekable(address, head[:5], version)


@lru_cache(maxsize=4)
def _seekable(address: str, magic: bytes, version: object) -> BinaryIO:
    """A compressed tar has no index, so each process goes through it once and then jumps to any member."""
    file = storage.open_file(address)
    if magic.startswith(_GZIP):
        gzip = IndexedGzipFile(fileobj=file, spacing=8 << 20, buffer_size=1 << 20, drop_handles=False)
        return cast(BinaryIO, gzip)
    # bzip2 and xz cannot be resumed in the middle.
    spool = tempfile.TemporaryFile(prefix="artpose-")  # noqa: SIM115 (closed when it leaves the cache)
    with file, (bz2.BZ2File if magic.startswith(_BZIP2) else lzma.LZMAFile)(file) as plain, suppress(*_DAMAGE):
        spool.writelines(iter(plain.read1, b""))
    return spool
