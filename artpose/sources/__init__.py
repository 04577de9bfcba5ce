"""Where pictures are kept: folders, archives, object stores, lists of URLs and IIIF servers.

`listing.list_source` finds what a source holds without reading the pictures. Each picture gets a
`Location`, from which `read` fetches it alone, on any host that can reach the source.
"""

from artpose.pictures import Content
from artpose.sources.entries import Location
from artpose.sources.names import redact
from artpose.sources.reading import load, read

__all__ = ["Content", "Location", "load", "read", "redact"]
