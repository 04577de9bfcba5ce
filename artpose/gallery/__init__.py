"""A small gallery that artpose draws itself: figures of known pose and build, by three imaginary schools."""

from artpose.gallery.composition import Work, work
from artpose.gallery.files import CATALOGUE, COUNT, LABELS, works, write

__all__ = ["CATALOGUE", "COUNT", "LABELS", "Work", "work", "works", "write"]
