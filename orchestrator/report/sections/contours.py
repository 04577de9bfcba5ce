"""The section on proportions and Vitruvian contours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from sqlalchemy import Row

from artpose.analysis.contours import DRAPERIES, ORIGINS
from artpose.analysis.corpus import NATURAL, PUBLISHED
from artpose.analysis.measures import (
    AGES,
    HEADLINES,
    KINDS,
    MEASURES,
    SIZES,
    format_estimate,
    kind_of_figures,
    measure_title,
)
from artpose.analysis.proportions import segment_sizes
from artpose.analysis.trimmed_means import MIN_ARTWORKS
from artpose.plots.chart import Numbers
from artpose.plots.contours import ContourExample, ContourPanel, contour_plate, example_plate, proportion_numbers
from artpose.plots.intervals import IntervalRow, interval_plate
from artpose.plots.sheets import CONTOUR_TILES, Tile, contour_sheet, with_build
from artpose.skeleton import SEGMENTS, VITRUVIAN_TORSO, Floats
from db.analyses import proportions
from db.analyses.proportions import Cell
from orchestrator.report.blocks import Block, ChartBlock, Section, Table, fold_all_but_first
from orchestrator.report.context import EVERYONE, Count, Group, ReportContext
from orchestrator.report.pictures import PicturedFigure
from orchestrator.terminal import counted

_MAX_CHARTED_GROUPS = 10
_MAX_PICTURED_GROUPS = 4
_MAX_UNASKED_COLUMNS = 4
_MAX_PHOTOGRAPH_COLLECTIONS = 2
_EXAMPLES = 2
_EXAMPLE_SIDE = 420
_EXAMPLE_OVERLAY_SIDE = 1000
_TILE_SIDE = 240

_TOO_FEW = "too few works"
_WIDTHS = tuple(f"{kind}_width" for kind in KINDS if kind != "head")
_TABLES = ("proportions", "proportion_differences")
_SEGMENT_COLUMNS = ("figure_id", "segment", "length", "width", "origin")
_DIFFERENCE_COLUMNS = (
    "grouped_by", "group_name", "age", "drapery", "other_grouped_by", "other_name", "other_drapery", "measure",
    "value", "other_value", "difference", "low", "high", "ratio", "ratio_low", "ratio_high", "note",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class GroupContour:
    """A group's proportions, for one age and drapery."""

    cell: Cell
    rows: dict[str, Row[Any]]
    """Of the view `proportions`, by measure."""

    @property
    def group(self) -> Group:
        return Group(self.cell.grouped_by, self.cell.group_name)

    @property
    def kind(self) -> str:
        """Such as "undraped adults"."""
        return kind_of_figures(self.cell.age, self.cell.drapery)

    @property
    def title(self) -> str:
        return f"{self.group.title}, {self.kind}"

    @property
    def count(self) -> Count:
        torso = self.rows["torso_length"]
        return Count(torso.figures, torso.artworks)

    @property
    def is_known(self) -> bool:
        """Whether it has enough works for any estimate."""
        return self.rows["torso_length"].value is not None

    @property
    def is_a_body(self) -> bool:
        """Whether most of its segments have a length. Fewer would be drawn as stray lines."""
        return bool(np.isfinite(self.sizes[:, 0]).mean() > 0.5)

    @property
    def sizes(self) -> Floats:
        """(10, 2) lengths and widths."""
        return segment_sizes(self.intervals(SIZES)[:, 0])

    def intervals(self, measures: Sequence[str]) -> Floats:
        """Return (measures, 3) values, lows and highs."""
        rows = [self.rows.get(measure) for measure in measures]
        return np.array([(row.value, row.low, row.high) if row else (None, None, None) for row in rows], float)

    def works(self, measures: Sequence[str]) -> list[int]:
        """Return how many works show each measure. Many show a torso and no legs."""
        return [self.rows[measure].artworks if measure in self.rows else 0 for measure in measures]

    def is_comparable(self, other: "GroupContour") -> bool:
        """Return whether the two are of one age, and of one drapery unless either is of photographs."""
        has_photographs = {self.cell.grouped_by, other.cell.grouped_by} & {NATURAL, PUBLISHED}
        return self.cell.age == other.cell.age and (self.cell.drapery == other.cell.drapery or bool(has_photographs))


def contours_section(report: ReportContext) -> Section | None:
    """How the body is built: single figures, all works, the groups of --compare, and each column."""
    if not report.groups:
        return None
    return Section("How the body is built", list(_Writer(report).blocks()))


class _Writer:
    """Writes the section for either method: the default one scales by the torso, and the paper's by the head."""

    def __init__(self, report: ReportContext) -> None:
        self.report = report
        self.by_torso = proportions.is_scaled_by_torso(report.results)
        self.charted = HEADLINES if self.by_torso else _WIDTHS
        self.everyone = self.load(EVERYONE)
        groups = [*report.largest_groups("contours", NATURAL, _MAX_PHOTOGRAPH_COLLECTIONS), *report.published_groups]
        commonest = [max(self.load(group), key=lambda contour: contour.count.figures) for group in groups]
        self.photographs = [contour for contour in commonest if contour.is_known]

    def load(self, group: Group) -> list[GroupContour]:
        return [GroupContour(*item) for item in proportions.estimates(self.report.results, *group).items()]

    def blocks(self) -> Iterator[Block]:
        usage = self.report.describe_usage("contours")
        if not self.everyone:
            yield f"A contour needs a figure's segments, which come from running a model on its picture. {usage}"
            return
        yield from self._method()
        yield usage
        if self.report.shows_paintings:
            yield from self._examples()
        yield from self._all_works()
        if self.report.compared_groups:
            yield from self._compared()
        yield from self._by_columns()
        yield self.report.usage_table("contours")

    def _method(self) -> Iterator[str]:
        parameters = self.report.parameters
        if not self.by_torso:
            head = "62 px for men and 58 for women" if parameters.method == "paper" else "60 px"
            yield (
                "Each of a figure's ten segments is turned into the T-pose and grown to its tightest rectangle; the "
                f"two sides are made alike, and all is scaled to a head of {head}. Hair and hats count as head, and so "
                "shrink all else. Draped and undraped figures are averaged "
                f"{'together' if parameters.mix_drapery else 'apart'}."
            )
            return
        apart = "Children" if parameters.mix_drapery else "Children and the draped"
        yield (
            "A length is that of a bone which lies flat in the picture, and a width runs between the painted edges, "
            f"sleeves included. Both are scaled to a torso of {VITRUVIAN_TORSO}. Stoutness is the width to length of "
            f"torso and limbs, where people in photographs have 1. {apart} are averaged apart; a model guesses who "
            f"they are. Each work has one vote, and an estimate needs {MIN_ARTWORKS} works. All intervals are 95%."
        )
        lacking = proportions.count_without_dimensions(self.report.results)
        if lacking:
            yield (
                f"An earlier version read {counted(lacking, 'figure')} of these. They give the lengths of their limbs, "
                "but no widths and no head, until artpose run reads their pictures again."
            )

    # Groups

    def _all_works(self) -> Iterator[Block]:
        contours = [*self.everyone, *self.photographs]
        header = ["Figures", *map(measure_title, self.charted)]
        rows = [[contour.title, *(_estimate(contour, measure) for measure in self.charted)] for contour in contours]
        yield Table("The proportions of all works, and of photographs.", header, rows, ["proportions"])

        known = [contour for contour in self.everyone if contour.is_known]
        if known:
            under = self.photographs[0]
            title = f"The contours of all works (red) over “{under.group.title}” (blue), whose people are clothed"
            yield self._contours_and_figures("contours", known, [under] * len(known), title)
        if not self.by_torso:
            title = "Photographs over a man of Vitruvius's proportions"
            caption = (
                "The published means are those of the paper's authors, from clothed people in COCO photographs read "
                "by DensePose."
            )
            plate = contour_plate([self._panel(contour, None) for contour in self.photographs])
            numbers = _numbers(self.photographs, SIZES)
            yield self.report.chart("contours-of-photographs", title, plate, numbers, caption, ["contours"])

    def _by_columns(self) -> Iterator[Block]:
        """Chart each column's proportions, and the contours of the first, against all works of the same kind."""
        every_column = ((column, self._largest_contours(column)) for column in self.report.columns)
        limit = None if self.report.parameters.by else _MAX_UNASKED_COLUMNS
        columns = list(islice(((column, contours) for column, contours in every_column if contours), limit))
        charts = fold_all_but_first(self._interval_chart(column, contours) for column, contours in columns)
        yield from charts[:1]
        for column, contours in columns[:1]:
            pictured = [contour for contour in contours if contour.is_a_body][:_MAX_PICTURED_GROUPS]
            if pictured:
                unders = [next(filter(contour.is_comparable, self.everyone)) for contour in pictured]
                title = f"The contours of the largest groups by {column} (red), over those of all works (blue)"
                yield self._contours_and_figures(f"contours-by-{column}", pictured, unders, title)
        yield from charts[1:]

    def _largest_contours(self, column: str) -> list[GroupContour]:
        """Return the contours of a column's largest groups, or none if there are too few to compare."""
        # A column that the user asked for is shown however little it has.
        is_requested = bool(self.report.parameters.by)
        largest = proportions.largest_cells(self.report.results, column, 1 if is_requested else MIN_ARTWORKS)
        cells = [Cell(column, row.group_name, row.age, row.drapery) for row in largest[:_MAX_CHARTED_GROUPS]]
        if len({cell.group_name for cell in cells}) < (1 if is_requested else 2):
            return []
        return [
            GroupContour(cell, proportions.estimates(self.report.results, column, cell.group_name)[cell])
            for cell in cells
        ]

    def _compared(self) -> Iterator[Block]:
        """Lay the groups of --compare over the first of them, in each age and drapery that it has."""
        by_group = {group: self.load(group) for group in self.report.compared_groups}
        for group, contours in by_group.items():
            if not contours:
                yield f"{group.title} has no contour. Left out: {self.report.describe_left_out('contours', group)}."
            elif not any(contour.is_known for contour in contours):
                yield f"{group.title} has {_TOO_FEW} for a contour: {self.report.used('contours', group)}."
        first, *rest = ([contour for contour in contours if contour.is_known] for contours in by_group.values())
        for under in first:
            others = [other for contours in rest for other in contours if under.is_comparable(other)]
            if others:
                name = "-".join(part for part in (under.cell.drapery, under.cell.age) if part not in ("adult", "any"))
                title = f"The chosen groups (red), segment by segment over “{under.title}” (blue)"
                yield self._contours_and_figures(f"contours-compared-{name}", others, [under] * len(others), title)
                yield self._differences(f"contour_differences_{name or 'any'}", under, others)

    def _differences(self, name: str, under: GroupContour, others: Sequence[GroupContour]) -> Table:
        columns = [proportions.differences(self.report.results, other.cell, under.cell) for other in others]
        scale = "torso_length" if self.by_torso else "head_length"
        measures = [measure for measure in MEASURES if measure != scale and any(measure in own for own in columns)]
        rows = [[measure_title(measure), *(_difference(own.get(measure)) for own in columns)] for measure in measures]
        numbers = [[getattr(row, key) for key in _DIFFERENCE_COLUMNS] for own in columns for row in own.values()]
        saved = self.report.save_table(name, _DIFFERENCE_COLUMNS, numbers)
        caption = f"Differences from “{under.title}”, each with its own 95% interval."
        return Table(caption, ["Measure", *(other.title for other in others)], rows, [saved])

    # Charts

    def _interval_chart(self, column: str, contours: Sequence[GroupContour]) -> ChartBlock:
        shown = []
        for whole in self.everyone:
            own = sorted(filter(whole.is_comparable, contours), key=lambda contour: contour.group)
            if own:
                shown += [whole, *own]
        rows = []
        for contour in shown:
            is_whole = contour.group == EVERYONE
            name = f"All {contour.kind}" if is_whole else contour.group.title
            rows.append(IntervalRow(name, contour.intervals(self.charted), is_whole, contour.works(self.charted)))
        plate = interval_plate(rows, [measure_title(measure) for measure in self.charted], _TOO_FEW)
        caption = "With 95% intervals, each followed by its number of works. An arrow marks one that runs on."
        numbers = _numbers(shown, self.charted)
        return self.report.chart(
            f"proportions-by-{column}", f"Proportions by {column}", plate, numbers, caption, _TABLES
        )

    def _panel(self, contour: GroupContour, under: GroupContour | None) -> ContourPanel:
        subtitle = f"{contour.kind}, {counted(contour.count.artworks, 'work')}"
        if under is None:
            return ContourPanel(contour.group.title, subtitle, contour.sizes, bones=self.by_torso)
        legend = f"blue: {under.group.title}"
        return ContourPanel(contour.group.title, subtitle, contour.sizes, under.sizes, None, self.by_torso, legend)

    def _contours_and_figures(
        self, name: str, contours: Sequence[GroupContour], unders: Sequence[GroupContour], title: str
    ) -> ChartBlock:
        """Chart each contour beside some of the figures that it is the average of, or else alone."""
        panels = [self._panel(*pair) for pair in zip(contours, unders, strict=True)]
        sizes = _numbers(list(dict.fromkeys([*contours, *unders])), SIZES)
        caption = "A bare line is a length without a width. Not every work shows every limb."
        if not self.report.shows_paintings:
            return self.report.chart(name, title, contour_plate(panels), sizes, caption)
        tiles = []
        numbers = []
        for contour in contours:
            is_built_in = contour.cell.grouped_by == PUBLISHED
            ids = [] if is_built_in else proportions.best_measured(self.report.results, contour.cell, CONTOUR_TILES)
            figures = self.report.pictures.load(ids)
            tiles.append([_measured_tile(figure) for figure in figures])
            numbers += [(*contour.cell, *row) for figure in figures for row in _segment_rows(figure)]
        table = self.report.save_table(
            self.report.file_stem(f"{name}-figures"), [*Cell._fields, *_SEGMENT_COLUMNS], numbers
        )
        caption = f"Beside each are its most fully measured figures. {caption}"
        return self.report.chart(name, title, contour_sheet(panels, tiles), sizes, caption, ["proportions", table])

    # Single figures

    def _examples(self) -> Iterator[Block]:
        """Show how a contour is made, on the figures of --compare or else on the best measured."""
        chosen = self.report.compared_figures or proportions.best_measured(
            self.report.results, self.everyone[0].cell, _EXAMPLES
        )
        requested = self.report.pictures.load(chosen)
        lacking = [str(figure.row.figure_id) for figure in requested if not figure.row.sizes]
        if lacking:
            yield f"No contour could be made of figure {', '.join(lacking)}; analysis_figures.csv says why."
        figures = [figure for figure in requested if figure.row.sizes]
        if not figures:
            return
        rows = [row for figure in figures for row in _segment_rows(figure)]
        table = self.report.save_table("figure_contours", _SEGMENT_COLUMNS, rows)
        title = "From a figure to its contour (red), over an average (blue)"
        caption = "A dashed limb is completed from its twin"
        caption += "." if self.by_torso else ", and a dotted one from the artist's average."
        plate = example_plate([self._example(figure) for figure in figures])
        yield self.report.chart("contours-of-figures", title, plate, Numbers(_SEGMENT_COLUMNS, rows), caption, [table])

    def _contour_under(self, figure: PicturedFigure) -> GroupContour:
        """Choose the average to lay a figure over: the first group of --compare, or else photographs."""
        for group in self.report.compared_groups[:1]:
            for contour in self.load(group):
                is_alike = contour.cell.drapery in (DRAPERIES[figure.row.drapery], "any")
                if contour.is_known and is_alike and contour.cell.age in (AGES[figure.row.age], "any"):
                    return contour
        first = self.photographs[0]
        if first.group == Group(PUBLISHED, "men") and self.report.results.is_female(figure.row.figure_id):
            return self.photographs[1]
        return first

    def _example(self, figure: PicturedFigure) -> ContourExample:
        window = figure.window(_EXAMPLE_SIDE, room=1.25)
        if figure.picture is None:
            overlay = figure.tile(_EXAMPLE_SIDE).rgb
        else:
            drawn = self.report.pictures.overlay(figure.picture, [figure.row.figure_id], _EXAMPLE_OVERLAY_SIDE)
            overlay = window.crop(drawn)
        under = self._contour_under(figure)
        sizes = np.reshape(figure.row.sizes, (-1, 2))
        origins = np.array(figure.row.origins, int)
        return ContourExample(
            title=figure.title,
            subtitle=figure.detail(),
            overlay=overlay,
            crop=window.crop(figure.picture),
            pose=window.project(figure.pose),
            pixels=figure.row.pixels * window.scale,
            over_outline=ContourPanel(
                "In the T-pose", "over the Vitruvian outline", sizes, None, origins, self.by_torso
            ),
            over_average=ContourPanel("Over an average", under.group.title, sizes, under.sizes, origins, self.by_torso),
        )


def _numbers(contours: Sequence[GroupContour], measures: Sequence[str]) -> Numbers:
    return proportion_numbers(each.rows[measure] for each in contours for measure in measures if measure in each.rows)


def _segment_rows(figure: PicturedFigure) -> Iterator[tuple[object, ...]]:
    sizes = np.reshape(figure.row.sizes, (-1, 2)).tolist()
    for segment, (length, width), origin in zip(SEGMENTS, sizes, figure.row.origins, strict=True):
        yield figure.row.figure_id, segment, length, width, ORIGINS[int(origin)]


def _measured_tile(figure: PicturedFigure) -> Tile:
    window = figure.window(_TILE_SIDE, room=1.1)
    sizes = np.reshape(figure.row.sizes, (-1, 2))
    origins = np.array(figure.row.origins, int)
    pixels = figure.row.pixels * window.scale
    rgb = with_build(window.crop(figure.picture), window.project(figure.pose), sizes, origins, pixels)
    return Tile(rgb, f"{figure.row.figure_id}: {figure.title}")


def _estimate(contour: GroupContour, measure: str) -> str:
    row = contour.rows.get(measure)
    if row is None:
        return "not seen"
    works = counted(row.artworks, "work").replace(" ", "\N{NO-BREAK SPACE}")
    return f"only {works}" if row.note else f"{format_estimate(measure, row.value, row.low, row.high)}, {works}"


def _difference(row: Row[Any] | None) -> str:
    if row is None:
        return "not seen"
    return row.note or format_estimate(row.measure, row.difference, row.low, row.high, sign="+")
