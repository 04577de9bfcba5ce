"""People's labels, and audits of them: a blind sample to judge, and what its verdicts say."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import Connection, Row

from artpose import audit
from artpose.errors import ArtposeError
from artpose.formats.labels import Label
from db import audits, browse, history, marks
from db.explorer import filter_figure_ids
from orchestrator.explorer import authors, charts
from orchestrator.explorer.dependencies import Db, Id, no_such
from orchestrator.explorer.downloads import Save, download
from orchestrator.explorer.pages.grid import SentMarks
from orchestrator.explorer.questions import TILES_PER_PAGE, CurrentQuestion, Shown
from orchestrator.explorer.render import render, url

router = APIRouter()

_VERDICTS = {"open": None, "right": True, "wrong": False}


@router.get("/labels")
def list_labels(request: Request, connection: Db) -> Response:
    return render(request, "labels", labels=marks.collected(connection), audits=audits.latest(connection))


@router.post("/audits")
def start_audit(
    request: Request, connection: Db, question: CurrentQuestion, size: Annotated[int, Form(ge=40, le=2400)] = 180
) -> Response:
    """Draw a sample of the label that the grid's address names, from the figures that it selects."""
    if question.label is None:
        raise ArtposeError("Say which label to audit, under Collect as.")
    everyone = question.scope.figure_ids(connection)
    members = np.intersect1d(everyone, marks.members(connection, question.label))
    if not len(members):
        raise ArtposeError(f"None of these figures has the label {question.label.label} yet. Mark some right first.")
    others = np.setdiff1d(everyone, members)
    rejected = np.intersect1d(others, question.marked(is_right=False)).astype(np.int64)
    ranked = question.likeliest_first(connection, np.setdiff1d(others, rejected), members)
    strata = audit.draw(members, rejected, ranked, size, np.random.default_rng())
    audit_id = audits.start(
        connection,
        question.label,
        strata,
        among=question.scope.description,
        words=question.words,
        author=authors.author_of(request),
    )
    connection.commit()
    return RedirectResponse(f"/audits/{audit_id}", 303)


@router.get("/audits/{audit_id}")
def show_audit(request: Request, connection: Db, audit_id: Id, show: Shown = "open", save: Save = "") -> Response:
    """Show the sample without saying who is a member or, once it is finished, the estimates."""
    record = _get_audit(connection, audit_id)
    sample = audits.load_sample(connection, audit_id)
    name = marks.name_of(Label(record.kind, record.label))
    if record.finished_at:
        strata = audits.load_strata(connection, audit_id)
        estimates = [(row, audit.count_in(tally)) for row, tally in zip(strata, audits.tallies(strata), strict=True)]
        chart = charts.audit_chart(record, name, estimates)
        if save:
            return download(save, counts=lambda: chart)
        missed = [row.figure_id for row in sample if row.stratum and row.is_right]
        mistaken = [row.figure_id for row in sample if not row.stratum and not row.is_right]
        return render(
            request,
            "audit_findings",
            audit=record,
            name=name,
            strata=estimates,
            chart=chart,
            missed=browse.figures_by_id(connection, missed).values(),
            mistaken=browse.figures_by_id(connection, mistaken).values(),
        )
    ids = {shown: [row.figure_id for row in sample if row.is_right is mark] for shown, mark in _VERDICTS.items()}
    shown_ids = ids[show][:TILES_PER_PAGE] if show == "open" else ids[show]
    response = render(
        request,
        "audit",
        audit=record,
        name=name,
        shown=show,
        counts={shown: len(each) for shown, each in ids.items()},
        ids=shown_ids,
        figures=browse.figures_by_id(connection, shown_ids),
    )
    return authors.remember(response, authors.author_for_page(request))


@router.post("/audits/{audit_id}/verdicts", status_code=204)
def save_verdicts(request: Request, connection: Db, audit_id: Id, sent: SentMarks) -> None:
    audits.judge(connection, audit_id, sent, authors.author_of(request))
    connection.commit()


@router.post("/audits/{audit_id}/finish")
def finish_audit(connection: Db, audit_id: Id) -> Response:
    audits.finish(connection, audit_id)
    connection.commit()
    return RedirectResponse(f"/audits/{audit_id}", 303)


@router.post("/audits/{audit_id}/discard")
def discard_audit(connection: Db, audit_id: Id) -> Response:
    audits.discard(connection, audit_id)
    connection.commit()
    return RedirectResponse("/labels", 303)


@router.post("/audits/{audit_id}/adopt")
def adopt_verdicts(request: Request, connection: Db, audit_id: Id) -> Response:
    """Add the missed figures to the label and take the mistaken ones out, as one batch."""
    record = _get_audit(connection, audit_id)
    if not record.finished_at:
        raise ArtposeError(f"Finish audit {audit_id} first.")
    label = Label(record.kind, record.label)
    sample = audits.load_sample(connection, audit_id)
    differing = {row.figure_id: row.is_right for row in sample if row.is_right == bool(row.stratum)}
    batch = history.begin(connection, authors.author_of(request), f"verdicts of audit {audit_id}")
    still_there = filter_figure_ids(connection, differing, None)
    marks.set_marks(connection, label, {each: differing[each] for each in still_there}, batch)
    connection.commit()
    return RedirectResponse(url("/grid", label=marks.name_of(label), words=record.words, show="right"), 303)


def _get_audit(connection: Connection, audit_id: int) -> Row[Any]:
    record = audits.load(connection, audit_id)
    if record is None:
        raise no_such(f"audit {audit_id}")
    return record
