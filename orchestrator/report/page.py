"""What a section is made of, and the page that holds the sections. All of their text is escaped."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined

from artpose.plots.plate import Rgb, cluster_colour, jpeg_address
from orchestrator.terminal import counted

if TYPE_CHECKING:
    from orchestrator.report.context import Report


@dataclass(frozen=True, eq=False)
class Tile:
    rgb: Rgb
    title: str
    detail: str
    trace: str
    """What leads to its picture: the figure's id, the collection and the file."""

    @property
    def captioned(self) -> tuple[Rgb, str]:
        return self.rgb, self.title


@dataclass(frozen=True)
class ClusterSheet:
    number: int
    facts: str
    claims: str
    skeleton: Rgb
    typical: Sequence[Tile]
    rare: Sequence[Tile]


@dataclass(frozen=True)
class Figure:
    """Made by `Report.figure`. The page shows its tiles or sheets if it has any, and else its SVG."""

    name: str
    caption: str
    svg: bytes
    tables: Sequence[str] = ()
    """The names, without ".csv", of the files that hold its numbers."""
    tiles: Sequence[Tile] = ()
    across: int = 6
    sheets: Sequence[ClusterSheet] = ()


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    """Whole numbers are set right, with separators; all else is text."""
    tables: Sequence[str] = ()
    folded: bool = False


Block: TypeAlias = str | Figure | Table


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block | None]
    """A string is a paragraph, and None is nothing."""


def render(report: "Report", sections: Sequence[Section]) -> str:
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    environment.filters |= {
        "jpeg": jpeg_address,
        "svg": lambda svg: f"data:image/svg+xml;base64,{b64encode(svg).decode()}",
        "kind": lambda block: type(block).__name__,
        "counted": counted,
        "colour": cluster_colour,
    }
    return environment.get_template("page.html").render(report=report, about=report.about, sections=sections)
