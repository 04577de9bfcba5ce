"""What every section of a report works from."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.figure

from artpose.analysis.corpus import ALL, NATURAL, NATURAL_GENDER, PUBLISHED, YEARS
from artpose.analysis.reasons import Part
from artpose.errors import ArtposeError
from artpose.plots.plate import DPI, Plate
from db.analyses.results import Results
from orchestrator.report import tables
from orchestrator.report.page import Figure, Table
from orchestrator.report.pictures import Pictures
from orchestrator.terminal import counted

_LISTED_GROUPS = 40


class Group(NamedTuple):
    grouped_by: str
    name: str | None

    @property
    def title(self) -> str:
        titles = {
            ALL: "All works",
            NATURAL: f"Photographs: {self.name}",
            NATURAL_GENDER: f"Photographs: {self.name}",
            PUBLISHED: f"Published photographs: {self.name}",
        }
        return titles.get(self.grouped_by) or self.name or f"No {self.grouped_by}"


EVERYONE = Group(ALL, ALL)


def evidence(figures: int, artworks: int) -> str:
    return f"{counted(figures, 'figure')} in {counted(artworks, 'work')}"


class Report:
    def __init__(self, results: Results, folder: Path, compare: Sequence[str]) -> None:
        self.results, self.folder = results, folder
        self.parameters = results.analysis.parameters
        self.about = results.rows("store.analyses")[0]
        self.pictures = Pictures(results)
        self._names: set[str] = set()
        self._counts: dict[Part, dict[Group, dict[str | None, tuple[int, int]]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        for row in results.rows("analysis_counts", "grouped_by, group_name"):
            self._counts[row.part][Group(row.grouped_by, row.group_name)][row.reason] = row.figures, row.artworks
        self.groups = list(self._counts["clusters"])
        self.compared_groups: list[Group] = []
        self.compared_figures: list[int] = []
        for name in compare:
            self._compare(name)

    def _compare(self, name: str) -> None:
        groups = [*self.groups, Group(PUBLISHED, "men"), Group(PUBLISHED, "women")]
        shown = [group for group in groups if group.grouped_by in (ALL, NATURAL, PUBLISHED, *self.columns)]
        if found := next((group for group in shown if (group.name or "").casefold() == name.casefold()), None):
            self.compared_groups.append(found)
        elif re.fullmatch(r"[0-9]{1,18}", name) and self.results.figures([int(name)]):
            self.compared_figures.append(int(name))
        else:
            number = self.about.analysis_id
            raise ArtposeError(
                f"Analysis {number} has no group or figure {name!r}. "
                f"Choose a group_name of its `ellipses`, and type `artpose report {number} --compare ...`."
            )

    @cached_property
    def columns(self) -> list[str]:
        """What the ellipses and contours are grouped by."""
        asked = [name.strip().casefold() for name in self.parameters.by]
        query = "SELECT grouped_by FROM store.analysis_groups WHERE analysis_id = :basis GROUP BY 1 ORDER BY min(slot)"
        found = [row.grouped_by for row in self.results.ask(query)]
        own = (ALL, YEARS, NATURAL, NATURAL_GENDER, PUBLISHED)
        return [name for name in found if (name in asked if asked else name not in own)]

    @cached_property
    def _collections(self) -> Sequence[Any]:
        return self.results.ask("""
            SELECT collection, count(*) AS artworks FROM store.analysis_artworks WHERE analysis_id = :basis
            GROUP BY 1 ORDER BY 2 DESC, 1
        """)

    @property
    def subject(self) -> str:
        natural = [group.name for group in self.groups if group.grouped_by == NATURAL]
        names = [row.collection for row in self._collections if row.collection not in natural]
        subject = ", ".join([*names[:3], *["…"] * (len(names) > 3)]) or "No figures yet"
        return "; ".join([subject, *self.parameters.where])

    @property
    def headlines(self) -> list[tuple[str, int]]:
        natural = [group.name for group in self.groups if group.grouped_by == NATURAL]
        counts = {
            "works with figures": sum(row.artworks for row in self._collections if row.collection not in natural),
            "figures": self.about.figures_used + self.about.figures_left_out,
            "artists": sum(group.grouped_by == "artist" and group.name is not None for group in self.groups),
            "whole poses": self.used("clusters")[0],
        }
        return [(name, count) for name, count in counts.items() if count or name == "figures"]

    def used(self, part: Part, group: Group = EVERYONE) -> tuple[int, int]:
        """How many figures of a group a part used, and in how many artworks."""
        return self._counts[part].get(group, {}).get(None, (0, 0))

    def left_out(self, part: Part, group: Group = EVERYONE) -> str:
        reasons = sorted(self._counts[part].get(group, {}).items(), key=lambda item: -item[1][0])
        return ", ".join(f"{figures:,} ({reason})" for reason, (figures, _) in reasons if reason)

    def accounting(self, part: Part) -> str:
        left_out = self.left_out(part)
        return f"Used: {evidence(*self.used(part))}. " + (f"Left out: {left_out}." if left_out else "None is left out.")

    def accounting_by_group(self, part: Part) -> Table:
        groups = [group for column in self.columns for group in self.largest(part, column, _LISTED_GROUPS, 0)]
        rows = [(each.grouped_by, each.title, *self.used(part, each), self.left_out(part, each)) for each in groups]
        caption = "Figures used and left out, in each of the largest groups."
        return Table(caption, ["By", "Group", "Used", "Works", "Left out"], rows, ["analysis_counts"], folded=True)

    def largest(self, part: Part, column: str, most: int, fewest_figures: int = 1) -> list[Group]:
        """A column's groups that have the most figures in a part, the largest first."""
        groups = [group for group in self.groups if group.grouped_by == column]
        groups = [group for group in groups if self.used(part, group)[0] >= fewest_figures]
        return sorted(groups, key=lambda group: (group.name is None, -self.used(part, group)[0]))[:most]

    def figure(self, name: str, plate: Plate | matplotlib.figure.Figure, caption: str, **more: Any) -> Figure:
        """Save a figure as SVG and PNG, and return its block; `more` are the block's other fields."""
        name = re.sub(r"[^a-z0-9]+", "-", name.casefold())[:60].strip("-")
        while name in self._names:
            name += "-2"
        self._names.add(name)
        svg, png = (
            (plate.svg(), plate.png()) if isinstance(plate, Plate) else (_saved(plate, "svg"), _saved(plate, "png"))
        )
        (self.folder / "figures" / f"{name}.svg").write_bytes(svg)
        (self.folder / "figures" / f"{name}.png").write_bytes(png)
        return Figure(name, caption, svg, **more)

    def table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        """Save numbers as CSV, and return the name, for a block's `tables`."""
        tables.write(self.folder / "tables" / f"{name}.csv", header, rows)
        return name


def _saved(figure: matplotlib.figure.Figure, layout: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=layout, dpi=DPI)
    return buffer.getvalue()
