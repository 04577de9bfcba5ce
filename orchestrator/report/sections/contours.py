"""Vitruvian contours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from artpose.analysis.contours import DRAPERIES, ORIGINS, PUBLISHED_GROUPS
from artpose.analysis.corpus import NATURAL, PUBLISHED
from artpose.plots.contours import ContourPanel, FigureRow, contour_plate, figure_plate, interval_plate
from artpose.skeleton import SEGMENTS, Floats
from orchestrator.report.context import EVERYONE, Group, Report, evidence
from orchestrator.report.page import Block, Figure, Section, Table
from orchestrator.report.pictures import Shown
from orchestrator.report.sections.overlays import overlaid

PLACE = 40

_PANELS, _FEWEST_ARTWORKS, _EXAMPLES, _SIDE = 8, 3, 3, 420
_ONE_SIDE = SEGMENTS[1:6]
_DRAPERY_WORDS = {"undraped": "undraped", "draped": "draped", "unknown": "drapery unknown", "any": "any dress"}
_NUMBERS = ("length", "length_low", "length_high", "width", "width_low", "width_high")

_LARGEST = """
    SELECT group_name FROM contours
    WHERE analysis_id = :analysis AND grouped_by = :column AND drapery = :drapery AND segment = 'torso'
      AND group_name IS NOT NULL AND artworks >= :fewest
    ORDER BY artworks DESC, 1 LIMIT :most
"""
# The figures with the most limbs measured, the undraped and the large first.
_BEST = """
    SELECT figure_id FROM store.figure_builds b JOIN store.analysis_figures f USING (analysis_id, figure_id)
    WHERE analysis_id = :basis AND NOT f.is_natural
    ORDER BY cardinality(array_positions(origins, 0)) >= 8 DESC, drapery,
             cardinality(array_positions(origins, 0)) >= 6 DESC, pixels DESC, figure_id
    LIMIT :most
"""


@dataclass(frozen=True, eq=False)
class Contour:
    group: Group
    drapery: str
    figures: int
    artworks: int
    numbers: Floats
    """(10, 2, 3): the value, low and high of each segment's length and width."""

    @property
    def sizes(self) -> Floats:
        return self.numbers[..., 0]

    def panel(self, under: "Contour | None" = None, named: bool = False) -> ContourPanel:
        subtitle = f"{_DRAPERY_WORDS[self.drapery]}, {evidence(self.figures, self.artworks)}"
        if under and named:
            title = f"{self.group.title}, {_DRAPERY_WORDS[self.drapery]}"
            return ContourPanel(title, under.group.title, self.sizes, under.sizes)
        return ContourPanel(self.group.title, subtitle, self.sizes, under.sizes if under else None)


def contours(report: Report, group: Group) -> dict[str, Contour]:
    """A group's contours by drapery."""
    rows = report.results.rows("contours", grouped_by=group.grouped_by, group_name=group.name)
    found = {}
    for drapery in DRAPERIES:
        if own := {row.segment: row for row in rows if row.drapery == drapery}:
            numbers = np.array([[getattr(own.get(name), key, None) for key in _NUMBERS] for name in SEGMENTS], float)
            found[drapery] = Contour(
                group, drapery, own["torso"].figures, own["torso"].artworks, numbers.reshape(-1, 2, 3)
            )
    return found


def references(report: Report) -> list[Contour]:
    """The photographs that were run through artpose, in their commonest dress, and then the published ones."""
    groups = [*report.largest("contours", NATURAL, 2), *(Group(PUBLISHED, name) for name in PUBLISHED_GROUPS)]
    return [max(contours(report, group).values(), key=lambda contour: contour.figures) for group in groups]


def _compared(report: Report, name: str, under: Contour, others: Sequence[Contour], what: str) -> Iterator[Figure]:
    caption = f"{what} (red), segment by segment over “{under.group.title}” (blue)."
    yield report.figure(name, contour_plate([each.panel(under) for each in others]), caption, tables=["contours"])
    rows = [under, *others]
    values = np.array([each.numbers[1:6, 1] for each in rows])
    names = [segment.removeprefix("right_").replace("_", " ") for segment in _ONE_SIDE]
    plate = interval_plate([each.group.title for each in rows], values, names)
    caption = f"{what}: the width of each segment in px, with its 95% interval."
    yield report.figure(f"{name}-widths", plate, caption, tables=["contours"])


def _by(report: Report, column: str, everyone: Contour) -> Iterator[Figure]:
    asked, drapery = bool(report.parameters.by), everyone.drapery
    fewest = 1 if asked else _FEWEST_ARTWORKS
    rows = report.results.ask(_LARGEST, column=column, drapery=drapery, fewest=fewest, most=_PANELS)
    if len(rows) >= 2 - asked:
        others = [contours(report, Group(column, name))[drapery] for (name,) in sorted(rows)]
        what = f"Average contours by {column}, {_DRAPERY_WORDS[drapery]}"
        yield from _compared(report, f"contours-by-{column}-{drapery}", everyone, others, what)


def _chosen(report: Report) -> Iterator[Block]:
    """The groups of --compare over the first of them, in each drapery that it has."""
    found = {group: contours(report, group) for group in report.compared_groups}
    for group in (group for group, own in found.items() if not own):
        yield f"{group.title} has no contour. Left out: {report.left_out('contours', group)}."
    first, *rest = found.values()
    for drapery, under in first.items():
        is_published = under.group.grouped_by == PUBLISHED
        others = [each for own in rest for each in own.values() if is_published or each.drapery in (drapery, "any")]
        if others:
            yield from _compared(report, f"contours-compared-{drapery}", under, others, "The chosen groups")
            yield _differences(report, under, others)


def _differences(report: Report, under: Contour, others: Sequence[Contour]) -> Table:
    rows = []
    for other in others:
        for measure in ("width", "length"):
            found = {}
            for a, b, sign in ((other, under, 1), (under, other, -1)):
                pair = {"grouped_by": a.group.grouped_by, "group_name": a.group.name, "drapery": a.drapery}
                pair |= {"other_grouped_by": b.group.grouped_by, "other_name": b.group.name, "other_drapery": b.drapery}
                for row in report.results.rows("contour_differences", "1", measure=measure, **pair):
                    found[row.segment] = _difference(row, sign)
            rows.append([f"{other.group.title}, {_DRAPERY_WORDS[other.drapery]}", measure, *map(found.get, _ONE_SIDE)])
    header = ["Group", "Measure", *(name.removeprefix("right_").replace("_", " ").capitalize() for name in _ONE_SIDE)]
    caption = f"Differences from {under.group.title} in px, each with its own 95% interval."
    return Table(caption, header, rows, [report.table(f"contour_differences_{under.drapery}", header, rows)])


def _difference(row: Any, sign: int) -> str:
    margin = "" if row.high is None else f" ± {row.high - row.difference:.1f}"
    return f"{sign * row.difference:+.1f}{margin}"


def _figure_row(report: Report, shown: Shown, under: Contour) -> FigureRow:
    row, window = shown.row, shown.window(_SIDE, room=1.25)
    sizes, origins = np.reshape(row.sizes, (-1, 2)), np.array(row.origins, int)
    overlay = (
        window.of(overlaid(report, shown.picture, [row.figure_id], 1000)) if shown.picture else shown.tile(_SIDE).rgb
    )
    panels = (
        ContourPanel("In the T-pose", "over the Vitruvian outline", sizes, None, origins),
        ContourPanel("Over an average", under.group.title, sizes, under.sizes, origins),
    )
    subtitle = " · ".join(filter(None, [f"no. {row.figure_id}", shown.work]))
    crop, pose = window.of(shown.picture), window.inside(shown.pose)
    return FigureRow(shown.title, subtitle, overlay, crop, pose, row.pixels * window.scale, panels)


def _examples(report: Report) -> Iterator[Block]:
    ids = report.compared_figures or [row.figure_id for row in report.results.ask(_BEST, most=_EXAMPLES)]
    shown = [each for each in report.pictures.show(ids) if each.row.sizes]
    if lacking := [str(each) for each in ids if each not in (own.row.figure_id for own in shown)]:
        yield f"No contour could be made of figure {', '.join(lacking)}; analysis_figures.csv says why."
    if not shown:
        return
    chosen = contours(report, report.compared_groups[0]) if report.compared_groups else {}
    female = "SELECT figure_id FROM figures WHERE figure_id = ANY(:ids) AND gender = 'female'"
    women = {row.figure_id for row in report.results.ask(female, ids=ids)}
    natural = references(report)
    rows = []
    for each in shown:
        usual = natural[-1] if len(natural) == 2 and each.row.figure_id in women else natural[0]
        rows.append(_figure_row(report, each, chosen.get(DRAPERIES[each.row.drapery]) or chosen.get("any") or usual))
    numbers = [
        (each.row.figure_id, name, *each.row.sizes[2 * place : 2 * place + 2], ORIGINS[int(each.row.origins[place])])
        for each in shown
        for place, name in enumerate(SEGMENTS)
    ]
    caption = (
        "From a figure to its contour (red), over an average (blue). A dashed limb is completed from its twin, and a "
        "dotted one from the artist's average; neither adds to any average."
    )
    table = report.table("figure_contours", ["figure_id", "segment", "length", "width", "origin"], numbers)
    yield report.figure("contours-of-figures", figure_plate(rows), caption, tables=[table])


def section(report: Report) -> Section | None:
    if not report.groups:
        return None
    title, everyone = "How the body is built", contours(report, EVERYONE)
    if not everyone:
        needs = "A contour needs a figure's segments, which come from running a model on its picture. "
        return Section(title, [needs + report.accounting("contours")])
    head = "62 px for men and 58 for women" if report.parameters.method == "paper" else "60 px"
    drapery = (
        "together"
        if report.parameters.mix_drapery
        else "apart, or one painter's sleeves would be set against another's arms"
    )
    panels = [each.panel() for each in (*everyone.values(), *references(report))]
    caption = (
        "Average contours over a man of Vitruvius's proportions, without hands or feet. The published means are "
        "those of the paper's authors, from clothed people in COCO photographs read by DensePose."
    )
    return Section(
        title,
        [
            "Each of a figure's ten segments is turned into the T-pose and grown to its tightest rectangle; the two "
            f"sides are made alike, and all is scaled to a head of {head}. Draped and undraped figures are averaged "
            f"{drapery}. {report.accounting('contours')}",
            *_examples(report),
            report.figure("contours", contour_plate(panels), caption, tables=["contours"]),
            *(_chosen(report) if report.compared_groups else ()),
            *(each for column in report.columns for own in everyone.values() for each in _by(report, column, own)),
            report.accounting_by_group("contours"),
        ],
    )
