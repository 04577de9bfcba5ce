"""The grid: any selection as tiles, which a person can mark right or wrong, or save as a contact sheet."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Query, Request, Response

from artpose.export import contact_sheets
from artpose.models.hub import SIGLIP
from db import browse, history, marks
from db.explorer import filter_figure_ids
from orchestrator.explorer import authors
from orchestrator.explorer.dependencies import Db, FormIds, State
from orchestrator.explorer.edits import NeedsConfirmationError
from orchestrator.explorer.filters import CurrentFilter
from orchestrator.explorer.questions import TILES_PER_PAGE, CurrentQuestion
from orchestrator.explorer.render import render
from orchestrator.explorer.word_search import load_text_model
from orchestrator.sheets import SheetMaker, describe_count
from orchestrator.terminal import counted

router = APIRouter()

_MEDIA_TYPES = {"png": "image/png", "pdf": "application/pdf", "html": "text/html"}
_LAST_RANKED_PAGE = 100


def _read_marks(right: FormIds = None, wrong: FormIds = None, unmarked: FormIds = None) -> dict[int, bool | None]:
    sent = {None: unmarked, False: wrong, True: right}
    return {figure_id: mark for mark, figure_ids in sent.items() for figure_id in figure_ids or ()}


SentMarks = Annotated[dict[int, bool | None], Depends(_read_marks)]


@router.api_route("/grid", methods=["GET", "POST"])
def show_grid(
    request: Request,
    connection: Db,
    question: CurrentQuestion,
    current_filter: CurrentFilter,
    skeletons: bool = False,
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
) -> Response:
    """Show a page of tiles at once. A POST first lets SigLIP read a few more, and the page repeats it until done."""
    if question.is_search and question.shown == "open":
        page = min(page, _LAST_RANKED_PAGE)
    limit = page * TILES_PER_PAGE
    answer = question.answer(connection, limit, refine=request.method == "POST")
    listing = browse.Page.within(len(answer.ids), page, TILES_PER_PAGE)
    ids = answer.ids[listing.rows]
    author = authors.author_for_page(request)
    name = marks.name_of(question.label) if question.label else ""
    response = render(
        request,
        "grid",
        filter=current_filter,
        question=question,
        answer=answer,
        name=name,
        figures={} if question.works else browse.figures_by_id(connection, ids),
        artworks=browse.artworks_by_id(connection, ids) if question.works else {},
        skeletons=skeletons,
        page=listing.number,
        has_more=len(answer.ids) == limit and answer.total != limit,
        sheet_count=len(answer.ids) if answer.total is None else answer.total,
        most_tiles=contact_sheets.MOST_TILES,
        last_round=history.latest_standing(connection, author, _note(name)) if name else None,
        runs_sql=not request.app.state.has_login,
        must_download=SIGLIP.needs_download(),
    )
    return authors.remember(response, author)


@router.post("/grid/warm-up", status_code=204)
def warm_up() -> None:
    """Load the model while the first phrase is being typed."""
    load_text_model()


@router.post("/grid/marks", status_code=204)
def save_marks(
    request: Request, state: State, connection: Db, sent: SentMarks, label: Annotated[str, Form()], seen: FormIds = None
) -> None:
    """Store a round's marks as one batch. `seen` are the figures whose earlier marks the person means to change."""
    history.lock(connection)
    collected = marks.parse_label(label, state.vocabulary.get(connection).columns.on(connection))
    present = marks.load_marks(connection, collected)
    still_there = filter_figure_ids(connection, sent, None)
    changed = {each: mark for each, mark in sent.items() if each in still_there and present.get(each) != mark}
    overruled = changed.keys() & present.keys()
    if overruled - set(seen or ()):
        raise NeedsConfirmationError(
            f"Meanwhile somebody has judged {counted(len(overruled - set(seen or ())), 'figure')} otherwise.",
            seen=" ".join(map(str, overruled)),
        )
    if changed:
        batch = history.begin(connection, authors.author_of(request), _note(marks.name_of(collected)))
        marks.set_marks(connection, collected, changed, batch)
    connection.commit()


@router.get("/grid/sheet.{file_format}")
def get_sheet(
    connection: Db,
    question: CurrentQuestion,
    file_format: Literal["png", "pdf", "html"],
    count: Annotated[int, Query(ge=1)] = TILES_PER_PAGE,
    skeletons: bool = False,
) -> Response:
    """Return the first `count` figures of the grid as a contact sheet."""
    contact_sheets.check_size(file_format, count)
    answer = replace(question, works=False).answer(connection, count)
    title = question.words or "Figures"
    if question.label and question.shown != "open":
        title = f"{marks.name_of(question.label)}: marked {question.shown}"
    subtitle = f"{describe_count(len(answer.ids), answer.total)} · {question.scope.description}"
    sheet = SheetMaker(skeletons=skeletons).sheet(connection, answer.ids, title, subtitle)
    headers = {"Content-Disposition": f'attachment; filename="sheet.{file_format}"'}
    return Response(contact_sheets.encode(sheet, file_format), media_type=_MEDIA_TYPES[file_format], headers=headers)


def _note(name: str) -> str:
    return f"marks for {name}"
