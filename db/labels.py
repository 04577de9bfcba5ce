"""Store figures' labels, and read those that win.

A figure may have labels of one kind from a person, an import and several classifiers. The view
`store.winning_labels` (db/views/rules.sql) decides among them, and every query here follows it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, exists, select, text
from sqlalchemy.dialects.postgresql import distinct_on

from artpose.formats.labels import LOWER_CASE_KINDS, Label, choose_spellings
from artpose.traits.names import VALUES
from db.bulk import id_array, id_table, with_rows
from db.engine import storable
from db.spelling import spelt_like
from db.tables.results import labels
from db.views import current_figures, ranked_labels, winning_labels

PERSON = "person"
IMPORT = "import"
HUMAN_SOURCES = (PERSON, IMPORT)
"""Any other source is the name of a classifier."""

GENDER = "gender"
DRAPERY = "drapery"
CHARACTER = "character"
ONE_WINNER_KINDS = (GENDER, DRAPERY, *VALUES)
"""The kinds of which a figure has at most one winning label."""
REJECTED = "not "
"""Begins the kind and the label of a mark that a label is wrong; see `db.marks`."""


def rejection(label: Label) -> Label:
    """Return the label that marks a figure wrong."""
    return Label(REJECTED + label.kind, REJECTED + label.label)


def label_of(kind: str) -> ColumnElement[str]:
    """Return the winning label of `current_figures`; where several win, the first in the alphabet."""
    # This is the first row of `winning_labels`, found with one look at the index instead of two.
    ranked = ranked_labels.c
    query = select(ranked.label).where(ranked.figure_id == current_figures.c.figure_id, ranked.kind == kind)
    return query.order_by(ranked.precedence, ranked.label).limit(1).scalar_subquery()


def labels_of_kind(kind: str) -> Select[int, str]:
    """Return a query for the id of every figure that has a `label_of` this kind, with that label."""
    ranked = ranked_labels.c
    query = select(ranked.figure_id, ranked.label).where(ranked.kind == kind).ext(distinct_on(ranked.figure_id))
    return query.order_by(ranked.figure_id, ranked.precedence, ranked.label)


def has_label(kind: str | None, label: str) -> ColumnElement[bool]:
    """Return the condition that `current_figures` has a winning label, in any spelling. None is any kind."""
    winning = winning_labels.c
    found = exists().where(winning.figure_id == current_figures.c.figure_id, spelt_like(winning.label, label))
    return found.where(winning.kind == kind) if kind else found


def label_kinds(connection: Connection) -> list[str]:
    """Return the kinds of label that exist, with gender and drapery even where no figure has one yet."""
    stored = connection.scalars(select(labels.c.kind).distinct())
    return sorted({GENDER, DRAPERY, *stored})


def load_winning_labels(connection: Connection, figure_ids: Iterable[int]) -> Sequence[Row[Any]]:
    """Return these figures' rows of `winning_labels`, in the order of the labels."""
    wanted = id_table(figure_ids)
    query = select(winning_labels).join(wanted, wanted.c.id == winning_labels.c.figure_id)
    return connection.execute(query.order_by(winning_labels.c.label)).all()


def load_all_labels(connection: Connection, figure_ids: Iterable[int]) -> dict[int, list[Row[Any]]]:
    """Return each figure's labels, with a column `wins`: by kind, character first, and within a kind by precedence.

    The column `taught` says that the figure's work is one that the label's classifier learnt from.
    """
    query = text("""
        SELECT l.*, EXISTS (
            SELECT FROM store.winning_labels w
            WHERE (w.figure_id, w.kind, w.label, w.source) = (l.figure_id, l.kind, l.label, l.source)
        ) AS wins, (l.source, f.artwork_id) IN (SELECT classifier, artwork_id FROM public.training_works) AS taught
        FROM store.ranked_labels l JOIN store.figures f USING (figure_id) WHERE figure_id = ANY(:ids)
        ORDER BY kind <> :first, kind, precedence, label, source
    """)
    by_figure = defaultdict(list)
    for row in connection.execute(query, {"ids": id_array(figure_ids), "first": CHARACTER}):
        by_figure[row.figure_id].append(row)
    return by_figure


def spellings(connection: Connection, given: Sequence[Label]) -> dict[Label, str]:
    """Return how to store each label, so that those that differ only in case are one."""
    open_ended = {each for each in given if each.kind not in LOWER_CASE_KINDS}
    stored: list[Label] = []
    if open_ended:
        query = text("""
            SELECT kind, label FROM store.labels
            WHERE kind = ANY(:kinds) AND lower(label) IN (SELECT lower(unnest(CAST(:labels AS text[]))))
            GROUP BY 1, 2 ORDER BY count(*), 2
        """)
        wanted = {"kinds": list({kind for kind, _ in open_ended}), "labels": [label for _, label in open_ended]}
        stored = [Label(*row) for row in connection.execute(query, wanted)]
    return choose_spellings(given, stored)


def add_labels(connection: Connection, figure_labels: Iterable[tuple[int, Label]], source: str) -> int:
    """Store the labels that came with poses, each with its figure's id, and return how many were new.

    People's labels go through `db.corrections.set_labels`, which keeps their history.
    """
    insert = """
        INSERT INTO store.labels (figure_id, kind, label, source) SELECT r.*, %(source)s FROM {rows}
        ON CONFLICT DO NOTHING
    """
    given = [(figure_id, Label(storable(each.kind), storable(each.label))) for figure_id, each in figure_labels]
    spelling = spellings(connection, [each for _, each in given])
    rows = ((figure_id, each.kind, spelling[each]) for figure_id, each in given)
    return with_rows(connection, "figure_id bigint, kind text, label text", insert, rows, source=source)
