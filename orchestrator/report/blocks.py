"""What a section is made of. `page.html` lays these out, and escapes all of their text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from artpose.plots.chart import Chart
from artpose.plots.plate import Plate
from artpose.plots.sheets import Tile
from artpose.references import Reference


@dataclass(frozen=True)
class ClusterSheet:
    """One cluster's heading, mean skeleton and examples."""

    number: int
    name: str | None
    facts: str
    """Its size and stability."""
    claims: str
    """The groups that are over-represented in it."""
    skeleton: Plate
    typical: Sequence[Tile]
    rare: Sequence[Tile]


@dataclass(frozen=True)
class ChartBlock:
    """A chart on the page, which shows its tiles or sheets if it has any, and else its plate."""

    chart: Chart
    tables: Sequence[str] = ()
    """The names, without ".csv", of the whole tables that its numbers are from."""
    folded: bool = False
    """Show only the title until it is clicked."""
    tiles: Sequence[Tile] = ()
    columns: int = 6
    """How many tiles stand in a row."""
    sheets: Sequence[ClusterSheet] = ()


def fold_all_but_first(blocks: Iterable[ChartBlock]) -> list[ChartBlock]:
    """Keep charts of one kind from standing in a row."""
    return [replace(block, folded=index > 0) for index, block in enumerate(blocks)]


@dataclass(frozen=True)
class Table:
    """A table on the page. One with no rows is left out."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    """Whole numbers are aligned right, with separators; all else is text."""
    tables: Sequence[str] = ()
    """As in `ChartBlock`."""
    folded: bool = False
    """Show only the caption until it is clicked."""


@dataclass(frozen=True)
class Finding:
    """A result in a sentence or two, with its size and its interval, beside some of the figures that it rests on."""

    text: str
    tiles: Sequence[Tile] = ()
    tables: Sequence[str] = ()
    """As in `ChartBlock`."""


@dataclass(frozen=True)
class Bibliography:
    references: Sequence[Reference]


Block: TypeAlias = str | ChartBlock | Table | Finding | Bibliography


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block | None]
    """A string is a paragraph, and None is nothing."""

    @property
    def charts(self) -> list[Chart]:
        return [block.chart for block in self.blocks if isinstance(block, ChartBlock)]
