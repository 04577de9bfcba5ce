"""Search by a stick figure, by a figure of the corpus, or by one in an uploaded picture."""

import base64
import time
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query, Request, Response, UploadFile

import artpose
from artpose.drawing import draw
from artpose.errors import ArtposeError
from artpose.pictures import decode
from artpose.pictures.encoding import encode_jpeg
from artpose.search import Likeness
from artpose.search.distance import require_searchable
from artpose.skeleton import Floats
from db import search
from orchestrator.explorer import charts, geometry, stick_figure
from orchestrator.explorer.dependencies import Db, Layers, OptionalId, State, get_figure
from orchestrator.explorer.downloads import Save, download
from orchestrator.explorer.filters import CurrentFilter
from orchestrator.explorer.pose_search import load_hits
from orchestrator.explorer.render import render

router = APIRouter()

_DEFAULT_LIMIT = 24
_MAX_LIMIT = 240
_PREVIEW_SIDE = 1600


class UploadedFigure(NamedTuple):
    box: Floats
    pose: Floats

    @property
    def query(self) -> str:
        """Its pose as the address has it."""
        return stick_figure.format_pose(stick_figure.fit_to_canvas(self.pose))


@router.get("/search")
def search_by_pose(
    request: Request,
    state: State,
    connection: Db,
    current_filter: CurrentFilter,
    pose: str = "",
    figure: OptionalId = None,
    mirror: bool = False,
    upper: bool = False,
    any_rotation: bool = False,
    timeline: bool = False,
    layers: Layers = None,
    limit: Annotated[int, Query(ge=1, le=_MAX_LIMIT)] = _DEFAULT_LIMIT,
    save: Save = "",
) -> Response:
    """Search for `pose`; without it for the pose of `figure`, in other works; without either for a standing pose."""
    query_figure = None
    same_work = []
    if pose:
        query = stick_figure.parse_pose(pose)
    elif figure is not None:
        query_figure = get_figure(connection, figure)
        query = query_figure.pose
        same_work = search.same_work(connection, query_figure.artwork.artwork_id)
    else:
        query = stick_figure.STANDING

    likeness = Likeness(mirror, upper, any_rotation)
    if query_figure:
        likeness = search.likeness_for(connection, query_figure.figure_id, likeness)
    matches = []
    search_problem = None
    start = time.perf_counter()
    try:
        matches = state.pose_search.nearest(connection, query, likeness, limit, current_filter.condition, same_work)
    except ArtposeError as error:
        search_problem = str(error)
    milliseconds = 1000 * (time.perf_counter() - start)
    hits = load_hits(connection, matches)
    if save:
        return download(
            save, timeline=lambda: charts.timeline_chart(connection, hits, query_figure, current_filter.terms)
        )

    canvas_pose = stick_figure.fit_to_canvas(query) if query_figure else query
    handles = stick_figure.with_midpoints(stick_figure.fill_missing(canvas_pose, stick_figure.CANVAS))
    response = render(
        request,
        "search",
        filter=current_filter,
        query_figure=query_figure,
        pose=pose,
        canvas_pose=canvas_pose,
        handles=handles,
        likeness=likeness,
        timeline=timeline,
        layers=layers or ["skeletons"],
        limit=limit,
        default_limit=_DEFAULT_LIMIT,
        max_limit=_MAX_LIMIT,
        hits=hits,
        search_problem=search_problem,
        is_refreshing=state.pose_search.is_refreshing,
    )
    response.headers["Server-Timing"] = f"search;dur={milliseconds:.1f}"
    return response


@router.post("/search/picture")
def search_by_picture(request: Request, state: State, picture: UploadFile) -> Response:
    """Offer the figures in an uploaded picture, the largest first. The server does not keep the picture."""
    decoded = decode(picture.file.read())
    with state.model_lock:
        figures = artpose.analyse(decoded)
    found = map(UploadedFigure, figures.boxes, figures.poses)
    choices = geometry.largest_first(figure for figure in found if _is_searchable(figure.pose))
    if not choices:
        problem = "shows enough joints for a search" if len(figures) else "was found"
        raise ArtposeError(f"No figure {problem} in that picture. Try another crop, or drag the stick figure.")
    preview = encode_jpeg(draw(decoded, figures, layers=(), longest_side=_PREVIEW_SIDE))
    return render(
        request,
        "choose_figure",
        picture=decoded,
        preview_base64=base64.b64encode(preview).decode(),
        choices=choices,
        left_out=len(figures) - len(choices),
    )


def _is_searchable(pose: Floats) -> bool:
    try:
        require_searchable(pose, Likeness())
    except ArtposeError:
        return False
    return True
