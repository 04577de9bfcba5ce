"""The list of figures, and all that is known of one."""

from typing import NamedTuple

import numpy as np
from fastapi import APIRouter, Request, Response

from artpose.analysis import vitruvian
from artpose.errors import ArtposeError
from artpose.figures import Figures
from artpose.search import Likeness
from artpose.skeleton import ANGLES, SEGMENTS, Floats
from db import browse, search
from db.analyses import drilldown
from db.figures import load_figures
from orchestrator.explorer import charts
from orchestrator.explorer.cluster_tree import hide_rare_joints
from orchestrator.explorer.dependencies import Db, Id, Layers, Order, PageNumber, State, get_figure
from orchestrator.explorer.downloads import Save, download
from orchestrator.explorer.filters import CurrentFilter
from orchestrator.explorer.pages.characters import classify_figure
from orchestrator.explorer.pose_search import load_hits
from orchestrator.explorer.render import render

router = APIRouter()

_NEAREST_POSES = 18
_TYPICAL_MEMBERS = 5


class TPoseSegment(NamedTuple):
    """A segment on the Vitruvian scale."""

    name: str
    length: float
    width: float
    corners: Floats
    """(4, 2)."""


@router.get("/figures")
def list_figures(
    request: Request,
    connection: Db,
    current_filter: CurrentFilter,
    order: Order = "ingestion",
    layers: Layers = None,
    page: PageNumber = 1,
) -> Response:
    listing = browse.figure_page(connection, current_filter.conditions, order, page)
    return render(
        request,
        "figures",
        filter=current_filter,
        order=order,
        layers=layers or ["skeletons"],
        page=listing,
        figures=browse.figures_by_id(connection, listing.ids).values(),
    )


@router.get("/figures/{figure_id}")
def show_figure(
    request: Request,
    state: State,
    connection: Db,
    figure_id: Id,
    layers: Layers = None,
    mirror: bool = False,
    save: Save = "",
) -> Response:
    """Show a figure's angles, segments, clusters, character and nearest poses."""
    figure = get_figure(connection, figure_id)
    measurements = load_figures(connection, [figure_id])
    same_work = search.same_work(connection, figure.artwork.artwork_id)
    likeness = search.likeness_for(connection, figure_id, Likeness(mirror))
    matches = []
    search_problem = None
    try:
        matches = state.pose_search.nearest(
            connection, figure.pose, likeness, _NEAREST_POSES, exclude_artworks=same_work
        )
    except ArtposeError as error:
        search_problem = str(error)
    hits = load_hits(connection, matches)
    segments = _t_pose_segments(measurements)
    by_torso = bool(measurements.has_dimensions.any())
    classifications = classify_figure(connection, figure)
    if save:
        probabilities = {each.classifier.name: each.probabilities for each in classifications}
        return download(
            save,
            timeline=lambda: charts.timeline_chart(connection, hits, figure),
            build=lambda: charts.t_pose_chart(figure, segments, by_torso),
            probabilities=lambda: charts.probability_chart(figure, probabilities),
        )

    clusters = drilldown.clusters_of(connection, figure_id)
    typical_ids = []
    for cluster in clusters:
        typical_ids += cluster.typical[:_TYPICAL_MEMBERS]
    return render(
        request,
        "figure",
        figure=figure,
        layers=layers or ["skeletons"],
        angles=_known_angles(measurements),
        segments=segments,
        by_torso=by_torso,
        has_mask=measurements.masks.any(),
        outline=vitruvian.outline(),
        classifications=classifications,
        clusters=[(cluster, hide_rare_joints(cluster.skeleton, cluster.seen)) for cluster in clusters],
        typical=browse.figures_by_id(connection, typical_ids),
        mirror=mirror,
        hits=hits,
        search_problem=search_problem,
    )


def _known_angles(figure: Figures) -> dict[str, float]:
    (angles,) = figure.angles
    return {name: float(degrees) for name, degrees in zip(ANGLES, angles, strict=True) if not np.isnan(degrees)}


def _t_pose_segments(figure: Figures) -> list[TPoseSegment]:
    """Return one figure's segments as they are seen, which are its rows of the view `segments`."""
    (sizes,) = figure.vitruvian_segments
    t_pose = vitruvian.t_pose(sizes, bones=bool(figure.has_dimensions.any()))
    segments = []
    for name, (length, width), corners in zip(SEGMENTS, sizes, t_pose, strict=True):
        if np.isfinite(length):
            segments.append(TPoseSegment(name, length, width, corners))
    return segments
