"""Read one picture, at a cost that does not depend on how much else its source holds."""

from artpose.pictures import Content, Picture, decode
from artpose.pictures.decoding import LONGEST_SIDE
from artpose.sources import folders, storage, tars, zips
from artpose.sources.entries import Location

_READERS = {"folder": folders.read, "zip": zips.read, "tar": tars.read}


def read(location: Location) -> Content:
    """Raises PictureError where this picture is at fault, and SourceUnavailableError where its source is."""
    with storage.reaching(location.address):
        if location.kind in _READERS:
            return _READERS[location.kind](location)
        from artpose.sources import downloads

        return downloads.read(location)


def load(location: Location, longest_side: int = LONGEST_SIDE) -> Picture:
    return decode(read(location), longest_side)
