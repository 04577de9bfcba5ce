"""Corpus jobs that apply classifiers to stored figures."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from artpose.characters.classifier import DRAPERY, NONE, Classifier
from artpose.characters.second_look import Vectors, no_vectors
from artpose.errors import ArtposeError, PictureError
from artpose.figures import Figures
from artpose.skeleton import Floats
from db.characters import classifiers, scoring
from db.characters.examples import stored_examples
from db.selection import Selection
from db.words.second_look import Looker
from worker.corpus_job import corpus_job, report_progress

if TYPE_CHECKING:
    from artpose.characters.prediction import Predictor

FIGURES_PER_BATCH = 4096
_FIGURES_PER_BATCH_OF_PICTURES = 128


class _Predictions(NamedTuple):
    figure_ids: scoring.Ids
    choices: NDArray[np.intp]
    probabilities: Floats


@corpus_job("artpose.score_characters")
def score_characters(connection: Connection, parameters: dict[str, Any]) -> dict[str, Any]:
    """Score figures with the classifier `name`, and return the counts.

    With `where`, score the figures that meet those conditions, and follow them from now on unless `once`.
    Without it, score all that the classifier follows.
    """
    name = parameters["name"]
    classifiers.lock(connection, name)
    info = classifiers.load_info(connection, name)
    if parameters.get("where") is None:
        return _score(connection, info, scoring.figure_ids(connection, info.follows))
    selection = Selection.parse(parameters["where"])
    counts = _score(connection, info, scoring.figure_ids(connection, [selection]))
    if not parameters.get("once"):
        classifiers.follow(connection, name, selection)
    return counts


@corpus_job("artpose.score_run")
def score_run(connection: Connection, parameters: dict[str, Any]) -> dict[str, Any]:
    """Score a run's figures with each classifier that follows them. One that fails does not hold up the others."""
    scored = {}
    notes = []
    for name, info in classifiers.load_infos(connection).items():
        if not info.follows:
            continue
        try:
            with connection.begin_nested():
                classifiers.lock(connection, name)
                # Every figure is to have a drapery, so older ones that lack it are made up for.
                unlabelled_by = name if name == DRAPERY else None
                ids = scoring.figure_ids(connection, info.follows, parameters["run_id"], unlabelled_by)
                scored[name] = _score(connection, info, ids)
                notes += scored[name]["notes"]
        except ArtposeError as error:
            notes.append(f"The new figures were not scored with {name}: {error} Then run `artpose characters score`.")
    return {"scored": scored, "notes": notes}


def _score(connection: Connection, info: classifiers.ClassifierInfo, ids: scoring.Ids) -> dict[str, Any]:
    counts: Counter[int] = Counter()
    looker = Looker(connection)
    if len(ids):
        classifier = classifiers.load(connection, info.name)
        for batch in _predict(connection, classifier, ids, looker):
            scoring.write_labels(connection, info, batch.figure_ids, batch.choices, batch.probabilities)
            counts.update(batch.choices.tolist())
    notes = [
        f"{info.name} judged {count:,} of its shortlist without SigLIP 2, and so names fewer: {reason}."
        for reason, count in looker.problems.items()
    ]
    return {
        "figures": len(ids),
        "labels": {label: counts[index] for index, label in enumerate(info.labels)},
        "none": counts[NONE],
        "not_scored": len(ids) - counts.total(),
        "notes": notes,
    }


def _predict(
    connection: Connection, classifier: Classifier, ids: scoring.Ids, looker: Looker
) -> Iterator[_Predictions]:
    """Yield predictions for the figures that have an embedding. SigLIP sees only those that it shortlists."""
    predictor = None
    if classifier.reads_pictures:
        # This imports torch and SciPy, which scoring embeddings does without.
        from artpose.characters.prediction import Predictor

        predictor = Predictor(classifier)
    has_shortlist = bool(classifier.gate and classifier.gate.second_head)
    if has_shortlist:
        # The whole shortlist comes first, so that the slow part has a total to show its progress against.
        ids = yield from _shortlist(connection, classifier, ids)
    size = _FIGURES_PER_BATCH_OF_PICTURES if predictor else FIGURES_PER_BATCH
    for start in range(0, len(ids), size):
        report = partial(_report, start, len(ids))
        report(0)
        batch_ids, embeddings = scoring.load_embeddings(connection, ids[start : start + size])
        vectors = looker.look(batch_ids, report) if has_shortlist else None
        if predictor is None:
            yield _Predictions(batch_ids, *classifier.name(embeddings, vectors))
            continue
        if vectors is None:
            vectors = no_vectors(len(batch_ids))
        passed = classifier.passes_gate(classifier.chances(embeddings, vectors))
        yield _unnamed(batch_ids[~passed])
        yield from _predict_from_pictures(connection, predictor, batch_ids[passed], vectors[passed])


def _shortlist(
    connection: Connection, classifier: Classifier, ids: scoring.Ids
) -> Generator[_Predictions, None, scoring.Ids]:
    """Yield the figures that their embeddings rule out, and return the others in the order of `ids`."""
    kept = []
    for start in range(0, len(ids), FIGURES_PER_BATCH):
        batch_ids, embeddings = scoring.load_embeddings(connection, ids[start : start + FIGURES_PER_BATCH])
        shortlisted = classifier.shortlisted(embeddings)
        yield _unnamed(batch_ids[~shortlisted])
        kept.append(batch_ids[shortlisted])
    return ids[np.isin(ids, np.concatenate(kept))]


def _report(before: int, total: int, done: int) -> None:
    report_progress(before + done, total)


def _unnamed(ids: scoring.Ids) -> _Predictions:
    return _Predictions(ids, np.full(len(ids), NONE), np.zeros(len(ids)))


def _predict_from_pictures(
    connection: Connection, predictor: "Predictor", ids: scoring.Ids, vectors: Vectors
) -> Iterator[_Predictions]:
    """Yield predictions picture by picture, for ids in ascending order."""
    from artpose.characters.crops import read_picture

    examples = stored_examples(connection, ids.tolist())
    by_picture = defaultdict(list)
    for figure_id, example in examples.items():
        by_picture[example.place].append(figure_id)
    for place, figure_ids in by_picture.items():
        try:
            picture = read_picture(place)
        except PictureError:
            continue  # Its figures are counted as not scored.
        stored = [examples[figure_id].stored for figure_id in figure_ids]
        figures = Figures.concatenate([figure for figure in stored if figure is not None])
        own_vectors = vectors[np.searchsorted(ids, figure_ids)]
        yield _Predictions(np.array(figure_ids), *predictor.name(picture, figures, own_vectors))
