"""The list of artworks, one artwork, and the groups of figures that it shares with others."""

from fastapi import APIRouter, Request, Response

from artpose.errors import ArtposeError
from db import browse, search
from orchestrator.explorer.dependencies import Db, Id, Layers, Order, PageNumber, State, get_artwork
from orchestrator.explorer.filters import CurrentFilter
from orchestrator.explorer.render import render

router = APIRouter()

_GROUPS_PER_PAGE = 12


@router.get("/")
def list_artworks(
    request: Request,
    connection: Db,
    current_filter: CurrentFilter,
    show: str = "all",
    cause: str | None = None,
    order: Order = "ingestion",
    layers: Layers = None,
    page: PageNumber = 1,
) -> Response:
    """List the artworks that pass the filter. `show` narrows them by status, and `cause` by why they failed."""
    if show not in browse.SHOWN:
        raise ArtposeError(f"The value of show is wrong. Choose from: {', '.join(browse.SHOWN)}.")
    conditions = [browse.of_artworks(condition) for condition in current_filter.conditions]
    status_condition = browse.SHOWN[show]
    if status_condition is not None:
        conditions.append(status_condition)
    if cause:
        conditions.append(browse.failed_by(cause))
    listing = browse.artwork_page(connection, conditions, order, page)
    artworks = browse.artworks_by_id(connection, listing.ids).values()
    return render(
        request,
        "artworks",
        filter=current_filter,
        is_filtered=bool(conditions),
        show=show,
        cause=cause,
        order=order,
        layers=layers or ["skeletons"],
        page=listing,
        artworks=artworks,
        figures=browse.figures_in(connection, [artwork.figures_under for artwork in artworks]),
    )


@router.get("/artworks/{artwork_id}")
def show_artwork(request: Request, connection: Db, artwork_id: Id, layers: Layers = None) -> Response:
    artwork = get_artwork(connection, artwork_id)
    figures = browse.figures_in(connection, [artwork.figures_under])[artwork.figures_under]
    duplicate_ids = [other for other in search.same_work(connection, artwork_id) if other != artwork_id]
    return render(
        request,
        "artwork",
        artwork=artwork,
        figures=figures,
        duplicates=browse.artworks_by_id(connection, duplicate_ids[: browse.PAGE_SIZE]).values(),
        layers=layers or ["skeletons", "labels"],
    )


@router.get("/artworks/{artwork_id}/groups")
def show_borrowed_groups(
    request: Request, state: State, connection: Db, artwork_id: Id, mirror: bool = False, page: PageNumber = 1
) -> Response:
    artwork = get_artwork(connection, artwork_id)
    groups = state.pose_search.borrowed_groups(connection, artwork.figures_under, mirror=mirror)
    listing = browse.Page.within(len(groups), page, _GROUPS_PER_PAGE)
    figure_ids: list[int] = []
    for group in groups[listing.rows]:
        for pair in group.figures:
            figure_ids += pair
    figures = browse.figures_by_id(connection, figure_ids)

    shown = []
    for group in groups[listing.rows]:
        own_ids, other_ids = zip(*group.figures, strict=True)
        if {*own_ids, *other_ids} <= figures.keys():  # The index may still hold a figure that has been deleted.
            own_figures = [figures[figure_id] for figure_id in own_ids]
            other_figures = [figures[figure_id] for figure_id in other_ids]
            shown.append((group, [own_figures, other_figures]))
    return render(request, "borrowed_groups", artwork=artwork, groups=shown, page=listing, mirror=mirror)
