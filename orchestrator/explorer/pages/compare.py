"""Two groups' ellipses and proportions side by side, and the figures behind their numbers."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy import Row

from artpose.analysis import measures
from artpose.analysis.contours import DRAPERIES
from artpose.analysis.corpus import ALL, NATURAL, NATURAL_GENDER, PUBLISHED
from artpose.analysis.measures import AGES, MEASURES
from artpose.errors import ArtposeError
from artpose.skeleton import JOINTS
from artpose.spelling import fold
from db import browse
from db.analyses import drilldown
from db.analyses.results import Results
from db.analyses.snapshots import find_analysis
from orchestrator.captions import group_name
from orchestrator.explorer.comparison import Comparison
from orchestrator.explorer.dependencies import Db, OptionalId, PageNumber, State, get_analysis_group
from orchestrator.explorer.downloads import Save, download
from orchestrator.explorer.render import render

router = APIRouter()

# These groups are offered for comparison whatever the column.
_REFERENCE_GROUPS = (ALL, NATURAL, NATURAL_GENDER, PUBLISHED)


class _Choice(NamedTuple):
    """What was typed for one side, and the groups that it may mean."""

    typed: str
    candidates: list[Row[Any]]


@router.get("/compare")
def compare_groups(
    request: Request,
    state: State,
    connection: Db,
    analysis: OptionalId = None,
    by: str = "",
    a: str = "",
    b: str = "",
    drapery: str = "",
    age: str = "",
    shown: str = "",
    save: Save = "",
) -> Response:
    """Compare the groups `a` and `b`, each given by its key, its name or a part of that, from those of the column `by`.

    The page's form says whose groups were `shown`. After a switch of analysis or column, a name that no longer fits
    gives way to a default.
    """
    analyses = drilldown.recent(connection, analysis)
    if not analyses:
        return render(request, "no_analysis", section="Compare")
    results = Results(connection, analysis)
    groups = [group for group in state.analysis_groups(results.analysis.analysis_id) if group.figures is not None]
    if not groups:
        return render(request, "no_analysis", section="Compare")
    columns = list(dict.fromkeys(group.grouped_by for group in groups if group.grouped_by not in _REFERENCE_GROUPS))
    if by not in columns:
        by = columns[0] if columns else ""
    offered = [group for group in groups if group.grouped_by in (by, *_REFERENCE_GROUPS)]
    these_groups = f"{results.analysis.analysis_id}-{by}"
    choices = {"a": _Choice(a, _groups_called(a, offered)), "b": _Choice(b, _groups_called(b, offered))}
    unclear = {name: each for name, each in choices.items() if each.typed.strip() and len(each.candidates) != 1}
    if shown not in ("", these_groups):
        unclear = {}

    first, second = _fill_in_defaults(list(choices.values()), offered, by)
    comparison = Comparison(results, (first, second), age, drapery)
    if save and unclear:
        raise ArtposeError("This address does not name two groups of the analysis. Open it without `save` to choose.")
    if save:
        return download(save, ellipses=comparison.ellipse_chart, contours=comparison.contour_chart)
    # With every default spelt out, so that a link from the page means the same after the next analysis.
    address = {
        "analysis": results.analysis.analysis_id,
        "by": by,
        "a": first.key,
        "b": second.key,
        "drapery": comparison.drapery,
        "age": comparison.age,
    }
    return render(
        request,
        "compare",
        analyses=analyses,
        analysis=results.analysis,
        columns=columns,
        offered=[group_name(group) for group in offered],
        shown=these_groups,
        unclear=unclear,
        address=address,
        comparison=comparison,
        words=measures,
    )


@router.get("/compare/figures")
def list_counted_figures(
    request: Request,
    state: State,
    connection: Db,
    group: str,
    part: Literal["ellipses", "contours"],
    analysis: OptionalId = None,
    reason: str = "used",
    joint: str = "",
    measure: str = "",
    drapery: str = "any",
    age: str = "any",
    back: str = "",
    page: PageNumber = 1,
) -> Response:
    """List the figures behind a count: those of a group that were used, or left out for `reason`.

    `back` is the query of the comparison that the count stands in.
    """
    if (
        joint not in ("", *JOINTS)
        or measure not in ("", *MEASURES)
        or drapery not in DRAPERIES
        or age not in (*AGES, "any")
    ):
        raise HTTPException(400, "This address names an unknown joint, measure, age or drapery. Copy it again.")
    chosen_analysis = find_analysis(connection, analysis)
    chosen_group = get_analysis_group(state, chosen_analysis.analysis_id, group)
    conditions = [drilldown.treated(part, reason, chosen_analysis)]
    if joint:
        conditions.append(drilldown.showing(joint))
    if measure:
        conditions.append(drilldown.measuring(measure, age, drapery))
    figure_ids = drilldown.members(connection, chosen_analysis, chosen_group, *conditions)
    listing = browse.Page.of(figure_ids, page)
    return render(
        request,
        "compare_figures",
        analysis=chosen_analysis,
        group=chosen_group,
        part=part,
        reason=reason,
        joint=joint,
        measure=measure,
        kind=measures.kind_of_figures(age, drapery),
        back=back,
        page=listing,
        figures=browse.figures_by_id(connection, listing.ids),
    )


def _groups_called(typed: str, offered: Sequence[Row[Any]]) -> list[Row[Any]]:
    """Return the group with this key or name or, failing that, all whose names hold each of its words."""
    if not typed.strip():
        return []
    exact = [group for group in offered if typed in (group.key, group_name(group))]
    if exact:
        return exact
    key = fold(typed)
    words = key.replace(",", " ").split()
    names = [(group, fold(group_name(group))) for group in offered]
    same = [group for group, name in names if name == key]
    return same or [group for group, name in names if all(word in name for word in words)]


def _fill_in_defaults(choices: Sequence[_Choice], offered: Sequence[Row[Any]], column: str) -> list[Row[Any]]:
    """Return each choice's group or, where it means none or several, the column's largest that is still free."""

    def preference(group: Row[Any]) -> tuple[bool, int, int]:
        is_named_in_column = group.grouped_by == column and group.group_name is not None
        return is_named_in_column, group.artworks, group.figures

    chosen = [choice.candidates[0] if len(choice.candidates) == 1 else None for choice in choices]
    largest_first = sorted(offered, key=preference, reverse=True)
    free = (group for group in largest_first if group not in chosen)
    return [group or next(free, largest_first[0]) for group in chosen]
