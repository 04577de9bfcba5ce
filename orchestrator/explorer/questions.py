"""What the grid's address asks for, and the figures that answer it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
from fastapi import Depends, Request
from fastapi import Query as Parameter
from sqlalchemy import Connection

from artpose.analysis.features import Body
from artpose.errors import ArtposeError
from artpose.formats.labels import Label
from artpose.search import Likeness
from artpose.skeleton import Floats
from artpose.words import Query
from db import marks
from db.explorer import all_of
from db.words.search import SHORTLIST, Results, Search
from orchestrator.explorer import stick_figure
from orchestrator.explorer.dependencies import Db, OptionalId, State
from orchestrator.explorer.filters import CurrentFilter
from orchestrator.explorer.scope import Cluster, Ids, Scope, build_scope, is_among
from orchestrator.explorer.state import ExplorerState

Shown = Literal["open", "right", "wrong"]
"""Those that are still to be judged, or those that have been marked so."""

TILES_PER_PAGE = 60

# For and against, each. SigLIP reads every example once.
_MOST_EXAMPLES = 300
_LONGEST_SHORTLIST = 400


class Answer(NamedTuple):
    ids: list[int]
    total: int | None
    """None for a ranking, which has no end."""
    unread: int = 0
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Question:
    state: ExplorerState
    address: str
    scope: Scope
    words: str
    like: Sequence[int]
    pose: int | Floats | None
    likeness: Likeness
    works: bool
    label: Label | None
    """What is being collected."""
    marks: dict[int, bool]
    shown: Shown

    @property
    def is_search(self) -> bool:
        return bool(self.words or self.like) or self.pose is not None

    def marked(self, is_right: bool) -> list[int]:
        return sorted(figure_id for figure_id, mark in self.marks.items() if mark == is_right)

    def answer(self, connection: Connection, limit: int, *, refine: bool = False) -> Answer:
        """Return the first figures, or works. With `refine`, first read a little more of a ranking's shortlist."""
        if self.shown != "open":
            return self._list(connection, limit, self.marked(self.shown == "right"))
        if not self.is_search and not any(self.marks.values()):
            return self._list(connection, limit)
        if self.is_search:
            results = self._rank(connection, limit, refine)
            return Answer([hit.id for hit in results.hits], None, len(results.unread), self._notes(results))

        # Marks only reorder a list, so those that the ranking knows nothing of follow.
        listed = self._list(connection, limit)
        try:
            results = self._rank(connection, limit, refine)
        except ArtposeError as error:
            return listed._replace(notes=[f"The order cannot learn from these marks. {error}"])
        ids = list(dict.fromkeys([hit.id for hit in results.hits] + listed.ids))
        return Answer(ids[:limit], listed.total, len(results.unread), results.notes)

    def likeliest_first(self, connection: Connection, figure_ids: Ids, members: Ids) -> Ids:
        """Order figures by how likely they are to be what is collected. Without marks, its members are the examples."""
        marked = self.marks if any(self.marks.values()) else dict.fromkeys(members.tolist(), True) | self.marks
        ranked, _ = replace(self, marks=marked)._search(connection, 1).rank_all(connection)
        ranked = ranked[np.isin(ranked, figure_ids)]
        return np.concatenate([ranked, np.setdiff1d(figure_ids, ranked)])

    def _list(self, connection: Connection, limit: int, only: Sequence[int] | None = None) -> Answer:
        if only is not None:
            ids = self.scope.figure_ids(connection, is_among(only))
        else:
            ids = self.scope.figure_ids(connection)
            ids = ids[~np.isin(ids, list(self.marks))]
        return Answer(ids[:limit].tolist(), len(ids))

    def _rank(self, connection: Connection, limit: int, refine: bool) -> Results:
        word_search = self.state.word_search
        key = (self.address, hash(frozenset(self.marks.items())))
        refined = word_search.refine(connection, key) if refine else None
        return refined or word_search.rank(connection, key, self._search(connection, limit))

    def _search(self, connection: Connection, limit: int) -> Search:
        index = self.state.word_search.index(connection)

        def examples(is_right: bool) -> list[int]:
            marked = np.array(self.marked(is_right), np.int64)
            known = marked[np.isin(marked, index.estimates.figure_ids)]
            # By a hash, so that a few more marks change only a few of the examples.
            chosen: list[int] = sorted(known.tolist(), key=lambda each: hash((each,)))[:_MOST_EXAMPLES]
            return chosen

        like = [each for each in self.like if each not in self.marks] + examples(is_right=True)
        query = Query(self.words, like, examples(is_right=False), self.pose, self.likeness, works=self.works)
        conditions = list(self.scope.conditions)
        if self.marks:
            conditions.append(~is_among(list(self.marks)))
        return Search(
            index,
            query,
            limit=limit,
            shortlist=min(SHORTLIST + max(0, limit - TILES_PER_PAGE), _LONGEST_SHORTLIST),
            condition=all_of(conditions),
            poses=None if self.pose is None else self.state.pose_search.index(connection),
        )

    def _notes(self, results: Results) -> list[str]:
        if not results.unknown:
            return results.notes
        what = "works with no figure" if self.works else "figures with no embedding"
        command = "artpose embed --works" if self.works else "artpose embed"
        return [*results.notes, f"Left out until `{command}` has looked at them: {what} ({results.unknown:,})."]


def _read_question(
    request: Request,
    state: State,
    connection: Db,
    current_filter: CurrentFilter,
    words: Annotated[str, Parameter(max_length=1000)] = "",
    like: Annotated[list[int] | None, Parameter()] = None,
    figure: OptionalId = None,
    pose: str = "",
    mirror: bool = False,
    upper: bool = False,
    any_rotation: bool = False,
    works: bool = False,
    sql: str = "",
    cluster: OptionalId = None,
    analysis: OptionalId = None,
    body: Body = "whole",
    k: OptionalId = None,
    label: str = "",
    show: Shown = "open",
) -> Question:
    if sql.strip():
        _require_own_sql(request)
    chosen_cluster = None if cluster is None else Cluster(cluster, analysis, body, k)
    scope = build_scope(connection, state.trees, current_filter.condition, current_filter.terms, sql, chosen_cluster)
    collected = None
    if label.strip() and not works:
        collected = marks.parse_label(label, state.vocabulary.get(connection).columns.on(connection))
    question = Question(
        state=state,
        address=request.url.query,
        scope=scope,
        words=words.strip(),
        like=[] if works else like or [],
        pose=stick_figure.parse_pose(pose) if pose else figure,
        likeness=Likeness(mirror, upper, any_rotation),
        works=works,
        label=collected,
        marks=marks.load_marks(connection, collected) if collected else {},
        shown=show if collected else "open",
    )
    return question if question.is_search else replace(question, works=False)


def _require_own_sql(request: Request) -> None:
    """Let only the owner of the token run SQL, which can read sources' addresses too, and only of their own accord."""
    if request.app.state.has_login:
        raise ArtposeError("An explorer that is shared by a login runs no SQL. Use `artpose sheet --sql`.")
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise ArtposeError("This link from another site holds SQL. To run it, paste its address into the browser.")


CurrentQuestion = Annotated[Question, Depends(_read_question)]
