"""The section on joint ellipses."""

from collections.abc import Sequence
from itertools import islice

from artpose.plots.ellipses import EllipsePanel, ellipse_numbers, ellipse_plate
from orchestrator.report.blocks import ChartBlock, Section, fold_all_but_first
from orchestrator.report.context import EVERYONE, Group, ReportContext

_MAX_PANELS = 10
_MAX_GENDERS = 4
_MIN_FIGURES = 3
_MAX_UNASKED_CHARTS = 1
_CAPTION = "The mean pose, with half a standard deviation around each joint. The figure's own right is red."


def ellipses_section(report: ReportContext) -> Section | None:
    """Where the joints are held: by everyone, by the groups of --compare, and by each column."""
    if not report.groups:
        return None
    is_paper = report.parameters.method == "paper"
    scale = "60 px from nose to neck, as in the paper" if is_paper else "a torso of 150 px"
    introduction = (
        f"Each pose is turned until its spine stands upright, and scaled to {scale}. An ellipse then shows where "
        "a joint is held: the larger it is, the more freely that joint moves from one figure to the next. "
    )
    if report.totals.sure is not None:
        introduction += (
            "All are drawn as from the front: a figure that is surely seen from behind is turned round, and any "
            "other's limbs go by their sides in the picture. "
        )
    introduction += report.describe_usage("ellipses")

    first_groups = [EVERYONE]
    columns = report.columns
    if not report.parameters.by:
        # The genders stand beside everyone, and so need no chart of their own.
        genders = report.largest_groups("ellipses", "gender", _MAX_GENDERS)
        first_groups += sorted(group for group in genders if group.name)
        columns = [column for column in columns if column != "gender"]

    has_enough = report.used("ellipses").figures >= _MIN_FIGURES
    by_column = filter(None, (_chart_by_column(report, column) for column in columns))
    return Section(
        "Where the joints are held",
        [
            introduction,
            ellipse_chart(report, "ellipses", first_groups, "Joint ellipses of all works")
            if has_enough
            else f"A chart of ellipses needs {_MIN_FIGURES} figures.",
            ellipse_chart(report, "ellipses-compared", report.compared_groups, "Joint ellipses of the chosen groups"),
            *fold_all_but_first(islice(by_column, None if report.parameters.by else _MAX_UNASKED_CHARTS)),
            report.usage_table("ellipses"),
        ],
    )


def ellipse_chart(report: ReportContext, name: str, groups: Sequence[Group], title: str) -> ChartBlock | None:
    """Chart a panel for each of the groups that has ellipses, if any has."""
    panels = []
    all_rows = []
    for group in groups:
        rows = list(report.results.ellipses(*group))
        if rows:
            panels.append(EllipsePanel.of(group.title, str(report.used("ellipses", group)), rows))
            all_rows += rows
    if not panels:
        return None
    return report.chart(name, title, ellipse_plate(panels), ellipse_numbers(all_rows), _CAPTION, ["ellipses"])


def _chart_by_column(report: ReportContext, column: str) -> ChartBlock | None:
    # A column that the user asked for is shown however little it has.
    min_figures = 1 if report.parameters.by else _MIN_FIGURES
    min_groups = 1 if report.parameters.by else 2
    groups = sorted(
        group for group in report.largest_groups("ellipses", column, _MAX_PANELS, min_figures) if group.name
    )
    if len(groups) < min_groups:
        return None
    which = "the groups with the most works" if len(groups) == _MAX_PANELS else "each group with enough figures"
    return ellipse_chart(report, f"ellipses-by-{column}", groups, f"Joint ellipses by {column}, for {which}")
