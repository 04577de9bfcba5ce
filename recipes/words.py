"""Fit artpose/weights/words.safetensors: the axes of SigLIP 2's space, and the map into it from stored embeddings.

    artpose run PAINTINGS && artpose embed
    python recipes/words.py

It learns from every figure of the home that SigLIP has seen. recipes/README.md names the paintings of the shipped map.
None may be from People-Art's test split.
"""

import sys

import numpy as np
from safetensors.numpy import save_file

from artpose.words import siglip
from artpose.words.space import WEIGHTS, Space
from db.characters.scoring import load_embeddings
from db.words import vectors
from orchestrator.session import database

SHORT_WIDTH = 256
RIDGE = 1.0
LEAST_FIGURES = 2000
PEOPLE = ("a man", "a woman", "a person", "a boy", "a girl", "a figure", "people", "a saint")
DOINGS = ("", " standing", " sitting on a chair", " wearing a coat", " holding something")


def common_phrase():
    phrases = [person + doing for person in PEOPLE for doing in DOINGS]
    return siglip.embed_phrases(phrases).astype(np.float32).mean(axis=0)


def fit(embeddings, seen, phrase):
    """Return the space of (n, 768) vectors, with a ridge regression onto its widest axes from their embeddings."""
    embeddings = embeddings.astype(float)
    seen = seen.astype(float)
    mean = seen.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(seen.T))
    variances = variances[::-1]
    axes = axes[:, ::-1]
    # A sample understates the narrowest axes.
    variances = np.maximum(variances, variances.mean() / 100)

    centre = embeddings.mean(axis=0)
    inputs = embeddings - centre
    targets = (seen - mean) @ axes[:, :SHORT_WIDTH]
    weights = np.linalg.solve(inputs.T @ inputs + RIDGE * np.eye(inputs.shape[1]), inputs.T @ targets)
    arrays = (mean, axes, variances, phrase, weights, -centre @ weights)
    return Space(*(np.ascontiguousarray(array, np.float32) for array in arrays))


def save(space):
    arrays = {name: array.astype(np.float16) if array.ndim == 2 else array for name, array in vars(space).items()}
    save_file(arrays, WEIGHTS)


if __name__ == "__main__":
    with database() as engine, engine.connect() as connection:
        ids, embeddings = load_embeddings(connection, vectors.seen_ids(connection))
        _, seen = vectors.load(connection, ids)
    if len(ids) < LEAST_FIGURES:
        sys.exit(f"SigLIP has seen {len(ids):,} figures, and a map needs {LEAST_FIGURES:,}. Run `artpose embed`.")
    save(fit(embeddings, seen, common_phrase()))
    print(f"Fitted on {len(ids):,} figures.")
