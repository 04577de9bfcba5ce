"""The classifiers' scores for a figure, and their activation maps."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from fastapi import APIRouter, Response
from sqlalchemy import Connection, Engine

from artpose.characters.classifier import EMBEDDING_SIZE, NONE, Classifier
from artpose.characters.second_look import Vectors
from artpose.pictures.decoding import LONGEST_SIDE
from artpose.pictures.encoding import encode_jpeg
from artpose.skeleton import Floats
from db import browse
from db.characters import classifiers
from db.characters.examples import stored_examples
from db.explorer import classifier_trained_at
from db.words.second_look import Looker
from orchestrator.explorer.dependencies import Db, Id, NotFoundError, State, get_figure
from orchestrator.explorer.pages.pictures import load_picture

if TYPE_CHECKING:
    from artpose.characters.prediction import Predictor

router = APIRouter()

_ACTIVATION_MAP_SIDE = 480


class Classification(NamedTuple):
    """What one classifier says of a figure."""

    classifier: classifiers.ClassifierInfo
    probabilities: dict[str, float]
    """The likeliest label first."""
    is_rejected: bool = False
    """Whether no label is likely enough to be given."""


def classify_figure(connection: Connection, figure: browse.FigureDetails) -> list[Classification]:
    """Return each classifier's scores for a figure, with drapery last.

    A classifier that has to read the picture is too slow to run here, so it shows only the labels it has stored.
    SigLIP is not run either: what it saw when the figure was scored is used.
    """
    embeddings = _stored_embeddings(connection, figure.figure_id)
    vectors = Looker(connection, computes=False).look(np.array([figure.figure_id]))
    classifications = []
    for info in classifiers.load_infos(connection).values():
        uses_stored_embedding = info.method == "default" and info.region == "body"
        if uses_stored_embedding and embeddings is not None:
            classifications.append(_classify_embedding(connection, info, embeddings, vectors))
            continue
        stored = {label.label: label.probability for label in figure.labels if label.source == info.name}
        if stored:
            classifications.append(Classification(info, _likeliest_first(stored)))
    return sorted(classifications, key=lambda classification: classification.classifier.kind == "drapery")


@router.get("/figures/{figure_id}/activation")
def get_activation_map(state: State, connection: Db, figure_id: Id, classifier: str, label: str) -> Response:
    """Return a JPEG of the figure that glows where the classifier sees evidence for a label."""
    from artpose.characters import overlays  # Slow to import, and most sessions never ask for a map.

    figure = get_figure(connection, figure_id)
    labels = classifiers.load_info(connection, classifier).labels
    # A stored label may differ in case from the classifier's.
    label = next((own for own in labels if own.casefold() == label.casefold()), label)
    if label not in labels:
        raise NotFoundError(f"{classifier} knows no {label}. Choose from: {', '.join(labels)}.")
    stored = stored_examples(connection, [figure_id])[figure_id].stored
    assert stored is not None
    picture = load_picture(connection, figure.artwork.artwork_id, LONGEST_SIDE)
    loaded = _get_classifier(connection, classifier)
    connection.close()  # The wait for the model can be long.

    with state.model_lock:
        predictor = _get_predictor(loaded)
        box = predictor.boxes(stored)[0]
        if np.isnan(box).any():
            raise NotFoundError(f"{classifier} looks at faces, and this figure shows none.")
        activation = predictor.activation_maps(picture, box)[labels.index(label)]
    crop = overlays.cut_out(picture, box, _ACTIVATION_MAP_SIDE)
    return Response(encode_jpeg(overlays.lay_over(crop, activation)), media_type="image/jpeg")


@router.get("/activation-key")
def get_activation_key() -> Response:
    """Return a JPEG strip that glows as activation maps do, from no evidence to the most."""
    from artpose.characters import overlays

    grey = np.full((12, 256, 3), 128, np.uint8)
    return Response(encode_jpeg(overlays.lay_over(grey, np.linspace(0, 1, 256)[None])), media_type="image/jpeg")


def _stored_embeddings(connection: Connection, figure_id: int) -> Floats | None:
    """Return the figure's (1, EMBEDDING_SIZE) embedding, or None if it has none from the default model."""
    example = stored_examples(connection, [figure_id]).get(figure_id)
    if not example or not example.stored or example.stored.embeddings.shape[1] != EMBEDDING_SIZE:
        return None
    return example.stored.embeddings.astype(np.float32)


def _classify_embedding(
    connection: Connection, info: classifiers.ClassifierInfo, embeddings: Floats, vectors: Vectors
) -> Classification:
    classifier = _get_classifier(connection, info.name)
    chances = classifier.chances(embeddings, vectors)
    of_labels = classifier.label_probabilities(embeddings, vectors)
    (choice,), _ = classifier.decide(chances, of_labels)
    is_rejected = bool(choice == NONE)
    (probabilities,) = chances * of_labels
    by_label = dict(zip(info.labels, probabilities.tolist(), strict=True))
    return Classification(info, _likeliest_first(by_label), is_rejected)


def _likeliest_first(probabilities: dict[str, float]) -> dict[str, float]:
    labels = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
    return {label: probabilities[label] for label in labels}


def _get_classifier(connection: Connection, name: str) -> Classifier:
    return _load_classifier(connection.engine, name, classifier_trained_at(connection, name))


@lru_cache(maxsize=16)
def _load_classifier(engine: Engine, name: str, trained_at: object) -> Classifier:
    """Load a classifier. `trained_at` is only part of the cache's key, so that a retrained one is loaded again."""
    with engine.connect() as connection:
        return classifiers.load(connection, name)


@lru_cache(maxsize=4)
def _get_predictor(classifier: Classifier) -> "Predictor":
    from artpose.characters.prediction import Predictor  # This imports torch.

    return Predictor(classifier)
