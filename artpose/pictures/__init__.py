"""From a file's bytes to upright sRGB pixels, whatever the format."""

from artpose.pictures.content import Content
from artpose.pictures.decoding import Picture, decode
from artpose.pictures.fingerprints import fingerprint
from artpose.pictures.jpeg import plain_jpeg

__all__ = ["Content", "Picture", "decode", "fingerprint", "plain_jpeg"]
