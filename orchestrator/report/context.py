"""What every section of a report works from: the analysis, its groups and counts, and where files are saved."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from artpose.analysis.corpus import ALL, NATURAL, NATURAL_GENDER, PUBLISHED, YEARS
from artpose.analysis.photographs import PHOTOGRAPHS_GROUP
from artpose.analysis.reasons import Part
from artpose.errors import ArtposeError
from artpose.export.spreadsheets import write_csv
from artpose.plots.chart import Chart, Numbers, file_stem
from artpose.plots.plate import Plate
from artpose.plots.sheets import Tile, tile_plate
from artpose.spelling import fold
from db.analyses import findings
from db.analyses.proportions import published_groups
from db.analyses.results import Results
from orchestrator.captions import analysis_source
from orchestrator.report.blocks import ChartBlock, Table
from orchestrator.report.folder import CHART_FOLDER, TABLE_FOLDER
from orchestrator.report.pictures import PicturedFigure, PictureLoader
from orchestrator.terminal import counted

_MAX_LISTED_GROUPS = 40
_MAX_COLLECTIONS_IN_SUBJECT = 3


class Group(NamedTuple):
    """A group of figures, as the result views name it."""

    grouped_by: str
    name: str | None

    @property
    def title(self) -> str:
        if self.grouped_by == ALL:
            return "All works"
        if self.grouped_by in (NATURAL, NATURAL_GENDER):
            return f"Photographs: {self.name}"
        if self.grouped_by == PUBLISHED:
            return "Built-in photographs" if self.name == PHOTOGRAPHS_GROUP else f"Published photographs: {self.name}"
        return self.name or f"No {self.grouped_by}"


EVERYONE = Group(ALL, ALL)


def figure_numbers(figures: Sequence[PicturedFigure], **columns: Sequence[object]) -> Numbers:
    """List the figures that a chart shows, with a value for each in any more columns."""
    names = ("figure_id", "artwork_id", "artist", "attribution", "title", "date", "collection", "file")
    rows = [
        [*values, *(getattr(figure.row, name) for name in names)]
        for figure, *values in zip(figures, *columns.values(), strict=True)
    ]
    return Numbers([*columns, *names], rows)


class Count(NamedTuple):
    """What a number rests on. As text it is "12 figures in 5 works"."""

    figures: int
    artworks: int

    def __str__(self) -> str:
        return f"{counted(self.figures, 'figure')} in {counted(self.artworks, 'work')}"


class ReportContext:
    """A report that is being written into `folder`. Without `shows_paintings`, no picture is read or drawn."""

    def __init__(self, results: Results, folder: Path, compare: Sequence[str], shows_paintings: bool = True) -> None:
        self.shows_paintings = shows_paintings
        self.results = results
        self.parameters = results.analysis.parameters
        self.record = results.record()
        self.totals = findings.totals(results)
        self.pictures = PictureLoader(results)
        self.chart_folder = folder / CHART_FOLDER
        self.table_folder = folder / TABLE_FOLDER
        self._chart_names: set[str] = set()

        counts = results.counts()
        self.groups = list(dict.fromkeys(Group(row.grouped_by, row.group_name) for row in counts))
        self._used: dict[tuple[Part, Group], Count] = {}
        self._left_out: dict[tuple[Part, Group], dict[str, int]] = defaultdict(dict)
        for row in counts:
            group = Group(row.grouped_by, row.group_name)
            if row.used:
                self._used[row.part, group] = Count(row.figures, row.artworks)
            else:
                self._left_out[row.part, group][row.reason] = row.figures

        self.published_groups = [Group(PUBLISHED, name) for name in published_groups(results)]
        self.compared_groups: list[Group] = []
        self.compared_figures: list[int] = []
        for name in compare:
            self._add_comparison(name)

    def _add_comparison(self, name: str) -> None:
        """Resolve a value of --compare to a group or, failing that, to a figure."""
        comparable = (ALL, NATURAL, PUBLISHED, *self.columns)
        for group in (*self.groups, *self.published_groups):
            if group.grouped_by in comparable and fold(group.name or "") == fold(name):
                self.compared_groups.append(group)
                return
        fits_bigint = re.fullmatch(r"[0-9]{1,18}", name)
        if fits_bigint and self.results.figures([int(name)]):
            self.compared_figures.append(int(name))
            return
        analysis_id = self.record.analysis_id
        raise ArtposeError(
            f"Analysis {analysis_id} has no group or figure {name!r}. "
            f"Choose a group_name of its `proportions`, and type `artpose report {analysis_id} --compare ...`."
        )

    # Groups

    @cached_property
    def columns(self) -> list[str]:
        """What the ellipses and contours are grouped by."""
        stored = self.results.grouping_columns()
        requested = [name.strip().casefold() for name in self.parameters.by]
        if requested:
            return [column for column in stored if column in requested]
        return [column for column in stored if column not in (ALL, YEARS, NATURAL, NATURAL_GENDER, PUBLISHED)]

    def groups_by(self, column: str) -> list[Group]:
        return [group for group in self.groups if group.grouped_by == column]

    def largest_groups(self, part: Part, column: str, limit: int, min_figures: int = 1) -> list[Group]:
        """Return the groups that have the most works in a part: the largest first, and the unnamed one last."""
        groups = [group for group in self.groups_by(column) if self.used(part, group).figures >= min_figures]

        def order(group: Group) -> tuple[bool, int, int]:
            figures, artworks = self.used(part, group)
            return group.name is None, -artworks, -figures

        return sorted(groups, key=order)[:limit]

    # The page's header

    @cached_property
    def _painted_collections(self) -> dict[str, int]:
        photographs = {group.name for group in self.groups_by(NATURAL)}
        return {name: count for name, count in self.results.artworks_by_collection().items() if name not in photographs}

    @property
    def subject(self) -> str:
        """The largest collections, and any filters."""
        names = list(self._painted_collections)
        if len(names) > _MAX_COLLECTIONS_IN_SUBJECT:
            names[_MAX_COLLECTIONS_IN_SUBJECT:] = ["…"]
        return "; ".join([", ".join(names) or "No figures yet", *self.parameters.where])

    @property
    def headlines(self) -> list[tuple[str, int]]:
        """The totals that are not 0, each with its label."""
        figures = ("figures", self.totals.figures)
        totals = [
            ("works with figures", self.totals.works),
            figures,
            ("artists", self.totals.artists),
            ("whole poses", self.used("clusters").figures),
        ]
        return [(label, count) for label, count in totals if count] or [figures]

    # Figures used and left out

    def used(self, part: Part, group: Group = EVERYONE) -> Count:
        """Return how many figures of a group a part used, and in how many artworks."""
        return self._used.get((part, group), Count(0, 0))

    def describe_left_out(self, part: Part, group: Group = EVERYONE) -> str:
        """List how many figures were left out for each reason, the commonest first."""
        figures = self._left_out[part, group]
        reasons = sorted(figures, key=lambda reason: -figures[reason])
        return ", ".join(f"{figures[reason]:,} ({reason})" for reason in reasons)

    def describe_usage(self, part: Part) -> str:
        """Say in two sentences what a part used and left out."""
        left_out = self.describe_left_out(part)
        exclusions = f"Left out: {left_out}." if left_out else "None is left out."
        return f"Used: {self.used(part)}. {exclusions}"

    def usage_table(self, part: Part) -> Table:
        """Tabulate what a part used and left out of the largest groups."""
        rows = []
        for column in self.columns:
            for group in self.largest_groups(part, column, _MAX_LISTED_GROUPS, min_figures=0):
                rows.append((column, group.title, *self.used(part, group), self.describe_left_out(part, group)))
        caption = "Figures used and left out, in each of the largest groups."
        return Table(caption, ["By", "Group", "Used", "Works", "Left out"], rows, ["analysis_counts"], folded=True)

    # Files

    def file_stem(self, name: str) -> str:
        """Return a safe file name that no earlier call gave. `name` may hold users' text."""
        stem = file_stem(name)
        while stem in self._chart_names:
            stem += "-2"
        self._chart_names.add(stem)
        return stem

    def chart(
        self, name: str, title: str, plate: Plate, numbers: Numbers, caption: str, tables: Sequence[str] = ()
    ) -> ChartBlock:
        """Return the block of a chart, which the builder will save. `name` may hold users' text."""
        source = analysis_source(self.results.analysis)
        return ChartBlock(Chart(self.file_stem(name), title, plate, numbers, caption, source), tables)

    def tile_chart(
        self, name: str, title: str, tiles: Sequence[Tile], columns: int, numbers: Numbers, caption: str
    ) -> ChartBlock:
        """Return a block that is saved as one plate, and shows its tiles singly."""
        block = self.chart(name, title, tile_plate(tiles, columns), numbers, caption)
        return replace(block, tiles=tiles, columns=columns)

    def save_table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        """Save rows as CSV, and return the name, for a block's `tables`."""
        # The byte order mark tells Excel that it is UTF-8.
        with (self.table_folder / f"{name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            write_csv(file, header, rows)
        return name
