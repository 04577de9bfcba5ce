"""The history of people's changes, and the forms that undo them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from artpose.errors import ArtposeError
from db import corrections, history
from db.browse import Page
from orchestrator.explorer import authors
from orchestrator.explorer.dependencies import Db, Id, PageNumber, no_such
from orchestrator.explorer.edits import CurrentEdit, Edit
from orchestrator.explorer.render import render

router = APIRouter()

Way = Literal["undo", "redo"]
Anybodys = Annotated[bool, Form()]
"""Set by the buttons that say whose change they undo."""


@router.get("/corrections")
def list_batches(request: Request, connection: Db, page: PageNumber = 1) -> Response:
    listing = Page.within(history.count_batches(connection), page)
    batches = history.latest_batches(connection, listing.size, listing.rows.start)
    lone_changes = history.changes_in(connection, [batch.batch_id for batch in batches if batch.changes == 1])
    return render(
        request,
        "corrections",
        batches=batches,
        lone_changes={change.batch_id: change for change in lone_changes},
        author=authors.author_of(request),
        page=listing,
    )


@router.get("/batches/{batch_id}")
def show_batch(request: Request, connection: Db, batch_id: Id, page: PageNumber = 1) -> Response:
    try:
        batch = history.load_batch(connection, batch_id)
    except ArtposeError:
        raise no_such(f"batch {batch_id}") from None
    listing = Page.within(batch.changes, page)
    return render(
        request,
        "batch",
        batch=batch,
        changes=history.changes_in(connection, [batch_id], listing.size, listing.rows.start),
        author=authors.author_of(request),
        page=listing,
    )


@router.post("/corrections/{correction_id}/{way}")
def undo_change(edit: CurrentEdit, correction_id: Id, way: Way, anybodys: Anybodys = False) -> Response:
    history.lock(edit.connection)
    change = history.load_change(edit.connection, correction_id)
    _require_own(edit, change.author, anybodys)
    if (change.action, way) in (("add", "undo"), ("delete", "redo")):  # The figure goes, with all work on it.
        edit.require_seen(change.artwork_id, lambda other: other.figure_id == change.figure_id)
    corrections.undo(edit.connection, correction_id, undone=way == "undo", author=edit.author)
    return edit.commit_and_go_back()


@router.post("/batches/{batch_id}/{way}")
def undo_batch(edit: CurrentEdit, batch_id: Id, way: Way, anybodys: Anybodys = False) -> Response:
    _require_own(edit, history.load_batch(edit.connection, batch_id).author, anybodys)
    corrections.undo_batch(edit.connection, batch_id, undone=way == "undo", author=edit.author)
    return edit.commit_and_go_back()


@router.post("/author")
def set_author(edit: CurrentEdit, name: Annotated[str, Form(max_length=authors.LONGEST_NAME)] = "") -> Response:
    """Name the person at this browser. What they did before they had a name becomes theirs."""
    name = " ".join(name.split())
    if not name:
        raise ArtposeError("The name is empty. Type the one that your changes are to be signed with.")
    if authors.is_unnamed(edit.author):
        history.rename_author(edit.connection, edit.author, name)
    return authors.remember(edit.commit_and_go_back(), name)


def _require_own(edit: Edit, author: str, anybodys: bool) -> None:
    if author != edit.author and not anybodys:
        raise ArtposeError(f"That change is by {author}. The page Corrections can undo other people's.")
