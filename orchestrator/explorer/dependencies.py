"""What routes take as parameters, and the look-ups that answer with 404."""

from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any, Literal

from fastapi import Depends, Form, HTTPException, Path, Query, Request
from pydantic import Field
from sqlalchemy import Connection, Row

from db import browse
from orchestrator.explorer.state import ExplorerState

_BIGINT_LIMIT = 2**63

Id = Annotated[int, Path(ge=0, lt=_BIGINT_LIMIT)]
OptionalId = Annotated[int | None, Query(ge=0, lt=_BIGINT_LIMIT)]
FormIds = Annotated[list[Annotated[int, Field(ge=0, lt=_BIGINT_LIMIT)]] | None, Form()]
PageNumber = Annotated[int, Query(ge=1, le=10**9)]
Layers = Annotated[list[Literal["picture", "skeletons", "segments", "labels"]] | None, Query(alias="layer")]
Order = Literal["ingestion", "year", "artist", "title"]


async def _get_state(request: Request) -> ExplorerState:
    state: ExplorerState = request.app.state.explorer
    return state


State = Annotated[ExplorerState, Depends(_get_state)]


async def _hold_page_slot(state: State) -> AsyncIterator[None]:
    async with state.page_slots:
        yield


def _connect(state: State, _slot: Annotated[None, Depends(_hold_page_slot, scope="function")]) -> Iterator[Connection]:
    with state.engine.connect() as connection:
        yield connection


Db = Annotated[Connection, Depends(_connect, scope="function")]
"""A connection for the length of the route. A route that writes commits for itself."""


class NotFoundError(HTTPException):
    """A 404 that says what is missing, unlike the router's own for an unknown path."""

    def __init__(self, message: str) -> None:
        super().__init__(404, message)


def no_such(what: str) -> NotFoundError:
    return NotFoundError(f"There is no {what}. It may have been deleted, or its collection removed.")


def get_artwork(connection: Connection, artwork_id: int) -> Row[Any]:
    artwork = browse.artworks_by_id(connection, [artwork_id]).get(artwork_id)
    if artwork is None:
        raise no_such(f"artwork {artwork_id}")
    return artwork


def get_figure(connection: Connection, figure_id: int) -> browse.FigureDetails:
    figure = browse.figures_by_id(connection, [figure_id]).get(figure_id)
    if figure is None:
        raise no_such(f"figure {figure_id}")
    return figure


def get_analysis_group(state: ExplorerState, analysis_id: int, key: str) -> Row[Any]:
    """Return the group of an analysis that has a key such as "artist=Giotto"."""
    for group in state.analysis_groups(analysis_id):
        if group.key == key:
            return group
    raise NotFoundError(f"This analysis has no group {key}. `artpose analyse --by COLUMN` makes others.")
