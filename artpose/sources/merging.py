"""Decide what listings add to a collection, and what happens where two sources use one name."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from artpose.errors import PictureError, SourceUnavailableError
from artpose.pictures import decode, fingerprint
from artpose.pictures.likeness import same_work
from artpose.sources.entries import Entry, Listing, Location, unused
from artpose.sources.listing import name_of
from artpose.sources.reading import read


class Held(NamedTuple):
    """A picture that the collection has already."""

    location: Location
    stamp: str
    cause: str | None
    """Why it failed, if it did."""
    sha256: bytes | None


class Look(NamedTuple):
    """What a sound picture is."""

    sha256: bytes
    fingerprint: bytes
    aspect: float


@dataclass
class Plan:
    """Entries under the names that they have in the collection."""

    new: list[Entry] = field(default_factory=list)
    changed: list[Entry] = field(default_factory=list)
    """New bytes, to be analysed."""
    moved: list[Entry] = field(default_factory=list)
    """The same bytes, in another place or with another stamp."""
    chosen: dict[str, Entry] = field(default_factory=dict)
    """All of these, and those that are as they were."""
    skipped: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each skipped file's source and reason."""
    renamed: list[str] = field(default_factory=list)
    """New files that bear their source's name, because another picture had theirs."""

    def skip(self, listing: Listing, file: str, reason: str) -> None:
        name = unused(f"{listing.name}/{file}", self.skipped) if file in self.skipped else file
        self.skipped[name] = (listing.address, reason)


def is_replacement(address: str) -> bool:
    """Whether a source says of itself that it mends another, as Painter by Numbers' third zip does."""
    return bool(re.match(r"replacements?(?![a-z])", name_of(address), re.IGNORECASE))


def merge(listings: Sequence[Listing], held: Mapping[str, Held], look_of: Callable[[str], Look | None]) -> Plan:
    """`look_of` gives a held file's stored look, where it has been analysed. Only files in doubt are read."""
    plan = Plan()
    by_address = {listing.address: listing for listing in listings}
    for listing in listings:
        for file, reason in listing.skipped.items():
            plan.skip(listing, file, reason)
        for entry in listing.entries.values():
            rival = plan.chosen.get(entry.file) or held.get(entry.file)
            if rival is None or _same_source(entry, rival):
                plan.chosen[entry.file] = entry
                continue
            apart = next(name for name in _names(listing, entry) if _is_free(name, entry, plan, held))
            winner = None if apart in held else _winner(entry, rival, look_of)
            if winner is None:
                plan.chosen[apart] = entry._replace(file=apart)
                plan.renamed += [] if apart in held else [apart]
                continue
            loser = listing if winner is rival else by_address.get(rival.location.address)
            if loser and (winner is rival or isinstance(rival, Entry)):
                plan.skip(
                    loser,
                    f"{loser.name}/{entry.file}",
                    f"replaced by its namesake in {name_of(winner.location.address)}",
                )
            if winner is entry:
                plan.chosen[entry.file] = entry

    for file, entry in plan.chosen.items():
        old = held.get(file)
        if old is None:
            plan.new.append(entry)
        elif old.location != entry.location or old.stamp != entry.stamp:
            (plan.moved if not old.cause and _same_bytes(entry, old) else plan.changed).append(entry)
        elif old.cause == "missing" and entry.stamp:
            plan.changed.append(entry)
    return plan


def _same_source(entry: Entry, rival: Entry | Held) -> bool:
    return rival.location.address == entry.location.address or "://" in entry.file


def _names(listing: Listing, entry: Entry) -> Iterator[str]:
    yield f"{listing.name}/{entry.file}"
    yield from (f"{listing.name} ({number})/{entry.file}" for number in count(2))


def _is_free(name: str, entry: Entry, plan: Plan, held: Mapping[str, Held]) -> bool:
    holder = plan.chosen.get(name) or held.get(name)
    return holder is None or holder.location.address == entry.location.address


def _winner(entry: Entry, rival: Entry | Held, look_of: Callable[[str], Look | None]) -> Entry | Held | None:
    """Which of two files of one name stands for the artwork; None where they are different, sound pictures."""
    if is_replacement(entry.location.address):
        return entry
    if is_replacement(rival.location.address):
        return rival
    if entry.location.kind == rival.location.kind == "zip" and entry.stamp == rival.stamp:
        return entry
    old = (look_of(entry.file) if isinstance(rival, Held) else None) or _look(rival.location)
    if old is None:
        return entry
    new = _look(entry.location)
    if new is None:
        return rival
    same = new.sha256 == old.sha256 or same_work(new.fingerprint, old.fingerprint, new.aspect, old.aspect)
    return entry if same else None


def _look(location: Location) -> Look | None:
    with suppress(PictureError, SourceUnavailableError):
        content = read(location)
        picture = decode(content, 256)
        return Look(content.sha256, fingerprint(picture), picture.width / picture.height)
    return None


def _same_bytes(entry: Entry, old: Held) -> bool:
    """A file that was only touched or copied is hashed, which costs far less than analysing it again."""
    if entry.stamp == old.stamp and (_same_source(entry, old) or entry.location.kind == "zip"):
        return True
    if old.sha256 and entry.stamp.partition(":")[0] == old.stamp.partition(":")[0]:
        with suppress(PictureError):
            return read(entry.location).sha256 == old.sha256
    return False
