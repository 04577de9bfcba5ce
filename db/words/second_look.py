"""Get SigLIP's vectors of stored figures and their scenes, for classifiers to learn from or to score."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection, select

from artpose.characters.labels import Labelled
from artpose.characters.second_look import WITHOUT_SIGLIP, Vectors, no_vectors
from artpose.words import siglip
from db.bulk import copy_out, one_of
from db.views import current_figures
from db.words import vectors as stored
from db.words.vectors import Ids

_FIGURES_AT_ONCE = 64
_MIN_SHARE_SEEN = 0.5


class Looker:
    """Loads the vectors that are stored and, if it `computes`, has SigLIP make the rest.

    New ones are committed at once on another connection, so a long job that is interrupted has not lost them.
    """

    def __init__(self, connection: Connection, *, computes: bool = True) -> None:
        self._connection = connection
        self._computes = computes
        self._model_problem: str | None = None
        self.problems: Counter[str] = Counter()
        """Why figures were not seen, and how many for each reason."""

    def look(self, figure_ids: Ids, progress: Callable[[int], None] = lambda _: None) -> Vectors:
        """Return the figures' vectors, in their order. `progress` is told now and then how many are done."""
        query = select(current_figures.c.figure_id, current_figures.c.artwork_id)
        query = query.where(one_of(current_figures.c.figure_id, figure_ids))
        found, works = copy_out(self._connection, query, [(np.int64, ()), (np.int64, ())])
        work_of = dict(zip(found.tolist(), works.tolist(), strict=True))
        rows = [row for row, figure_id in enumerate(figure_ids.tolist()) if figure_id in work_of]
        rows.sort(key=lambda row: work_of[figure_ids[row]])

        vectors = no_vectors(len(figure_ids))
        for start in range(0, len(rows), _FIGURES_AT_ONCE):
            progress(start)
            batch = rows[start : start + _FIGURES_AT_ONCE]
            ids = figure_ids[batch].tolist()
            figures = self._vectors(ids, works=False)
            scenes = self._vectors(sorted({work_of[each] for each in ids}), works=True)
            for row, figure_id in zip(batch, ids, strict=True):
                pair = [figures[figure_id], scenes[work_of[figure_id]]]
                reasons = [each for each in pair if isinstance(each, str)]
                if reasons:
                    self.problems[reasons[0]] += 1
                else:
                    vectors[row] = pair
        return vectors

    def _vectors(self, ids: list[int], *, works: bool) -> dict[int, siglip.Vectors | str]:
        """Return each id's vector, or why it has none."""
        found, vectors = stored.load(self._connection, ids, works=works)
        known: dict[int, siglip.Vectors | str] = dict(zip(found.tolist(), vectors, strict=True))
        if self._computes and not self._model_problem and len(known) < len(ids):
            try:
                reading = stored.read_pictures(stored.unseen(self._connection, ids, works=works))
            except siglip.ModelUnavailableError as error:
                self._model_problem = str(error).rstrip(".")
            else:
                with self._connection.engine.begin() as other:
                    stored.store(other, reading, works=works)
                known |= reading.failures
                known |= dict(zip([row.id for row in reading.rows], reading.vectors, strict=True))
        return {each: known.get(each, self._model_problem or "it has not been looked at") for each in ids}


def with_vectors(connection: Connection, labelled: Labelled, progress: Callable[[str], None]) -> Labelled:
    """Give stored examples their vectors, and leave out those that can have none.

    If that would be most of them, all are kept and none gets vectors. The notes say which it was.
    """
    looker = Looker(connection)
    figure_ids = np.array([example.figure_id for example in labelled.examples])
    vectors = looker.look(figure_ids, lambda done: progress(f"Looking at figure {done + 1:,} of {len(figure_ids):,}"))
    is_seen = np.asarray(np.isfinite(vectors).all((1, 2)))
    if is_seen.mean() < _MIN_SHARE_SEEN:
        ((reason, _),) = looker.problems.most_common(1)
        note = f"{WITHOUT_SIGLIP} Most examples cannot be seen: {reason}."
        return replace(labelled, notes=(note, *labelled.notes))
    examples = [replace(each, vectors=vectors[[row]]) for row, each in enumerate(labelled.examples) if is_seen[row]]
    notes = [f"{count:,} of the figures, each because {reason}" for reason, count in looker.problems.items()]
    return Labelled(examples, (*labelled.notes, *notes))
